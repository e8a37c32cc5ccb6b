"""Built workloads say what engines launch, and give each figure of speed or cost an expected twin."""

from dataclasses import replace

import pytest
from pytest import approx

from roofline_gui.core.kinds import KINDS, LAUNCHES
from roofline_gui.document.machine_edits import add_machine, pick_machine, set_precision
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.document.workloads import Better
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.writing import write_file
from tests import libreoffice
from tests.workloads.building import Row, added, built, changed
from tests.workloads.test_adding import CASES

SPEEDS = ("time", "per_second", "bandwidth", "mfu", "per_million_tokens")
WITHOUT_TWIN = ("step_time_serial", "step_time_overlapped", "achieved_mfu")


def built_on(machine, precision, kind="llm", **values):
    return evaluate(added(set_precision(pick_machine(State(), machine), precision), kind, **values).state)


def rows_of(snapshot, column, words, word):
    return [name for name, code in zip(snapshot.kernels.name, column, strict=True) if code == words.index(word)]


@pytest.mark.parametrize(("kind", "values"), CASES)
def test_every_row_has_a_kind_and_every_speed_a_twin_in_its_range(kind, values):
    snapshot = built_on(replace(find_machine("h100-sxm"), price=2.0), "bf16", kind, **values)
    facts, (workload,) = snapshot.facts(), snapshot.state.workloads
    assert (snapshot.kernels.kind >= 0).all()
    speeds = [each for each in workload.facts if any(word in each.kind for word in SPEEDS)]
    for fact in (each for each in speeds if not each.kind.startswith("expected_") and each.kind not in WITHOUT_TWIN):
        key = "expected_" + fact.key
        order = [facts[fact.key], facts[key]]
        if next(each.headline for each in speeds if each.key == key):
            ends = [facts[key + "_low"], facts[key + "_high"]][:: 1 if fact.better is Better.LOWER else -1]
            order = [facts[fact.key], ends[0], facts[key], ends[1]]
        assert order == sorted(order, reverse=fact.better is Better.HIGHER) and order[-1] != order[-2], key
        assert not fact.headline
    key = "expected_step_time" if kind == "llm" else "expected_time"
    assert facts[key] == approx(snapshot.totals.expected_time)
    assert (facts[key + "_low"], facts[key + "_high"]) == approx(snapshot.totals.expected_range)


@pytest.mark.parametrize("machine", [None, "tpu-v5p", "epyc-9654"])
def test_a_machine_without_figures_has_blank_twins(machine):
    facts = built("llm", machine, phase="request").facts()
    assert facts["time_per_token"] > 0
    assert {value for key, value in facts.items() if key.startswith("expected_")} == {None}


def test_a_decode_step_pays_for_the_launches_that_engines_make():
    """With all of the rates reached, only launches are added: 8 a layer, the embedding and the head."""
    figures = {"general.launch": 10e-6, "general.bandwidth": 1.0, "general.error": 0.25}
    facts = built_on(replace(find_machine("h100-sxm"), expected=figures), "bf16").facts()
    # Two norms, q k v, attention, the output, gate and up, the activation, and down.
    assert facts["expected_time_per_token"] == approx(facts["time_per_token"] + (8 * 32 + 2) * 10e-6, rel=1e-4)
    assert facts["expected_tokens_per_second_low"] == approx(facts["expected_tokens_per_second"] / 1.25)


def test_experts_run_together_and_only_inference_has_its_own_all_reduce():
    decode, train = (built("llm", model="mixtral-8x7b", phase=phase, tp=2, dp=2) for phase in ("decode", "train"))
    experts = rows_of(decode, decode.kernels.kind, KINDS, "experts")
    assert len(experts) == 4
    assert [name for name in experts if name in rows_of(decode, decode.kernels.launch, LAUNCHES, "shared")] == experts[
        1:
    ]
    assert rows_of(decode, decode.kernels.kind, KINDS, "custom_collective") == ["tp all-reduce"]
    assert rows_of(train, train.kernels.kind, KINDS, "custom_collective") == []


def test_a_hidden_all_reduce_is_expected_behind_the_rest():
    sizes = {"phase": "train", "microbatch": 4, "hidden_share": 1}
    alone, eight = (built("llm", dp=dp, batch=4 * dp, **sizes).facts() for dp in (1, 8))
    assert eight["step_time"] > 1.1 * alone["step_time"]
    assert eight["expected_step_time"] == approx(alone["expected_step_time"], rel=1e-3)


def test_a_request_is_its_prefill_and_its_decode_steps():
    shape = {"model": "llama-3-70b", "tp": 8, "batch": 32, "output": 100}
    request, prefill, decode = (built("llm", phase=p, **shape).facts() for p in ("request", "prefill", "decode"))
    for end in ("", "_low", "_high"):
        assert request[f"expected_time_to_first_token{end}"] == approx(prefill[f"expected_step_time{end}"])
        assert request[f"expected_time_per_token{end}"] == approx(decode[f"expected_step_time{end}"])
    parts = prefill["expected_step_time"] + 99 * decode["expected_step_time"]
    assert request["expected_tokens_per_second_per_user"] == approx(100 / parts)


def test_one_user_of_a_70b_model_is_served_more_slowly_by_64_h200s_than_by_8():
    eight = built("llm", "h200", model="llama-3-70b", tp=8)
    facts, many = eight.facts(), changed(eight, tp=64).facts()
    assert many["time_per_token"] < facts["time_per_token"]
    assert many["expected_time_per_token"] > facts["expected_time_per_token"]


DEEPSEEK = {"model": "deepseek-v3", "phase": "prefill", "ep": 32, "batch": 128, "context": 4096, "weight_bits": 8}


def test_a_token_goes_to_each_node_once_so_sglang_does_not_beat_the_ceiling():
    """LMSYS reports 6,288 prompt tokens a second for each of 32 H100s."""
    snapshot = built_on(find_machine("h100-sxm"), "fp8", **DEEPSEEK)
    assert snapshot.facts()["tokens_per_second_per_device"] > 6288
    # Each of the three other nodes holds none of a token's 8 experts in 0.75^8 of the cases.
    sent = 4 * 4096 * 7168 * 2 * 3 * (1 - 0.75**8)
    assert Row(snapshot, "ep all-to-all").moved["scaleout"] == approx(sent)
    assert Row(changed(snapshot, dispatch_bits=8), "ep all-to-all").moved["scaleout"] == approx(0.75 * sent)


def test_the_node_follows_the_machine_and_another_machine_warns():
    rack = built("llm", "gb200", **DEEPSEEK)
    assert Row(rack, "ep all-to-all").moved["scaleup"] == approx(4 * 4096 * 7168 * 2 * 8 * 31 / 32)
    assert "node_devices" not in (rack.facts()["warnings"] or "")
    moved = evaluate(pick_machine(rack.state, find_machine("h100-sxm")))
    assert "node_devices is 72, but this machine joins 8 devices" in moved.facts()["warnings"]


@pytest.mark.parametrize(
    ("precision", "values", "peak"),
    [
        ("fp8", {}, 989.4e12),
        ("fp4", {}, 989.4e12),
        ("tf32", {}, 494.7e12),
        ("fp8", {"attention_precision": "fp8"}, 1978.9e12),
    ],
)
@pytest.mark.parametrize("kind", ["llm", "attention"])
def test_attention_runs_at_16_bits_unless_told_otherwise(kind, precision, values, peak):
    state = added(pick_machine(State(), find_machine("h100-sxm")), kind, phase="prefill", context=8192, **values).state
    row = Row(evaluate(set_precision(state, precision)), "attention")
    assert row.flops / row.time == approx(peak)


def test_the_workbook_agrees_in_libreoffice(program, tmp_path):
    state = built_on(find_machine("h100-sxm"), "fp8", **DEEPSEEK | {"phase": "request"}).state
    state = added(add_machine(state, find_machine("b200")), "llm", share=False, phase="train", dp=16, batch=16).state
    write_file(snapshot := evaluate(state), path := tmp_path / "expected.xlsx")
    (values,) = libreoffice.recalculate(program("soffice"), tmp_path, (path, {}))
    assert snapshot.facts()["llm_2_expected_mfu"] > 0
    assert libreoffice.differences(values, snapshot) == []
