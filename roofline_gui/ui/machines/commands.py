"""The Machine menu, and the same commands for one cell of the Machines sheet."""

from collections.abc import Callable, Iterable
from importlib import import_module

from roofline_gui.analysis.scenarios import duplicate_scenario, remove_scenario
from roofline_gui.core.expected import shares_of_sustained
from roofline_gui.core.fields import field_key
from roofline_gui.document import machine_edits as edits
from roofline_gui.document.cells import Cell
from roofline_gui.document.machine_rows import figure_spec, in_cell_unit
from roofline_gui.document.sheets.machines import FIRST_MACHINE
from roofline_gui.document.state import MACHINES, MAX_OWN_ROLES, Scenario
from roofline_gui.formula.address import Address
from roofline_gui.ui.actions import Action, literal
from roofline_gui.ui.machines.picker import choose_presets
from roofline_gui.ui.session import Session


def _dialog(name: str, *arguments: object) -> None:
    """Dialogs are imported when they are wanted, to keep them out of the launch."""
    getattr(import_module("roofline_gui.ui.machines.dialogs"), name)(*arguments)


def _measure(session: Session) -> None:
    from roofline_gui.ui.machines.measuring import measure_this_computer

    measure_this_computer(session)


def _update_presets(session: Session) -> None:
    from roofline_gui.ui.machines.updating import review

    review(session)


def _calibrate(session: Session) -> None:
    from roofline_gui.ui.machines.calibrating import calibrate_machine

    calibrate_machine(session)


def _show_last_column(session: Session) -> None:
    session.revealing.emit(session.snapshot.book.machines.address("name", len(session.state.machines) - 1))


def _add_presets(session: Session) -> None:
    from roofline_gui.ui.machines.updating import add_to_compare

    machines = choose_presets(session.window)
    if machines and add_to_compare(session, machines):
        _show_last_column(session)


def _activate(session: Session, index: int) -> None:
    session.apply(f"Pick {session.state.machines[index].name}", lambda state: edits.activate(state, index))


def _duplicate(session: Session, index: int) -> None:
    if session.apply("Duplicate machine", lambda state: duplicate_scenario(state, index)):
        _show_last_column(session)


def _remove(session: Session, index: int) -> None:
    snapshot = session.settled()
    session.apply("Remove machine", lambda _: remove_scenario(snapshot, index))


def _sustained_cells(scenario: Scenario, keys: Iterable[str]) -> dict[str, Cell]:
    rates = {key: scenario.base.achieved[key] for key in keys if key in scenario.base.achieved}
    figures = rates | shares_of_sustained(scenario.base, rates)
    return {key: in_cell_unit(key, figure) for key, figure in figures.items()}


def _sustained(session: Session, index: Callable[[], int], key: str | None = None) -> Action:
    """For one figure, or all that have a published sustained rate. Unticking it goes back to the data sheet."""

    def cells() -> dict[str, Cell]:
        scenario = session.state.machines[index()]
        return _sustained_cells(scenario, [key] if key else scenario.base.achieved)

    def in_use() -> bool:
        return bool(cells()) and all(session.state.machines[index()].cells.get(k) == v for k, v in cells().items())

    def toggle() -> None:
        if in_use():
            session.apply("Use data-sheet figures", lambda state: edits.restore_figures(state, index(), cells()))
        elif session.apply("Use sustained figures", lambda state: edits.set_figures(state, index(), cells())):
            titles = " and ".join(figure_spec(each).title for each in cells() if field_key(each).is_roof)
            session.message.emit(f"{titles} now at the published sustained rate. The other roofs are as they were.")

    text = f"Use the Published &Sustained Figure{'' if key else 's'}"
    return Action(text, toggle, enabled=lambda: bool(cells()), checked=in_use)


def _for_machine(session: Session, index: Callable[[], int]) -> list[Action | None]:
    return [
        Action("&Duplicate", lambda: _duplicate(session, index())),
        Action(
            "&Remove",
            lambda: _remove(session, index()),
            enabled=lambda: len(session.state.machines) > 1,
        ),
        None,
        Action(
            "&Back to the Preset's Figures",
            lambda: session.apply("Back to the preset's figures", lambda state: edits.restore_figures(state, index())),
            enabled=lambda: bool(session.state.machines[index()].cells.keys() - {"name"}),
        ),
        _sustained(session, index),
        Action("Where the Fi&gures Come From…", lambda: _dialog("show_sources", session, index())),
        None,
        Action("Save as My &Preset…", lambda: _dialog("save_as_preset", session, index())),
        Action("Share as a &File…", lambda: _dialog("share", session, index())),
    ]


def _additions(session: Session, index: Callable[[], int]) -> list[Action | None]:
    return [
        Action(
            "Add a &Tier of Your Own…",
            lambda: _dialog("add_tier", session, index()),
            enabled=lambda: len(session.state.own_roles) < MAX_OWN_ROLES,
        ),
        Action("Add a &Ceiling…", lambda: _dialog("add_ceiling", session, index())),
    ]


def actions(session: Session) -> list[Action | None]:
    """They act on the active machine."""

    def active() -> int:
        return session.state.active

    def columns() -> list[Action | None]:
        def item(index: int, scenario: Scenario) -> Action:
            return Action(literal(scenario.name), lambda: _activate(session, index), checked=lambda: index == active())

        return [item(*column) for column in enumerate(session.state.machines)]

    return [
        Action("&Add Presets…", lambda: _add_presets(session)),
        Action("&Update the Presets…", lambda: _update_presets(session)),
        Action("Make Acti&ve", children=columns),
        *_for_machine(session, active),
        None,
        *_additions(session, active),
        None,
        Action("&Import Roofs…", lambda: _dialog("import_roofs", session)),
        Action("&Measure This Computer…", lambda: _measure(session)),
        Action("Ca&librate to Measurements…", lambda: _calibrate(session)),
        Action(
            "Assig&n the Measurements to This Machine",
            lambda: session.apply("Assign the measurements", edits.assign_measurements),
            enabled=lambda: edits.has_measurements(session.state) and not session.state.measured_here(active()),
        ),
    ]


def cell_actions(session: Session, address: Address) -> list[Action | None]:
    """For the machine in that cell's column, and the figure in its row."""
    index, sheet = address.column - FIRST_MACHINE, session.snapshot.book.machines
    add = Action("&Add Presets…", lambda: _add_presets(session))
    if address.sheet != MACHINES:
        return []
    if not 0 <= index < len(session.state.machines):
        return [add, *_additions(session, lambda: session.state.active)]
    scenario, key = session.state.machines[index], sheet.lines[address.row].key if address.row < sheet.rows else ""
    figure: list[Action | None] = []
    if key in scenario.cells:
        is_own = field_key(key).is_ceiling and key not in scenario.base.figures()
        text = "Remove This Ceiling" if is_own else "Back to the Preset for This Cell"

        def restore() -> None:
            # The shares that came with a published sustained rate go with it.
            keys = [key, *(k for k, cell in _sustained_cells(scenario, [key]).items() if scenario.cells.get(k) == cell)]
            session.apply(text.capitalize(), lambda state: edits.restore_figures(state, index, keys), address)

        figure.append(Action(text, restore))
    if key in scenario.base.achieved:
        figure.append(_sustained(session, lambda: index, key))
    return [
        *figure,
        *([None] if figure else []),
        Action("Make Acti&ve", lambda: _activate(session, index), enabled=lambda: index != session.state.active),
        *_for_machine(session, lambda: index),
        None,
        add,
        *_additions(session, lambda: index),
    ]
