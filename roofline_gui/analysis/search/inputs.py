"""What a search varies. A candidate is one value of each input, and has a number: its place in the grid of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roofline_gui.analysis.measures import Variable, find_cell, find_variable, title_of_cell, variables
from roofline_gui.analysis.ranges import TooManyValues, read_values
from roofline_gui.core.display import listed
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Rows
from roofline_gui.core.units import NUMBER
from roofline_gui.document.searches import Varied
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import PARAMETERS
from roofline_gui.document.workloads import BuiltParameter, Role
from roofline_gui.formula.vector import Vector

MAX_CANDIDATES = 10_000_000

Setting = float | str


@dataclass(frozen=True, eq=False)
class Input:
    variable: Variable
    values: Vector
    label: str
    """Its name in plain words, where a builder gave it one."""

    @property
    def key(self) -> str:
        return self.variable.key

    def text(self, value: Setting) -> str:
        return value if isinstance(value, str) else self.variable.text(value)


def _declared(snapshot: Snapshot, name: str) -> BuiltParameter | None:
    built = (each for workload in snapshot.state.workloads for each in workload.parameters)
    return next((each for each in built if each.name.lower() == name.lower()), None)


def search_inputs(snapshot: Snapshot) -> list[Variable]:
    """The usual choices: a sweep's, but for what a builder works out, and the parameters that have choices."""
    choosing = [each.name for one in snapshot.state.workloads for each in one.parameters if each.choices]
    found = [*variables(snapshot), *filter(None, (_text_variable(snapshot, name) for name in dict.fromkeys(choosing)))]
    return [each for each in found if not (built := _declared(snapshot, each.key)) or built.role is not Role.DERIVED]


def _text_variable(snapshot: Snapshot, name: str) -> Variable | None:
    address = find_cell(snapshot, name)
    if address and address.sheet == PARAMETERS and isinstance(snapshot.value(address), str):
        return Variable(name.strip(), title_of_cell(snapshot, address), NUMBER, address)
    return None


def find_input(snapshot: Snapshot, varied: Varied) -> Input:
    """A value that is listed twice is tried once."""
    worded = _text_variable(snapshot, varied.name)
    variable = worded or find_variable(snapshot, varied.name)
    built = _declared(snapshot, variable.title)
    try:
        if worded:
            values = Vector.of([*dict.fromkeys(_read_words(varied.values, built.choices if built else ()))])
        else:
            numbers = read_values(varied.values, variable.unit, MAX_CANDIDATES)
            values = (
                Vector.of_numbers(numbers) if ":" in varied.values else Vector.of([*dict.fromkeys(numbers.tolist())])
            )
    except TooManyValues:
        raise too_many("more") from None
    except RooflineError as error:
        raise RooflineError(f"{variable.title}: {error}") from None
    return Input(variable, values, (built and built.label) or variable.title)


def too_many(count: str) -> RooflineError:
    return RooflineError(
        f"A search can have {MAX_CANDIDATES:,} candidates, and this one has {count}. Take larger steps."
    )


def _read_words(text: str, choices: Sequence[str]) -> list[str]:
    words, spelled = [each.strip() for each in text.split(",")], {each.lower(): each for each in choices}
    if choices and (unknown := [each for each in words if each.lower() not in spelled]):
        raise RooflineError(f"'{unknown[0]}' is not one of {listed(choices, 'or')}.")
    if not all(words) or (not choices and ":" in text):
        raise RooflineError("It holds text, so list the words to try, with commas between them.")
    return [spelled.get(each.lower(), each) for each in words]


def count_of(inputs: Sequence[Input]) -> int:
    """The candidates on one machine."""
    return math.prod(each.values.shape[0] for each in inputs)


def vectors_at(inputs: Sequence[Input], candidates: Rows) -> list[Vector]:
    """Each input's value in each of `candidates`. The last input turns fastest."""
    places = np.unravel_index(candidates, [each.values.shape[0] for each in inputs])
    return [each.values[place] for each, place in zip(inputs, places, strict=True)]
