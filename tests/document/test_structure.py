"""References survive whatever happens to rows, columns, names and machines."""

import pytest
from pytest import approx

from roofline_gui.core import RooflineError
from roofline_gui.document import machine_edits, structure
from roofline_gui.document.merge import merge
from roofline_gui.formats.machine_files import find_machine
from tests.support import first_cell, source, typed, value


def do(document, operation, *arguments):
    document.apply("Step", lambda state: operation(state, *arguments))
    return document


@pytest.fixture
def table():
    cells = {f"Kernels!B{row}": str(10 * row) for row in range(2, 7)}
    return typed(
        cells | {"Kernels!C6": "=B3+$B$5", "F1": "=SUM(Kernels!B3:B5)", "F2": "=Kernels!B4", "F3": "=SUM(Kernels!B:B)"}
    )


def test_inserting_rows(table):
    do(table, structure.insert_rows, "Kernels", 3, 2)
    assert [source(table, c) for c in ("Kernels!C8", "F1", "F2")] == ["=B3+$B$7", "=SUM(Kernels!B3:B7)", "=Kernels!B6"]
    assert [value(table, cell) for cell in ("Kernels!C8", "F1", "F2", "F3")] == [80, 120, 40, 200]


def test_deleting_rows(table):
    do(table, structure.delete_rows, "Kernels", [3, 4])
    assert [source(table, c) for c in ("Kernels!C4", "F1", "F2")] == ["=B3+#REF!", "=SUM(Kernels!B3:B3)", "=#REF!"]
    assert (str(value(table, "F2")), value(table, "F3")) == ("#REF!", 110)
    table.undo()
    assert (value(table, "F2"), value(table, "F3")) == (40, 200)


def test_moving_a_row_out_of_a_range_and_within_one(table):
    do(table, structure.move_rows, "Kernels", range(2, 3), 1)
    assert [source(table, cell) for cell in ("Kernels!C6", "F1", "F2")] == [
        "=B4+$B$5",
        "=SUM(Kernels!B3:B5)",
        "=Kernels!B3",
    ]
    do(table, structure.move_rows, "Kernels", range(3, 4), 9)
    assert (source(table, "Kernels!C5"), value(table, "F1")) == ("=B6+$B$4", 90)


def test_adding_and_removing_a_column():
    document = typed({"Kernels!B2": "66", "Kernels!C2": "11", "Kernels!D2": "5", "F1": "=Kernels!I2+Kernels!D2"})
    do(document, structure.add_column, "bytes.l2")
    assert (source(document, "F1"), value(document, "F1")) == ("=Kernels!J2+Kernels!E2", 11)
    do(typed({"F2": "=Kernels!D2"}, document), structure.remove_column, "bytes.l2")
    assert (source(document, "F1"), source(document, "F2")) == ("=Kernels!I2+Kernels!D2", "=#REF!")


def test_renaming_a_parameter_on_every_sheet():
    places = ("F1", "B4", "Kernels!B2", "Parameters!B3", "Machines!C28", "Summary!B3", "Summary!B22")
    document = typed({"Parameters!A2": "batch", "Parameters!B2": "4"} | dict.fromkeys(places, "=Batch*2"))
    typed({"Parameters!A2": "sequences"}, document)
    assert {(source(document, place), value(document, place)) for place in places} == {("=sequences*2", 8)}


@pytest.mark.parametrize(
    ("name", "words"),
    [("FP16", "address of a cell"), ("a b", "space"), ("BATCH", "already"), ("workload_time", "defines it")],
)
def test_a_name_is_refused_with_the_reason(name, words):
    with pytest.raises(RooflineError, match=words):
        typed({"Parameters!A2": "batch", "Parameters!A3": name})


def test_deleting_a_parameter():
    document = do(
        typed({"Parameters!A2": "n", "Parameters!B2": "2", "F1": "=N*10"}), structure.delete_rows, "Parameters", [1]
    )
    assert (source(document, "F1"), str(value(document, "F1"))) == ("=#REF!*10", "#REF!")


def test_a_new_tier_moves_the_rows_of_machines():
    document = do(typed({"Machines!C28": "2.5", "F1": "=Machines!C28"}), machine_edits.add_role, "disk")
    assert (source(document, "F1"), value(document, "F1")) == ("=Machines!C29", 2.5)
    assert value(typed({"B31": "5", "C31": "1"}, document), "B13") == "disk Bound"


def test_picking_replaces_an_untouched_machine_and_keeps_an_edited_one():
    document = do(typed({"C26": "2"}), machine_edits.pick_machine, find_machine("h100-sxm"))
    assert (len(document.state.machines), value(document, "B3"), value(document, "C26")) == (1, 3.35, 2)
    do(typed({"B3": "5"}, document), machine_edits.pick_machine, find_machine("v100-sxm2"))
    assert (len(document.state.machines), value(document, "B2"), value(document, "A2")) == (
        2,
        125,
        "Peak compute, FP16",
    )
    assert value(do(document, machine_edits.activate, 0), "B3") == 5
    assert value(do(document, machine_edits.restore_figures, 0), "B3") == 3.35


def test_measured_times_belong_to_the_first_machine_picked():
    document = typed({"Kernels!B2": "66", "Kernels!C2": "6.7", "Kernels!D2": "4", "B6": "5"})
    do(document, machine_edits.pick_machine, find_machine("h100-sxm"))
    assert value(document, "Kernels!Q2") == approx(0.5)
    do(document, machine_edits.pick_machine, find_machine("h200"))
    assert [value(document, cell) for cell in ("Kernels!Q2", "Kernels!S2", "B16")] == ["", "", ""]
    assert "Measured on NVIDIA H100 SXM" in value(document, first_cell(document, "result.remarks"))
    assert value(do(document, machine_edits.assign_measurements), "Kernels!Q2") == approx(6.7 / 4.8 / 4)


def test_merging_keeps_both_sides_figures():
    ours = typed(
        {"Parameters!A2": "n", "Parameters!B2": "2", "Kernels!B2": "=n", "Kernels!D2": "7", "F1": "=Kernels!D2"}
    )
    theirs = do(typed({"Parameters!A2": "N", "Parameters!B2": "5"}), structure.add_column, "bytes.l2")
    typed({"Kernels!B2": "=n", "Kernels!D2": "=B2*Parameters!B2", "Kernels!E2": "=D2+1"}, theirs)
    do(ours, merge, theirs.state)
    assert [value(ours, f"Kernels!{cell}") for cell in ("B2", "E2", "B3", "D3", "E3")] == [2, 7, 5, 25, 26]
    assert (source(ours, "Kernels!B3"), value(ours, "F1")) == ("=N_2", 7)


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(RooflineError, match="1,000,000"):
        typed({"Kernels!B1000002": "1"})
