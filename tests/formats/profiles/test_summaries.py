"""Files that have times and no counts."""

import pytest

from tests.formats.profiles.writers import NSYS, key_averages

GEMM = "gemm<float, 2>(int, T)"
SUMMARIES = {
    "printed": NSYS,
    "German": NSYS.replace(",0", "_0").replace(".0", ",0").replace("_0", ".0"),
    "csv": "Time (%),Total Time (ns),Instances,Avg (ns),Name\n"
    f'80,800000,20,40000.0,"{GEMM}"\n20,200000,1000,200,add\n,1000000,1020,,Total',
    "microseconds": "Time (%);Total Time (us);Instances;Avg (us);Name\n"
    f"80;800,000;20;40,000;{GEMM}\n20;200,000;1000;0,200;add",
    "from a terminal": NSYS.replace("Time (%)", "\x1b[1mTime (%)\x1b[0m").replace(" ", "\u00a0"),
    "units in a row": f'Total Time,Instances,Avg,Name\nus,,us,\n800,20,40,"{GEMM}"\n200,1000,0.2,add',
    "old": "Time(%)  Total Time  Instances  Average  Name\n"
    f"80.0  800000  20  40000.0  {GEMM}\n20.0  200000  1000  200.0  add",
    "copied": "Time\tTotal Time\tInstances\tAvg\tName\n"
    f"80%\t0.800 ms\t20\t40.000 μs\t{GEMM}\n20%\t200.000 μs\t1000\t200 ns\tadd",
    "rocprof": f'"Name","Calls","TotalDurationNs","AverageNs"\n"{GEMM}",20,800000,4e+04\n"add",1000,200000,200',
    "rocprof-compute": """│    │ Kernel_Name │ Count │ Sum(ns) │ Mean(ns) │
╞════╪═════════════╪═══════╪═════════╪══════════╡
│  0 │ gemm<float, │ 20.00 │ 800000.00 │ 40000.00 │
│    │ 2>(int, T)  │       │         │          │
│  1 │ add         │ 1000.00 │ 200000.00 │ 200.00 │""",
    "rocprofv3": f"""ROCPROFV3 SUMMARY:
    | NAME | DOMAIN | CALLS | DURATION (usec) | AVERAGE (usec) |
    |------|--------|-------|-----------------|----------------|
    | hipMemcpy | HIP_API | 2 | 9000 | 4.500e+03 |
    | {GEMM} | KERNEL_DISPATCH | 20 | 800 | 4.000e+01 |
    | add | KERNEL_DISPATCH | 1000 | 200 | 2.000e-01 |""",
}


def times(result):
    return [row.of("name", "count", "time", "flops") for row in result.rows]


@pytest.mark.parametrize("layout", SUMMARIES)
def test_a_summary_gives_its_kernels_and_says_how_to_count_them(opened, layout):
    result = opened(SUMMARIES[layout])
    assert times(result) == [(GEMM, 20, 40e-6, None), ("add", 1000, 200e-9, None)]
    assert ("rocprof-compute profile" if "rocprof" in layout else "ncu --set roofline") in result.warnings
    assert "Left out" not in result.warnings


def test_calls_are_not_taken_for_kernels(refusal):
    assert "lists no kernels" in refusal('"Name","Calls","TotalDurationNs"\nhipMemcpy,2,583\nhipMalloc,2,238\n')
    assert "cuda_gpu_kern_sum" in refusal(NSYS.partition(" ** CUDA GPU")[0])


def test_two_runs_in_one_log_are_not_added_up(opened):
    log = NSYS + NSYS.replace("800,000", "400,000")
    assert "To read the next, use --sheet 2" in opened(log).warnings
    assert [opened(log, sheet=sheet).rows[0]["time"] for sheet in (None, "2")] == [40e-6, 20e-6]


def test_a_row_that_is_cut_short_is_named(opened):
    assert "on line 3" in opened(SUMMARIES["csv"].partition(",200,add")[0]).warnings


def test_a_trace_of_launches_folds_and_names_its_gpu(opened):
    rows = [f"{start},{time},7,64,1,1,,,NVIDIA H100 80GB HBM3 (0),k" for start, time in ((0, 1000), (5000, 3000))]
    result = opened(
        "\n".join(["Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,Bytes (MB),SrcMemKd,Device,Name", *rows])
    )
    assert (times(result), result.preset.id) == ([("k", 2, 2e-6, None)], "h100-sxm")


STEP = [("forward", "0.000us", "3.900ms", "3.900ms", 1, "--"), ("forward", "9.000ms", "0.000us", "4.000ms", 1, "--")]
KERNELS = [("sgemm", "0.000us", "3.000ms", "3.000ms", 4, "--"), ("vec", "0.000us", "1.000ms", "1.000ms", 5, "--")]
OPERATORS = [
    ("aten::linear", "80.000us", "0.000us", "3.000ms", 2, "--"),
    ("aten::mm", "50.000us", "3.000ms", "3.000ms", 2, "24000.000"),
    ("aten::relu", "20.000us", "1.000ms", "1.000ms", 5, "--"),
]


@pytest.mark.parametrize("prefix", ["", "[rank0]: "])
def test_key_averages_count_each_time_once(opened, prefix):
    result = opened(key_averages(*STEP, *OPERATORS, *KERNELS, prefix=prefix))
    assert times(result) == [("aten::mm", 2, 1.5e-3, 12e9), ("aten::relu", 5, 200e-6, None)]
    assert "record_shapes=True" in result.warnings


def test_kernels_of_a_graph_have_no_operators_and_annotations_are_left_out(opened):
    result = opened(key_averages(*STEP, OPERATORS[2], *KERNELS))
    assert times(result) == [("sgemm", 4, 750e-6, None), ("vec", 5, 200e-6, None)]


def test_a_table_that_was_cut_to_its_first_rows_says_so(opened):
    assert "add up to 75.00% of the table's own total" in opened(key_averages(KERNELS[0])).warnings


def test_samples(samples, cli):
    report = cli("analyze", samples / "faults/nsys_kern_sum.csv", "--map", "time=Avg (ns)", "--json").json
    assert (report["kernels"][0]["count"], report["kernels"][0]["measured_time"]) == (20, pytest.approx(40e-6))
    assert report["advice"]["verdict"] == "Times only"
    first = cli("analyze", samples / "profiles/nsys_kern_sum.csv", "--json").json["kernels"][0]
    assert first["count"] * first["measured_time"] == pytest.approx(907_697e-9)


@pytest.mark.parametrize(("title", "cell", "calls"), [("  # of Calls", "  3", 3), ("", "", 1)])
def test_key_averages_with_only_some_columns(opened, title, cell, calls):
    rows = "".join(f"{name}  1.500ms  1.500ms{cell}\n" for name in ("aten::mm", "ampere_sgemm"))
    result = opened(f"Name  Self CUDA  CUDA total{title}\n{rows}Self CUDA time total: 1.500ms\n")
    assert times(result) == [("aten::mm", calls, 1.5e-3 / calls, None)]


@pytest.mark.parametrize(("shares", "names"), [((60, 40), ["a", "b"]), ((100, 100), ["a"])], ids=["pages", "programs"])
def test_a_table_with_all_of_the_time_has_no_next_page(opened, shares, names):
    page = "Time (%),Total Time (ns),Instances,Name\n{},5000,1,{}\n"
    result = opened("".join(map(page.format, shares, "ab")))
    assert ([row["name"] for row in result.rows], "2 tables" in result.warnings) == (names, len(names) == 1)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("NVTX Range,Kern Inst,Total Time (ns),Kernel Name\n:epoch,4,80,mm\n:step,4,80,mm\n", "totals may be too high"),
        ("Duration (ns),CorrId,Name\n900,1,long<a…\n30,2,long<a…\n", "different kernels may share a row"),
        ("Duration (sec),CorrId,Name\n0.0012,1,mm\n0.0000,2,add\n", "rounded to zero"),
    ],
)
def test_what_nsight_systems_has_doubled_cut_or_rounded_is_said(opened, table, words):
    assert words in opened(table).warnings
    assert words not in opened("".join(table.splitlines(keepends=True)[:2])).warnings


def test_with_stacks_pytorch_prints_the_flops_under_the_source(opened):
    header = "Name  Self CPU %  Self CPU  CPU total  # of Calls  Source Location  Total KFLOPs\n"
    result = opened(header + "aten::addmm  11.08%  300.000us  310.000us  3  6291.456  <built-in function linear>\n")
    assert result.rows[0].of("flops", "time") == (2 * 8 * 256 * 512, 1e-4)


def test_of_the_times_of_launch_queue_and_kernel_the_kernel_s_is_read(opened):
    header, row = "Count,QCount,TAvg (ns),AAvg (ns),KAvg (ns),API Name,Kernel Name", "4,4,9000,5000,2000,cuLaunch,mm"
    assert opened(f"{header}\n{row}\n").rows[0].of("name", "count", "time") == ("mm", 4, 2e-6)
