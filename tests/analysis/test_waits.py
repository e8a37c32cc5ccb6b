"""A trace's idle time and exposed communication, from the file to the verdict."""

from dataclasses import replace

import openpyxl
import pytest

from roofline_gui.analysis.advice import advise_workload
from roofline_gui.analysis.advice.table import advice_table
from roofline_gui.analysis.cards import cards_of
from roofline_gui.analysis.caveats import unexplained_time
from roofline_gui.document.document import Document
from roofline_gui.document.run_records import RunRecord
from roofline_gui.document.state import State
from roofline_gui.document.table import Table
from tests.formats.profiles.writers import kernel, operator, trace

TABLE = Table.of({"name": ["a", "b"], "flops": [66.0, 66.0], "bytes.memory": [3.3, 6.6], "time": [2.0, 4.0]})
"""6 ms of kernels."""


def traced(wall, idle, paused=0.0, exposed=0.0):
    run = RunRecord("", "", *(time / 1e3 for time in (wall, idle, paused, exposed)))
    return Document(State(kernels=TABLE, run=run)).snapshot


def test_a_mostly_idle_gpu_is_the_verdict_and_faster_kernels_are_no_remedy():
    snapshot = traced(60, 54, paused=14)
    advice, (verdict, wall, *_) = advise_workload(snapshot), cards_of(snapshot, False)
    assert (advice.verdict, advice.bound) == ("The GPU is idle", "memory")
    assert "Profiling" in advice.detail
    assert [(each.key, each.gain) for each in advice.remedies] == [
        ("gaps", pytest.approx(60 / 20)),
        ("pauses", pytest.approx(60 / 46)),
    ]
    assert [line.gain for line in advice_table(advice).lines] == ["40.0 ms", "14.0 ms", "2.00 ms", "1.00 ms"]
    assert verdict.value == "The GPU is idle 90% of the time"
    assert (wall.value, wall.note) == ("60.0", "the GPU runs for 6.00 ms")
    assert "idle for 90%" in unexplained_time(snapshot)[0]


def test_only_as_much_communication_can_be_hidden_as_there_is_other_work():
    advice = advise_workload(traced(6, 0, exposed=5))
    assert advice.verdict == "The GPU only communicates"
    assert {each.key: each.saves for each in advice.remedies} == pytest.approx({"communication": 4e-3, "exposed": 1e-3})


def test_a_little_idle_time_is_one_remedy_among_the_others():
    advice = advise_workload(traced(7.5, 1.5))
    assert advice.verdict == "Memory-Bandwidth Bound"
    assert {"gaps", "tuning"} <= {each.key for each in advice.remedies}
    assert "apply to the 80% of the time" in advice.notes[0]


def test_a_table_that_is_no_longer_the_traces_has_no_idle_verdict():
    state = replace(traced(600, 540).state, kernels=TABLE)
    assert advise_workload(Document(state).snapshot).verdict == "Memory-Bandwidth Bound"


def test_the_times_reach_json_summary_and_a_saved_file(cli, tmp_path):
    path = tmp_path / "trace.json"
    products = (operator("aten::mm", start, 20, [4, 8], [8, 16]) + kernel("gemm", start + 5, 10) for start in (0, 90))
    path.write_text(trace(*products), "utf-8")
    report = cli("analyze", path, "--json", "-o", tmp_path / "a.xlsx", "-o", tmp_path / "a.roofline").json
    assert report["advice"]["verdict"] == "The GPU is idle"
    for total in report["total"], cli("analyze", tmp_path / "a.roofline", "--json").json["total"]:
        assert (total["wall_time"], total["idle_time"]) == pytest.approx((100e-6, 80e-6))
    summary = {row[0]: row[1] for row in openpyxl.load_workbook(tmp_path / "a.xlsx", data_only=True)["Summary"].values}
    assert (summary["Wall time"], summary["Idle time"]) == pytest.approx((0.1, 0.08))


def test_the_bert_trace_is_idle(samples, cli):
    report = cli("analyze", samples / "profiles/torch_h100_bert_small.json.gz", "--json").json
    assert report["total"]["wall_time"] == pytest.approx(3908e-6, rel=1e-4)
    assert report["total"]["idle_time"] == pytest.approx(3908e-6 - 309.4e-6, rel=1e-4)
    assert [each["key"] for each in report["advice"]["remedies"]] == ["gaps"]


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("windows_backslash", "flops", 2 * 1024**3),
        ("flash_attn_window", "flops", 271_908_360_192),
        ("flash_lower_right", "flops", 32 * (128 * 8192 - 127 * 64) * 517),
        ("two_streams", "wall_time", 2e-3),
        ("two_streams", "idle_time", 0),
    ],
)
def test_traces_that_were_misread(samples, cli, name, key, value):
    total = cli("analyze", samples / f"faults/trace_{name}.json", "--machine", "h100-sxm", "--json").json["total"]
    assert total[key] == pytest.approx(value)
