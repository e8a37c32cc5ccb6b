"""What the Compare sheet asks the chart to show on top of the document."""

from dataclasses import dataclass

from roofline_gui.core.kernels import Floats
from roofline_gui.core.machine import EXAMPLE_MACHINE
from roofline_gui.document.state import State


@dataclass(frozen=True, eq=False)
class Trail:
    """The way that one dot goes during a sweep, in FLOP per byte and FLOP per second."""

    label: str
    intensity: Floats
    performance: Floats


@dataclass(frozen=True, eq=False)
class Overlay:
    machines: tuple[int, ...] = ()
    """Columns of the Machines sheet whose compute and memory roofs are drawn too."""
    trails: tuple[Trail, ...] = ()


def compared_machines(state: State) -> tuple[int, ...]:
    """The columns that were added to be compared. An example machine that was only left over is not one of them."""
    return tuple(
        index for index, each in enumerate(state.machines) if each.kept and (each.cells or each.base != EXAMPLE_MACHINE)
    )
