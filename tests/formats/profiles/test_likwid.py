import re

import pytest

from tests.formats.profiles.writers import likwid_region

FIGURES = ("name", "count", "time", "flops", "bytes.memory", "precision")
WORK, DATA = {"DP [MFLOP/s]": [1000, 3000], "AVX DP [MFLOP/s]": [900, 900]}, {"Memory data volume [GBytes]": [16, 0]}
REGION = likwid_region("stencil", [2.0, 1.0], 100, WORK | DATA)
ROW = ("stencil", 100, 0.02, 5e7, 1.6e8, "FP64")
"""2 s × 1 GFLOP/s and 1 s × 3 GFLOP/s, in 100 calls."""


def as_csv(text):
    text = text.replace("+--+\n", "").replace(" | ", ",").replace("| ", "").replace(" |", ",,")
    text = text.replace(", Group 1: MEM_DP", ",Group 1 Raw,MEM_DP,2").replace("Region stencil", "TABLE,Region stencil")
    return text.replace("Metric,HW", "TABLE,Region stencil,Group 1 Metric,MEM_DP,4\nMetric,HW")


@pytest.mark.parametrize(
    "text",
    [
        REGION,
        as_csv(REGION),
        "Group 1: MEM_DP\nRegion: stencil\n" + REGION.partition("\n")[2].replace("DP [MFLOP/s]", "DP MFLOP/s"),
        likwid_region("stencil", [2.0, 1.0], 100, WORK, "FLOPS_DP")
        + likwid_region("stencil", [2.0, 1.0], 100, DATA, "MEM"),
    ],
    ids=["printed", "csv", "old", "two groups"],
)
def test_a_region_is_summed_over_threads_and_divided_by_calls(opened, text):
    assert [row.of(*FIGURES) for row in opened(text).rows] == [ROW]


def test_statistics_alone_and_no_markers(opened):
    text = "\n".join(re.findall(r".*(?:STAT|Sum).*", likwid_region("a", [2.0, 2.0], 1, WORK | DATA)))
    assert opened(text).rows[0].of(*FIGURES) == ("Whole program", 1, 2, 8e9, 16e9, "FP64")


def test_runs_stay_apart_and_name_their_cpu(opened):
    result = opened(("CPU name:\tIntel(R) Xeon(R) Platinum 8480+\n" + REGION) * 2)
    assert ([row.of(*FIGURES) for row in result.rows], result.preset.id) == ([ROW] * 2, "xeon-8480")


def test_a_small_volume_comes_from_its_rate(opened):
    metrics = {"SP [MFLOP/s]": [50], "Memory bandwidth [MBytes/s]": [140], "Memory data volume [GBytes]": [0.0001]}
    assert opened(likwid_region("a", [0.001], 1, metrics)).rows[0].of(*FIGURES[3:]) == (5e4, 1.4e5, "FP32")


def test_a_group_without_traffic_says_which_has_it(opened):
    assert "-g MEM_DP" in opened(likwid_region("a", [2.0, 1.0], 1, WORK, "FLOPS_DP")).warnings


def test_the_sample(samples, opened):
    rows = opened((samples / "faults/likwid_two_regions.txt").read_bytes()).rows
    assert [row.of(*FIGURES[:5]) for row in rows] == [("stencil", 100, 0.02, 4e7, 1.6e8), ("solve", 1, 10, 9e10, 3e10)]
