"""Changing and removing a workload. What it should become is what a new document would hold."""

import json
from itertools import pairwise

import pytest
from pytest import approx

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.built.replacing import remove_workload
from roofline_gui.document.document import Document
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import KERNELS, PARAMETERS, SUMMARY
from roofline_gui.document.structure import add_column, delete_rows
from roofline_gui.formats.model_config import load_model
from roofline_gui.formula.address import column_letters
from roofline_gui.formula.parse import Formula
from roofline_gui.workloads.builder import warnings_of
from roofline_gui.workloads.changing import change_workload
from tests.support import at, typed
from tests.workloads.building import Row, added, built


def change(state, index=0, keep_edits=True, **values):
    return change_workload(state, index, {key: str(value) for key, value in values.items()}, load_model, keep_edits)


def edited(state, cells):
    return typed(cells, Document(state)).state


def kernel(state, name, key="flops"):
    row = evaluate(state).kernels.name.tolist().index(name)
    return f"Kernels!{column_letters(Book(state).kernels.index[key])}{row + 2}"


def fact(state, key):
    return f"Summary!B{Book(state).summary.offset + 1 + state.summary['key'].texts({}).tolist().index(key)}"


def cells(state):
    def rows(table):
        keys = [key for key in table.columns if table[key].is_used]
        return sorted(str({key: table[key][row] for key in sorted(keys)}) for row in range(len(table)))

    return rows(state.kernels), rows(state.parameters), rows(state.summary), state.workload, state.workloads


STEPS = {
    "llm": [
        {"model": "llama-3.1-8b", "phase": "decode", "attention": "fused"},
        {"model": "deepseek-v3", "phase": "train", "attention": "standard"},
        {"model": "gpt-oss-120b", "phase": "request", "attention": "fused"},
        {"model": "llama-3-70b", "phase": "prefill", "attention": "fused"},
    ],
    "attention": [{"attention": "fused", "phase": "prefill"}, {"attention": "standard", "phase": "decode"}],
    "elementwise": [{"op": "add"}, {"op": "pool"}, {"op": "norm"}],
    "collective": [{"op": "all-reduce"}, {"op": "all-gather"}],
}


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [(kind, *pair) for kind, steps in STEPS.items() for pair in pairwise([*steps, steps[0]])],
)
def test_a_changed_workload_is_the_one_that_would_be_built(kind, before, after):
    changed, fresh = change(built(kind, **before).state, **after), built(kind, **after)
    assert changed.replaced[1:] == ([], [], [], [])
    assert evaluate(changed.state).facts() == approx(fresh.facts())
    (kernels, parameters, _, *rest), (fresh_kernels, fresh_parameters, _, *fresh_rest) = (
        cells(changed.state),
        cells(fresh.state),
    )
    assert (kernels, parameters, rest) == (fresh_kernels, fresh_parameters, fresh_rest)


def test_values_that_were_set_stay_and_the_others_follow_the_model():
    state = set_parameter(built("llm", tp=4, kv_bits=8).state, "layers", 4.0)
    changed = change(state, model="mixtral-8x7b", phase="train", ep=8)
    snapshot = evaluate(changed.state)
    assert [snapshot.named(name) for name in ("tp", "layers", "vocab", "ep", "dp")] == [4, 4, 32000, 8, 2]
    assert changed.replaced.lost == ["kv_bits = 8"]
    larger = change(state, model="llama-3-70b")
    assert larger.remarks == ["layers stays 4, as you set it. Clear it to get 80."]
    assert evaluate(change(larger.state, layers="").state).named("layers") == 80


def test_a_later_workload_changes_between_its_neighbours_and_stays_tied_to_the_first():
    state = added(added(built("llm").state, "llm", share=False).state, "gemm").state
    state = set_parameter(state, "llm_2_context", Formula("=context"))
    before, changed = evaluate(state).facts(), change(state, 1, model="qwen3-30b-a3b", phase="request", tp=2).state
    snapshot, alone = evaluate(changed), built("llm", model="qwen3-30b-a3b", phase="request", tp=2).facts()
    others = {key: value for key, value in before.items() if not key.startswith("llm_2_")}
    assert snapshot.facts() == approx(others | {f"llm_2_{key}": value for key, value in alone.items()})
    assert snapshot.kernels.group[[0, -1]].tolist() == ["Llama-3.1-8B decode", "GEMM"]
    assert evaluate(set_parameter(changed, "context", 512.0)).named("llm_2_context") == 512
    assert snapshot.named("workload_devices") == 2


def test_it_is_changed_when_its_config_file_is_gone(tmp_path):
    sizes = {"n_embd": 768, "n_head": 12, "n_layer": 12, "n_positions": 1024, "vocab_size": 50257}
    (path := tmp_path / "gpt2.json").write_text(json.dumps({"model_type": "gpt2", **sizes}), "utf-8")
    state = built("llm", model=path).state
    path.unlink()
    assert evaluate(change(state, phase="train").state).facts()["parameters"] == 124_439_808


def test_formulas_go_on_reading_the_same_things():
    state = built("llm").state
    state = edited(
        state,
        {
            "F2": "=" + kernel(state, "down projection", "result.time"),
            "F3": "=" + fact(state, "tokens_per_second"),
            "F4": '=SUMIF(kernel_group,"Llama-3.1-8B decode",kernel_total_time)',
            "F5": "=cached*2",
            "F6": "=" + fact(state, "time_per_token"),
        },
    )
    changed = change(state, model="deepseek-v3", phase="train")
    snapshot = evaluate(changed.state)
    facts = snapshot.facts()
    assert [snapshot.value(at(f"F{row}")) for row in (2, 3, 4, 5)] == approx(
        [Row(snapshot, "down projection").time * 1000, facts["tokens_per_second"], facts["step_time"] * 1000, 4096]
    )
    assert (changed.replaced.broken, changed.replaced.needed) == (["Calculator!F6"], ["output", "cached"])
    assert snapshot.value(at("F6")).code == "#REF!"
    back = change(changed.state, phase="decode", output=3).state
    assert evaluate(back).value(at("F5")) == 4100


def test_a_prefill_becomes_the_prefill_of_a_request():
    state = built("llm", phase="prefill").state
    state = edited(state, {"F2": "=" + kernel(state, "attention", "name")})
    assert evaluate(change(state, phase="request").state).value(at("F2")) == "attention, prefill"


def test_what_was_typed_over_is_kept_or_named():
    state = add_column(built("llm").state, "own.owner")
    q, up, owner = (
        kernel(state, "q projection"),
        kernel(state, "up projection", "time"),
        kernel(state, "gate projection", "own.owner"),
    )
    name, group = kernel(state, "norm", "name"), kernel(state, "attention", "group")
    state = edited(state, {q: "7", up: "2 ms", owner: "Kim", name: "RMS norm", group: "Mine"})
    state = delete_rows(state, KERNELS, [len(state.kernels)])
    changed = change(state, model="mixtral-8x7b")
    snapshot = evaluate(changed.state)
    assert changed.replaced.kept == [
        f"{name}",
        f"Work of q projection ({q})",
        f"Group of attention ({group})",
        "The deletion of pp send",
    ]
    assert changed.replaced.lost == [f"owner of gate projection ({owner})", f"Measured of up projection ({up})"]
    names = snapshot.kernels.name.tolist()
    assert Row(snapshot, "q projection").flops == 7e9 and Row(snapshot, "RMS norm") and Row(snapshot, "attention")
    assert not {"norm", "pp send"} & {*names}
    assert change(changed.state).replaced.kept == changed.replaced.kept
    rebuilt = change(state, keep_edits=False, model="mixtral-8x7b")
    assert (rebuilt.replaced.kept, len(rebuilt.replaced.lost)) == ([], 6)
    assert evaluate(rebuilt.state).facts() == approx(built("llm", model="mixtral-8x7b").facts())


def test_a_deleted_check_and_a_deleted_line_come_back():
    fresh = built("llm", model="llama-3-70b")
    state = delete_rows(fresh.state, PARAMETERS, [fresh.book.parameters.row_of("check")])
    state = delete_rows(state, SUMMARY, [fresh.book.summary.offset + 1])
    assert warnings_of(evaluate(state), state.workloads[0]) == []
    mended = evaluate(change(state).state)
    assert mended.facts() == fresh.facts()
    assert "does not fit" in warnings_of(mended, mended.state.workloads[0])[0]


def test_a_mistake_changes_nothing():
    document = Document(built("llm").state)
    before = document.state
    for texts, message in (
        ({"tp": "many"}, "tp: 'many'"),
        ({"m": "1"}, "no parameter 'm'"),
        ({"model": "x"}, "neither"),
    ):
        with pytest.raises(RooflineError, match=message):
            document.apply("Change", lambda state, texts=texts: change(state, **texts).state)
    assert document.state is before


def test_removing_leaves_what_is_the_users_or_anothers():
    own = {"Kernels!A2": "mine", "Kernels!B2": "1", "Kernels!C2": "1", "Parameters!A2": "batch", "Parameters!B2": "4"}
    conv = added(typed(own).state, "conv").state
    state = added(conv, "llm", tp=8).state
    assert cells(remove_workload(state, 1).state) == cells(conv)
    state = edited(
        state, {"F2": "=llm_2_local_heads", "F3": "=" + fact(state, "llm_2_fits"), "F4": "=" + fact(state, "time")}
    )
    removed = remove_workload(state, 1)
    assert (removed.needed, removed.broken) == (["llm_2_tp", "llm_2_heads", "llm_2_local_heads"], ["Calculator!F3"])
    snapshot = evaluate(removed.state)
    assert (snapshot.value(at("F2")), snapshot.value(at("F4"))) == (4, evaluate(conv).facts()["time"] * 1000)
    last = evaluate(remove_workload(removed.state, 0).state)
    assert (last.kernels.name.tolist(), last.named("batch"), last.facts()) == (["mine"], 4, {})
