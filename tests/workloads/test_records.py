"""A workload's record: what reads it, and that it stays true while the document is edited, merged and exported."""

import json
import re
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from roofline_gui.analysis.advice import advise_workload
from roofline_gui.analysis.comparison import compare
from roofline_gui.analysis.measures import fact_measures
from roofline_gui.analysis.steps import finish
from roofline_gui.analysis.suggestions import usual_sweep
from roofline_gui.analysis.sweep import SweepSetup, sweeping
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.blocks import Block
from roofline_gui.document.book import Book
from roofline_gui.document.built.places import Places
from roofline_gui.document.built.replacing import remove_workload
from roofline_gui.document.clipboard import Clip, Target, paste_clip
from roofline_gui.document.edits import set_cells, set_parameter, type_into
from roofline_gui.document.machine_edits import add_machine, pick_machine
from roofline_gui.document.merge import merge
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import KERNELS, PARAMETERS, SUMMARY, State
from roofline_gui.document.structure import delete_rows, insert_rows, move_rows
from roofline_gui.document.workloads import FITS, Better, Role
from roofline_gui.formats import native
from roofline_gui.formats.json_report import workload_json
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.migration.builds_1 import first_build
from roofline_gui.formats.migration.workloads import with_workloads
from roofline_gui.formats.model_config import load_model, model_presets
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.address import Address, column_letters
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.changing import change_workload
from roofline_gui.workloads.saved_models import restored, saved
from tests import libreoffice
from tests.support import at, typed
from tests.workloads.building import added, built
from tests.workloads.building import changed as with_values
from tests.workloads.test_adding import CASES

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"
RELEASED = Path(__file__).parent / "released"
"""More files that the first release saved."""
H100_WATTS = 700


def gemm_and_llm():
    return added(built("gemm", m=16, n=16, k=16).state, "llm", model="llama-3-70b", tp=2, dp=4, batch=64).state


def remedies(state):
    advice = advise_workload(evaluate(state))
    return {each.key: each for each in (*advice.remedies, *advice.no_help)}


def renamed(state, old, new):
    return type_into(state, Address(PARAMETERS, Book(state).parameters.row_of(old), 0), new)


def regrouped(state, rows, label):
    return set_cells(state, KERNELS, {(row, Book(state).kernels.index["group"]): label for row in rows})


def cut(state, sheet, rows, to_row):
    columns = list(range(Book(state)[sheet].columns))
    clip = Clip(snapshot := evaluate(state), Block(sheet, np.array(rows), columns), cut=True)
    return paste_clip(snapshot.state, Target(Block(sheet, np.array([to_row]), columns)), clip).state


def released_names(names):
    """Without the rows that builders have gained since the first release."""
    later = re.compile(r"weights from the host|cp |dp (all-gather|reduce-scatter)|.*, exposed")
    return [name for name in names if not later.match(name)]


def assert_true(state, is_old=False):
    """Every workload finds all its cells as they were built, and goes without leaving any behind.

    An old one gains facts and rows when it is built again.
    """
    for index in range(len(state.workloads)):
        again = change_workload(state, index, {}, load_model)
        assert again.replaced[1:] == ([], [], [], [])
        old, new = evaluate(state), evaluate(again.state)
        assert len(released_names(new.kernels.name) if is_old else new.kernels) == len(old.kernels)
        before, after = old.facts(), new.facts()
        assert {key: value for key, value in after.items() if key in before or not is_old} == before
    while state.workloads:
        state = remove_workload(state, 0).state
    assert not any(
        column.is_used for t in (state.kernels, state.parameters, state.summary) for column in t.columns.values()
    )


# What builders declare.


@pytest.mark.parametrize("kind", BUILDERS)
def test_every_builder_declares_labels_knobs_and_a_headline(kind):
    (workload,) = added(State(), kind).state.workloads
    assert all(option.label for option in BUILDERS[kind].options)
    assert 1 <= sum(each.role is Role.KNOB for each in workload.parameters) <= 7
    assert 1 <= sum(fact.headline for fact in workload.facts if fact.kind != FITS) <= 5
    assert all(fact.better for fact in workload.facts if fact.headline)
    assert all(fact.better is Better.LOWER for fact in workload.facts if fact.unit == "ms")


def test_every_preset_comes_back_from_its_copy():
    for kind in ("llm", "cnn"):
        for model in (load_model(kind, preset) for preset in model_presets(kind)):
            assert repr(restored(saved(model), kind)) == repr(model)


# What reads the record.


@pytest.mark.parametrize("source", ["fresh", "gemm-and-llm.roofline", "gemm-and-llm.xlsx"])
def test_a_model_after_a_gemm_keeps_its_warning_and_its_trades(source):
    state = gemm_and_llm() if source == "fresh" else read_file(FORMAT_1 / source).state
    found = remedies(state)
    # Half of 141 GB of weights and 32 sequences of 0.34 GB each are more than nine tenths of 80 GiB.
    assert "It does not fit in memory." in found["parameter.batch"].remarks
    assert [(edit.key, edit.value) for edit in found["layout.more_tp"].edits] == [("llm_2_tp", 4), ("llm_2_dp", 2)]
    assert [(edit.key, edit.value) for edit in found["layout.more_dp"].edits] == [("llm_2_tp", 1), ("llm_2_dp", 8)]
    assert "It does not fit in memory." in found["layout.more_dp"].remarks
    assert usual_sweep(evaluate(state)).show == "llm_2_tokens_per_second"


def test_advice_follows_a_renamed_lever_and_takes_no_size_for_one():
    state = renamed(renamed(renamed(gemm_and_llm(), "batch", "users"), "llm_2_tp", "split"), "llm_2_hidden", "block")
    found = remedies(state)
    assert {"parameter.users", "parameter.split", "layout.more_tp"} <= found.keys()
    assert "parameter.block" not in found


def test_two_models_each_have_their_trades_and_their_own_fit():
    state = added(built("llm", model="llama-3-70b").state, "llm", model="llama-2-7b", tp=2).state
    state = set_parameter(state, "batch", 2.0)
    found = remedies(added(state, "llm", model="llama-2-7b", tp=2).state)
    assert {"layout.llm_2_more_dp", "layout.llm_3_more_dp"} <= found.keys()
    assert "It still fits." in found["parameter.llm_2_weight_bits"].remarks
    assert "It does not fit in memory." in found["parameter.kv_bits"].remarks


def test_a_factor_on_bytes_warns_of_a_later_workload_s_narrow_weights():
    state = set_parameter(gemm_and_llm(), "llm_2_weight_bits", 8.0)
    snapshot = evaluate(type_into(state, Book(state).machines.address("bytes_factor"), "0.5"))
    note = f"llm_2_weight_bits is 8 already, so the factor on bytes of {snapshot.machine.name} makes that 4 bits."
    assert note in compare(snapshot).all_notes


def test_a_sweep_knows_where_a_later_workload_stops_fitting():
    sweep = finish(sweeping(evaluate(gemm_and_llm()), SweepSetup("batch", "64,128")))
    assert [point.fits for point in sweep.series[0].points] == [True, False]


# Edits.


def test_the_record_follows_rows_that_are_inserted_moved_and_cut():
    state = gemm_and_llm()
    for sheet in (KERNELS, PARAMETERS, SUMMARY):
        first = Book(state)[sheet].offset
        state = move_rows(insert_rows(state, sheet, first + 3, 2), sheet, range(first, first + 2), 7)
        state = cut(delete_rows(state, sheet, [first + 1]), sheet, [first + 9, first + 10], first + 70)
    assert evaluate(state).facts() == approx(evaluate(gemm_and_llm()).facts())
    assert_true(renamed(state, "llm_2_tokens", "in_flight"))


@pytest.mark.parametrize("label", ["Serving", "70B*", '>8 "big" GPUs?', "a~b", "2024"])
def test_a_renamed_group_keeps_its_figures(label):
    before = gemm_and_llm()
    state = regrouped(regrouped(before, [1], "70B twin"), [2], label)
    state = regrouped(state, range(3, len(state.kernels) + 1), label)
    snapshot = evaluate(state)
    assert snapshot.facts() == evaluate(before).facts()
    assert f"Fits: {label}" in [each.title for each in fact_measures(snapshot)]
    assert_true(state)
    assert change_workload(state, 1, {"phase": "prefill"}, load_model).state.workloads[1].name == label


def test_the_two_phases_of_a_request_cannot_be_given_one_group():
    state = built("llm", phase="request").state
    with pytest.raises(RooflineError, match="need a group of their own"):
        regrouped(state, range(1, len(state.kernels) + 1), "Mine")


def test_a_document_imported_into_its_like_keeps_both_apart():
    ours, theirs = built("llm", tp=2), built("llm", tp=2, weight_bits=8)
    state = merge(ours.state, theirs.state)
    facts = evaluate(state).facts()
    assert (facts["step_time"], facts["llm_2_step_time"]) == (ours.facts()["step_time"], theirs.facts()["step_time"])
    assert_true(state)
    larger = evaluate(change_workload(state, 1, {"model": "llama-3-70b"}, load_model).state).facts()
    assert (larger["parameters"], larger["llm_2_parameters"]) == approx((8.03e9, 70.55e9), rel=1e-3)
    assert merge(state, typed({"Kernels!A2": "mine"}).state, replacing=True).workloads == ()


def test_the_record_is_saved_and_a_damaged_one_is_refused(tmp_path):
    state = added(gemm_and_llm(), "cnn").state
    native.write(state, path := tmp_path / "both.roofline")
    assert native.read(path).state.workloads == state.workloads
    data = json.loads(path.read_bytes())
    data["workloads"][1]["model"]["fields"]["heads"] = "many"
    path.write_text(json.dumps(data), "utf-8")
    with pytest.raises(RooflineError, match="copy of it is damaged"):
        change_workload(native.read(path).state, 1, {}, load_model)
    data["workloads"][1]["groups"] = {}
    path.write_text(json.dumps(data), "utf-8")
    with pytest.raises(RooflineError, match="damaged in 'workloads'"):
        native.read(path)


def test_the_record_survives_a_workbook_that_is_sorted_and_renamed(program, tmp_path):
    before = evaluate(gemm_and_llm())
    write_file(before, path := tmp_path / "both.xlsx")
    book = before.book
    group, last = column_letters(book.kernels.index["group"]), book.kernels.rows
    lines = f"""
Dim Keys(0) As New com.sun.star.table.TableSortField
Keys(0).Field = 0
Keys(0).IsAscending = False
At("Kernels", "A2:ZZ{last}").sort(Array(Setting("SortFields", Keys())))
At("Parameters", "A{book.parameters.row_of("llm_2_tp") + 1}").String = "split"
Sheet("Parameters").Rows.insertByIndex(3, 2)
Sheet("Summary").Rows.insertByIndex({book.summary.offset + 3}, 1)
For Row = 2 To {last}
If At("Kernels", "{group}" & Row).String <> "GEMM" Then At("Kernels", "{group}" & Row).String = "Serving"
Next
"""
    (edited,) = libreoffice.by_hand(program("soffice"), tmp_path, (path, lines))
    state = read_file(edited).state
    assert evaluate(state).kernels.name[0] == "weights from the host"
    assert evaluate(state).facts() == approx(before.facts())
    assert (state.workloads[1].name, state.workloads[1].name_of("tp")) == ("Serving", "split")
    assert_true(state)


# Pools of devices.


PREFILL = {"model": "llama-3-70b", "phase": "prefill", "tp": 8, "batch": 4, "context": 4096}
DECODE = {"model": "llama-3-70b", "tp": 8, "dp": 8, "batch": 256}


def two_pools(overlap="0%"):
    state = added(built("llm", **PREFILL).state, "llm", share=False, **DECODE).state
    price = Book(state).machines.address("price")
    return type_into(type_into(state, at("Summary!B2"), overlap), price, "3.6")


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("overlap", ["0%", "60%"])
def test_each_workload_is_charged_for_its_own_devices(overlap, migrated):
    state = two_pools(overlap)
    snapshot = evaluate(with_workloads(replace(state, workloads=())) if migrated else state)
    facts = snapshot.facts()
    device_seconds = 8 * facts["step_time"] + 64 * facts["llm_2_step_time"]
    total = workload_json(snapshot)["total"]
    assert (total["energy"], total["cost"]) == approx((H100_WATTS * device_seconds, device_seconds / 1000))
    assert snapshot.named("workload_energy") == approx(total["energy"])
    assert compare(snapshot).outcomes[0].totals.energy == approx(total["energy"])
    points = finish(sweeping(snapshot, SweepSetup("llm_2_dp", "1,8"))).series[0].points
    assert points[0].totals.energy == approx(H100_WATTS * 8 * points[0].totals.time, rel=0.01)
    assert points[1].totals.energy == approx(total["energy"])


def test_an_operator_takes_one_device_and_a_typed_number_counts_for_all():
    snapshot = evaluate(added(built("gemm").state, "llm", tp=8).state)
    facts = snapshot.facts()
    assert snapshot.totals.energy == approx(H100_WATTS * (facts["time"] + 8 * facts["llm_2_step_time"]))
    cluster = evaluate(type_into(snapshot.state, at("Summary!B3"), "100")).totals
    assert cluster.energy == approx(H100_WATTS * 100 * cluster.time)


def test_more_pools_than_one_formula_holds_make_no_damaged_workbook():
    state = State()
    for devices in range(2, 32):
        state = added(state, "collective", devices=devices).state
    book = Book(state)
    assert "too many pools" in book.cell(Address(*book.names["workload_energy"][:3])).text


def test_the_workbook_charges_by_pool_in_libreoffice(program, tmp_path):
    state = added(add_machine(two_pools("60%"), find_machine("b200")), "gemm").state
    rows = len(state.kernels)
    state = set_cells(regrouped(state, [rows], '>1 "a*"'), KERNELS, {(rows + 1, 1): 5e4, (rows + 1, 2): 1.0})
    write_file(snapshot := evaluate(state), path := tmp_path / "pools.xlsx")
    dp = f"Parameters!B{snapshot.book.parameters.row_of('llm_2_dp') + 1}"
    edits = [{}, {dp: 2}, {"Summary!B3": 100}]
    results = libreoffice.recalculate(program("soffice"), tmp_path, *((path, each) for each in edits))
    for values, edit in zip(results, edits, strict=True):
        after = state
        for place, number in edit.items():
            after = type_into(after, at(place), str(number))
        assert libreoffice.differences(values, edited := evaluate(after)) == []
        (energies,) = [row[1:3] for row in values.sheets["Compare"] if str(row[0]).startswith("Energy, roughly")]
        assert list(energies) == approx([outcome.totals.energy for outcome in compare(edited).outcomes])


# Format 1.


def released(kind, phase=None, **numbers):
    """What the first release built, without a record."""
    state = pick_machine(first_build(kind, {"phase": phase} if phase else {}), find_machine("h100-sxm"))
    return with_values(evaluate(replace(state, workloads=())), **numbers)


def test_every_workload_of_a_released_file_gets_a_whole_record():
    """The first release made the file from these cases, and renamed two parameters."""
    cases = [*CASES, ("llm", {"model": "mistral-7b-v0.1", "phase": "request", "attention": "standard"})]
    state = read_file(RELEASED / "every-builder.roofline").state
    book = Book(state)
    for workload, (kind, values) in zip(state.workloads, cases, strict=True):
        (fresh,) = added(State(), kind, **values).state.workloads
        old, new = (each.model and replace(restored(each.model, kind), remarks=()) for each in (workload, fresh))
        assert (workload.kind, old) == (kind, new)
        assert workload.choices.items() <= fresh.choices.items()
        assert [row.key for row in workload.rows] == released_names(row.key for row in fresh.rows)
        places = Places(book, workload)
        typed_over = [
            *(places.typed_over(book.kernels, places.kernels[n], row.built) for n, row in enumerate(workload.rows)),
            *(places.typed_over(book.summary, places.facts[fact.kind], fact.built) for fact in workload.facts),
        ]
        assert not any(typed_over)
    assert sum(len(each.rows) for each in state.workloads) == len(state.kernels)
    assert {"users", "pairs"} <= {parameter.name for each in state.workloads for parameter in each.parameters}


@pytest.mark.parametrize("name", ["gemm-and-llm.xlsx", "llm-request.roofline", "llm-train.roofline", "cnn.roofline"])
def test_a_released_file_is_found_as_it_was_built(name):
    state = read_file(FORMAT_1 / name).state
    assert state.workloads[-1].model is not None
    assert_true(state, is_old=True)


@pytest.mark.parametrize("name", ["llm-decode.roofline", "llm-decode.xlsx"])
def test_a_released_workload_is_expected_to_take_as_long_as_a_fresh_one(name):
    old = evaluate(pick_machine(read_file(FORMAT_1 / name).state, find_machine("h200")))
    fresh = evaluate(pick_machine(built("llm", model="llama-3-70b", tp=8, batch=32).state, find_machine("h200")))
    assert old.totals.expected_time == approx(fresh.totals.expected_time)


def test_a_released_workload_of_an_unknown_model_gets_its_kinds_too():
    kernels = read_file(RELEASED / "own-model.roofline").state.kernels
    assert kernels["kind"].filled().all()


def test_a_released_document_in_fp8_says_that_attention_now_runs_at_16_bits(tmp_path):
    text = (FORMAT_1 / "llm-decode.roofline").read_text("utf-8").replace('"precision": null', '"precision": "fp8"', 1)
    (path := tmp_path / "fp8.roofline").write_text(text, "utf-8")
    assert [warning[:37] for warning in read_file(path).report.warnings] == ["Attention now runs at the 16-bit peak"]


def test_changing_a_released_workload_brings_it_kinds_and_expected_facts():
    old, fresh = with_workloads(released("llm", "request", tp=2).state), built("llm", phase="request", tp=2)
    new = evaluate(change_workload(old, 0, {}, load_model).state)
    assert new.facts() == fresh.facts() and new.facts()["expected_time_per_token"] > 0
    assert new.state.workloads == fresh.state.workloads


def test_a_released_document_that_was_imported_into_its_like_is_told_apart():
    ours, theirs = released("gemm"), released("gemm", m=64)
    both = merge(ours.state, theirs.state)
    facts = evaluate(state := with_workloads(both)).facts()
    assert (facts["time"], facts["gemm_2_time"]) == (ours.facts()["time"], theirs.facts()["time"])
    assert [each.name for each in state.workloads] == ["GEMM", "GEMM 2"]


@pytest.mark.parametrize(
    ("kind", "fact", "values"),
    [
        ("llm", "step_time", [{"tp": 8}, {"tp": 1}]),
        ("llm", "step_time", [{}, {}]),
        ("llm", "step_time", [{"phase": "request", "tp": tp} for tp in (1, 2, 4)]),
        ("cnn", "time", [{}, {"batch": 7}]),
    ],
)
def test_released_workloads_of_one_name_and_many_rows_are_told_apart(kind, fact, values):
    """Each must give what it gave alone, and take only its own rows with it."""
    alone = [released(kind, **each) for each in values]
    state = with_workloads(reduce(merge, (each.state for each in alone)))
    facts = evaluate(state).facts()
    assert [facts[each.key_of(fact)] for each in state.workloads] == approx([each.facts()[fact] for each in alone])
    assert len(remove_workload(state, 1).state.kernels) == len(state.kernels) - len(alone[1].state.kernels)
    assert_true(state, is_old=True)


def test_a_released_workload_of_no_preset_is_advised_and_asks_for_its_model():
    state = read_file(RELEASED / "own-model.roofline").state
    (workload,) = state.workloads
    assert (workload.name, workload.model) == ("Small experts decode", None)
    assert {"layout.more_tp", "parameter.weight_bits"} <= remedies(state).keys()
    with pytest.raises(RooflineError, match="Choose the model again"):
        change_workload(state, 0, {"phase": "prefill"}, load_model)
    changed = change_workload(state, 0, {"model": "llama-2-7b"}, load_model, keep_edits=False)
    assert changed.replaced.lost == ["ep = 2", "Work of q projection (Kernels!B4)"]
    assert "The old model is unknown" in changed.remarks[0]
    fresh = built("llm", model="llama-2-7b", tp=2, dp=2, batch=8)
    assert evaluate(pick_machine(changed.state, fresh.machine)).facts() == fresh.facts()
    assert changed.state.workloads[0].name == "Llama-2-7B decode"
    assert not len(remove_workload(state, 0).state.parameters)


def test_a_released_workload_that_is_built_again_refuses_half_a_sequence():
    state = change_workload(read_file(FORMAT_1 / "llm-decode.roofline").state, 0, {}, load_model).state
    assert with_values(evaluate(state), batch=0.5).facts()["status"] == "Needs a whole number: batch."
