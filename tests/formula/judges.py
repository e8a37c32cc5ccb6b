"""What our engine and two other programs make of formulas on the corpus's sheet.

A result is a block of cells, filled as an array formula fills it: one row or column repeats, and the rest is #N/A.
"""

import math
import re

import xlsxwriter

from roofline_gui.formula.address import column_index
from roofline_gui.formula.engine import Engine
from roofline_gui.formula.values import NOT_FOUND, CellError
from tests.formula.corpus import DATA
from tests.libreoffice import recalculate

HEIGHT, WIDTH = 5, 4
LEFT = 12
"""The column in which formulas stand, clear of the data."""


def data_cells():
    for letter, values in DATA.items():
        yield from ((row, column_index(letter), value) for row, value in enumerate(values) if value is not None)


def has_arrays(formula):
    """Whole columns are given only where a function takes a range, which needs no array formula."""
    return bool(re.search(r"[A-Z]\d+:|\{|MUNIT|SEQUENCE|MAKEARRAY|TEXTSPLIT", formula))


def block(height, width, cell):
    def at(row, column):
        row, column = row * (height > 1), column * (width > 1)
        return cell(row, column) if row < height and column < width else NOT_FOUND

    return [at(row, column) for row in range(HEIGHT) for column in range(WIDTH)]


def by_us(formulas):
    engine = Engine(["Sheet1"])
    for row, column, value in data_cells():
        engine.set_values("Sheet1", column, [row], [value])

    def value(formula):
        engine.set_formulas("Sheet1", LEFT, [0], ["=" + formula])
        engine.evaluate()
        return engine.values("Sheet1", LEFT, [0])[0]

    def result(formula):
        if (single := value(formula)) != CellError("#SPILL!"):
            return [single] * HEIGHT * WIDTH
        height, width = value(f"ROWS({formula})"), value(f"COLUMNS({formula})")
        cells = {}
        return block(
            height,
            width,
            lambda r, c: cells.get((r, c)) or cells.setdefault((r, c), value(f"INDEX({formula},{r + 1},{c + 1})")),
        )

    return list(map(result, formulas))


def by_libreoffice(soffice, folder, formulas):
    with xlsxwriter.Workbook(path := folder / "corpus.xlsx", {"use_future_functions": True}) as book:
        sheet = book.add_worksheet("Sheet1")
        for row, column, value in data_cells():
            sheet.write(row, column, "=1/0" if isinstance(value, CellError) else value)
        tops, top = [], 0
        for formula in formulas:
            tops.append(top)
            if has_arrays(formula):
                sheet.write_array_formula(top, LEFT, top + HEIGHT - 1, LEFT + WIDTH - 1, f"{{={formula}}}")
            else:
                sheet.write_formula(top, LEFT, "=" + formula)
            top += HEIGHT if has_arrays(formula) else 1
    (values,) = recalculate(soffice, folder, path)
    rows = values.sheets["Sheet1"] + [[""] * (LEFT + WIDTH)] * HEIGHT
    return [
        [_typed(value) for row in rows[top : top + HEIGHT] for value in row[LEFT : LEFT + WIDTH]]
        if has_arrays(formula)
        else [_typed(rows[top][LEFT])] * HEIGHT * WIDTH
        for formula, top in zip(formulas, tops, strict=True)
    ]


def by_ironcalc(formulas):
    import ironcalc

    model = ironcalc.create("corpus", "en", "UTC")
    for row, column, value in data_cells():
        model.set_user_input(0, row + 1, column + 1, "=1/0" if isinstance(value, CellError) else str(value))
    room = 2 * HEIGHT
    for index, formula in enumerate(formulas):
        model.set_user_input(0, index * room + 1, LEFT + 1, "=" + formula)
    model.evaluate()

    def spilled(top):
        def cell(row, column):
            return _typed(model.get_cell_value(0, top + row + 1, LEFT + column + 1))

        height = 1 + max((row for row in range(HEIGHT) if cell(row, 0) is not None), default=0)
        width = 1 + max((column for column in range(WIDTH) if cell(0, column) is not None), default=0)
        return block(height, width, cell)

    return [spilled(index * room) for index in range(len(formulas))]


def _typed(value):
    if isinstance(value, str) and value.startswith("#"):
        return CellError(value)
    if isinstance(value, str):
        return re.sub(r"_x(00[01]\w)_", lambda escape: chr(int(escape[1], 16)), value)
    return float(value) if type(value) is int else value


def same(ours, theirs):
    """Numbers to 1e-9. LibreOffice has error codes of its own, and often stores TRUE as 1 and a blank as ""."""
    if isinstance(ours, CellError) or isinstance(theirs, CellError):
        return isinstance(ours, CellError) and isinstance(theirs, CellError)
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours == theirs
    return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-13)
