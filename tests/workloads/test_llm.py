from dataclasses import replace

import pytest
from pytest import approx

from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.model_config import load_model, model_presets
from tests.workloads.building import Row, built, changed


def llm(model, machine="h100-sxm", **values):
    return built("llm", machine, model=model, **values)


def with_figures(snapshot, **figures):
    return evaluate(set_figures(snapshot.state, 0, figures))


@pytest.mark.parametrize(
    ("phase", "table"),
    [
        (
            "prefill",
            {
                "q projection": (69e9, 67e6, 1024),
                "up projection": (185e9, 152e6, 1215),
                "QKᵀ": (34e9, 302e6, 114),
                "softmax": (671e6, 537e6, 1.25),
            },
        ),
        ("decode", {"q projection": (34e6, 34e6, 1), "up projection": (90e6, 90e6, 1), "QKᵀ": (17e6, 17e6, 0.99)}),
    ],
)
def test_llama_2_7b_as_in_llm_inference_unveiled(phase, table):
    snapshot = llm("llama-2-7b", phase=phase, batch=1, context=2048, attention="standard")
    for name, (flops, moved, intensity) in table.items():
        row = Row(snapshot, name)
        assert row.flops == approx(flops, abs=0.5e9 if flops > 1e9 else 0.5e6), name
        assert row.bytes == approx(moved, abs=0.5e6), name
        assert (row.intensity, row.count) == (approx(intensity, rel=0.003), 32), name


def _is_a_plain_decoder(model):
    return model.decodes and not (model.recurrence or model.encoder_layers or model.vision_params)


@pytest.mark.parametrize("model", [id for id in model_presets("llm") if _is_a_plain_decoder(load_model("llm", id))])
def test_the_rows_hold_the_parameters_that_the_summary_counts(model):
    """At one token and no context to speak of, a step reads each active weight once, and does 2 FLOP with it."""
    snapshot = llm(model, context=1, weight_bits=16)
    facts = snapshot.facts()
    unread = snapshot.named("table_params") - snapshot.named("vocab") * snapshot.named("hidden")
    assert snapshot.totals.bytes["memory"] == approx(2 * (facts["active_parameters"] - unread), rel=0.008)
    assert snapshot.totals.flops == approx(facts["model_flops"], rel=0.003)
    assert facts["memory_per_device"] == approx(facts["weight_bytes"] + facts["kv_bytes"])
    assert facts["step_time"] == approx(snapshot.totals.time)


def test_decode_is_the_mean_step_and_the_cache_is_that_of_the_last():
    snapshot = llm("llama-2-7b", batch=2, context=100, output=51, kv_bits=8)
    assert Row(snapshot, "attention").bytes == approx(2 * (125 * 8192 + 2 * 4096 * 2))
    assert snapshot.facts()["kv_bytes"] == 2 * 150 * 262144


@pytest.mark.parametrize("model", ["llama-3-70b", "gpt-oss-120b", "deepseek-v3"])
def test_a_request_is_a_prefill_and_a_decode_step_for_each_further_token(model):
    sizes = {"batch": 12, "context": 700, "output": 50, "tp": 8, "pp": 2}
    request, prefill, decode = (llm(model, phase=phase, **sizes) for phase in ("request", "prefill", "decode"))
    facts, first, later = request.facts(), prefill.totals.time, decode.totals.time
    assert (facts["time_to_first_token"], facts["time_per_token"]) == approx((first, later))
    assert facts["step_time"] == approx(request.totals.time) == approx(first + 49 * later)
    assert facts["tokens_per_second"] == approx(12 * 50 / (first + 49 * later))
    assert facts["model_flops"] == approx(prefill.facts()["model_flops"] + 49 * decode.facts()["model_flops"])
    assert facts["memory_per_device"] == decode.facts()["memory_per_device"]
    assert "output of 2 or more" in changed(request, output=1).facts()["status"]


def test_weight_bits_change_bytes_and_never_the_peak():
    wide = llm("llama-2-7b", phase="prefill")
    narrow = changed(wide, weight_bits=4)
    assert narrow.facts()["weight_bytes"] == 6738415616 / 2
    assert Row(narrow, "q projection").bytes == approx(4096**2 / 2 + 4 * 2048 * 4096)
    assert Row(narrow, "q projection").time == Row(wide, "q projection").time == approx(2 * 2048 * 4096**2 / 989.4e12)


@pytest.mark.parametrize(("model", "window"), [("gpt-oss-120b", 128), ("llama-4-scout", 8192)])
def test_windows_and_chunks_against_a_count_token_by_token(model, window):
    def reach(position):
        return (position - 1) % window + 1 if model == "llama-4-scout" else min(position, window)

    decode, prefill = llm(model), llm(model, phase="prefill")
    for context, output in [(1, 1), (window, 1), (window + 1, 1), (window - 20, 50), (3 * window + 7, 2 * window)]:
        steps = range(context, context + output)
        found = changed(decode, context=context, output=output).named("window_keys")
        assert found == approx(sum(map(reach, steps)) / output)
        found = changed(prefill, context=context).named("window_keys")
        assert found == approx(sum(map(reach, range(1, context + 1))) / context)


def test_only_layers_with_a_window_drop_their_cache():
    assert llm("mistral-7b-v0.1", context=32000).facts()["kv_bytes"] == 4096 * 65536 * 2
    gemma = llm("gemma-3-27b", context=32000)
    assert gemma.facts()["kv_bytes"] == (10 * 32000 + 52 * 1024) * 2 * 16 * 128 * 2
    assert (Row(gemma, "attention").count, Row(gemma, "attention, windowed").count) == (10, 52)


def test_only_the_experts_that_are_hit_are_read():
    snapshot = llm("mixtral-8x7b")
    for batch, hit in [(1, 2), (2, 3.5), (4096, 8)]:
        row = Row(changed(snapshot, batch=batch), "expert up projection")
        assert row.bytes == approx(2 * (hit * 4096 * 14336 + 2 * batch * (4096 + 14336)))
        assert row.flops == approx(2 * 2 * batch * 4096 * 14336)


def test_deepseek_has_dense_first_layers_a_shared_expert_and_a_replicated_latent_cache():
    snapshot = llm("deepseek-v3", context=1000, tp=8)
    counts = [Row(snapshot, f"{kind}up projection").count for kind in ("", "expert ", "shared expert ")]
    assert counts == [3, 58, 58]
    assert snapshot.facts()["kv_bytes_per_device"] == approx(1000 * 61 * 576 * 2)
    assert Row(snapshot, "attention").bytes == approx(2 * (1000 * 576 + 16 * (576 + 512)))
    assert Row(snapshot, "attention").flops == approx(16 * 1000 * (2 * (576 + 512) + 5))


def test_kv_heads_divide_by_no_more_than_their_number():
    snapshot = llm("llama-3-70b", context=1000)
    sizes = [changed(snapshot, tp=tp).facts()["kv_bytes_per_device"] for tp in (4, 8, 16)]
    assert sizes == approx([1000 * 327680 / share for share in (4, 8, 8)])


def test_traffic_leaves_the_node_with_tp_16_and_with_dp_outside_tp_8():
    snapshot = llm("llama-3-70b", phase="train", batch=16, context=1024, tp=8)
    payload = 1024 * 8192 * 2
    assert Row(snapshot, "tp all-reduce").moved["scaleup"] == approx(1.75 * payload)
    assert Row(snapshot, "tp all-reduce").count == 16 * 80 * 4
    assert snapshot.totals.bytes["scaleout"] == 0
    assert Row(changed(snapshot, tp=16), "tp all-reduce").moved["scaleout"] == approx(payload / 8)
    gradients = Row(changed(snapshot, dp=8), "dp all-reduce")
    assert gradients.moved["scaleout"] == approx(1.75 * 2 * 70.55e9 / 8, rel=1e-3)
    assert gradients.verdict == "InfiniBand Bound"


def test_a_pipeline_saves_memory_and_does_not_speed_up_one_user():
    one = llm("llama-3-70b", tp=8)
    four = changed(one, pp=4)
    hops = 3 * 8192 * 2 / 8 / 50e9
    assert four.facts()["step_time"] == approx(one.facts()["step_time"] + hops, rel=1e-9)
    assert four.totals.time == approx(four.facts()["step_time"])
    assert four.facts()["memory_per_device"] == approx(one.facts()["memory_per_device"] / 4, rel=0.04)
    full = changed(four, batch=4).facts()
    assert full["tokens_per_second"] == approx(4 * four.facts()["tokens_per_second"])


def test_the_largest_of_uneven_stages_sets_the_pace():
    snapshot = llm("llama-2-7b", phase="train", batch=10, pp=5)
    assert Row(snapshot, "q projection").count == approx(32 + 9 * 7)
    layer = 4 * 4096**2 + 3 * 4096 * 11008 + 2 * 4096
    assert snapshot.facts()["weight_bytes_per_device"] == approx(2 * (7 * layer + 32000 * 4096))


def test_the_pipeline_bubble():
    snapshot = llm("llama-2-7b", phase="train", batch=16, pp=4)
    assert snapshot.facts()["pipeline_bubble"] == approx(3 / 19)
    assert changed(snapshot, interleave=2).facts()["pipeline_bubble"] == approx(1.5 / 17.5)
    assert changed(snapshot, pp=1).facts()["pipeline_bubble"] == 0


def test_training_flops_and_recomputation_as_in_korthikanti_et_al():
    batch, length, layers, hidden, vocab = 4, 2048, 96, 12288, 51200
    snapshot = llm("gpt-3-175b", phase="train", attention="standard", batch=batch, context=length, tp=8)
    core = 72 * batch * length * layers * hidden**2
    model = core * (1 + length / 6 / hidden + vocab / 12 / hidden / layers)
    forward = core * (1 + length / 6 / hidden) / 3
    for recompute, extra in [("none", 0), ("selective", core * length / 18 / hidden), ("full", forward)]:
        redone = changed(snapshot, recompute=recompute)
        assert redone.facts()["model_flops"] == approx(model, rel=2e-4)
        assert 8 * redone.totals.flops == approx(model + extra, rel=1e-3)


def test_achieved_mfu_of_a_published_run():
    sizes = {"batch": 64, "tp": 8, "pp": 8, "attention": "standard", "recompute": "selective"}
    snapshot = llm("gpt-3-175b", "a100-80gb-sxm", phase="train", **sizes)
    assert snapshot.facts()["achieved_mfu"] is None
    measured = changed(snapshot, measured_step=13750)
    assert measured.facts()["achieved_mfu"] == approx(0.514, abs=5e-4)
    derated = with_figures(measured, sustained_compute=0.5).facts()
    assert derated["achieved_mfu"] == measured.facts()["achieved_mfu"]
    assert derated["mfu"] < 0.5 < measured.facts()["mfu"]


def test_training_memory():
    snapshot = llm("gpt-3-175b", phase="train", attention="standard", batch=64, tp=8, dp=8, recompute="selective")
    facts, sbh = snapshot.facts(), 2048 * 12288
    states = sum(facts[f"{key}_bytes_per_device"] for key in ("weight", "gradient", "optimizer"))
    assert states == approx(16 * facts["parameters"] / 8, rel=1e-3)
    logits = 2 * 2048 * 51200 / 8
    assert facts["activation_bytes_per_device"] == approx(96 * 32 * sbh / 8 + logits)
    assert facts["memory_per_device"] == approx(states + facts["activation_bytes_per_device"])
    kept = [changed(snapshot, recompute=mode).facts()["activation_bytes_per_device"] for mode in ("none", "full")]
    assert kept == approx([96 * (32 * sbh + 2 * 96 * 2048**2) / 8 + logits, (96 * 2 + 32) * sbh / 8 + logits])
    sharded = changed(snapshot, shard_optimizer="yes").facts()
    assert sharded["optimizer_bytes_per_device"] == approx(facts["optimizer_bytes_per_device"] / 8)


def test_experts_are_spread_over_replicas_and_tokens_follow_them():
    snapshot = llm("mixtral-8x7b", phase="train", batch=8, context=1024, ep=8)
    experts = 32 * 8 * 3 * 4096 * 14336
    assert snapshot.named("devices") == 8
    assert snapshot.facts()["weight_bytes_per_device"] == approx(2 * (46702792704 - experts * 7 / 8))
    exchange = Row(snapshot, "ep all-to-all")
    assert (exchange.moved["scaleup"], exchange.count) == (approx(1024 * 2 * 4096 * 2 * 7 / 8), 32 * 4)
    assert Row(snapshot, "expert up projection").flops == approx(2 * 2 * 1024 * 4096 * 14336)
    assert Row(snapshot, "dp all-reduce, experts").verdict == "Idle"
    assert Row(changed(snapshot, dp=16), "dp all-reduce, experts").moved["scaleout"] == approx(2 * experts / 8)


def test_experts_can_be_spread_over_the_tp_devices():
    snapshot = llm("mixtral-8x7b", tp=8, ep=8)
    assert snapshot.named("devices") == 8
    assert snapshot.facts()["weight_bytes_per_device"] == approx(2 * 46702792704 / 8, rel=1e-3)
    assert Row(snapshot, "expert up projection").bytes == approx(2 * 4096 * 14336, rel=1e-3)


def test_the_largest_batch_fits_and_the_next_does_not():
    snapshot = with_figures(llm("llama-2-7b", context=4096, dp=2), capacity=80.0)
    assert snapshot.facts()["max_batch"] == 2 * int((72e9 - 2 * 6738415616) / (4096 * 524288)) == 54
    assert [changed(snapshot, batch=batch).facts()["fits"] for batch in (54, 55)] == [True, False]
    assert changed(snapshot, batch=55, reserve=0).facts()["fits"] is True
    assert llm("llama-3-70b").facts()["max_batch"] == 0


def test_what_the_machine_does_not_state_is_blank():
    facts = llm("llama-2-7b", None).facts()
    assert [facts[key] for key in ("fits", "max_batch", "energy_per_million_tokens")] == [None] * 3
    assert facts["step_time"] > 0


def test_a_row_that_cannot_run_blanks_the_speeds():
    snapshot = with_figures(llm("llama-3-70b", tp=16), **{"bandwidth.scaleout": None})
    assert snapshot.totals.left_out == 1
    assert [snapshot.facts()[key] for key in ("step_time", "tokens_per_second", "mfu")] == [None] * 3


def test_rates_energy_and_cost_count_every_device():
    snapshot = with_figures(llm("llama-3-70b", phase="prefill", batch=6, context=1000, tp=4, dp=2), price=3.0)
    snapshot = evaluate(replace(snapshot.state, workload={**snapshot.state.workload, "overlap": 0.5}))
    facts, time = snapshot.facts(), snapshot.totals.time
    assert facts["step_time_overlapped"] < facts["time_to_first_token"] == approx(time)
    rates = [facts[f"tokens_per_second{each}"] for each in ("", "_per_user", "_per_device")]
    assert rates == approx([6000 / time, 1000 / time, 750 / time])
    assert snapshot.totals.energy == approx(8 * 700 * time)
    assert facts["energy_per_million_tokens"] == approx(8 * 700 * time / 6000 * 1e6)
    assert facts["cost_per_million_tokens"] == approx(8 * 3 * time / 3600 / 6000 * 1e6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"tp": 3}, "tp = 3 does not divide the 32 attention heads."),
        ({"tp": 0.5}, "must be whole numbers"),
        ({"pp": 33}, "pp = 33 is more than the 32 layers."),
        ({"ep": 9}, "ep = 9 must be a whole number, and at most the 8 experts."),
        ({"ep": 4}, "ep = 4 does not divide tp × dp = 1"),
        ({"kv_heads": 5}, "kv_heads = 5 does not divide"),
        ({"recompute": "some"}, "recompute must be one of"),
        ({"batch": 1.5, "context": 100.5}, "Needs a whole number: batch, context."),
        ({"batch": 0}, "above zero: batch"),
    ],
)
def test_a_slider_dragged_to_an_impossible_value_says_so_everywhere(parameters, message):
    snapshot = changed(llm("mixtral-8x7b", phase="train"), **parameters)
    facts = snapshot.facts()
    assert message in facts.pop("status")
    assert set(facts.values()) == {None}
    assert snapshot.totals.left_out == len(snapshot.kernels)
    if "batch" not in parameters:
        assert message in snapshot.problem(2)


def test_a_context_longer_than_the_models_is_pointed_out():
    assert llm("llama-2-7b", context=4096).facts()["warnings"] is None
    assert "at most 4,096 tokens" in llm("llama-2-7b", context=4096, output=2).facts()["warnings"]


def test_mfu_counts_the_pipeline_bubble_as_idle():
    snapshot = built("llm", model="llama-3-70b", phase="train", batch=64, context=4096, tp=8, pp=4, dp=2, causal="no")
    # The 6N + 12LHQT of Chowdhery et al. 2022, appendix B, where N is without the input embedding.
    flops = 64 * 4096 * (6 * (70_553_706_496 - 128256 * 8192) + 12 * 80 * 64 * 128 * 4096)
    facts = snapshot.facts()
    assert facts["mfu"] == approx(flops / (facts["step_time"] * 64 * 989.4e12), rel=1e-5)
    assert facts["pipeline_bubble"] == approx(3 / 35)


def test_replicas_without_a_sequence_are_pointed_out():
    snapshot = built("llm", dp=4, batch=3)
    assert "some are idle" in snapshot.facts()["warnings"]
    assert not changed(snapshot, batch=4).facts()["warnings"]


def test_the_check_names_the_parameters_at_fault():
    snapshot = built("llm")
    assert changed(snapshot, tp=0, layers=-1).facts()["status"] == "Needs a number above zero: tp, layers."
    assert changed(snapshot, dp=0).facts()["status"] == "Needs a number above zero: dp, microbatch."
    assert changed(snapshot, context="long").facts()["status"] == "Needs a number above zero: context."
