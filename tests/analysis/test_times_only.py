"""Rows that have a measured time and no counts."""

import pytest

from roofline_gui.analysis.advice import advice_lines, advise_workload
from roofline_gui.analysis.advice.table import advice_table
from roofline_gui.analysis.cards import cards_of
from roofline_gui.services.analyzing import analyze
from roofline_gui.services.loading import Loaded
from tests.analysis.test_advice import document
from tests.support import at

SMALL, LARGE = {"name": "small", "time": 0.5, "count": 4}, {"name": "large", "time": 4, "count": 2}
"""2 ms and 8 ms in all."""
COUNTS = {"flops": 1, "gb": 1}


def test_they_are_ranked_by_measured_time_and_are_no_fault():
    snapshot = document(SMALL, LARGE).snapshot
    advice = advise_workload(snapshot)
    assert advice_lines(advice)[0] == "Workload: Times only, for all of the time: 10.0 ms in 2 kernels"
    assert (advice.bound, advice.problem, advice.remedies, advice.warnings) == (None, None, (), ())
    assert [(each.name, each.share) for each in advice.most_time] == [("large", 0.8), ("small", pytest.approx(0.2))]
    assert advice_table(advice).lines[0][:3] == (
        "8.00 ms",
        "large",
        "80% of the time. Each of its 2 launches takes 4.00 ms.",
    )
    first, *figures = cards_of(snapshot, False)
    assert (first.value, first.tone, first.place) == ("Times only", "", at("Kernels!B3"))
    assert [card.value for card in figures] == ["10.0", "6", "80.0"]


def test_one_such_row_is_no_trouble():
    first = cards_of(document(LARGE).snapshot, False)[0]
    assert (first.value, first.tone) == ("Times only", "")


def test_a_small_counted_part_does_not_speak_for_the_whole():
    snapshot = document(SMALL | COUNTS, LARGE).snapshot
    advice = advise_workload(snapshot)
    assert (advice.verdict, advice.bound, advice.remedies) == ("Times only", None, ())
    assert "The other kernels are Memory-Bandwidth Bound" in advice.detail
    assert cards_of(snapshot, False)[0].value == "Times only for 80% of the time"


def test_typing_the_longest_gives_a_verdict_that_says_what_it_leaves_out():
    advice = advise_workload(document(SMALL, LARGE | COUNTS).snapshot)
    assert advice.verdict == "Memory-Bandwidth Bound"
    assert advice.warnings[0].startswith("The verdict does not cover 20% of the time")


def test_they_share_one_warning_and_only_what_is_missing_is_asked_for():
    assert analyze(Loaded(document(*[SMALL] * 30).state)).warnings(None) == [
        "Kernels row 2 (small) and 29 others: It has only a time. Type its work and data to get a verdict."
    ]
    assert "Type a kernel's work to" in advise_workload(document(SMALL | {"gb": 1}, LARGE | {"gb": 1}).snapshot).detail
