import math
from dataclasses import replace

import numpy as np
import pytest

from roofline_gui.chart.baseline import from_file, pin
from roofline_gui.chart.marks import Looks
from roofline_gui.chart.movement import arrows
from roofline_gui.chart.palette import LIGHT
from roofline_gui.chart.shapes import Lines, Markers
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.history.edits import keep
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import MachineTag, State
from tests.chart.cases import drawn, edited, scene_of, table, three


def moves(scene):
    """Where the dots that have moved were, as FLOP/B and TFLOP/s, and the arrows' lines."""
    drawing = drawn(scene)
    shapes = arrows(scene, drawing.marks, Looks(scene, LIGHT), drawing.frame, LIGHT)
    ghosts = [drawing.frame.at(x, y) for s in shapes if isinstance(s, Markers) for x, y in zip(s.x, s.y, strict=True)]
    lines = [line for shape in shapes if isinstance(shape, Lines) for line in shape.segments.tolist()]
    return sorted((round(10 ** float(x), 2), round(10 ** (float(y) - 12), 2)) for x, y in ghosts), lines


def test_an_arrow_runs_from_where_the_dot_was_and_the_note_gives_the_change():
    scene = scene_of(edited(B3="6.6"), baselines=pin(evaluate(State())))
    ghosts, ((x0, y0, x1, y1), *head) = moves(scene)
    assert ghosts == [(6, 19.8)]
    assert math.isclose(x0, x1, abs_tol=0.01) and y1 < y0 and len(head) == 2
    assert scene.notes == ["Since the baseline: best-case time 3.33 ms → 1.67 ms (2.00× faster)."]


def test_nothing_has_moved_at_first():
    scene = scene_of(three(), baselines=pin(evaluate(three())))
    assert moves(scene) == ([], [])
    assert scene.notes[0].count("no change") == 2


def test_pinned_rows_are_followed_when_others_are_deleted():
    state = three()
    scene = scene_of(replace(state, kernels=state.kernels.take(np.array([2, 1]))), baselines=pin(evaluate(state)))
    assert scene.matched.tolist() == [2, 1]
    assert scene.notes[1] == "Not matched: 0 kernels here and 1 in the baseline."


def test_a_ceiling_is_compared_with_a_ceiling_and_not_with_a_measurement():
    elsewhere = replace(edited(three(), B3="6.6"), measured_on=MachineTag("v100", "V100"))
    scene = scene_of(elsewhere, baselines=pin(evaluate(three())))
    assert (6, 19.8) in moves(scene)[0]
    assert (6, 7.33) not in moves(scene)[0]
    assert "measured" not in scene.notes[-1]


def test_a_row_that_drops_out_is_no_speed_up():
    before, after = (table(flops=[66, work], bytes_memory=[11, 11]) for work in (66, -1))
    note = scene_of(after, baselines=pin(evaluate(before))).notes[-1]
    assert "not comparable" in note and "faster" not in note


def test_a_file_is_matched_by_name_and_put_on_the_active_machine():
    # FlashAttention (Dao et al., figure 2), standard and fused.
    before = table(name=["gone", "attention"], flops=[1, 66.6], bytes_memory=[1, 40.3], time=[2.1, 41.7])
    after = edited(table(name=["attention"], flops=[75.2], bytes_memory=[4.4], time=[7.3]), B3="1")
    scene = scene_of(after, baselines=from_file(before, "before.csv", evaluate(after)))
    assert moves(scene)[0] == [(1.65, 1.6)]
    assert "best-case time 41.3 ms → 4.40 ms" in scene.notes[0]
    assert "measured 43.8 ms → 7.30 ms (6.00× faster)" in scene.notes[0]


def test_a_saved_document_keeps_its_own_machine():
    state = table(name=["a", "a"], flops=[66, 33], bytes_memory=[11, 22])
    after = edited(state, B3="1.65")
    scene = scene_of(after, baselines=from_file(state, "a.roofline", evaluate(after), is_document=True))
    assert scene.matched.tolist() == [0, 1]
    assert "10.0 ms → 20.0 ms (2.00× slower)" in scene.notes[0]


def test_a_file_with_no_table_is_no_baseline_for_one():
    with pytest.raises(RooflineError, match=r"empty\.roofline: it has no kernel table"):
        from_file(State(), "empty.roofline", evaluate(three()))


def test_a_kernel_that_has_gone_leaves_a_dot_and_no_arrow():
    """66 GFLOP over 11 GB at 3.3 TB/s."""
    kept = keep(evaluate(table(name=["gone", "stays"], flops=[66.0, 1.0], **{"bytes.memory": [11.0, 1.0]})))
    assert moves(scene_of(kept)) == ([], [])
    assert moves(scene_of(replace(kept, kernels=kept.kernels.take(np.array([1]))))) == ([(6, 19.8)], [])
