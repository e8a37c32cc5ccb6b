"""What a builder asks for. The dialog and the command line are both made from these declarations."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import NUMBER, Unit, UnitError, read_quantity
from roofline_gui.document import levers
from roofline_gui.document.cells import Cell, Quantity, Spec, Use, checked, entry_text
from roofline_gui.document.workloads import BuiltParameter, Lever, Role
from roofline_gui.formula.parse import Formula

Values = Mapping[str, Any]
"""By key: a cell for a parameter, text for a choice, a shape for `model`, and the document's `precision`."""

MODEL = "model"

PRECISION_BITS = {"fp64": 64, "fp64_tensor": 64, "fp32": 32, "tf32": 32, "fp16": 16, "bf16": 16}
PRECISION_BITS |= {"fp8": 8, "fp4": 4, "int8": 8, "int4": 4}

_LARGEST = 1e15
_SWITCH = ("no", "yes")
_SWITCH_WORDS = dict.fromkeys(("1", "true", "on"), "yes") | dict.fromkeys(("0", "false", "off"), "no")


@dataclass(frozen=True)
class Option:
    """A number, which becomes a row of the Parameters sheet under its key; or a choice, which decides the rows."""

    key: str
    help: str
    default: float | str | Callable[[Values], float | str] | None
    """Text that starts with `=` is a formula. A function is given the values of the options before this one."""
    slider: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False
    """Whether a choice is a parameter too."""
    whole: bool = True
    zero_allowed: bool = False
    maximum: float = _LARGEST
    unit: Unit = NUMBER
    shared: bool = False
    """Whether all the workloads of a document follow one parameter of this name."""
    when: Callable[[Values], bool] | None = None
    """Whether it applies, given the options before it."""
    label: str = ""
    """Its name in plain words."""
    knob: bool = False
    """Whether it is one of the few that people turn."""
    lever: Lever | None = None
    """How advice may turn it."""
    of_model: bool = False
    """Whether its default is one of the model's sizes."""

    @property
    def is_parameter(self) -> bool:
        return self.key != MODEL and (self.live or not self.choices)

    @property
    def is_choice(self) -> bool:
        """Whether it decides the rows, and so has no cell."""
        return bool(self.choices) and not self.live

    def declared(self, name: str) -> BuiltParameter:
        """For a workload's record, in a document that calls it `name`."""
        role = Role.KNOB if self.knob else Role.INPUT
        return BuiltParameter(self.key, name, role, self.label, self.choices, self.lever)

    def default_for(self, values: Values) -> float | str | Formula | None:
        default = self.default(values) if callable(self.default) else self.default
        if isinstance(default, str):
            return Formula(default) if default.startswith("=") else default
        return None if default is None else float(default)

    def written(self, value: Cell) -> str:
        """The text that `read` turns into `value`."""
        return value if isinstance(value, str) else entry_text(value, Spec(Use.INPUT, unit=self.unit))

    def read(self, text: str) -> float | str | Quantity | Formula:
        """What typing `text` means."""
        if self.choices:
            meant = _SWITCH_WORDS.get(text.lower(), text) if self.choices == _SWITCH else text
            choice = next((each for each in self.choices if _letters(each) == _letters(meant)), None)
            if choice is None:
                raise RooflineError(f"{self.key}: '{text}' is none of {', '.join(self.choices)}.")
            return choice
        if text.startswith("="):
            return checked(Formula(text))
        try:
            number, written = read_quantity(text, self.unit)
        except UnitError as error:
            raise RooflineError(f"{self.key}: {error}.") from None
        if number < 0 or (number == 0 and not self.zero_allowed):
            raise RooflineError(
                f"{self.key} must be {'zero or more' if self.zero_allowed else 'above zero'}, not {text}."
            )
        if number > self.maximum:
            raise RooflineError(f"{self.key} must be at most {self.written(float(self.maximum))}, not {text}.")
        if self.whole and number != math.floor(number):
            raise RooflineError(f"{self.key} must be a whole number, not {text}.")
        # 2000/min stays as it was typed, as it would in the parameter's cell.
        return Quantity(number, text) if written and self.unit is NUMBER and not self.whole else number


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def batch(help: str, default: float = 1, high: float = 1024) -> Option:
    return Option("batch", help, default, (1, high), shared=True, label="Batch", knob=True, lever=levers.BATCH)


def context(help: str) -> Option:
    return Option("context", help, 2048, (16, 131072), shared=True, label="Context", knob=True)


_WIDTHS = {
    "weight_bits": ("Weight size", levers.NARROWER_STORED),
    "kv_bits": ("KV cache size", levers.NARROWER_STORED),
    "act_bits": ("Activation size", levers.NARROWER),
    "gradient_bits": ("Gradient size", levers.NARROWER_GRADIENTS),
}


def bits(key: str, of: str, default: float | str | None = None, when: Callable[[Values], bool] | None = None) -> Option:
    """A width. With no `default`, that of the document's precision."""
    help = f"Bits in each {of}. Fewer bits move less data; the peak follows Precision."
    start = default or (lambda values: PRECISION_BITS[values["precision"]])
    label, lever = _WIDTHS.get(key, (f"{of.capitalize()} size", levers.NARROWER))
    return Option(key, help, start, (2, 32), whole=False, maximum=128, when=when, label=f"{label} in bits", lever=lever)


def switch(
    key: str,
    help: str,
    default: str | Callable[[Values], str] = "no",
    when: Callable[[Values], bool] | None = None,
    label: str = "",
) -> Option:
    return Option(key, help, default, choices=_SWITCH, live=True, when=when, label=label)


NEAREST_FAMILY = Option(
    "nearest_family",
    "With yes, a model of a family that is not known is counted as the nearest one that is.",
    "no",
    choices=_SWITCH,
    when=lambda values: bool(values[MODEL].read_as),
    label="Use the nearest family",
)
WEIGHT_BITS = bits("weight_bits", "weight", "=act_bits")
ACT_BITS = bits("act_bits", "activation")
