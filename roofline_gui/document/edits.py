"""Operations on cells. Each takes a state and returns the next, or raises `RooflineError` and changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from roofline_gui.core.errors import RooflineError, check_size
from roofline_gui.core.kernels import Rows
from roofline_gui.document.book import Book
from roofline_gui.document.built.groups import follow_groups
from roofline_gui.document.cell_formats import Cells
from roofline_gui.document.cells import Cell, Quantity, as_text, read_entry
from roofline_gui.document.references import relaid, rewrite_all
from roofline_gui.document.runs import SHORTEST_RUN, filled_down
from roofline_gui.document.sheets import parameters
from roofline_gui.document.sheets.base import Edits
from roofline_gui.document.state import KERNELS, MACHINES, PARAMETERS, OwnSheet, State
from roofline_gui.formula.address import Address
from roofline_gui.formula.names import name_fault, usable_name_fault
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import Following, renamed, shifted, with_sheets_renamed


def set_cells(state: State, sheet: str, edits: Edits) -> State:
    """Set cells of one sheet. Those that cannot be edited are passed over."""
    book = Book(state)
    grid = book[sheet]
    edits = {place: cell for place, cell in edits.items() if grid.spec(*place).editable}
    if not edits:
        return state
    check_size(max(edits)[0], 1 + max(column for _, column in edits))
    if state.own_sheets:
        edits |= {place: _respelled(state, cell) for place, cell in edits.items() if isinstance(cell, Formula)}
    if sheet == PARAMETERS:
        return _set_parameter_cells(book, edits)
    after = grid.written(edits)
    if sheet == KERNELS and after.kernels.columns.get("group") is not state.kernels.columns.get("group"):
        return follow_groups(after)
    return relaid(state, after) if sheet == MACHINES and after is not state else after


def _respelled(state: State, formula: Formula) -> Formula:
    """With the sheets that it names spelled as their tabs are."""
    return with_sheets_renamed(formula, {each.name.lower(): each.name for each in state.own_sheets})


def type_into(state: State, address: Address, text: str) -> State:
    """What typing `text` into a cell does."""
    spec = Book(state).spec(address)
    if not spec.editable:
        raise RooflineError(f"{address.local} is filled in by the program, and cannot be edited.")
    entry = read_entry(text, spec)
    if not isinstance(entry, Formula | None) and (name := _linked_parameter(Book(state), address)):
        return set_parameter(state, name, entry)
    return set_cells(state, address.sheet, {address[1:]: entry})


def _linked_parameter(book: Book, address: Address) -> str | None:
    """The parameter that holds the value of an imported cell."""
    sheet, cell = book.own.get(address.sheet), book.cell(address)
    name = cell.text[1:] if isinstance(cell, Formula) else ""
    return name if sheet and name in sheet.own.linked and book.parameters.row_of(name) is not None else None


def only_links(sheet: OwnSheet) -> OwnSheet:
    """With just the cells that read a linked parameter, and the labels to their left."""
    links = {Formula("=" + name) for name in sheet.linked}
    places = [place for place, cell in sheet.cells.items() if cell in links] if links else []
    kept = (place for row, column in places for place in ((row, column - 1), (row, column)))
    return replace(sheet, cells={place: sheet.cells[place] for place in kept if place in sheet.cells})


def with_links_restored(before: State, state: State) -> State:
    """Where another program has put a number over a link of `before`, the number goes to the link's parameter."""
    now = Book(state).own
    for old in (each for each in before.own_sheets if each.linked and each.name in now):
        cells = now[old.name].own.cells
        lost = {Formula("=" + name) for name in old.linked} - {*cells.values()}
        for (row, column), link in old.cells.items():
            # With another label beside it, the rows have moved and it is another cell.
            is_same = old.cells.get((row, column - 1)) == cells.get((row, column - 1))
            if link in lost and is_same and isinstance(value := cells.get((row, column)), float):
                relinked = set_cells(state, old.name, {(row, column): link})
                if parameter := _linked_parameter(Book(relinked), Address(old.name, row, column)):
                    state = set_parameter(relinked, parameter, value)
    return state


def type_into_all(state: State, active: Address, blocks: Sequence[Cells], text: str) -> State:
    """Type `text` into every cell of `blocks`. A formula is written for the `active` cell, and shifts."""
    sheet = Book(state)[active.sheet]
    edits: dict[tuple[int, int], Cell] = {}
    for rows, column in ((block.rows, column) for block in blocks for column in block.columns):
        entry = read_entry(text, sheet.spec(int(rows.max(initial=0)), column))
        filled = None
        if isinstance(entry, Formula):
            filled = fill_down(state, active._replace(column=column), shifted(entry, 0, column - active.column), rows)
        state = filled or state
        for row in () if filled else rows.tolist():
            cell = read_entry(text, sheet.spec(row, column))
            edits[row, column] = (
                shifted(cell, row - active.row, column - active.column) if isinstance(cell, Formula) else cell
            )
    return set_cells(state, active.sheet, edits)


def fill_down(state: State, origin: Address, formula: Formula, rows: Rows) -> State | None:
    """With the formula of one cell copied to many rows of its column on Kernels, as one run.

    None where they have to be set one by one.
    """
    sheet, rows = Book(state).kernels, rows[rows > 0]
    if origin.sheet != KERNELS or len(rows) < SHORTEST_RUN or not sheet.spec(1, origin.column).editable:
        return None
    # A workload's record has to follow its group, which `set_cells` sees to.
    if sheet.keys[origin.column] == "group":
        return None
    run = filled_down(_respelled(state, formula), origin.row - 1, rows - 1)
    return run and sheet.with_table(sheet.table.with_runs(sheet.keys[origin.column], [run]))


def set_parameter(state: State, name: str, value: Cell) -> State:
    sheet = Book(state).parameters
    row = sheet.row_of(name)
    if row is None:
        known = f"The parameters are {', '.join(sheet.defined)}." if sheet.defined else "The document has none."
        raise RooflineError(f"There is no parameter called '{name}'. {known}")
    return set_cells(state, PARAMETERS, {(row, parameters.VALUE): value})


def check_parameter_name(name: str, book: Book, from_file: bool = False) -> None:
    """A name that a file or the document already holds need not be one that Excel accepts: an export replaces it."""
    fault = name_fault(name)
    if fault and (from_file or book.parameters.row_of(name) is not None):
        fault = usable_name_fault(name)
    if fault is None and name.lower() in map(str.lower, book.built_in_names):
        fault = "the program defines it"
    if fault:
        raise RooflineError(f"'{name}' cannot be a parameter's name: {fault}.")


def _set_parameter_cells(book: Book, edits: Edits) -> State:
    typed = {
        place: cell.text if isinstance(cell, Formula | Quantity) else as_text(cell)
        for place, cell in edits.items()
        if place[1] == parameters.NAME
    }
    state = book.parameters.written({**edits, **{place: name or None for place, name in typed.items()}})
    if not typed:
        return state
    old = {row: name for name, row in book.parameters.defined.items()}
    new = {row: name for row, name in (old | {place[0]: name for place, name in typed.items()}).items() if name}
    lowered = [name.lower() for name in new.values()]
    for name in filter(None, typed.values()):
        check_parameter_name(name, book)
        if lowered.count(name.lower()) > 1:
            raise RooflineError(f"There is already a parameter called '{name}'. Names ignore case.")
    # A name that only moves to another row, as in a paste, is not a renaming.
    others = {name.lower() for name in old.values()}
    names = {
        name.lower(): new[row]
        for row, name in old.items()
        if row in new and new[row] != name
        if new[row].lower() == name.lower() or (name.lower() not in lowered and new[row].lower() not in others)
    }
    return rename_in_formulas(state, names)


def rename_in_formulas(state: State, names: Mapping[str, str]) -> State:
    """In the workloads' records and the machines' own values too. `names` has lower-case keys."""
    if not names:
        return state
    sheets = (replace(each, linked=tuple(names.get(n.lower(), n) for n in each.linked)) for each in state.own_sheets)
    state = replace(
        state,
        workloads=tuple(each.with_names(names) for each in state.workloads),
        machines=tuple(each.with_names(names) for each in state.machines),
        own_sheets=tuple(sheets),
    )
    return rewrite_all(state, Following(lambda formula, _: renamed(formula, names)))
