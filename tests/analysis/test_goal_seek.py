import pytest

from roofline_gui.analysis.goal_seek import AT_LEAST, AT_MOST, Goal, seeking
from roofline_gui.analysis.steps import finish
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from tests.comparing import llm_like, table, with_batch


def seek(state, *goal, **others):
    return finish(seeking(evaluate(state), Goal(*goal, **others)))


@pytest.mark.parametrize(("high", "whole"), [("100", True), ("1e6", True), ("1024", False)])
def test_66_gflop_an_item_over_11_gb_becomes_compute_bound_at_batch_50(high, whole):
    answer = seek(llm_like(), "batch", "1", high, whole)
    assert answer.value == 50
    assert answer.headline == "batch = 50 is the smallest that makes “decode” compute-bound."
    assert answer.notes == ()


def test_the_bandwidth_that_meets_a_target_time_is_rounded_so_that_it_still_does():
    # 11 GB in 3 ms is 3.666… TB/s.
    assert seek(State(), "B3", "1", "100", False, condition=AT_MOST, target="3000 µs").value == 3.66667


def test_the_largest_batch_within_a_time_and_the_smallest_for_a_rate():
    # 10 ms at 990 TFLOP/s is 150 items. Below the ridge each item adds 300 tokens a second.
    assert seek(llm_like(), "batch", "1", "4096", largest=True, condition=AT_MOST, target="10").value == 150
    assert (
        seek(llm_like(), "batch", "1", "64", condition=AT_LEAST, measure="tokens_per_second", target="3000").value == 10
    )


def test_it_says_when_no_value_does_and_whether_it_tried_them_all():
    state = with_batch(table(name=["attention"], flops=["=batch"], memory=["=batch"]))
    few, many = (seek(state, "batch", "1", high) for high in ("20", "100000"))
    assert (few.value, many.value) == (None, None)
    assert (few.headline, few.notes) == ("No whole number for batch from 1 to 20 makes “attention” compute-bound.", ())
    assert "could miss" in many.notes[0]


def test_a_target_out_of_reach_gives_the_nearest():
    answer = seek(llm_like(), "batch", "1", "20", condition=AT_MOST, target="1 ms")
    assert (answer.value, answer.notes) == (None, ("The nearest is 3.33 ms, at 1.",))


def test_a_goal_that_is_met_and_lost_again():
    state = with_batch(table(name=["k"], flops=["=IF(OR(batch=83,AND(batch>=120,batch<900)),9000,1)"], memory=[1.0]))
    answer = seek(state, "batch", "1", "100000")
    assert answer.value == 83
    assert "Not every value beyond it" in answer.notes[0]


def test_a_target_is_not_met_by_making_a_row_invalid():
    state = with_batch(table(name=["a", "b"], flops=[1.0, 1.0], memory=[3.3, "=IF(batch<5,33,-1)"]))
    assert seek(state, "batch", "1", "10", condition=AT_MOST, target="2").value is None


def test_one_kernel_of_several_or_most_of_the_time():
    state = with_batch(table(name=["a", "b"], flops=["=66*batch", 0.0], memory=[11.0, 22.0]))
    assert seek(state, "batch", "1", "200", row=0).value == 50
    assert seek(state, "batch", "1", "200", row=1).value is None
    assert seek(state, "batch", "90", "200").value == 101


def test_an_answer_at_the_end_of_the_range_says_so():
    assert "smaller value may do too" in seek(llm_like(), "batch", "64", "70").notes[0]


@pytest.mark.parametrize("goal", [("batch", "5", "1"), ("batch", "1.2", "1.8"), ("batch", "", "8"), ("none", "1", "8")])
def test_bad_goals_are_refused(goal):
    with pytest.raises(RooflineError):
        seek(llm_like(), *goal)
