"""Serving, against hand calculations and against the model's own prefill and decode steps."""

import math
from dataclasses import replace
from functools import cache

import pytest
from pytest import approx

from roofline_gui.analysis.cards import cards_of
from roofline_gui.analysis.search import read_problem, search, usual_setups
from roofline_gui.core.units import MS, NUMBER, UnitError, read_quantity
from roofline_gui.document.machine_edits import set_figures, set_precision
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.writing import write_file
from tests import libreoffice
from tests.workloads.building import Row, built, changed

JOB = {"model": "llama-3-70b", "tp": 4, "batch": 64, "context": 2000, "output": 500, "weight_bits": 8}
CACHE = 80 * 2 * 8 * 128 * 2
"""Bytes for one token of Llama-3-70B."""
BOTH = pytest.mark.parametrize("basis", ["", "expected_"])


@cache
def job(phase="serve", **values):
    """In FP8 on H100s at 2 an hour."""
    state = set_precision(built("llm", phase=phase, **JOB | values).state, "fp8")
    return evaluate(set_figures(state, 0, {"price": 2.0}))


def step(basis, phase, **values):
    return job(phase, **values).facts()[f"{basis}step_time"]


@BOTH
def test_a_request_is_a_prefill_for_each_user_and_a_step_for_each_further_token(basis):
    prompt, token, facts = step(basis, "prefill", batch=1), step(basis, "decode"), job().facts()
    request = 64 * prompt + 499 * token
    assert facts[f"{basis}step_time"] == approx(request)
    assert facts[f"{basis}time_to_first_token"] == approx(prompt + token)
    assert facts[f"{basis}time_per_token"] == approx(token + 63 * prompt / 499)
    assert facts[f"{basis}tokens_per_second_per_user"] == approx(1 / (token + 63 * prompt / 499))
    assert facts[f"{basis}requests_per_second"] == approx(64 / request)
    assert facts[f"{basis}tokens_per_second_per_device"] == approx(64 * 500 / request / 4)
    assert facts[f"{basis}cost_per_million_tokens"] == approx(4 * 2 / 3600 * request / (64 * 500) * 1e6)
    assert facts[f"{basis}devices_needed"] is None


def test_one_user_is_served_as_a_request_and_it_has_a_request_s_facts():
    served, alone = changed(job(), batch=1).facts(), job("request", batch=1).facts()
    del alone["tokens_per_second_per_user"], alone["expected_tokens_per_second_per_user"]
    assert {key: served[key] for key in alone} == approx(alone)


def test_2000_requests_a_minute_on_llama_70b_by_hand():
    """A prompt: 2 × 68.45e9 × 2,000 FLOP on 4 × 1,979 TFLOP/s is 34.6 ms. Its 160 all-reduces, each of 1.5 × 32.8 MB
    at 450 GB/s, take 17.5 ms, attention 1.3 and the small kernels 4.8. A step reads 17.4 GB of weights, 11.8 GB of
    cache and 1.3 GB of activations at 3.35 TB/s in 9.1 ms, and its all-reduces take 0.56."""
    facts = job(request_rate="2000/min").facts()
    rate = 64 / (64 * 58.2e-3 + 499 * 9.66e-3)
    assert facts["requests_per_second"] == approx(rate, rel=0.01)
    assert facts["devices_needed"] == 4 * math.ceil(2000 / 60 / 0.8 / rate) == 24
    assert facts["cost_per_hour"] == 48
    sheet = job(request_rate="2000/min").book.parameters
    assert sheet.cell(sheet.row_of("request_rate"), 1).text == "2000/min"
    assert facts["cost_per_million_tokens"] == approx(48 / (2000 * 60 * 500) * 1e6)
    assert changed(job(request_rate="2000/min"), utilisation=1).facts()["devices_needed"] == 20
    assert 24 <= facts["expected_devices_needed_low"] < facts["expected_devices_needed"]
    assert facts["expected_devices_needed"] < facts["expected_devices_needed_high"]


def test_the_cards_answer_the_question_that_was_asked():
    def keys(snapshot):
        return [card.key.removeprefix("expected_") for card in cards_of(snapshot, False)[1:]]

    waits, rest = ["time_to_first_token", "time_per_token"], ["memory_per_device", "cost_per_million_tokens"]
    assert keys(job()) == [*waits, "tokens_per_second", *rest]
    assert keys(job(request_rate="2000/min")) == [*waits, "devices_needed", *rest]


def test_replicas_serve_their_own_users_and_a_pipeline_overlaps_prompts():
    one, two = job().facts(), changed(job(), dp=2, batch=128).facts()
    assert two["time_per_token"] == approx(one["time_per_token"])
    assert two["requests_per_second"] == approx(2 * one["requests_per_second"])
    piped = changed(job(), pp=2).facts()
    assert piped["prefill_time"] == approx(one["prefill_time"], rel=0.01)
    assert piped["time_per_token"] == approx(piped["decode_step_time"] + 63 / 2 * piped["prefill_time"] / 499)


def test_a_shared_prefix_is_kept_once_and_read_but_not_computed():
    snapshot = changed(job(), shared_prefix=1500)
    facts, attention = snapshot.facts(), Row(snapshot, "attention, prefill")
    assert facts["kv_bytes"] == approx((1500 + 64 * 999) * CACHE)
    assert facts["memory_per_device"] == approx(facts["weight_bytes_per_device"] + facts["kv_bytes"] / 4)
    room = facts["usable_memory"] - facts["weight_bytes_per_device"] - 1500 * CACHE / 4
    assert facts["max_batch"] == room // (999 * CACHE / 4)
    assert Row(snapshot, "q projection, prefill").flops == approx(2 * 500 * 8192 * 2048)
    assert attention.flops == approx(16 * sum(range(1501, 2001)) * (4 * 128 + 5))
    assert attention.bytes == approx(500 * 16 * 2 * 128 * 2 + 2000 * CACHE / 80 / 4)
    assert facts["decode_step_time"] == job().facts()["decode_step_time"]


def test_a_latent_prefix_is_expanded_again_for_each_prompt():
    snapshot = built("llm", model="deepseek-v3", phase="serve", context=2000, shared_prefix=1900)
    assert Row(snapshot, "kv compression, prefill").flops == approx(2 * 100 * 7168 * 576)
    assert Row(snapshot, "kv expansion, prefill").flops == approx(2 * 2000 * 512 * 128 * 256)


def test_a_prefix_behind_a_sliding_window_is_not_shared():
    snapshot = built("llm", model="mistral-7b-v0.1", phase="serve", batch=8, context=9000, shared_prefix=3000)
    assert snapshot.facts()["kv_bytes"] == approx(8 * 4096 * 32 * 2 * 8 * 128 * 2)
    pairs = sum(min(position, 4096) for position in range(3001, 9001))
    assert Row(snapshot, "attention, windowed, prefill").flops == approx(32 * pairs * (4 * 128 + 5))


@pytest.mark.parametrize(("acceptance", "length", "speed_up"), [(0.6, 2, 1.96), (0.8, 5, 3.69), (1, 3, 4), (0, 3, 1)])
def test_a_free_draft_speeds_up_one_user_as_in_leviathan_s_table_1(acceptance, length, speed_up):
    values = {"batch": 1, "tp": 1}
    drafted = changed(job(speculative="yes"), acceptance=float(acceptance), draft_length=length, draft_cost=0, **values)
    plain = changed(job(), **values)
    assert plain.facts()["time_per_token"] / drafted.facts()["time_per_token"] == approx(speed_up, rel=0.01)


@BOTH
def test_a_draft_costs_its_share_of_a_plain_step_and_checking_reads_the_cache_once(basis):
    snapshot, plain = job(speculative="yes"), job()
    facts, steps = snapshot.facts(), 499 / (1 + 0.7 + 0.7**2 + 0.7**3 + 0.7**4)
    assert facts[f"{basis}draft_time"] == approx(4 * 0.05 * step(basis, "decode"))
    whole = 64 * step(basis, "prefill", batch=1) + steps * (
        facts[f"{basis}decode_step_time"] + facts[f"{basis}draft_time"]
    )
    assert facts[f"{basis}requests_per_second"] == approx(64 / whole)
    assert Row(snapshot, "up projection").flops == approx(5 * Row(plain, "up projection").flops)
    assert Row(snapshot, "attention").bytes == approx(Row(plain, "attention").bytes, rel=0.02)


@BOTH
def test_separate_pools_are_each_sized_for_the_load(basis):
    snapshot = job(pools="separate", prefill_tp=2, request_rate=100)
    facts, prompt, token = snapshot.facts(), step(basis, "prefill", batch=1, tp=2), step(basis, "decode")
    assert facts["transfer_time"] == approx(2000 * CACHE / 2 / 50e9)  # 400 Gb/s for each device
    assert facts[f"{basis}time_to_first_token"] == approx(prompt + facts[f"{basis}transfer_time"])
    assert facts[f"{basis}time_per_token"] == approx(token)
    reading, decoding = 2 * prompt, 4 * 499 * token / 64  # device-seconds for a request
    assert facts[f"{basis}pool_ratio"] == approx(reading / decoding)
    assert facts[f"{basis}tokens_per_second_per_device"] == approx(500 / (reading + decoding))
    assert facts[f"{basis}devices_needed"] == 2 * math.ceil(125 * reading / 2) + 4 * math.ceil(125 * decoding / 4)


def test_both_pools_must_fit_and_the_cache_can_stay_in_the_node():
    snapshot = job(pools="separate", prefill_tp=2, request_rate=100)
    assert snapshot.facts()["fits"] is True
    assert changed(snapshot, weight_bits=16, prefill_tp=1).facts()["fits"] is False
    assert changed(snapshot, pool_distance=4).facts()["transfer_time"] == approx(2000 * CACHE / 2 / 450e9)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"shared_prefix": 2000}, "shared_prefix must be less than the 2000 tokens"),
        ({"utilisation": 80}, "utilisation is a share"),
        ({"request_rate": "many"}, "request_rate must be a number above zero"),
        ({"request_rate": 0}, "request_rate must be a number above zero"),
        ({"acceptance": 70}, "acceptance is a chance"),
        ({"draft_cost": 5}, "draft_cost is a share"),
        ({"output": 1}, "an output of 2 or more"),
        ({"prefill_tp": 3}, "For prefill, tp = 3 does not divide the 64 attention heads."),
    ],
)
def test_values_that_make_no_sense_give_a_reason_and_no_figures(values, message):
    facts = changed(job(pools="separate", speculative="yes"), **values).facts()
    assert message in facts.pop("status")
    assert set(facts.values()) == {None}


def test_72_devices_hold_256_experts_four_to_the_fullest():
    wide, even = (built("llm", "gb200", model="deepseek-v3", ep=ep, batch=64 * ep) for ep in (72, 64))
    assert wide.named("local_expert_params") == even.named("local_expert_params") == 58 * 4 * 3 * 7168 * 2048
    assert Row(wide, "expert up projection").flops == approx(2 * (72 * 64 * 8 * 4 / 256) * 7168 * 2048)


@pytest.mark.parametrize(
    ("text", "rate"), [("120/min", 2), ("7.2k / h", 2), ("172,800 requests per day", 2), ("2 req/s", 2)]
)
def test_a_rate_is_read_for_each_second(text, rate):
    assert read_quantity(text, NUMBER)[0] == approx(rate)
    with pytest.raises(UnitError):
        read_quantity(text, MS)


def test_the_cheapest_fleet_is_the_smallest_that_meets_the_targets():
    snapshot = job(request_rate="2000/min")
    setup = usual_setups(snapshot.state)[0]
    where = tuple(replace(each, limit=limit) for each, limit in zip(setup.where, ("500 ms", "30"), strict=True))
    best = search(snapshot, replace(setup, where=where)).best
    facts = changed(snapshot, **best.values).facts()
    assert facts["expected_time_to_first_token"] <= 0.5 and facts["expected_time_per_token"] <= 1 / 30
    assert best.devices == facts["expected_devices_needed"] <= snapshot.facts()["expected_devices_needed"]


@pytest.mark.parametrize(
    "values",
    [
        {"phase": "decode"},
        {"phase": "prefill"},
        {"phase": "request"},
        {"phase": "serve", "model": "mixtral-8x7b", "pools": "separate", "speculative": "yes"},
    ],
)
def test_every_usual_question_names_what_the_workload_has(values):
    snapshot = built("llm", **values)
    assert [read_problem(snapshot, setup).candidates > 100 for setup in usual_setups(snapshot.state)][:2] == [True] * 2


def test_the_workbook_agrees_in_libreoffice(program, tmp_path):
    snapshot = job(model="gpt-oss-120b", ep=4, pools="separate", speculative="yes", shared_prefix=500)
    write_file(snapshot, path := tmp_path / "serve.xlsx")
    edits = {"request_rate": 40, "prefill_tp": 2, "acceptance": 0.9}
    cells = {f"Parameters!B{snapshot.book.parameters.row_of(name) + 1}": value for name, value in edits.items()}
    before, after = libreoffice.recalculate(program("soffice"), tmp_path, (path, {}), (path, cells))
    assert libreoffice.differences(before, snapshot) == []
    assert libreoffice.differences(after, edited := changed(snapshot, **edits)) == []
    assert edited.facts()["expected_cost_per_hour"] > 0
