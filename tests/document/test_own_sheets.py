"""Sheets of the user's own, and the free rows under the Calculator's tiers."""

import json

import pytest

import roofline_gui
from roofline_gui.core.errors import RooflineError
from roofline_gui.document import machine_edits, own_sheets, structure
from roofline_gui.document.batch import Batch
from roofline_gui.document.document import Document
from roofline_gui.document.merge import merge
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.formats import native
from roofline_gui.formula.parse import Formula
from roofline_gui.services.editing import address_of
from tests.support import source, typed, value


def with_sheet(cells, name="My Data"):
    return typed(cells, Document(own_sheets.add_sheet(State(), name)))


def after(document, operation, *arguments, **keywords):
    document.apply("Step", lambda state: operation(state, *arguments, **keywords))
    return document


@pytest.mark.parametrize(
    "name", ["", " ", "x" * 32, "😀" * 16, "a/b", "a[1]", "a\nb", "'a", "a'", "history", "KERNELS", "my data", "about"]
)
def test_names_that_are_refused(name):
    with pytest.raises(RooflineError, match="cannot be a sheet's name"):
        own_sheets.add_sheet(with_sheet({}).state, name)
    assert own_sheets.name_fault(own_sheets.unused_name(name, ["My Data"]), ["My Data"]) is None


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("MY DATA", "'MY DATA'"),
        ("GPUs", "GPUs"),
        ("it's", "'it''s'"),
        ("A1", "'A1'"),
        ("2024", "'2024'"),
        ("rc", "'rc'"),
    ],
)
def test_formulas_follow_a_new_name(name, written):
    document = with_sheet({"'My Data'!B2": "33", "B4": "='my data'!$B2*2", "G1": "=\"'My Data'!B2\""})
    assert source(document, "B4") == "='My Data'!$B2*2"
    after(document, own_sheets.rename_sheet, "My Data", name)
    assert (source(document, "B4"), value(document, "B4")) == (f"={written}!$B2*2", 66)
    assert value(document, "G1") == "'My Data'!B2"


def test_a_deleted_sheet_leaves_errors_that_a_new_one_of_its_name_does_not_mend():
    document = with_sheet({"'My Data'!B2": "33", "G1": "=SUM('My Data'!B1:B3)"})
    after(after(document, own_sheets.delete_sheet, "My Data"), own_sheets.add_sheet, "My Data")
    assert (source(document, "G1"), value(document, "G1").code) == ("=SUM(#REF!)", "#REF!")


def test_a_formula_that_was_typed_before_its_sheet_finds_it():
    document = typed({"G1": "=later!A1+1"})
    assert value(document, "G1").code == "#REF!"
    assert value(after(document, own_sheets.add_sheet, "Later"), "G1") == 1


@pytest.mark.parametrize(("read", "code"), [("=Calculator!B2", "#REF!"), ("=workload_time", "#CIRC!")])
def test_an_input_cannot_reach_the_machine_or_a_result_through_one(read, code):
    document = with_sheet({"S!A1": read, "Kernels!B2": "=S!A1", "Kernels!C2": "1"}, "S")
    assert value(document, "Kernels!B2").code == code


def test_references_follow_inserted_and_deleted_lines():
    document = with_sheet({"S!A1": "1", "S!A2": "2", "S!B3": "=SUM(A1:A2)", "G1": "=S!B3", "G2": "=S!A1"}, "S")
    after(after(document, structure.insert_rows, "S", 1, 2), own_sheets.insert_lines, "S", 1, columns=True)
    assert (source(document, "G1"), source(document, "S!C5")) == ("=S!C5", "=SUM(A1:A4)")
    after(after(document, structure.delete_rows, "S", [0, 2]), own_sheets.delete_lines, "S", [1], columns=True)
    assert (source(document, "G1"), value(document, "G1"), source(document, "G2")) == ("=S!B3", 2, "=#REF!")


def test_python_reads_and_types_into_one(tmp_path):
    native.write(with_sheet({"'My Data'!A1": "3", "B4": "='My Data'!A1*22"}).state, path := tmp_path / "a.roofline")
    document = roofline_gui.open(path)
    document["'my data'!A1"] = 6
    assert (document["B4"], "'My Data'!Z9" in document, "Other!A1" in document) == (132, True, False)


def test_a_batch_varies_a_cell_and_reads_through_one():
    state = with_sheet({"S!A1": "1", "S!A2": "=A1*10", "Kernels!B2": "=S!A2", "Kernels!C2": "1"}, "S").state
    batch = Batch(state, [address_of(evaluate(state).book, "s!A1")])
    (chunk,) = batch.over([1, 2, 3])
    assert (batch.is_on_arrays, chunk.named("workload_flops").numbers.tolist()) == (True, [10, 20, 30])


@pytest.mark.parametrize(("theirs", "names"), [("2", ["S"]), ("5", ["S", "S (2)"])])
def test_merging_keeps_both_sides_figures(theirs, names):
    ours, incoming = (with_sheet({"S!A1": n, "Kernels!B2": "=S!A1"}, "S").state for n in ("2", theirs))
    snapshot = evaluate(merge(ours, incoming))
    assert list(snapshot.book.own) == names
    assert snapshot.kernels.flops.tolist() == [2e9, float(theirs) * 1e9]


def test_a_file_with_a_sheet_that_cannot_be_is_refused(tmp_path):
    data = json.loads("".join(native.pieces(with_sheet({"'My Data'!B2": "=1"}).state)))
    assert data["own_sheets"] == [{"name": "My Data", "cells": {"B2": {"formula": "=1"}}, "linked": []}]
    data["own_sheets"][0]["name"] = "kernels"
    (path := tmp_path / "a.roofline").write_text(json.dumps(data), "utf-8")
    with pytest.raises(RooflineError, match="'kernels' cannot be a name"):
        native.read(path)


def test_the_rows_under_the_tiers_are_free_and_count_in_no_result():
    document = typed({"B33": "5", "C31": "note", "E34": "0.001", "B34": "=B33*B11"})
    assert (value(document, "B11"), value(document, "B34")) == pytest.approx((19.8, 99))


def test_a_new_tier_pushes_down_the_cells_in_its_way():
    document = typed({"A31": "mine", "B31": "5", "G31": "=B31*2", "G1": "=G31"})
    after(document, machine_edits.add_role, "disk")
    assert document.state.free == {(31, 0): "mine", (31, 1): 5, (31, 6): Formula("=B32*2"), (0, 6): Formula("=G32")}
    assert value(document, "A31") == "disk"


def test_a_new_tier_stays_out_of_a_range_of_free_cells_and_otherwise_moves_nothing():
    summed = after(typed({"B32": "5", "G1": "=SUM(B31:B40)"}), machine_edits.add_role, "disk")
    assert value(typed({"B31": "7"}, summed), "G1") == 5
    assert after(typed({"G31": "1"}), machine_edits.add_role, "disk").state.free == {(30, 6): 1}
