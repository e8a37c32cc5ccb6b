from hypothesis import given
from hypothesis import strategies as st

from roofline_gui.workloads.graphs import sizes

STEPS = st.tuples(st.integers(-3, 3), st.integers(-2, 2), st.integers(-9, 9), st.integers(1, 8))


@given(st.lists(STEPS, min_size=1, max_size=4), st.integers(1, 300), st.integers(1, 300))
def test_a_simplified_size_has_the_value_that_whole_numbers_give(steps, a, b):
    def worked_out(x, y):
        for times, of_other, offset, by in steps:
            x = (x * times + y * of_other + offset) // by
        return x

    size = worked_out(sizes.named("a"), sizes.named("b"))
    assert sizes.at(size, {"a": a, "b": b}) == worked_out(a, b)
    assert (sizes.sign(size) or 0) * worked_out(a, b) >= 0


def test_strides_in_a_row_round_once():
    side = sizes.named("height")
    for _ in range(3):
        side = (side + 2 - 3) // 2 + 1
    assert sizes.text(side) == "INT((height+7)/8)"
