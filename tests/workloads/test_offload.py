import csv
from pathlib import Path

import pytest
from pytest import approx

from roofline_gui.analysis.advice import advise_workload
from roofline_gui.analysis.advice.trying import tried
from roofline_gui.document.machine_edits import pick_machine, set_precision
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.workloads.changing import change_workload
from roofline_gui.workloads.llm.weight_formats import BITS
from tests.workloads.building import Row, built, changed

WEIGHTS = 70_553_706_496 / 2
READ = WEIGHTS - 128256 * 8192 / 2
"""Bytes at 4 bits. Of the embedding table, a token reads only its own row."""


def desk(model="llama-3-70b", **values):
    return built("llm", "rtx-4090", model=model, **{"weight_bits": 4, **values})


@pytest.fixture(scope="module")
def too_large():
    return desk()


def test_streamed_weights_leave_the_device_and_cross_the_link_at_every_step(too_large):
    half = changed(too_large, offload=0.5)
    before, facts = too_large.facts(), half.facts()
    assert (before["fits"], facts["fits"]) == (False, True)
    assert (facts["weight_bytes_per_device"], facts["host_bytes_per_device"]) == approx((WEIGHTS / 2, WEIGHTS / 2))
    assert facts["time_per_token"] == approx(before["time_per_token"] + READ / 2 / 32e9)
    assert Row(half, "weights from the host").verdict == "PCIe 4 Bound"
    assert [changed(half, host_capacity=size).facts()["fits"] for size in (17, 18)] == [False, True]
    assert "the host needs 17.6 GB" in changed(half, host_capacity=17).facts()["warnings"]


def test_the_host_computes_a_token_and_streams_for_a_prompt(too_large):
    snapshot = desk(offload=0.5, offload_mode="computed", host_bandwidth=50, phase="request")
    on_device = too_large.facts()["time_per_token"] - READ / 2 / 1008e9
    assert snapshot.facts()["time_per_token"] == approx(on_device + READ / 2 / 50e9, rel=1e-3)
    assert Row(snapshot, "weights from the host, prefill").moved["host"] == approx(READ / 2)
    assert Row(snapshot, "layers on the host, prefill").time == Row(snapshot, "weights from the host").time == 0
    assert Row(snapshot, "q projection, prefill").count == 80


def test_the_host_stays_the_same_through_a_change_of_workload_or_device(too_large):
    state = change_workload(too_large.state, 0, {"offload": "1", "offload_mode": "computed"}, load_model).state
    for each in (state, pick_machine(state, find_machine("rtx-5090"))):
        assert Row(evaluate(each), "layers on the host").time == approx(READ / 83.2e9)


def test_experts_go_first_and_only_those_that_are_hit_are_read():
    snapshot = desk("mixtral-8x7b", offload=0.5, offload_mode="computed")
    assert Row(snapshot, "layers on the host").moved["host_memory"] == approx(46_702_792_704 / 2 / 2 * 2 / 8)
    assert Row(snapshot, "q projection").count == 32
    assert Row(changed(snapshot, offload=1), "q projection").count == approx(0)


def test_advice_offers_the_least_share_that_fits(too_large):
    advice = advise_workload(too_large)
    first = advice.remedies[0]
    # 35.28 GB of weights and 0.67 GB of cache, in 90% of 25.76 GB.
    assert (first.gain_text, first.change) == ("fits", "Offloaded weights 0 → 0.37")
    assert evaluate(tried(too_large, advice, first)).facts()["fits"] is True
    assert changed(too_large, offload=0.36).facts()["fits"] is False
    assert changed(too_large, batch=64).facts()["least_offload"] is None
    assert changed(too_large, host_capacity=8).facts()["least_offload"] is None


def test_a_machine_without_a_host_link_runs_only_what_it_holds():
    snapshot = built("llm", "m4-max")
    assert snapshot.facts()["time_per_token"] > 0
    assert changed(snapshot, offload=0.5).facts()["time_per_token"] is None


def test_a_format_sets_the_width_unless_one_is_given():
    facts = built("llm", "rtx-4090", model="qwen3-30b-a3b", weight_format="Q4_K_M").facts()
    assert facts["fits"]
    assert facts["weight_bytes"] == approx(18.6e9, rel=0.01)  # The size of Qwen's own GGUF file.
    assert desk(weight_format="q8_0").named("weight_bits") == 4


def test_fp8_weights_at_the_16_bit_peak_are_pointed_out():
    snapshot = built("llm", phase="serve", weight_format="fp8")
    assert snapshot.facts()["warnings"].count("change the precision to FP8") == 1
    assert not evaluate(set_precision(snapshot.state, "fp8")).facts()["warnings"]
    assert not changed(snapshot, weight_bits=16).facts()["warnings"]


def test_the_formats_have_the_published_widths():
    path = Path(__file__).resolve().parents[3] / "shared" / "samples" / "weight_formats.tsv"
    if not path.is_file():
        pytest.skip("the samples in ../shared/samples are absent")
    with path.open(encoding="utf-8") as file:
        # A whole model's figure comes after that of one tensor, and replaces it.
        rows = [(row["format"], row["bits_per_weight"]) for row in csv.DictReader(file, delimiter="\t")]
    published = {name.removeprefix("GGUF ").split()[0].strip(",").lower(): float(size) for name, size in rows}
    assert BITS.keys() - published.keys() == {"bf16", "fp16", "fp32", "int8", "mxfp8"}
    assert all(BITS[name] == published[name] for name in BITS.keys() & published.keys())
