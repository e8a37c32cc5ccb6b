from dataclasses import replace

import pytest
from pytest import approx

from roofline_gui.analysis.cards.figures import table_cards
from roofline_gui.analysis.search import search, usual_setups, with_point
from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.recalculation import evaluate
from tests.workloads.building import Row, built, changed

SEVEN_B = 6_738_415_616
PARTS = ("weight", "gradient", "optimizer")


@pytest.fixture(scope="module")
def small():
    return built("llm", model="llama-2-7b", phase="train", batch=32, dp=8)


def sent(snapshot, name, role="scaleup"):
    """Bytes that a device sends in a step, hidden or not."""
    rows = [Row(snapshot, each) for each in (name, f"{name}, exposed")]
    return sum(row.count * row.moved[role] for row in rows)


def test_memory_by_stage_as_in_figure_1_of_the_zero_paper(small):
    """Rajbhandari et al. 2020: 120, 31.4, 16.6 and 1.9 GB for 7.5 billion parameters on 64 devices."""
    whole_layers = 2 * (2 * SEVEN_B / 32 + 32000 * 4096)
    for zero, published, gathered in [(0, 120, 0), (1, 31.4, 0), (2, 16.6, 1), (3, 1.9, 2)]:
        facts = changed(small, batch=64, dp=64, zero=zero).facts()
        held = sum(facts[f"{part}_bytes_per_device"] for part in PARTS) - gathered * whole_layers
        assert held / SEVEN_B * 7.5 == approx(published, abs=0.05)


def test_one_device_has_nothing_to_shard(small):
    plain, sharded = (changed(small, dp=1, zero=zero).facts() for zero in (0, 3))
    assert sharded == plain


def test_shard_optimizer_is_stage_1(small):
    asked = built("llm", model="llama-2-7b", phase="train", batch=32, dp=8, shard_optimizer="yes")
    assert asked.named("zero") == 1
    assert asked.facts() == changed(small, zero=1).facts() == changed(small, shard_optimizer="yes").facts()
    assert changed(asked, shard_optimizer="no").facts() == small.facts()


@pytest.mark.parametrize(
    ("zero", "batch", "copies"),
    [
        (1, 8, (2, 0, 0)),
        (2, 8, (0, 1, 1)),
        (3, 8, (0, 1, 2)),
        (1, 32, (2, 0, 0)),
        (2, 32, (0, 4, 1)),
        (3, 32, (0, 4, 8)),
    ],
)
def test_stage_3_sends_half_as_much_again_and_does_so_for_each_microbatch(small, zero, batch, copies):
    snapshot = changed(small, zero=zero, batch=batch)
    found = [sent(snapshot, f"dp {name}") for name in ("all-reduce", "reduce-scatter", "all-gather")]
    assert found == approx([each * 2 * SEVEN_B * 7 / 8 for each in copies])


def test_only_the_last_microbatch_hides_the_all_reduce(small):
    assert [Row(changed(small, batch=n), "dp all-reduce, exposed").count for n in (8, 32)] == approx([0.2, 0.8])
    hiding, waiting = (changed(small, batch=8, hidden_share=share).facts() for share in (1, 0))
    assert hiding["step_time"] == approx(waiting["step_time"])
    assert waiting["expected_step_time"] > hiding["expected_step_time"] + 2 * 2 * SEVEN_B * 7 / 8 / 450e9


def test_experts_are_sharded_only_among_the_devices_that_have_the_same_ones():
    snapshot = built("llm", model="mixtral-8x7b", phase="train", batch=16, ep=8, dp=16, zero=3)
    experts = 32 * 8 * 3 * 4096 * 14336
    assert snapshot.facts()["optimizer_bytes_per_device"] == approx(12 * 46_702_792_704 / 16)
    assert sent(snapshot, "dp all-gather, experts", "scaleout") == approx(2 * (2 * experts / 8) / 2)


def test_context_parallelism_splits_work_and_activations_and_exchanges_the_keys():
    whole = built("llm", model="llama-3.1-8b", phase="train", context=32768, zero=1)
    split = changed(whole, cp=4)
    assert split.named("devices") == 4
    assert split.facts()["model_flops"] == whole.facts()["model_flops"]
    for name in ("q projection", "attention"):
        assert Row(split, name).flops == approx(Row(whole, name).flops / 4)
    for key in ("activation_bytes_per_device", "optimizer_bytes_per_device"):
        assert split.facts()[key] == approx(whole.facts()[key] / 4)
    gather = Row(split, "cp all-gather")
    assert (gather.moved["scaleup"], gather.count) == (approx(32768 * 2 * 8 * 128 * 2 * 3 / 4), 64)
    assert sent(split, "dp all-reduce") == approx(2 * 2 * 8_030_261_248 * 3 / 4)


def test_interleaving_cannot_shorten_one_microbatch_or_split_a_layer(small):
    alone = changed(small, batch=1, dp=1, pp=4, interleave=8)
    assert Row(alone, "q projection").count == approx(32)
    # Stages of 8 layers in 3 parts have a part of 3, and the first microbatch waits for three of those.
    assert Row(changed(small, batch=16, dp=1, pp=4, interleave=3), "q projection").count == approx(16 * 8 + 3 * 3)


def test_the_output_head_slows_a_last_stage_that_is_as_long_as_the_others(small):
    assert Row(changed(small, batch=16, dp=1, pp=4), "output head").count == approx(16)
    assert Row(changed(small, batch=16, dp=1, pp=3), "output head").count == approx((16 * 11 + 21) / 32)


def test_a_token_budget_gives_days_hours_and_cost(small):
    keys = ("train_time", "device_hours", "train_cost")
    assert [small.facts()[key] for key in keys] == [None] * 3
    priced = evaluate(set_figures(changed(small, train_tokens=32 * 2048 * 1e6).state, 0, {"price": 2.5}))
    facts = priced.facts()
    for twin in ("", "expected_"):
        seconds = 1e6 * facts[f"{twin}step_time"]
        assert [facts[twin + key] for key in keys] == approx([seconds, 8 * seconds / 3600, 20 * seconds / 3600])
    (card,) = [each for each in table_cards(priced, None) if each.key == "expected_train_time"]
    assert (float(card.value), card.unit) == (approx(seconds / 86400, rel=0.005), "days")
    low, high = map(float, card.note.split()[1].split("–"))
    assert (low, high) == approx([facts[f"expected_train_time_{end}"] / 86400 for end in ("low", "high")], rel=0.05)


def test_a_batch_that_is_far_too_small_for_the_budget_is_pointed_out(small):
    assert "That is 229 million steps" in changed(small, train_tokens=15e12).facts()["warnings"]
    assert "try a batch of 1024." in changed(small, train_tokens=15e12, context=4096).facts()["warnings"]
    assert "steps" not in changed(small, train_tokens=15e12, batch=2048).facts()["warnings"]


def test_the_published_speed_of_llama_3_405b_is_in_the_likely_range():
    """Table 4 of The Llama 3 Herd of Models: 43% on 8,192 H100s. Its gradients are FP32."""
    sizes = {"batch": 2048, "context": 8192, "tp": 8, "pp": 16, "dp": 64, "interleave": 8}
    facts = built("llm", model="llama-3.1-405b", phase="train", zero=1, gradient_bits=32, **sizes).facts()
    assert facts["expected_mfu_low"] < 0.43 < facts["expected_mfu_high"]


def test_the_usual_question_fills_the_devices_with_a_layout_like_those_in_use():
    """NVIDIA's NeMo recipe for Llama-3-70B on H100s in BF16 is tp 4, cp 2 and pp 4."""
    snapshot = built("llm", model="llama-3-70b", phase="train", batch=2048, context=8192, train_tokens="15T")
    (usual,) = usual_setups(snapshot.state)
    fewer = {"dp": "16,32,64,128,256,1024", "microbatch": "1"}
    vary = tuple(replace(each, values=fewer.get(each.name, each.values)) for each in usual.vary)
    found = search(snapshot, replace(usual, vary=vary, where=(replace(usual.where[0], limit="1024"),)))
    best = evaluate(with_point(snapshot.state, found, found.best))
    assert [best.named(key) for key in ("devices", "batch", "recompute")] == [1024, 2048, "none"]
    assert best.facts()["fits"] and best.named("tp") * best.named("cp") <= 8
    recipe = changed(snapshot, tp=4, cp=2, pp=4, dp=32, interleave=5, zero=1).facts()
    assert 1 <= recipe["expected_train_time"] / best.facts()["expected_train_time"] < 1.1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"zero": 4}, "zero must be 0, 1, 2 or 3"),
        ({"zero": 1.5}, "zero must be 0, 1, 2 or 3"),
        ({"cp": 1.5}, "whole numbers"),
        ({"cp": 4096}, "more than the 2048 tokens"),
        ({"hidden_share": 2}, "at most 1"),
        ({"train_tokens": -1}, "train_tokens must be a number above zero"),
        ({"train_tokens": "many"}, "train_tokens must be a number above zero"),
    ],
)
def test_impossible_values_say_so(small, parameters, message):
    assert message in changed(small, **parameters).facts()["status"]
