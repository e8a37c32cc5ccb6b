"""Calibrating a document's machine to its measurements, and saying how well that went."""

import math
from dataclasses import dataclass, replace

from roofline_gui.analysis.calibration import (
    FIGURE_WORDS,
    SHARES,
    Calibration,
    KindFit,
    errors_of,
    fit_to_rows,
    scale_to_step,
)
from roofline_gui.core.display import counted, format_quantity
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fitting import Errors
from roofline_gui.core.kinds import PROFILES
from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine
from roofline_gui.core.messages import Argument, Hint, Message
from roofline_gui.core.units import MS, Kind
from roofline_gui.document.machine_edits import pick_measured_machine, set_figures
from roofline_gui.document.progress import Progress, no_progress
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State
from roofline_gui.formats.json_report import Json, machine_json
from roofline_gui.formats.presets import own_id

_CALIBRATED = " (calibrated)"


@dataclass(frozen=True)
class Calibrated:
    """A calibration, in each form that a front end shows."""

    machine: Machine
    calibration: Calibration
    notes: tuple[str, ...]

    @property
    def headline(self) -> str:
        found = self.calibration
        was = "The best case" if found.from_ceiling else "The expected time"
        now = "The expected time" if found.from_ceiling else "It"
        if found.step:
            predicted, step = found.step
            off = f"{abs(predicted / step - 1):.0%} off the measured {_time(step)}"
            return f"{was} was {_time(predicted)}, {off}. {now} now matches it."
        before, after, held_out = _errors(*found.kinds)
        assert before and after
        checked = sum(each.sizes for each in found.kinds if each.held_out is not None)
        sizes = sum(each.sizes for each in found.kinds)
        text = f"{was} was {before.median:.0%} off at the median of {counted(sizes, 'size')}. "
        text += f"{now} is now {after.median:.0%} off on the rows fitted"
        part = "" if checked == sizes else f" ({checked:,} of the sizes)"
        return text + (f", and {held_out.median:.0%} on rows held out{part}." if held_out else ".")

    @property
    def table(self) -> list[list[str]]:
        """Headers first; empty for a step. The first and last columns are text."""

        def cells(*kinds: KindFit) -> list[str]:
            errors = (f"{each.median:.0%} / {each.p90:.0%}" if each else "too few" for each in _errors(*kinds))
            return [f"{sum(each.sizes for each in kinds):,}", *errors]

        kinds = self.calibration.kinds
        rows = [[PROFILES[each.profile], *cells(each), _figures_text(each)] for each in kinds]
        return [["Kind", "Sizes", "Before", "Fitted", "Held out", "New figures"], *rows] if rows else []

    @property
    def legend(self) -> str:
        return "Errors are the median / the 90th percentile, over measured rows of different sizes." * bool(self.table)

    def report(self) -> Json:
        def errors_json(*kinds: KindFit) -> Json:
            names = ("before", "fitted", "held_out")
            return {name: each and each._asdict() for name, each in zip(names, _errors(*kinds), strict=True)}

        found = self.calibration
        return {
            "machine": machine_json(self.machine),
            "before_basis": "best_case" if found.from_ceiling else "expected",
            "error": errors_json(*found.kinds) if found.kinds else None,
            "kinds": [
                {"kind": each.profile, "sizes": each.sizes, "figures": dict(each.fitted), "error": errors_json(each)}
                for each in found.kinds
            ],
            "step": found.step and dict(zip(("before", "measured"), found.step, strict=True)),
            "notes": list(self.notes),
        }


def _time(seconds: float) -> str:
    return format_quantity(seconds, Kind.TIME)


def _errors(*kinds: KindFit) -> tuple[Errors | None, ...]:
    """Before, on the rows fitted, and on rows held out."""
    return tuple(errors_of([getattr(each, name) for each in kinds]) for name in ("before", "after", "held_out"))


def _figures_text(fit: KindFit) -> str:
    figures = ((word, name, fit.fitted[name]) for name, word in FIGURE_WORDS.items() if name in fit.fitted)
    texts = [
        f"{100 * value:.3g}% {word.removeprefix('share ')}" if name in SHARES else f"{word} {_time(value)}"
        for word, name, value in figures
    ]
    return ", ".join(texts) or "none"


def stated_step(snapshot: Snapshot) -> float | None:
    """The step time that was typed into the document's only workload, in seconds."""
    workloads = snapshot.state.workloads
    name = workloads[0].name_of("measured_step") if len(workloads) == 1 else None
    value = snapshot.named(name) if name and snapshot.book.parameters.row_of(name) else None
    return value * MS.scale if isinstance(value, float) and value > 0 else None


def calibrate(
    snapshot: Snapshot, step: float | None = None, name: str = "", origin: str = "", progress: Progress = no_progress
) -> Calibrated:
    """Fit the active machine to the measured rows, or scale it to a `step` in seconds.

    With neither, a workload's own measured step counts. `origin` names the file, for the figures' sources.
    """
    results = snapshot.calculator if snapshot.on_calculator else snapshot.results
    machine, where = snapshot.machine, f"of {origin or 'a document'}"
    if step is None and not results.kernels.any_measured and (step := stated_step(snapshot)) is None:
        how = Hint(" with ", Argument("step"))
        raise RooflineError(
            Message("No row has a measured time. Fill in Measured, or give a whole step's time", how, ".")
        )
    if step is not None:
        if not 0 < step < math.inf:
            raise RooflineError("A step's time must be above zero.")
        found = scale_to_step(results, snapshot.totals_of, step, where, progress)
    elif (owner := snapshot.state.measured_on) and not results.measured_here:
        how = Hint(" with ", Argument("machine"))
        lead = f"The times were measured on {owner.name}, not on {machine.name}. Choose the machine that they belong to"
        raise RooflineError(Message(lead, how, "."))
    else:
        found = fit_to_rows(results, where, progress)
    notes = found.notes
    if machine == EXAMPLE_MACHINE:
        notes += ("The roofs are the example machine's, which is no real product. Choose the one that was measured.",)
    return Calibrated(named(found.machine, name or machine.name.removesuffix(_CALIBRATED) + _CALIBRATED), found, notes)


def named(machine: Machine, name: str) -> Machine:
    """Its id follows its name, so that it never passes for the preset that it came from."""
    return replace(machine, name=name, id=own_id(name))


def with_calibrated(state: State, machine: Machine) -> State:
    """With `machine` active in place of the one that it was made from, and the measurements its own."""
    kept = {key: cell for key, cell in state.scenario.cells.items() if key in ("precision", "bytes_factor")}
    state = pick_measured_machine(state, machine)
    return set_figures(state, state.active, kept)
