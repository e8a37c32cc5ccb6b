"""Advice, ranking, sensitivity and goal seek, where machines have an expected time."""

from dataclasses import replace

import pytest

import roofline_gui as roofline
from roofline_gui.analysis.cards import cards_of
from roofline_gui.analysis.grids import ranking_grid, sensitivity_grid
from roofline_gui.analysis.ranking import ranking
from roofline_gui.analysis.sensitivity import sensitivity
from roofline_gui.analysis.steps import finish
from roofline_gui.core import Machine, Tier


def machine(name, tb_s, launch=None):
    expected = {} if launch is None else {"general.launch": launch, "general.bandwidth": 0.5, "general.error": 0.2}
    return Machine(name, {"bf16": 1e15}, {"memory": Tier("HBM", tb_s * 1e12)}, id=name, expected=expected)


NIMBLE, WIDE, UNKNOWN = machine("nimble", 1, 1e-3), machine("wide", 2, 5e-3), machine("unknown", 4)


def copy(on):
    """1 ms at best on the nimble machine, and 3 ms expected."""
    return roofline.new(machine=on).set(size=1).add_kernel("copy", flops=0, bytes="=size*1E9")


def test_the_ranking_follows_the_expected_time_and_does_not_rank_a_bare_ceiling():
    ranked = finish(ranking(copy(NIMBLE).loaded.snapshot, [UNKNOWN, WIDE, NIMBLE]))
    assert [(place.rank, place.machine.id) for place in ranked.places] == [(1, "unknown"), (2, "wide"), (3, "nimble")]
    assert [row[:5] for row in ranking_grid(ranked).texts()] == [
        ["", "Machine", "Expected time", "Time at best", "Expected speed-up"],
        ["1", "nimble", "3.00 ms", "1.00 ms", "1.00×"],
        ["2", "wide", "6.00 ms", "500 µs", "0.500×"],
        ["", "unknown", "", "250 µs", ""],
    ]
    assert not finish(ranking(copy(NIMBLE).loaded.snapshot, [UNKNOWN, replace(UNKNOWN, id="twin")])).by_expected


def test_sensitivity_shows_the_expected_gain_and_json_has_both():
    headers, row = sensitivity_grid(sensitivity(copy(NIMBLE).loaded.snapshot, 100)).texts()
    assert (headers[2], row[2]) == ("Expected gain from +100%", "1.50×")
    (gain,) = copy(NIMBLE).compare(sensitivity=100).results()["sensitivity"]
    assert (gain["speedup"], gain["expected_speedup"]) == pytest.approx((2, 1.5))


def test_a_time_is_sought_as_expected_and_at_best():
    study = copy(NIMBLE).sweep("size", "1:64", machines=[NIMBLE, UNKNOWN], seek="10 ms", largest=True)
    assert [(each["expected_value"], each["value"]) for each in study.results()["seek"]] == [(4, 10), (None, 40)]
    assert "size = 4 is the largest that makes “Expected time” at most 10.0 ms" in str(study)


@pytest.mark.parametrize("tp", [8, 16, 32])
def test_one_user_of_a_70b_model_is_not_told_to_spread_it_across_nodes(tp):
    advice = roofline.build("llm", model="llama-3-70b", batch=1, tp=tp, machine="h200").results()["advice"]
    (spread,) = (each for each in advice["no_help"] if each["key"] == "parameter.tp")
    assert spread["expected_gain"] < 1 < 1.5 < spread["gain"]
    assert spread["expected_gain_per_device"] == pytest.approx(spread["expected_gain"] / 2)


def test_cards_and_sweeps_say_when_the_figures_are_borrowed():
    def first_card(on):
        doc = roofline.build("llm", model="llama-3-70b", tp=8, machine=on)
        return cards_of(doc.loaded.snapshot, False)[1], doc

    (own, _), (little, _), (most, doc) = map(first_card, ("h100-sxm", "h200", "mi300x"))
    assert "borrowed" not in own.title + own.detail + little.title and "partly borrowed" in little.detail
    assert most.title.endswith("expected (borrowed)") and "AMD Instinct MI355X" in most.detail
    for show, says in (("expected_time", True), ("expected_tokens_per_second", True), ("time", False)):
        assert ("borrowed" in " ".join(doc.sweep("batch", [1, 2], show=show).warnings)) is says


def test_an_expected_time_that_only_the_best_case_holds_up_says_so():
    doc = roofline.build(
        "llm", model="llama-3.1-8b", phase="train", dp=64, batch=64, hidden_share=1, machine="h100-sxm"
    )
    held = doc.results()["total"]
    assert held["expected_time"] == held["time"] and "raise Overlap" in str(doc)
    assert "raise Overlap" in cards_of(doc.loaded.snapshot, False)[1].detail
    doc["Summary!B2"] = 1
    assert doc.results()["total"]["expected_time"] < held["time"] and "raise Overlap" not in str(doc)
