"""Nsight Compute's files that lack something, or that have more to tell than counts."""

import os
import sys

import pytest

from roofline_gui.analysis.cards import cards_of
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.profiles import nsight_report
from tests.formats.profiles.writers import BASE, SAXPY, launch, long_csv, nsight_text, wide_csv

FIGURES, SAXPY_FIGURES = ("flops", "bytes.memory", "time"), (2_003_000, 4e6, 12.5e-6)
TENSOR = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"
DRAM = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"


def test_without_flop_counters_it_opens_with_what_it_has(opened):
    result = opened(long_csv(launch(BASE, name="fmha_fwd")))
    assert result.rows[0].of(*FIGURES, "undercounted") == (None, 4e6, 12.5e-6, None)
    assert "no FLOP counts" in result.warnings and "--metrics dram__bytes.sum," in result.warnings


@pytest.mark.parametrize("cc", ["8.7", "12.1"])
def test_orin_and_gb10_are_not_asked_for_dram_counters(opened, cc):
    warnings = opened(long_csv(launch({"Duration": ("us", "5")}, cc=cc))).warnings
    assert "--metrics lts__t_bytes.sum," in warnings and "dram__" not in warnings


def test_the_lack_of_dram_counters_is_said_first_and_never_asked_for_again(opened, refusal):
    without = {name: cell for name, cell in SAXPY.items() if "dram" not in name}
    result = opened(long_csv(launch(without | {"device__attribute_display_name": ("", "NVIDIA GB10")}, cc="12.1")))
    assert result.warnings.startswith("This GPU has no DRAM counters")
    failed = "==PROF== Connected to process 7\n==ERROR== Failed to find metric regex:^dram__bytes\\.sum$\n"
    assert "--metrics lts__t_bytes.sum," in refusal(failed)


def test_text(opened):
    result = opened(nsight_text(launch(), launch(), launch(name="b<1, 2>(int)")))
    assert [row.of("name", "count", "own.Grid", *FIGURES) for row in result.rows] == [
        ("saxpy(float, int)", 2, "64×1×1", *SAXPY_FIGURES),
        ("b<1, 2>(int)", 1, "64×1×1", *SAXPY_FIGURES),
    ]


def test_the_usual_text_has_a_time_and_its_data_as_a_rate(opened):
    text = (
        "  k(int), 2022-Jun-08 16:31:17, Context 1, Stream 7\n    Section: GPU Speed Of Light\n"
        "    Duration   usecond   20,50\n    Memory Throughput   %   43,71\n    Memory Throughput   Gbyte/second   100"
    )
    assert opened(text).rows[0].of("name", *FIGURES) == ("k(int)", None, 2.05e6, 20.5e-6)


def test_a_column_that_is_not_needed_refuses_nothing(opened, refusal):
    counter = "sm__ops_path_tensor_src_bf16_dst_fp32.sum"
    rate = {f"{counter}.per_second": ("", "7.5"), "lts__t_bytes.sum.peak_sustained": ("parsec", "3")}
    assert opened(wide_csv(launch(SAXPY | rate | {counter: ("", "1000")}))).rows[0]["flops"] == 2_004_000
    assert "has no unit" in refusal(wide_csv(launch(SAXPY | rate)))


def test_the_table_of_numa_nodes_is_no_damage(opened):
    header, first, *rest = long_csv(launch()).splitlines()
    result = opened("\n".join([header, first, '"GPU ID","GPU Name","CPU Affinity"', '"0","Quadro","0-15"', *rest]))
    assert result.rows[0].of(*FIGURES) == SAXPY_FIGURES and "Left out" not in result.warnings


@pytest.mark.parametrize(
    ("shares", "cc", "has_verdict"),
    [
        ({TENSOR: "0.70", DRAM: "86.00"}, "9.0", True),
        ({TENSOR: "60.00", DRAM: "86.00"}, "9.0", False),
        ({TENSOR: "0.70", DRAM: "0.90"}, "9.0", False),
        ({TENSOR: "0.70"}, "9.0", False),
        ({TENSOR: "0.70", DRAM: "86.00"}, "10.0", False),
        ({"sm__inst_executed_pipe_tensor.avg.pct_of_peak_sustained_active": "0.70", DRAM: "86.00"}, "9.0", False),
    ],
)
def test_tensor_work_that_is_too_slight_to_bind_leaves_the_verdict(opened, shares, cc, has_verdict):
    result = opened(long_csv(launch(SAXPY | {name: ("%", value) for name, value in shares.items()}, cc=cc)))
    assert (not result.rows[0]["undercounted"], "too little to change" in result.warnings) == (has_verdict,) * 2


@pytest.mark.parametrize("names", ["a", "ab"])
def test_occupancy_and_stalls_are_shown_and_not_asked_for(opened, cli, names):
    metrics = {
        "sm__warps_active.avg.pct_of_peak_sustained_active": ("%", "12.40"),
        "smsp__warp_issue_stalled_barrier_per_warp_active.pct": ("%", "61.00"),
    }
    result = opened(long_csv(*(launch(SAXPY | metrics, name=name) for name in names)))
    path, card = result.path, cards_of(evaluate(result.state), False)[-1]
    assert (card.value, card.note) == ("12.4", "main stall: barrier")
    out = cli("analyze", path, "--peak", 50, "--precision", "fp32").out
    assert "Occupancy is 12%. Its main stalls are barrier (61%, waiting for other warps)." in out
    assert "does not explain the gap" in out and "check latency" not in out


def test_the_softmax_sample(samples, cli):
    """The file gives 85.59% of DRAM peak, and 5.78 of 13.63 cycles between instructions on the long scoreboard."""
    report = cli("analyze", samples / "profiles/ncu_gui_h800_softmax.csv", "--json").json
    (kernel,) = report["kernels"]
    assert (kernel["verdict"], kernel["share_of_roof"]) == ("Memory-Bandwidth Bound", pytest.approx(0.8559, rel=0.01))
    assert "24% of a possible 25%. Its main stalls are long scoreboard (42%" in report["advice"]["detail"]


@pytest.mark.skipif(os.name == "nt", reason="The stand-in is a script.")
def test_a_binary_report_goes_through_the_users_ncu(tmp_path, monkeypatch, opened, refusal):
    def stand_in(code):
        (tmp_path / "ncu").write_text(f"#!{sys.executable}\nimport sys\n{code}\n", "utf-8")
        (tmp_path / "ncu").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    arguments = ["--import", str(tmp_path / "output"), "--csv", "--page", "raw", "--print-units", "base"]
    stand_in(f"assert sys.argv[1:] == {arguments!r}\nprint({wide_csv(launch())!r})")
    assert opened(b"NVR\0\x02").rows[0].of(*FIGURES) == SAXPY_FIGURES
    stand_in("sys.exit('==ERROR== The report is newer than this version.')")
    assert "said: The report is newer" in refusal(b"NVR\0\x02")
    monkeypatch.setattr(nsight_report, "_find_ncu", lambda: None)
    assert "ncu --import" in refusal(b"NVR\0\x02")
