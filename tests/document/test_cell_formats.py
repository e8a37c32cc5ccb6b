"""What formats show, and that they stay with their cells."""

import json
from dataclasses import replace

import numpy as np
import pytest

from roofline_gui.core import RooflineError
from roofline_gui.core.units import GB, MS, PERCENT
from roofline_gui.document import own_sheets, structure
from roofline_gui.document.blocks import Block
from roofline_gui.document.book import Book
from roofline_gui.document.cell_formats import PLAIN, CellFormat, format_at, restyled
from roofline_gui.document.layout import Relayout, SavedLayout
from roofline_gui.document.number_formats import formatted
from roofline_gui.document.state import State
from roofline_gui.formats import native
from tests.support import at, typed

BOLD = CellFormat(bold=True)


def with_format(state, place, chosen=BOLD, height=1, whole=False):
    sheet, row, column = at(place) if isinstance(place, str) else place
    block = Block(sheet, row + np.arange(height), [column])
    return state.with_formats(restyled(state.formats, block, lambda _: chosen, whole))


def bold_rows(state, sheet, column):
    return [row + 1 for row in range(1, 12) if format_at(state.formats, sheet, row, column).bold]


@pytest.fixture
def table():
    return typed({f"Kernels!A{row}": f"k{row}" for row in range(2, 8)}).state


@pytest.mark.parametrize(
    ("value", "chosen", "unit", "text"),
    [
        (2.675, ("fixed", 2), None, "2.68"),
        (-1234.5, ("fixed", 0), None, "-1,235"),
        (0.004, ("fixed", 2), None, "<0.01"),
        (-0.004, ("currency", 2, "$"), None, ">-$0.01"),
        (0.0, ("fixed", 1), None, "0.0"),
        (1e21, ("fixed", 15), None, "1,000,000,000,000,000,000,000.000000000000000"),
        (0.1234, ("percent", 1), PERCENT, "12.3%"),
        (0.00099996, ("scientific", 2), None, "1.00E-03"),
        (0.0, ("scientific", 1), None, "0.0E+00"),
        (2.5, ("currency", 2, "CHF"), None, "2.50 CHF"),
        (0.0125, ("unit", 1, "µs"), MS, "12.5 µs"),
        (2.147483648, ("unit", 2, "GiB"), GB, "2.00 GiB"),
        (64.0, ("suffix", 0, "tokens"), None, "64 tokens"),
        # A format that was pasted from elsewhere must not relabel a number.
        (5.0, ("unit", 0, "µs"), None, None),
        (5.0, ("unit", 0, "µs"), GB, None),
        (5.0, ("suffix", 0, "µs"), MS, None),
        (5.0, ("percent", 0), MS, None),
    ],
)
def test_numbers(value, chosen, unit, text):
    assert formatted(value, CellFormat(*chosen), unit) == text


@pytest.mark.parametrize(
    ("operation", "arguments", "rows"),
    [
        (structure.insert_rows, (2, 2), [5, 6]),
        (structure.insert_rows, (3, 2), [3, 4, 5, 6]),
        (structure.insert_rows, (4, 1), [3, 4]),
        (structure.delete_rows, ([1, 2],), [2]),
        (structure.move_rows, (range(3, 4), 2), [3, 6]),
    ],
)
def test_they_follow_their_rows(table, operation, arguments, rows):
    assert bold_rows(operation(with_format(table, "Kernels!A3", height=2), "Kernels", *arguments), "Kernels", 0) == rows


def test_they_follow_their_columns_and_sheets(table):
    column = Book(table).kernels.index["result.time"]
    wider = structure.add_column(with_format(table, ("Kernels", 2, column)), "bytes.l2")
    assert [each.column for each in wider.formats["Kernels"]] == [Book(wider).kernels.index["result.time"]] != [column]
    state = with_format(own_sheets.add_sheet(State(), "Mine"), "Mine!B2")
    state = own_sheets.rename_sheet(own_sheets.insert_lines(state, "Mine", 0, columns=True), "Mine", "Ours")
    assert (bold_rows(state, "Ours", 2), own_sheets.delete_sheet(state, "Ours").formats) == ([2], {})


def test_a_whole_column_is_one_stretch_and_clearing_it_leaves_nothing(table):
    state = structure.insert_rows(with_format(table, "Kernels!B2", whole=True), "Kernels", 1, 100_000)
    assert [each.starts for each in state.formats["Kernels"]] == [(0,)]
    assert format_at(state.formats, "Kernels", 999_999, 1) == BOLD
    assert with_format(state, "Kernels!B2", PLAIN, whole=True).formats == {}


def test_they_follow_a_later_versions_layout(table):
    now = SavedLayout.of(Book(table))
    keys = [key for key in now.columns["Kernels"] if key != "result.intensity"]
    saved = replace(now, columns={**now.columns, "Kernels": dict.fromkeys(keys, "")})
    state = Relayout(with_format(table, ("Kernels", 2, keys.index("result.time"))), saved).state()
    assert bold_rows(state, "Kernels", Book(table).kernels.index["result.time"]) == [3]


@pytest.mark.parametrize(
    "damage", [{"starts": [1, 0, 2]}, {"codes": [0, 7, 0]}, {"column": -1}, {"formats": [{}, {"number": "unit"}]}]
)
def test_a_damaged_record_is_refused_by_name(table, damage, tmp_path):
    data = json.loads("".join(native.pieces(with_format(table, "Kernels!A3"))))
    data["formats"]["Kernels"][0] |= damage
    (path := tmp_path / "damaged.roofline").write_text(json.dumps(data), "utf-8")
    with pytest.raises(RooflineError, match="damaged in 'formats'"):
        native.read(path)
