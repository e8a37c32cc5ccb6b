"""Real files, through the command line, against answers that were worked out apart from this program."""

import csv
from collections import defaultdict

import pytest

from roofline_gui.formats import profiles

REFUSALS = {"ncu": "ncu --set roofline --metrics", "torch": "record_shapes=True"}
FIGURES = {
    "launches": lambda kernel: 1,
    "flops": lambda kernel: kernel["flops"],
    "dram_bytes": lambda kernel: kernel["bytes"]["memory"],
    "l2_bytes": lambda kernel: kernel["bytes"]["l2"],
    "l1_bytes": lambda kernel: kernel["bytes"]["l1"],
    "seconds": lambda kernel: kernel["measured_time"],
}
UNNAMED = {"allreduce": "all-reduce", "alltoall": "all-to-all", "broadcast": "broadcast"}


def expected(samples, profiler):
    by_file = defaultdict(list)
    with (samples / "EXPECTED_PROFILES.tsv").open() as file:
        for line in csv.DictReader(file, delimiter="\t"):
            if line["file"].startswith(f"profiles/{profiler}_"):
                by_file[samples / line["file"]].append(line)
    assert by_file
    return by_file.items()


@pytest.mark.parametrize("flags", [(), ("--no-fold",)])
@pytest.mark.parametrize("profiler", REFUSALS)
def test_sums_over_each_names_launches(samples, cli, profiler, flags):
    for path, lines in expected(samples, profiler):
        result = cli("analyze", path, "--json", *flags)
        if lines[0]["kernel"] == "REFUSE":
            assert result.status == (2 if "failed" in path.name else 0)
            assert REFUSALS[profiler] in result.err + result.out
            continue
        kernels = [k for k in result.json["kernels"] if profiler == "ncu" or k["group"] == "matrix product"]
        for line in lines:
            named = [k for k in kernels if line["kernel"] == "TOTAL" or k["name"].startswith(line["kernel"])]
            for column, figure in FIGURES.items():
                if line[column]:
                    total = sum(kernel["count"] * figure(kernel) for kernel in named)
                    assert total == pytest.approx(float(line[column]), rel=1e-8), (path.name, line["kernel"], column)


def test_the_largest_message_of_each_collective(samples, opened):
    for path, lines in expected(samples, "nccl"):
        rows = opened(path.read_bytes()).rows
        for line in lines:
            group = line["kernel"] if line["kernel"] != "unnamed" else UNNAMED[path.name.split("_")[2]]
            run = [row for row in rows if row["group"] == group]
            assert f"; {len(run)} rows;" in line["note"]
            assert run[-1].of("payload", "time", "devices", "own.algbw (GB/s)", "own.busbw (GB/s)") == tuple(
                float(line[column]) for column in ("size_bytes", "seconds", "ranks", "algbw_GBps", "busbw_GBps")
            )


def test_no_other_sample_is_taken_for_a_profile(samples):
    files = [path for folder in ("tables", "roofs", "models", "typed") for path in (samples / folder).iterdir()]
    claimed = [path for path in files if path.is_file() and profiles.recognises(path, path.read_bytes()[: 2**18])]
    assert [path.name for path in claimed if b"memroofs" not in path.read_bytes()] == []
