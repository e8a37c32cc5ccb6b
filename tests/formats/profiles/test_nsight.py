import csv
import gzip
import io

import pytest

from roofline_gui.document.progress import no_progress
from roofline_gui.document.state import State
from roofline_gui.document.table import Table
from roofline_gui.services.importing import brought_in, start_reading
from tests.formats.profiles.writers import (
    BASE,
    SAXPY,
    instructions,
    launch,
    long_csv,
    wide_csv,
    window_csv,
    window_wide_csv,
)

FIGURES = ("flops", "bytes.memory", "time")
SAXPY_FIGURES = (2_003_000, 4e6, 12.5e-6)
TENSOR = "sm__inst_executed_pipe_tensor.sum"


def tensor_ops(suffix=".sum", unit="", **counts):
    return {f"sm__ops_path_tensor_{path}{suffix}": (unit, value) for path, value in counts.items()}


@pytest.fixture
def row(opened):
    def only(metrics, **facts):
        (found,) = opened(long_csv(launch(metrics, **facts))).rows
        return found

    return only


@pytest.mark.parametrize("layout", [long_csv, wide_csv, window_csv, window_wide_csv])
def test_every_layout_gives_the_same_rows(opened, layout):
    other = launch({**SAXPY, "dram__bytes.sum": ("Mbyte", "1,024.50")}, name='scale<"x">')
    first, second = opened(layout(launch(), other)).rows
    assert first.of("name", *FIGURES, "precision", "own.Grid") == (
        "saxpy(float, int)",
        *SAXPY_FIGURES,
        "FP32",
        "64×1×1",
    )
    assert second.of("name", "bytes.memory") == ('scale<"x">', 1024.5e6)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: (
            f'==PROF== Connected\nresult: "unclosed, 3\n\nID,my own table\n{text}Traceback:\n  File "a.py", line 3'
        ),
        lambda text: "==PROF== Connected\n" + "step 1 of many, loss 0.25\n" * 12_000 + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("1,000,000", "10,00,000"),
        lambda text: text.replace("1,000,000", "1\u202f000\u202f000"),
        lambda text: text.replace("1,000,000", "1000000 {4}"),
        lambda text: text.replace("1,000,000", "1000000 (1; 999999)"),
        lambda text: text.replace("sm__sass", "smsp__sass"),
        lambda text: text.replace('"us","12.50"', '"usecond","12.50"'),
        lambda text: text.replace('"us","12.50"', '"nsecond","12,500"'),
        lambda text: text.replace("dram__bytes.sum", "DRAM Bytes (dram__bytes.sum)"),
        lambda text: text + '"0","77","saxpy","","","8.0","Rules","","","","OPT","Two\nlines, 12"\n',
        lambda text: long_csv(launch(), delimiter=";", quoting=csv.QUOTE_MINIMAL),
    ],
)
def test_however_it_was_saved(opened, saved):
    result = opened(saved(long_csv(launch())))
    assert [row.of(*FIGURES) for row in result.rows] == [SAXPY_FIGURES]
    assert not result.report.skipped


@pytest.mark.parametrize("layout", [long_csv, wide_csv])
@pytest.mark.parametrize(
    "changed",
    [
        lambda rows: [[number - 1 if number else "", *row] for number, row in enumerate(rows)],
        lambda rows: [["0.0" if row[0] == "0" else row[0], *row[1:]] for row in rows],
        lambda rows: [row[::-1] for row in rows],
        lambda rows: [[f" {title.upper()} " for title in rows[0]], *rows[1:]],
    ],
)
def test_after_a_pass_through_another_program(opened, layout, changed):
    text = io.StringIO()
    csv.writer(text).writerows(changed(list(csv.reader(layout(launch()).splitlines()))))
    assert [row.of("name", *FIGURES) for row in opened(text.getvalue()).rows] == [("saxpy(float, int)", *SAXPY_FIGURES)]


def test_a_window_export_whose_metrics_start_far_down(opened):
    text = window_csv(*[launch(name="k" * 5000)] * 60).replace("\n", "\nAPI Call ID,1\n", 1)
    assert [row.of("count", *FIGURES) for row in opened(text).rows] == [(60, *SAXPY_FIGURES)]


@pytest.mark.parametrize("times", ["", "Time" + ",2026-Feb-20 23:32:21" * 13_000 + "\n"], ids=["bare", "with times"])
def test_a_window_export_of_so_many_launches_that_its_start_names_no_metric(opened, times):
    text = window_csv(*[launch()] * 13_000).replace("\n", f"\n{times}", 1)
    assert [row.of("count", *FIGURES) for row in opened(text).rows] == [(13_000, *SAXPY_FIGURES)]


def test_a_decimal_comma_anywhere_decides_the_whole_file(row):
    metrics = {
        "dram__bytes.sum": ("Kbyte", "1.024"),
        **instructions(ffma="5"),
        "gpu__time_duration.sum": ("us", "65,77"),
    }
    assert row(metrics).of(*FIGURES) == (10, 1024e3, 65.77e-6)


def test_a_count_of_instructions_is_whole(row):
    metrics = {"gpu__time_duration.sum": ("ns", "117.344"), "dram__bytes.sum": ("byte", "512")}
    assert row(metrics | instructions(ffma="1.024")).of(*FIGURES) == (2048, 512, 117.344e-6)


def test_nanoseconds_are_whole(row):
    metrics = {"gpu__time_duration.sum": ("nsecond", "12.480"), "dram__bytes.sum": ("byte", "512.000")}
    assert row(metrics | instructions(ffma="117.000")).of(*FIGURES) == (234_000, 512_000, 12.48e-6)


@pytest.mark.parametrize("cell", ["1\u00a0500,25", "1’500.25"])
def test_grouping_marks_in_a_windows_code_page(opened, cell):
    metrics = {"gpu__time_duration.sum": ("us", "5"), "dram__bytes.sum": ("Kbyte", cell), **instructions(ffma="5")}
    assert opened(long_csv(launch(metrics)).encode("cp1252")).rows[0].of(*FIGURES) == (10, 1_500_250, 5e-6)


@pytest.mark.parametrize("more", [{}, {TENSOR: ("inst", "0")}])
@pytest.mark.parametrize(
    ("metric", "unit"),
    [("sm__pipe_tc_cycles_active.avg.pct_of_peak_sustained_active", "%"), ("sm__inst_executed_pipe_tc.sum", "inst")],
)
def test_work_on_blackwells_tc_pipe_is_no_silent_zero(row, metric, unit, more):
    assert row(SAXPY | more | {metric: (unit, "45")}, cc="10.0")["undercounted"]
    assert not row(SAXPY | more | {metric: (unit, "0")}, cc="10.0")["undercounted"]


def test_a_point_that_nothing_settles_is_reported(opened):
    metrics = {"gpu__time_duration.sum": ("us", "5"), "dram__bytes.sum": ("Kbyte", "1.024"), **instructions(ffma="5")}
    result = opened(long_csv(launch(metrics)))
    assert result.rows[0]["bytes.memory"] == 1024
    assert "1.024 is taken as a decimal point" in result.warnings


def test_mixed_precisions_are_summed_and_the_largest_judges(opened):
    counts = instructions(dadd=1, dmul=2, dfma=3, ffma=100, ffma2=10, fadd2=1, hadd=10, hmul=20, hfma=30)
    result = opened(long_csv(launch(BASE | counts)))
    split = ("own.FP64 (GFLOP)", "own.FP32 (GFLOP)", "own.FP16 (GFLOP)")
    assert result.rows[0].of("flops", "precision", *split) == (9 + 242 + 180, "FP32", 9e-9, 242e-9, 180e-9)
    assert result.state.precision == "fp32"


def test_rates_per_cycle_and_sectors(row):
    metrics = {
        "gpu__time_duration.sum": ("ms", "2"),
        "smsp__cycles_elapsed.avg.per_second": ("cycle/nsecond", "1.50"),
        **instructions("smsp", ".per_cycle_elapsed", "inst/cycle", fadd="10", ffma="100.50"),
        **instructions("sm", ".peak_sustained", "inst/cycle", ffma="16,896"),
        "dram__bytes.sum.per_second": ("Tbyte/s", "1.25"),
        "lts__t_sectors.sum": ("sector", "1,000"),
        "l1tex__t_bytes.sum": ("Kbyte", "64.50"),
    }
    assert row(metrics).of(*FIGURES, "bytes.l2", "bytes.l1") == (211 * 3e6, 2.5e9, 2e-3, 32_000, 64_500)


def test_time_from_cycles_and_bytes_in_two_directions(row):
    metrics = {
        "sm__cycles_elapsed.avg": ("cycle", "3,000"),
        "sm__cycles_elapsed.avg.per_second": ("hz", "1,500,000,000"),
        "dram__bytes.sum": ("", "n/a"),
        "dram__bytes_op_read.sum": ("Mbyte", "1.50"),
        "dram__bytes_op_write.sum": ("Kbyte", "2"),
        **instructions("sm", ffma=7),
        **instructions("smsp", ffma=7),
    }
    assert row(metrics).of(*FIGURES) == (14, 1_502_000, 2e-6)


def test_the_details_page_with_its_charts(row):
    metrics = {
        "Duration": ("us", "100"),
        "SM Frequency": ("Ghz", "1.00"),
        "Predicated-On DFMA Thread Instructions Executed Per Cycle": ("inst/cycle", "40"),
        "Predicated-On DFMA Operations Per Cycle": ("inst", "80"),
        "Predicated-On DADD Thread Instructions Executed Per Cycle": ("inst/cycle", "20"),
        "Theoretical Predicated-On DFMA Thread Instructions Executed": ("inst/cycle", "112"),
        "DRAM Bandwidth": ("Gbyte/s", "6"),
    }
    assert row(metrics).of(*FIGURES, "precision") == (1e7, 6e5, 1e-4, "FP64")
    assert row(metrics | {"Tensor (All)": ("%", "55.20")})["undercounted"]


def test_a_summary_has_its_own_counts(opened):
    head = (
        '"Process ID","Kernel Name","Grid Size","Invocations","Metric Name","Metric Unit","Minimum","Maximum","Average"'
    )
    rows = [f'"7","k","(1, 1, 1)","12","{name}","{unit}","0","9","{value}"' for name, (unit, value) in SAXPY.items()]
    result = opened("\n".join([head, *rows]))
    assert result.rows[0].of(*FIGURES, "count") == (*SAXPY_FIGURES, 12)
    assert "averages" in result.warnings


@pytest.mark.parametrize(
    ("counters", "flops", "precision"),
    [
        ({"src_bf16_dst_fp32": 900, "op_hgmma_src_bf16_dst_fp32_sparsity_off": 900}, 900, "BF16"),
        ({"src_fp16": 900, "src_fp16_dst_fp32": 600, "src_fp16_dst_fp32_sparsity_off": 600}, 900, "FP16"),
        ({"op_hgmma_src_tf32_dst_fp32": 500, "op_hmma_src_tf32_dst_fp32": 400, "src_fp64": 0}, 900, "TF32"),
        ({"src_fp8_sparsity_off": 500, "src_fp8_sparsity_on": 400, "src_fp8_realtime": 900}, 900, "FP8"),
        ({"src_fp4_dst_fp32": 100, "src_fp4_fp6_fp8_dst_fp32": 800, "op_utcomma_src_fp4_dst_fp32": 100}, 900, "FP8"),
        ({"src_fp16_bf16_tf32_dst_fp32": 500, "src_fp16_dst_fp16": 400}, 900, "FP16"),
        ({"src_fp64": 900}, 900, "FP64 tensor"),
        ({"src_int8": 900, "op_imma_src_int8_sparsity_off": 900}, 900, "INT8"),
    ],
)
def test_nested_tensor_counters_count_once(row, counters, flops, precision):
    metrics = BASE | instructions(ffma=5) | tensor_ops(**counters) | {TENSOR: ("inst", 3)}
    assert row(metrics).of("flops", "precision", "undercounted") == (flops + 10, precision, None)


def test_tensor_instructions_count_on_volta_alone(row):
    metrics = SAXPY | {TENSOR: ("inst", "10,000")}
    assert row(metrics, cc="7.0").of("flops", "precision", "undercounted") == (2_003_000 + 5_120_000, "FP16", None)
    assert row(metrics, cc="8.0").of("flops", "own.Tensor instructions") == (2_003_000, 10_000)


ACTIVE = {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active": ("%", "61.20")}
EVERY_TYPE = tensor_ops(src_fp16=0, src_bf16=0, src_tf32=0, src_fp64=0, src_int8=0)


@pytest.mark.parametrize(
    ("extra", "name", "undercounted"),
    [
        ({TENSOR: ("inst", 64)}, "k", True),
        (ACTIVE, "k", True),
        ({}, "ampere_fp16_s16816gemm_fp16_128x128", True),
        (tensor_ops(src_bf16_dst_fp32=0) | ACTIVE, "k", True),
        (tensor_ops(src_int1=50), "k", True),
        ({TENSOR: ("inst", 64)} | instructions(hfma=64 * 40), "k", True),
        ({TENSOR: ("inst", 64)} | instructions(hfma=64 * 32), "k", False),
        ({TENSOR: ("inst", 0)}, "ampere_fp16_s16816gemm_fp16_128x128", False),
        (EVERY_TYPE | ACTIVE, "k", False),
        ({}, "ampere_sgemm_128x128_nn", False),
    ],
)
def test_tensor_work_that_cannot_be_counted_gets_no_verdict(opened, cli, extra, name, undercounted):
    path = opened(long_csv(launch(SAXPY | extra, name=name))).path
    (kernel,) = cli("analyze", path, "--machine", "a100-80gb-sxm", "--json").json["kernels"]
    assert kernel["verdict"] == (None if undercounted else "Memory-Bandwidth Bound")
    assert ("undercounted" in (kernel["problem"] or "")) == undercounted


def test_like_launches_fold_and_keep_their_sums(opened):
    slower = SAXPY | {"gpu__time_duration.sum": ("us", "17.50"), "dram__bytes.sum": ("Mbyte", "4.10")}
    text = long_csv(launch(), launch(name="other"), launch(slower))
    assert [row.of("count", *FIGURES) for row in opened(text).rows] == [
        (2, 2_003_000, 4.05e6, 15e-6),
        (1, *SAXPY_FIGURES),
    ]
    assert [row.of("count", "time") for row in opened(text, fold=False).rows] == [
        (1, 12.5e-6),
        (1, 12.5e-6),
        (1, 17.5e-6),
    ]


@pytest.mark.parametrize(
    "other",
    [
        launch(grid="(1, 64, 1)"),
        launch(SAXPY | instructions(ffma="1,000,001")),
        launch(SAXPY | {"dram__bytes.sum": ("Mbyte", "8.00")}),
        launch(name="saxpy(float, long)"),
    ],
)
def test_launches_of_different_shapes_never_merge(opened, other):
    assert [row["count"] for row in opened(long_csv(launch(), other)).rows] == [1, 1]


def test_uncounted_tensor_work_keeps_shapes_apart(opened):
    launches = [launch(SAXPY | {TENSOR: ("inst", count)}) for count in (100, 200, 100)]
    assert [row["count"] for row in opened(long_csv(*launches)).rows] == [2, 1]


def test_rounded_rates_fold(opened):
    def at(rate):
        rates = instructions("smsp", ".per_cycle_elapsed", "inst/cycle", ffma=rate)
        return launch(BASE | rates | {"sm__cycles_elapsed.avg": ("cycle", 1000)})

    assert [row["count"] for row in opened(long_csv(at("100.00"), at("100.21"), at("120.00"))).rows] == [2, 1]


def test_rows_sorted_by_metric_and_files_joined(opened):
    text = long_csv(launch(), launch(name="b"))
    header, *rows = text.splitlines()
    by_metric = "\n".join([header, *sorted(rows, key=lambda line: line.partition("Metrics")[2])])
    assert [row.of(*FIGURES) for row in opened(by_metric).rows] == [SAXPY_FIGURES] * 2
    assert [row.of("count", *FIGURES) for row in opened(text + wide_csv(launch())).rows] == [
        (2, *SAXPY_FIGURES),
        (1, *SAXPY_FIGURES),
    ]


def test_a_file_cut_inside_a_number(opened):
    result = opened(long_csv(launch(), launch(name="b"))[:-6])
    assert result.rows[1].of("flops", "undercounted") == (3000, "It lacks counters that other launches have: ffma.")
    assert "line 11" in result.warnings


def test_a_failed_launch_or_counter_is_not_zero(opened):
    failed = {name: (unit, "nan") for name, (unit, _) in SAXPY.items()}
    _, whole, part = opened(long_csv(launch(), launch(failed), launch(SAXPY | instructions(ffma="oops")))).rows
    assert whole.of(*FIGURES) == (None, None, None)
    assert "ffma" in part["undercounted"]


@pytest.mark.parametrize(
    ("metrics", "named", "not_named"),
    [
        ({"dram__bytes.sum": ("byte", "4")}, "FLOP counts: sm__sass_thread_inst_executed_op_", "bytes: "),
        (instructions(ffma=1), "bytes: dram__bytes.sum", "FLOP counts"),
        ({"SM Frequency": ("Ghz", "1.2")}, "duration: gpu__time_duration.sum", "failed"),
    ],
)
def test_a_refusal_names_the_metrics_and_the_command(refusal, metrics, named, not_named):
    message = refusal(long_csv(launch(metrics)))
    assert named in message
    assert not_named not in message
    assert "ncu --set roofline --metrics dram__bytes.sum," in message


def test_other_refusals(refusal):
    assert "ERR_NVGPUCTRPERM" in refusal(
        "==PROF== Connected to process 1\n==ERROR== ERR_NVGPUCTRPERM - no permission\n"
    )
    assert "line 3: 'parsec' is not a unit of dram__bytes.sum" in refusal(long_csv(launch()).replace("Mbyte", "parsec"))
    header, _, values = wide_csv(launch()).splitlines()
    assert "gpu__time_duration.sum has no unit" in refusal(f"{header}\n{values}")


PEAKS = {
    "sm__cycles_elapsed.avg.per_second": ("Ghz", "1.50"),
    "dram__cycles_elapsed.avg.per_second": ("Ghz", "2.50"),
    "dram__bytes.sum.peak_sustained": ("Kbyte/cycle", "1.28"),
    "lts__t_sectors.avg.peak_sustained": ("sector/cycle", "2"),
    "lts__cycles_elapsed.sum.per_second": ("Ghz", "100"),
    **instructions("sm", ".peak_sustained", "inst/cycle", ffma="16,896"),
    **tensor_ops(
        ".sum.peak_sustained",
        "1/cycle",
        src_bf16_dst_fp32=1_081_344,
        op_hgmma_src_bf16_dst_fp32_sparsity_off=540_672,
        op_hmma_src_bf16_dst_fp32_sparsity_off=360_448,
    ),
}


def on(device, metrics=SAXPY):
    return wide_csv(launch(metrics | {"device__attribute_display_name": ("", device)}, cc="9.0"))


def test_the_preset_and_the_files_own_dense_roofs_are_offered(opened, cli):
    result = opened(on("NVIDIA H100 80GB HBM3", SAXPY | PEAKS))
    assert result.own_roofs.peaks == pytest.approx({"fp32": 16896 * 2 * 1.5e9, "bf16": 540_672 * 1.5e9})
    assert [result.own_roofs.bandwidth(role) for role in ("memory", "l2")] == pytest.approx([3.2e12, 6.4e12])
    assert cli("analyze", result.path, "--json").json["machine"]["id"] == "h100-sxm"
    assert cli("analyze", result.path, "--json", "--machine", "t4").json["machine"]["id"] == "t4"


def test_a_device_with_no_preset_is_not_judged_against_another(opened, cli):
    path = opened(on("NVIDIA Z1", BASE | tensor_ops(src_bf16=1000))).path
    assert cli("analyze", path, "--json").json["kernels"][0]["share_of_roof"] is None
    path = opened(on("NVIDIA Z1", SAXPY | PEAKS)).path
    assert cli("analyze", path, "--json").json["kernels"][0]["share_of_roof"] == pytest.approx(4e6 / 3.2e12 / 12.5e-6)


@pytest.fixture
def without_flops(opened):
    plain = {name: value for name, value in PEAKS.items() if "tensor" not in name}
    plain |= instructions("sm", ".peak_sustained", "inst/cycle", dfma="264", ffma="16,896")
    return opened(on("NVIDIA Z1", BASE | plain))


def test_a_profile_without_flops_starts_on_its_own_fp32_roof_and_not_on_fp64(without_flops, cli):
    assert without_flops.own_roofs.peaks.keys() == {"fp64", "fp32"}
    assert "FP32 50.7 TFLOP/s" in cli("analyze", without_flops.path).out  # 16,896 × 2 × 1.5 GHz


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("has_rows", [False, True])
@pytest.mark.parametrize(
    ("chosen", "on_own_roofs", "expected"),
    [("fp64", True, "fp64"), ("bf16", False, "bf16"), (None, False, None), (None, True, "fp32")],
)
def test_a_profile_without_flops_leaves_a_chosen_precision_alone(
    without_flops, replacing, has_rows, chosen, on_own_roofs, expected
):
    before = State(precision=chosen, kernels=Table.of({"name": ["mine"]} if has_rows else {}))
    incoming = start_reading(without_flops.path, False, None, no_progress)
    after = brought_in(before, incoming, replacing, incoming.imported.own_roofs if on_own_roofs else None)
    assert after.precision == expected
    assert not after.kernels["precision"].is_used


def test_with_no_device_the_report_says_what_to_do(opened, cli):
    for text, device in ((long_csv(launch()), "compute capability 8.0"), (on("NVIDIA Z1"), "NVIDIA Z1 has no preset")):
        path = opened(text).path
        warnings = " ".join(cli("analyze", path, "--json").json["warnings"])
        assert all(words in warnings for words in (device, "--machine", "no peak for FP32"))
        assert "no peak" not in " ".join(cli("analyze", path, "--machine", "h100-sxm", "--json").json["warnings"])


@pytest.mark.parametrize("metric", ["gpu__time_active.avg", "gpu__time_active.sum", "gpu__time_duration.avg"])
def test_other_metrics_of_the_time_count_where_the_duration_is_missing(opened, metric):
    text = f"ID,Process ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,7,k,{metric},usecond,40\n"
    assert opened(text).rows[0]["time"] == 40e-6
    assert opened(f"{text}0,7,k,gpu__time_duration.sum,usecond,41\n").rows[0]["time"] == 41e-6


@pytest.mark.parametrize(("cell", "launches"), [("100.0", 100), ("100,00", 100), ("1,000", 1000), ("1.000", 1000)])
def test_invocations_that_a_spreadsheet_has_written(opened, cell, launches):
    header = "Process ID,Kernel Name,Invocations,Metric Name,Metric Unit,Minimum,Maximum,Average"
    assert opened(f'{header}\n7,k,"{cell}",gpu__time_duration.sum,usecond,4,4,4\n').rows[0]["count"] == launches
