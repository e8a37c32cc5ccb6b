"""Importing an export restores the document, with what was changed in between."""

import zipfile
from dataclasses import replace

import openpyxl
import pytest

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.cells import Quantity
from roofline_gui.document.progress import Cancelled
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import Fact, State, table_of
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.state_json import head_json
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.parse import Formula
from tests.formats.tables.tables_support import refused_with
from tests.formats.workbook.documents import AWKWARD_NAMES, MACHINES, edge_cases, named, with_formulas
from tests.libreoffice import Values, by_hand, edited
from tests.support import at


def exported(state, folder, values_only=False):
    write_file(evaluate(state), path := folder / "export.xlsx", values_only)
    return path


def content(state):
    """Everything that was typed, whichever blank columns are stored, and blank rows after the last."""
    tables = {
        name: {
            key: column.stretch(0, column.filled().nonzero()[0][-1] + 1)
            for key, column in table.columns.items()
            if column.filled().any()
        }
        for name, table in (("kernels", state.kernels), ("parameters", state.parameters), ("summary", state.summary))
    }
    return head_json(state) | tables | {"columns": Book(state).kernels.keys}


def cell(state, place):
    return Book(state).cell(at(place))


def reread(folder, changes):
    return read_file(edited(exported(with_formulas(), folder), changes, folder / "edited.xlsx"))


BROKEN = {(0, 6): Formula("=1+"), (1, 6): Formula("=Other!A1"), (2, 6): Formula("=B2:B5"), (3, 6): Formula("=G4")}


@pytest.mark.parametrize(
    "state",
    [State(), with_formulas(), edge_cases("faulty", *list(MACHINES)[:3]), named(AWKWARD_NAMES), State(free=BROKEN)],
    ids=["new", "formulas", "edge cases", "names", "broken formulas"],
)
def test_an_untouched_export_is_the_same_document(state, tmp_path):
    imported = read_file(exported(state, tmp_path))
    assert content(imported.state) == content(state)
    assert imported.report.warnings == []


def test_summary_rows_keep_their_keys_where_labels_repeat_or_are_reworded(tmp_path):
    facts = [Fact(label, value, key=key) for label, value, key in (("T", 1.0, "a"), ("T", 2.0, "b"), ("U", 3.0, "c"))]
    path = edited(exported(State(summary=table_of(facts)), tmp_path), {"Summary!A24": "V"}, tmp_path / "edited.xlsx")
    assert evaluate(read_file(path).state).facts() == {"a": 1, "b": 2, "c": 3}


def test_values_only_comes_back_with_the_same_results(tmp_path):
    imported = read_file(exported(with_formulas(), tmp_path, values_only=True))
    assert (cell(imported.state, "Kernels!B2"), cell(imported.state, "B3")) == (66, Quantity(3.0, "3000 GB/s"))
    assert evaluate(imported.state).totals == evaluate(with_formulas()).totals
    assert "values only" in imported.report.read[1]
    assert imported.report.warnings == []


@pytest.mark.parametrize("place", ["Calculator!B2", "Machines!C10"])
def test_in_values_only_either_home_of_the_peak_may_be_edited(place, tmp_path):
    path = edited(exported(State(), tmp_path, values_only=True), {place: 500}, tmp_path / "edited.xlsx")
    assert evaluate(read_file(path).state).machine.peaks == {"bf16": 500e12}


def test_edited_cells_come_along(tmp_path):
    changes = {"Calculator!B2": 500, "Calculator!B25": None, "Calculator!H9": "=B11*2", "Parameters!B2": 8}
    changes |= {"Kernels!B3": 7, "Kernels!A5": "new", "Kernels!B5": "=batch", "Kernels!C5": "12 MB"}
    changes |= {"Kernels!A90": "far", "Parameters!A4": "heads", "Parameters!B4": 32, "Machines!D1": "Renamed"}
    imported = reread(tmp_path, changes | {"Summary!B2": 0.5, "Machines!D16": 9})
    snapshot = evaluate(imported.state)
    assert (snapshot.machine.peaks["bf16"], "scaleup" in snapshot.machine.tiers) == (500e12, False)
    assert "peak.bf16" not in snapshot.machine.sources
    assert snapshot.machine.sources["bandwidth.l2"].reference == "A blog"
    assert snapshot.kernels.flops[:4].tolist() == pytest.approx([528e9, 7e9, 0.3e9, 8e9])
    assert cell(imported.state, "Kernels!C5") == Quantity(0.012, "12 MB")
    assert (snapshot.kernels.name[88], snapshot.named("heads"), snapshot.named("workload_overlap")) == ("far", 32, 0.5)
    other = snapshot.setups[1].machine
    assert (other.id, other.name, other.tiers["memory"].bandwidth) == ("example", "Renamed", 9e12)
    assert cell(imported.state, "H9") == Formula("=B11*2")
    assert imported.report.warnings == []


def test_what_cannot_come_along_is_reported(tmp_path):
    imported = reread(tmp_path, {"Kernels!H2": "fine", "Calculator!B11": 3, "Machines!C16": 8, "Parameters!H2": "x"})
    assert evaluate(imported.state).machine.tiers["memory"].bandwidth == 8e12
    assert "Memory bandwidth was typed over on Machines" in imported.report.assumed[0]
    assert all(place in imported.report.skipped[0] for place in ("Kernels!H2", "Calculator!B11", "Parameters!H2"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Kernels!B1": "Work (TFLOP)"}, "no longer has a column headed 'Work .GFLOP.'"),
        ({"Kernels!CZ1": "Count"}, "second column headed 'Count'"),
        ({"Parameters!A3": "L2"}, "Parameters!A3: 'L2' cannot be a parameter's name"),
        ({"Parameters!A3": "Batch"}, "already a parameter called 'Batch'"),
        ({"Machines!D2": "FP7"}, "'FP7' is not a precision"),
        ({"Roofline data!A2": "|{|"}, "hidden sheet 'Roofline data' is damaged"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(changes, message, tmp_path):
    with pytest.raises(RooflineError, match=message):
        reread(tmp_path, changes)


def test_a_deleted_sheet_is_named_and_the_table_can_still_be_read(tmp_path):
    book = openpyxl.load_workbook(path := exported(named(["a", "b"]), tmp_path))
    del book["Summary"]
    book.save(path)
    with refused_with(r"no longer has a sheet called Summary.*--sheet Kernels"):
        read_file(path)
    kernels = evaluate(read_file(path, ReadOptions(sheet="Kernels")).state).kernels
    assert kernels.name[~kernels.empty].tolist() == ["a", "b"]


@pytest.mark.parametrize("damage", [lambda xml: xml[:-200], lambda xml: xml.replace(b"<v>11.0</v>", b"<v>x</v>")])
def test_a_damaged_sheet_is_refused(damage, tmp_path):
    with (
        zipfile.ZipFile(exported(with_formulas(), tmp_path)) as whole,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy,
    ):
        for name in whole.namelist():
            copy.writestr(name, damage(whole.read(name)) if name.endswith("sheet2.xml") else whole.read(name))
    with pytest.raises(RooflineError, match="damaged"):
        read_file(tmp_path / "a.xlsx")


def test_reading_can_be_cancelled(tmp_path):
    def stop(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_file(exported(State(), tmp_path), ReadOptions(progress=stop))


BY_HAND = {
    "saved": "",
    "columns": """
        Sheet("Kernels").Columns.insertByIndex(2, 1)
        At("Kernels", "C1").String = "Delta"
        At("Kernels", "C2").Formula = "=-B2/D2"
        Sheet("Kernels").Rows.insertByIndex(0, 1)
        At("Kernels", "A1").String = "Our kernels"
    """,
    "rows": """
        Sheet("Kernels").Rows.insertByIndex(2, 1)
        Sheet("Kernels").copyRange(At("Kernels", "A3").CellAddress, At("Kernels", "A2:AMJ2").RangeAddress)
        At("Kernels", "B3").Value = 3300
        Sheet("Kernels").Rows.removeByIndex(4, 1)
        At("Parameters", "B2").Value = 64
    """,
    "forms": """
        Sheet("Calculator").Rows.insertByIndex(0, 2)
        Sheet("Calculator").Columns.insertByIndex(0, 1)
        At("Calculator", "B1").String = "Sizing"
        At("Calculator", "B6").String = "Our FLOPs"
        At("Calculator", "C4").Value = 500
        Sheet("Machines").Rows.insertByIndex(3, 1)
        Sheet("Machines").Columns.insertByIndex(3, 1)
        At("Machines", "D1").String = "Third"
        At("Machines", "D11").Value = 100
        At("Machines", "D17").Value = 1
        Book.Sheets.insertNewByName("Mine", 0)
        At("Mine", "A1").Value = 7
        At("Kernels", "E2").Formula = "=$Mine.A1"
    """,
    "sorted": """
        Dim key(0) As New com.sun.star.table.TableSortField
        key(0).Field = 0 : key(0).IsAscending = False
        At("Kernels", "A1:AMJ29").sort(Array(Setting("SortFields", key()), Setting("ContainsHeader", True)))
    """,
}


@pytest.fixture(scope="module")
def saved(program, tmp_path_factory):
    """The files that LibreOffice saves after each of those changes."""
    soffice, folder = program("soffice"), tmp_path_factory.mktemp("by hand")
    state = with_formulas()
    jobs = {name: (exported(state, tmp_path_factory.mktemp("export")), lines) for name, lines in BY_HAND.items()}
    # A formula that reads another row does not survive a sort in any spreadsheet.
    sortable = replace(state, kernels=state.kernels.with_cells({"bytes.memory": {1: 22.0}}))
    jobs["sorted"] = exported(sortable, tmp_path_factory.mktemp("export")), BY_HAND["sorted"]
    # LibreOffice itself garbles two escapes that overlap, and the last name is too long for a cell.
    jobs["names"] = exported(named(AWKWARD_NAMES[:-2]), folder), ""
    return dict(zip(jobs, by_hand(soffice, folder, *jobs.values()), strict=True))


@pytest.mark.parametrize("name", BY_HAND)
def test_the_document_gives_the_figures_that_libreoffice_showed(saved, name):
    values, snapshot = Values(saved[name]), evaluate(read_file(saved[name]).state)
    for total in ("workload_time", "workload_flops", "workload_bytes", "workload_cost", "machine_peak"):
        assert snapshot.named(total) == pytest.approx(values[total], rel=1e-9)
    assert not any("#REF!" in str(value) for rows in values.sheets.values() for row in rows for value in row)


def test_saving_in_libreoffice_changes_only_spellings(saved):
    ours, theirs = content(with_formulas()), content(read_file(saved["saved"]).state)
    ours["free"]["G4"] = {"formula": '=IFS(B4>1,"many",TRUE(),"few")'}
    ours["kernels"]["flops"][2], ours["kernels"]["bytes.memory"][2] = 0.3, 0.333333333333333
    assert theirs == ours
    assert evaluate(read_file(saved["names"]).state).kernels.name.tolist() == AWKWARD_NAMES[:-2]


def test_an_inserted_column_becomes_the_users_own(saved):
    state = read_file(saved["columns"]).state
    assert state.kernels["own.Delta"][0] == Formula("=-B2/C2")
    assert [state.kernels[key][1] for key in ("bytes.memory", "own.Twice")] == [Formula("=C2*2"), Formula("=K3*2")]


def test_a_copied_row_is_a_kernel(saved):
    kernels = evaluate(read_file(saved["rows"]).state).kernels
    assert (kernels.name.tolist(), kernels.flops.tolist()) == (["decode", "decode", "fixed"], [4224e9, 3300e9, 4224e9])


def test_forms_are_read_by_their_labels(saved):
    imported = read_file(saved["forms"])
    snapshot = evaluate(imported.state)
    assert [cell(imported.state, place) for place in ("B2", "B4", "G2")] == [
        500,
        *map(Formula, ("=66*batch", "=SUM(B4:B5)")),
    ]
    assert "Sizing" in imported.state.free.values()
    assert [setup.machine.name for setup in snapshot.setups] == ["Everything", "Third", "Faster"]
    assert (snapshot.setups[1].machine.ridge_point("bf16"), imported.state.baseline) == (100, 2)
    assert cell(imported.state, "Machines!E10") == Formula("=C11*1.5")
    assert cell(imported.state, "Kernels!E2") == Formula("=Mine!A1")
    assert (snapshot.value(at("Kernels!E2")), imported.report.skipped) == (7, [])
    assert "Kept as sheets of your own: 'Mine'." in imported.report.read


def test_quantities_follow_their_rows_through_a_sort(saved):
    kernels = read_file(saved["sorted"]).state.kernels
    assert [kernels["name"][row] for row in range(3)] == ["third", "fixed", "decode"]
    assert kernels["time"][2] == Quantity(4.5, "4500 µs")
