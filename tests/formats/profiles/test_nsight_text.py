"""The ways in which `ncu` 2026.1 wraps and groups what it prints, and its own sample reports where it is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.formats.profiles.writers import SAXPY, launch, long_csv, nsight_text

FIGURES = ("flops", "bytes.memory", "time")
LAUNCH = "  k(int) (64, 1, 1)x(256, 1, 1), "


def ruled(titles, *rows, name=70):
    rule = " ".join("-" * width for width in (name, 11, *[20] * len(titles)))
    rows = [("Metric Name", "Metric Unit", *titles), *rows]
    lines = [f"{row[0]:{name}} {row[1]:>11} " + " ".join(f"{cell:>20}" for cell in row[2:]) for row in rows]
    return "".join(f"    {line}\n" for line in (rule, lines[0], rule, *lines[1:], rule))


def text(*rows, name=70):
    return f"{LAUNCH}Context 1, Stream 7, Device 0, CC 9.0\n" + ruled(["Metric Value"], *rows, name=name)


def test_a_name_that_goes_on_in_the_next_line_keeps_its_end(opened):
    """500 multiply-adds in each of 2,000 cycles, which are not 500 in all."""
    name = "Predicated-On FFMA Thread Instructions Executed Per Cycle (smsp__sass_thread_inst_executed_op_ffma_pred_on"
    rows = [
        ("Duration (gpu__time_duration.sum)", "us", "2"),
        ("SM Frequency (gpc__cycles_elapsed.avg.per_second)", "Ghz", "1"),
        (f"{name}.sum", "inst/cycle", "500"),
        (".per_cycle_elapsed)", "", ""),
    ]
    assert opened(text(*rows, name=110)).rows[0].of("flops", "time") == (2e6, 2e-6)
    assert opened(text(*rows[:-1], name=110)).rows[0].of("flops", "time") == (None, 2e-6)


def test_a_value_that_goes_on_in_the_next_line_keeps_its_end(opened):
    result = opened(
        text(
            ("device__attribute_display_name", "", "NVIDIA GeForce RTX"),
            ("", "", "4090 Laptop GPU"),
            ("gpu__time_duration.sum", "s", "20"),
            ("sm__ops_path_tensor_src_bf16_dst_fp32.sum", "", "1,000,000,000,000,00"),
            ("", "", "0"),
        )
    )
    assert (result.device, result.rows[0]["flops"]) == ("NVIDIA GeForce RTX 4090 Laptop GPU", 1e15)


def test_a_summary_for_each_gpu_names_it_above_its_kernels(opened):
    gpu = "  Device 0, CC 9.0\n" + ruled(["Metric Value"], ("device__attribute_display_name", "", "NVIDIA H200"))
    rows = [(name, unit, "0", "9,000,000", value) for name, (unit, value) in SAXPY.items()]
    result = opened(f"{gpu}{LAUNCH}Invocations 3\n" + ruled(["Minimum", "Maximum", "Average"], *rows))
    assert [row.of("name", "count", *FIGURES) for row in result.rows] == [("k(int)", 3, 2_003_000, 4e6, 12.5e-6)]
    assert result.device == "NVIDIA H200"


@pytest.mark.parametrize(
    "tag", ["> ", "0: ", "[1,0]<stdout>:", "2026-01-02T03:04:05+00:00 ", "[12:01:02] 3: ", "[rank0]:"]
)
@pytest.mark.parametrize("write", [nsight_text, long_csv])
def test_what_a_log_puts_before_each_line_is_left_out(opened, tag, write):
    result = opened("".join(f"{tag}{line}\n" for line in write(launch()).splitlines()))
    assert [row.of("name", *FIGURES) for row in result.rows] == [("saxpy(float, int)", 2_003_000, 4e6, 12.5e-6)]


def test_the_lines_of_two_ranks_are_not_mixed_up(opened):
    slower = launch(SAXPY | {"gpu__time_duration.sum": ("us", "50")}, name="b")
    pairs = zip(nsight_text(launch(name="a")).splitlines(), nsight_text(slower).splitlines(), strict=True)
    result = opened("".join(f"0: {first}\n1: {second}\n" for first, second in pairs))
    assert [row.of("name", "time") for row in result.rows] == [("a", 12.5e-6), ("b", 50e-6)]


def test_half_a_value_is_no_value(opened):
    whole = text(*((name, *cell) for name, cell in reversed(SAXPY.items())))
    result = opened(whole[: whole.index("12.50") + 1])
    assert result.rows[0].of(*FIGURES) == (2_003_000, 4e6, None) and "incomplete rows" in result.warnings
    assert opened(whole[: whole.index("12.50") + 5]).rows[0]["time"] == 12.5e-6


def test_rows_of_a_summary_that_are_out_of_their_columns_are_no_kernels(opened, refusal):
    header = "Process ID,Kernel Name,Invocations,Metric Name,Metric Unit,Minimum,Maximum,Average\n"
    shifted = "0.00,0.00,77,k,2,Tensor (All),%,0.00\n"
    result = opened(f"{header}77,k,2,Duration,us,4,6,5\n{shifted}")
    assert [row.of("name", "count", "time") for row in result.rows] == [("k", 2, 5e-6)]
    assert "without --print-summary" in refusal(header + shifted)


@pytest.mark.parametrize(
    ("stall", "means"),
    [("mio_throttle", "try fewer bank conflicts"), ("membar", "Larger, contiguous transfers can do that")],
)
def test_tuning_starts_at_the_main_stall(opened, cli, stall, means):
    rows = [(name, *cell) for name, cell in SAXPY.items()]
    path = opened(text(*rows, (f"smsp__warp_issue_stalled_{stall}_per_warp_active.pct", "%", "53"))).path
    assert means in cli("analyze", path, "--peak", 50, "--bandwidth", 2, "--precision", "fp32").out


@pytest.fixture
def sample_report():
    ncu = shutil.which("ncu")
    folders = Path(ncu).resolve().parents[:2] if ncu else ()
    found = [file for folder in folders for file in folder.glob("**/samples/*/addConstDouble.ncu-rep")]
    return found[0] if found else pytest.skip("Nsight Compute and its sample reports are not installed.")


@pytest.mark.parametrize(
    "options",
    [
        None,
        "--page raw",
        "--page raw --print-summary per-gpu",
        "--print-details all --csv",
        "--print-details all --print-metric-name label-name",
    ],
)
def test_nvidias_sample_reads_alike_in_every_form(opened, sample_report, options):
    """Its source adds a constant to 3 × 1,024² doubles. L2 still holds some of what it writes."""
    command = ["ncu", "--import", sample_report, *(options or "").split()]
    result = opened(subprocess.check_output(command) if options else sample_report.read_bytes())
    work, data = (result.state.kernels[key][0] * 1e9 for key in ("flops", "bytes.memory"))
    assert (work, data) == (pytest.approx(3 * 1024**2, rel=0.002), pytest.approx(16 * 3 * 1024**2, rel=0.06))
    assert "Left out" not in result.warnings
