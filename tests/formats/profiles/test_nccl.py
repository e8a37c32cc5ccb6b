import pytest

from tests.formats.profiles.writers import nccl_log, nccl_row

KEYS = ("operation", "payload", "devices", "time")


def test_the_published_all_reduce_on_two_devices(opened, cli):
    row = "  1073741824  268435456  float  sum  -1  9306.7  115.37  115.37  0  9300.0  115.46  115.46  0"
    path = opened(nccl_log([row], ranks=2, program="all_reduce_perf")).path
    (kernel,) = cli("analyze", path, "--json").json["kernels"]
    assert kernel["name"] == "all-reduce 1 GiB"
    assert kernel["bytes"]["scaleup"] / kernel["measured_time"] == pytest.approx(115.37e9, abs=0.005e9)
    assert kernel["share_of_roof"] == pytest.approx(115.37 / 450, rel=1e-4)


@pytest.mark.parametrize(
    ("columns", "cells", "busbw", "name", "certain"),
    [
        ("type redop", "float sum", 175, "all-reduce", True),
        ("type redop", "float sum", 87.5, "reduce-scatter", True),
        ("type redop", "float", 87.5, "all-to-all", True),
        ("type", "float", 87.5, "all-gather", False),
        ("type root", "float 0", 100, "broadcast", True),
        ("type redop root", "float none -1", 87.5, "all-gather", False),
        ("type redop root", "float none 0", 87.5, "gather", False),
        ("type redop root", "float sum 0", 100, "reduce", True),
        ("type redop root", "float sum -1", 100, "send", True),
    ],
)
def test_an_unnamed_operation_is_narrowed_down(opened, columns, cells, busbw, name, certain):
    result = opened(nccl_log([nccl_row(busbw, cells)], columns))
    assert result.rows[0].of("name", "payload", "devices", "time") == (f"{name} 953.7 MiB", 1e9, 8, 0.01)
    assert ("It is read as" not in result.warnings) == certain


def test_several_runs_in_one_log(opened):
    first = nccl_log([nccl_row(175)], program="./build/all_reduce_perf_mpi")
    second = nccl_log([nccl_row(75, "float none -1")], ranks=4, program="alltoall_perf")
    assert [row.of(*KEYS) for row in opened(first + second + nccl_log([nccl_row(150)], ranks=4)).rows] == [
        ("all-reduce", 1e9, 8, 0.01),
        ("all-to-all", 1e9, 4, 0.01),
        ("all-reduce", 1e9, 4, 0.01),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\nhost0:41:41 [0] NCCL INFO Launch mode Parallel\n"),
        lambda text: text.replace("sum -1", "sum -1host0:41:41 [0] NCCL INFO Connected all rings\n"),
        lambda text: "".join(f"[1,0]<stdout>:{line}\r\n" for line in text.splitlines()),
        lambda text: "".join(f" 0: {line}\n" for line in text.splitlines()),
        lambda text: text.replace("#wrong", "#wrong i_min i_max").replace(".00  0", ".00  0  9.1  9.9"),
        lambda text: text.replace("#wrong\n", "#wrong timestamp\n").replace("  0\n", "  0  2026-01-02 03:04:05\n"),
        lambda text: text.replace("time", "cputime").replace("Group  0 ", ""),
        lambda text: "".join(line for line in text.splitlines(True) if "Rank" not in line),
    ],
)
def test_however_it_was_logged(opened, saved):
    result = opened(saved(nccl_log([nccl_row(175)] * 2)))
    assert [row.of(*KEYS, "own.In place (ms)") for row in result.rows] == [("all-reduce", 1e9, 8, 0.01, 12.5)] * 2
    assert not result.report.skipped


def test_one_rank_on_each_host_uses_the_network_alone(opened, cli):
    path = opened(nccl_log([nccl_row(100)], ranks=2, per_host=1, program="all_reduce_perf")).path
    (kernel,) = cli("analyze", path, "--json").json["kernels"]
    assert (kernel["bytes"].get("scaleup", 0), kernel["bytes"]["scaleout"]) == (0, 1e9)


def test_a_split_run_has_the_size_and_stride_of_one_group(opened):
    lines = nccl_log([nccl_row(100)], ranks=16, program="all_reduce_perf").splitlines()
    split = [
        line.replace("Group  0", f"Group {int(line.split()[2]) % 8}") if "Rank" in line else line for line in lines
    ]
    assert opened("\n".join(split)).rows[0].of("devices", "stride") == (2, 8)


def test_broken_rows_and_wrong_results_are_reported(opened):
    good = nccl_row(175)
    result = opened(nccl_log([good[:-1] + "7", good[:45], good.replace("10000.0", "100.0")]))
    assert len(result.rows) == 1
    assert "wrong values in 1 row" in result.warnings
    assert "2 broken rows, the first on line 15" in result.warnings


def test_refusals(refusal):
    assert "printed no result" in refusal(nccl_log([]))
    assert "no known collective" in refusal(nccl_log([nccl_row(333)]))
    assert "no '# Rank' lines" in refusal(nccl_log([nccl_row(100)], ranks=0, program="broadcast_perf"))


@pytest.mark.parametrize("program", ["hypercube_perf", None])
def test_the_hypercube_tests_algbw_leaves_out_a_ranks_own_part(opened, program):
    row = "  1000000000  31250000 float  -1  10000.0  87.50  87.50  0  10000.0  87.50  87.50  0"
    (read,) = opened(nccl_log([row], program=program)).rows
    assert read.of("operation", "payload", "devices", "time") == ("all-gather", 1e9, 8, 0.01)
