"""Changes that are asked for by name, as a script does, and not by a place in the window."""

from collections.abc import Mapping
from dataclasses import replace

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kinds import NARROW
from roofline_gui.core.machine import EXAMPLE_MACHINE
from roofline_gui.core.messages import Argument, Message
from roofline_gui.core.units import NUMBER, UnitError, read_quantity
from roofline_gui.document.book import Book
from roofline_gui.document.cells import FREE, Cell, read_entry
from roofline_gui.document.edits import set_cells, set_parameter
from roofline_gui.document.machine_edits import has_measurements
from roofline_gui.document.references import relaid
from roofline_gui.document.sheets.parameters import NAME, VALUE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import CALCULATOR, PARAMETERS, State
from roofline_gui.formula.address import Address, parse_reference
from roofline_gui.workloads.options import PRECISION_BITS

_ANY_VALUE = replace(FREE, unit=NUMBER)


def with_parameters(state: State, values: Mapping[str, float | str], defining: bool = False) -> State:
    """Text is read as if it were typed, but a parameter that holds a number takes only a number or a formula.

    With `defining`, a name that the document lacks becomes a new parameter.
    """
    for name, value in values.items():
        sheet = Book(state).parameters
        row = sheet.row_of(name)
        if isinstance(value, float):
            cell: Cell = value
        elif row is not None and isinstance(sheet.cell(row, VALUE), float) and not value.startswith("="):
            cell = _number(name, value)
        else:
            cell = read_entry(value, _ANY_VALUE)
        if row is None and defining and name:
            state = set_cells(state, PARAMETERS, {(sheet.rows, NAME): name})
        state = set_parameter(state, name, cell)
    return state


def narrower_weights(snapshot: Snapshot) -> dict[str, float]:
    """The widths that would store models' weights at a narrow precision, where they are much wider than that now.

    Training keeps wide weights whatever its products run at.
    """
    if snapshot.precision not in NARROW:
        return {}
    width, sheet = float(PRECISION_BITS[snapshot.precision]), snapshot.book.parameters
    run = (each for each in snapshot.state.workloads if each.model and each.choices.get("phase") != "train")
    names = (name for each in run if (name := each.name_of("weight_bits")) and sheet.row_of(name) is not None)
    return {name: width for name in names if isinstance(bits := snapshot.named(name), float) and bits >= 1.5 * width}


def _number(name: str, text: str) -> float:
    try:
        return read_quantity(text, NUMBER)[0]
    except UnitError as error:
        raise RooflineError(Message(Argument("parameters", key=name), f": {error}.")) from None


def address_of(book: Book, text: str) -> Address:
    """Of a parameter, a built-in name or a cell, which is on the Calculator unless it says otherwise.

    An address is in capitals, or a mistyped name such as `tp8` would be taken for a blank cell.
    """
    area = book.names.get(text.lower())
    if area is None and (reference := parse_reference(text)) and text.rpartition("!")[2].isupper():
        area = book.area(reference, CALCULATOR)
    if area is None:
        known = f"The parameters are {', '.join(book.parameters.defined) or 'none'}; a cell is written B4 or Kernels!B2"
        raise RooflineError(f"There is no parameter or cell called '{text}'. {known}.")
    if area[1:3] != area[3:]:
        raise RooflineError(f"'{text}' is a range. Name one cell.")
    return Address(*area[:3])


def with_kernel(state: State, cells: Mapping[str, Cell]) -> State:
    """With a row below the table's last. `cells` is keyed as the input columns are, and in their units."""
    if cells.get("time") is not None:
        check_can_take_time(state)
    row = len(state.kernels)
    table = state.kernels.with_cells({key: {row: cell} for key, cell in cells.items() if cell is not None})
    return relaid(state, replace(state, kernels=table))


def check_can_take_time(state: State) -> None:
    """A document holds the times of one machine, so a new one must not be taken for another machine's."""
    owner = state.measured_on
    if owner and has_measurements(state) and not state.measured_here(state.active):
        now = "no machine is chosen" if state.scenario.base == EXAMPLE_MACHINE else f"it is on {state.scenario.name}"
        raise RooflineError(
            f"The document's times were measured on {owner.name}, and now {now}. A document holds the times of one "
            "machine: go back to that one, or put the new time in a document of its own."
        )
