"""The Format menu, with Excel's shortcuts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from roofline_gui.document.cell_formats import CURRENCY, FILLS, FIXED, GENERAL, PERCENT, PLAIN, SCIENTIFIC
from roofline_gui.ui.actions import Action, Menu
from roofline_gui.ui.grid import formatting
from roofline_gui.ui.grid.view import SheetView

OnGrid = Callable[[str, Callable[[SheetView], object], str], Action]
"""Makes a command for the grid on screen, from its text, what it does and its keys."""


def _format_cells(grid: SheetView) -> None:
    from roofline_gui.ui.grid.format_dialog import format_cells

    format_cells(grid)


def dialog_action(on_grid: OnGrid) -> Action:
    return on_grid("F&ormat Cells…", _format_cells, "Ctrl+1")


def format_menu(on_grid: OnGrid, shown: Callable[[], SheetView | None]) -> Menu:
    def ticked(action: Action, field: str, value: bool | str) -> Action:
        def is_on() -> bool:
            return (grid := shown()) is not None and getattr(formatting.active_format(grid), field) == value

        return replace(action, checked=is_on)

    def number(text: str, kind: str, decimals: int, keys: str) -> Action:
        run = partial(formatting.set_number, number=kind, decimals=decimals)
        return ticked(on_grid(text, run, keys), "number", kind)

    def switch(text: str, field: str, value: bool | str = True, keys: str = "") -> Action:
        run = partial(formatting.toggle, name=text.replace("&", ""), field=field, value=value)
        return ticked(on_grid(text, run, keys), field, value)

    def fill(name: str) -> Action:
        run = partial(formatting.set_look, name="Fill Colour", fill=name)
        return ticked(on_grid(f"&{name.title() or 'None'}".replace("&Grey", "G&rey"), run, ""), "fill", name)

    return [
        dialog_action(on_grid),
        None,
        number("&General", GENERAL, 0, "Ctrl+~"),
        number("Fi&xed", FIXED, 2, "Ctrl+!"),
        number("&Percent", PERCENT, 0, "Ctrl+%"),
        number("&Scientific", SCIENTIFIC, 2, "Ctrl+^"),
        number("C&urrency", CURRENCY, 2, "Ctrl+$"),
        on_grid("&More Decimals", partial(formatting.step_decimals, by=1), "Ctrl+."),
        on_grid("Fewer &Decimals", partial(formatting.step_decimals, by=-1), "Ctrl+,"),
        None,
        switch("&Bold", "bold", keys="Ctrl+B"),
        switch("&Italic", "italic", keys="Ctrl+I"),
        switch("Align &Left", "align", "left"),
        switch("&Centre", "align", "centre"),
        switch("Align &Right", "align", "right"),
        switch("&Wrap Text", "wrap"),
        Action("&Fill Colour", children=lambda: [fill(name) for name in ("", *FILLS)], enabled=lambda: bool(shown())),
        None,
        on_grid("Cl&ear Formats", lambda grid: formatting.restyle(grid, "Clear Formats", lambda _: PLAIN), ""),
    ]
