"""Known tools' tables. The expected figures are worked out by hand from each table's cells."""

import random

import pytest

from roofline_gui.core.errors import RooflineError
from tests.formats.tables.tables_support import FAULTS, about, kernels_of, read, refused_with, said, write_book

NVPROF_HEAD = (
    '==7== Metric result:\n"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"\n'
)
CUTLASS_HEAD = "Problem,Provider,Operation,m,A,B,op_class,accum,Bytes,Flops,Runtime,GB/s,GFLOPs\n"


def test_nvprof_s_text_has_a_block_for_each_kernel():
    imported = read(FAULTS / "nvprof_metrics.txt")
    assert kernels_of(imported) == about([("axpy(float*, float*, int)", 0.002, 0.012, None)])
    assert (imported.state.kernels["count"][0], imported.device) == (4, "Tesla V100-SXM2-16GB")


@pytest.mark.parametrize("name", ["nvprof_metrics.txt", "torchinfo_summary.txt", "fvcore_table.md"])
@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\xa0"), ("\n", "\x1b[0m\n\x1b[1;32m")])
def test_a_printout_as_a_terminal_or_a_web_page_leaves_it(text, name, old, new):
    assert kernels_of(text((FAULTS / name).read_text("utf-8").replace(old, new))) == kernels_of(read(FAULTS / name))


def test_nvprof_s_summary_gives_the_times_and_leaves_out_copies_and_calls(text):
    summary = (
        "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
        " GPU activities:   80.00%  80.000us         4  20.000us  19.000us  21.000us  axpy(float*, float*, int)\n"
        "                   20.00%  20.000us         1  20.000us  20.000us  20.000us  [CUDA memcpy HtoD]\n"
        "      API calls:   99.00%  90.000ms         2  45.000ms  1.0000us  89.999ms  cudaMalloc\n"
    )
    both = text(summary + (FAULTS / "nvprof_metrics.txt").read_text("utf-8"))
    assert kernels_of(both) == about([("axpy(float*, float*, int)", 0.002, 0.012, 0.02)])
    assert kernels_of(text(summary)) == about([("axpy(float*, float*, int)", None, None, 0.02)])


def test_nvprof_s_csv_counts_transactions_of_32_bytes_and_every_precision(text):
    metrics = {"flop_count_dp": 3e9, "flop_count_sp": 1e9, "flop_count_dp_fma": 1e9, "gld_efficiency": "50.0%"}
    metrics |= {"dram_read_transactions": 2e6, "dram_write_transactions": 1e6}
    metrics |= {"l2_read_transactions": 5e6, "l2_write_transactions": 5e6}
    rows = "".join(f'"Tesla K80 (0)","k(int, int)",3,"{name}","Text",0,0,{mean}\n' for name, mean in metrics.items())
    imported = text(NVPROF_HEAD + rows)
    assert kernels_of(imported) == about([("k(int, int)", 4, 0.096, None)])
    assert [imported.state.kernels[key][0] for key in ("bytes.l2", "precision", "count")] == [0.32, "FP64", 3]
    assert "Tesla K80 has no preset" in said(imported)


def test_two_runs_of_nvprof_stay_apart(text):
    run = (FAULTS / "nvprof_metrics.txt").read_text("utf-8")
    imported = text(run + run.replace("2000000", "5000000"))
    assert [row[1] for row in kernels_of(imported)] == [0.002, 0.005]
    assert ["several runs" in said(each) for each in (imported, text(run))] == [True, False]


@pytest.mark.parametrize("second", ["mm(int)", "add(int)"])
@pytest.mark.parametrize("form", ["text", "csv"])
def test_a_log_of_several_summaries_says_that_its_totals_add_them_up(text, form, second):
    first = {
        "text": " GPU activities:  100.00%  6.0000ms  100  60.000us  59.000us  61.000us  mm(int)\n",
        "csv": "Type,Time(%),Time,Calls,Avg,Min,Max,Name\n,%,ms,,us,us,us,\nGPU activities,100,6,9,60,59,61,mm(int)\n",
    }[form]
    logs = first, first + first.replace("mm(int)", second)
    assert ["several runs" in said(text(log)) for log in logs] == [False, True]


def test_nvprof_without_counts_says_what_to_collect(text):
    with refused_with("neither FLOPs nor bytes.*--metrics flop_count_sp"):
        text(NVPROF_HEAD + '"Tesla K80 (0)","k",3,"ipc","Text",1,1,1\n')


def test_cutlass_runs_fp32_on_tensor_cores_as_tf32(cli):
    first = cli("analyze", FAULTS / "cutlass_tf32.csv", "--machine", "a100-40gb-sxm", "--json").json["kernels"][0]
    assert (first["precision"], first["share_of_roof"]) == ("tf32", pytest.approx(114.56 / 156, rel=1e-3))


@pytest.mark.parametrize(
    ("name", "a", "b", "unit", "precision"),
    [
        ("simt_sgemm", "f32", "f32", "simt", "FP32"),
        ("tensorop_s1688bf16gemm", "f32", "f32", "tensorop", "BF16"),
        ("tensorop_d884gemm", "f64", "f64", "tensorop", "FP64 tensor"),
        ("tensorop_s16816gemm_bf16", "bf16", "bf16", "tensorop", "BF16"),
        ("tensorop_gemm_e4m3", "fe4m3", "fe5m2", "tensorop", "FP8"),
        ("tensorop_gemm_mixed", "s8", "f16", "tensorop", "FP16"),
    ],
)
def test_cutlass_s_precision_in_its_log(text, name, a, b, unit, precision):
    log = "  Problem ID: 1\n    Provider: CUTLASS\n     Runtime: 2  ms\n" * 200 + "\nCSV Results:\n\n"
    imported = text(f"{log}{CUTLASS_HEAD}1,CUTLASS,{name},64,{a}:row,{b}:column,{unit},f32,1000000,4000000,2,0.47,2\n")
    assert kernels_of(imported) == about([(name, 0.004, 0.001, 2)])
    assert imported.state.kernels["precision"][0] == precision


def test_cutlass_writes_another_header_for_each_kind_of_operation(text):
    gemm = "1,CUTLASS,gemm,64,f16:row,f16:row,tensorop,f32,1000000,4000000,2,0.47,2\n"
    conv = "Problem,Operation,Filter,Bytes,Flops,Runtime,GB/s,GFLOPs\n1,conv,f64:nhwc,3000000,5000000,1,2.8,5\n"
    assert kernels_of(text(CUTLASS_HEAD + gemm + conv)) == about([("gemm", 0.004, 0.001, 2), ("conv", 0.005, 0.003, 1)])
    assert "cut short" in said(text(CUTLASS_HEAD + gemm + gemm[:-8]))


@pytest.mark.parametrize("name", ["fvcore_table.md", "torchinfo_summary.txt"])
def test_a_second_model_is_not_added_to_the_first(text, name):
    imported = text((FAULTS / name).read_text("utf-8") * 2)
    assert (len(imported.state.kernels), "only the first was read" in said(imported)) == (2, True)


def test_a_recipe_holds_in_a_workbook_and_gives_way_to_the_user(tmp_path):
    rows = [line.split(",") for line in (FAULTS / "cutlass_tf32.csv").read_text("utf-8").splitlines()]
    path = write_book(tmp_path / "b.xlsx", Results=[["My runs"], *rows])
    assert kernels_of(read(path, time="Runtime"))[0][1:] == pytest.approx((137.472507904, 0.201326592, 1.2))
    assert kernels_of(read(path, time="Runtime:s"))[0][3] == 1200


def test_fvcore_counts_multiply_adds_and_its_first_row_is_their_sum():
    assert kernels_of(read(FAULTS / "fvcore_table.md")) == about(
        [("stem", 0.02, None, None), ("head", 0.04, None, None)]
    )


def test_a_module_keeps_the_work_that_its_parts_do_not_have(text):
    rows = {"model": "1.501G", "attn": "1G", "attn.qkv": "0.6G", "attn.qkv.weight": "", "mlp": "N/A", "mlp.0": "0.5G"}
    table = "".join(f"| {name} | 1K | {work} |\n" for name, work in rows.items())
    imported = text(
        f"Input: [1, 3]\n| module | #parameters or shape | #flops |\n|:-|:-|:-|\n\n{table}\n|a|b|c|\n|-|-|-|\n|x|1|9G|"
    )
    assert [row[:2] for row in kernels_of(imported)] == about([("attn", 0.8), ("attn.qkv", 1.2), ("mlp.0", 1)])


def test_torchinfo_counts_multiply_adds():
    found = kernels_of(read(FAULTS / "torchinfo_summary.txt"))
    assert [row[:2] for row in found] == about([("Linear: 1-1", 2 * 2_099_200e-9), ("Linear: 1-3", 2 * 20_490e-9)])


def test_torchinfo_s_own_miscounts_are_mended(text):
    imported = text(
        "Layer (type (var_name))      Output Shape     Param #     Mult-Adds\n"
        "Net (Net)                    [2, 8, 10]       --          --\n"
        "├─Embedding (words)          [2, 8, 100]      5,000       10,000\n"
        "├─Block (block)              [2, 8, 10]       --          --\n"
        "│    └─Linear (old)          [2, 8, 10]       (1,000)     2,000\n"
        "│    │    └─weight                            └─1,000\n"
        "│    └─Linear (new)          [2, 8, 10]       100         1,600\n"
        "Total params: 6,100\n"
    )
    assert [row[:2] for row in kernels_of(imported)] == about([("Linear (old)", 32e-6), ("Linear (new)", 3.2e-6)])
    assert "for one token" in said(imported)


def torchinfo(*rows, header=("Output Shape", "Param #", "Mult-Adds"), total="", width=25):
    lines = [("Layer (type:depth-idx)", *header), *rows]
    table = "".join(f"{name:40} {' '.join(f'{cell:{width}}' for cell in cells)}\n" for name, *cells in lines)
    return f"{table}Total params: 1\nTotal mult-adds{total}\n"


@pytest.mark.parametrize(("outer", "inner"), [("├─", "│    └─"), ("+ ", "|    + ")])
@pytest.mark.parametrize("width", [25, 12])
def test_torchinfo_s_layers_are_counted_for_all_their_tokens(text, outer, inner, width):
    """Each has 1,000 weights, which 2 × 8 tokens use once."""
    rows = [
        (f"{outer}Block", "[2, 8, 10]", "--", "--"),
        (f"{inner}Linear", "[2, 8, 10]", "1,000", "2,000"),
        (f"{inner}Linear", "[2, 8, 10]", "(recursive)", "2,000"),
        (f"{outer}Conv1D", "[2, 8, 10]", "1,000", "20,000"),
    ]
    imported = text(torchinfo(*rows, total=" (Units.MEGABYTES): 0.02\nTotal mult-adds (raw): 24,000", width=width))
    assert [row[:2] for row in kernels_of(imported)] == about(
        [(name, 32e-6) for name in ("Linear", "Linear", "Conv1D")]
    )
    assert not any(words in said(imported) for words in ("far off", "lack some", "Total"))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (torchinfo(("├─Block", "[2, 8, 10]", "1,000", "2,000")), "'Block' may be far off"),
        (torchinfo(("├─Linear", "[2, 8, 10]", "2,000"), header=("Output Shape", "Mult-Adds")), "may be far off"),
        (torchinfo(("├─Linear", "1,000", "2,000"), header=("Param #", "Mult-Adds")), "may be far off"),
        (torchinfo(("├─ConvTranspose2d", "[2, 8, 4, 4]", "100", "3,200")), "the size of its input"),
        (torchinfo(("├─Linear", "[8, 64]", "4,160", "33,280"), total=" (M): 0.10"), "lack some of torchinfo's total"),
    ],
)
def test_what_torchinfo_miscounts_beyond_mending_is_said(text, table, words):
    assert words in said(text(table))


@pytest.mark.parametrize(
    ("name", "shape"), [("Block", "[2, 32, 10, 10]"), ("Conv1D", "[2, 32, 100]"), ("MyConv1d", "[2, 32, 100]")]
)
def test_convolutions_under_other_names_keep_their_work(text, name, shape):
    imported = text(torchinfo((f"├─{name}", shape, "1,568", "313,600")))
    assert kernels_of(imported)[0][1] == pytest.approx(627_200e-9) and "far off" not in said(imported)


def test_a_tree_of_modules_is_no_table_and_hides_none(text):
    tree = (
        "Net(\n  #params: 1.18M, #flops: 7.4G\n"
        + "  (0): Conv2d(\n    256, 256, kernel_size=(3, 3)\n  )\n" * 30
        + ")\n"
    )
    with refused_with("no kernel table"):
        text(tree)
    assert kernels_of(text(f"name  GFLOP  GB\na     66     11\nb     33     11\n\n{tree}"))[0] == ("a", 66, 11, None)


def test_a_number_that_fills_its_column_stays_in_it(text):
    table = (
        "kernel name  GFLOP  Bytes moved  time ms\n"
        "    gemm 64     66  11000000000        2\n"
        "   gemm 128     33 110000000000        4\n"
        "  gemm 8 16     33  12000000000\n"
    )
    assert kernels_of(text(table)) == about(
        [("gemm 64", 66, 11, 2), ("gemm 128", 33, 110, 4), ("gemm 8 16", 33, 12, None)]
    )


def test_pytorch_s_mb_is_binary_and_is_an_allocation():
    imported = read(FAULTS / "table_pytorch_Mb.csv", bytes="CUDA Mem:total")
    assert kernels_of(imported)[0] == about([("aten::mm", 8, 72 * 2**20 / 3e9, 0.5)])[0]
    assert "memory that was allocated" in said(imported)


def test_no_change_to_these_tables_crashes_the_reader(text):
    chance, outcomes = random.Random(1), set()
    originals = [path.read_text("utf-8") for path in sorted(FAULTS.iterdir())]
    for _ in range(100):
        table = chance.choice(originals)
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(len(table) + 1)
            table = table[:start] + chance.choice(["", *",|\n0-. (["]) + table[start + chance.choice([0, 1, 9, 60]) :]
        try:
            outcomes.add(bool(len(text(table).state.kernels)))
        except RooflineError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


NVPROF_SUMMARIES = {
    "csv": '"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"\n,%,ms,,us,us,us,\n'
    '"GPU activities",60,6,100,60,59,61,"mm(int)"\n"GPU activities",40,4,1,4000,4000,4000,"[CUDA memcpy HtoD]"\n'
    '"API calls",100,180,2,90000,10,179990,"cudaMalloc"\n',
    "old csv": "Time(%),Time,Calls,Avg,Min,Max,Name\n%,ms,,ms,ms,ms,\n100,6,100,0.06,0.05,0.07,mm(int)\n\n"
    "==1== API calls:\nTime(%),Time,Calls,Avg,Min,Max,Name\n%,ms,,us,us,us,\n100,180,2,90000,10,179990,cudaMalloc\n",
    "old text": "==1== Profiling result:\nTime(%)  Time  Calls  Avg  Min  Max  Name\n"
    "100.00%  6.0000ms  100  60.000us  59.000us  61.000us  mm(int)\n\n==1== API calls:\n"
    "Time(%)  Time  Calls  Avg  Min  Max  Name\n100.00%  180.00ms  2  90.000ms  10.000us  179.99ms  cudaMalloc\n",
    "ranges": " GPU activities:  100.00%  6.0000ms  100  60.000us  59.000us  61.000us  mm(int)\n==1== NVTX result:\n"
    "          Range:  100.00%  9.0000ms  1  9.0000ms  9.0000ms  9.0000ms  step\n"
    " GPU activities:  100.00%  6.0000ms  100  60.000us  59.000us  61.000us  mm(int)\n",
}


@pytest.mark.parametrize("form", NVPROF_SUMMARIES)
def test_each_form_of_nvprof_s_summary_gives_each_kernel_once(text, form):
    imported = text(NVPROF_SUMMARIES[form])
    assert (kernels_of(imported), imported.state.kernels["count"][0]) == (about([("mm(int)", None, None, 0.06)]), 100)


def test_nvprof_s_metrics_for_each_launch(text):
    header = "Device,Context,Stream,Kernel,flop_count_sp,dram_read_transactions,dram_write_transactions\n,,,,,,\n"
    imported = text(header + "K80 (0),1,7,k,2000000,250000,125000\nK80 (0),1,7,k,4000000,500000,250000\n")
    assert kernels_of(imported) == about([("k", 0.002, 0.012, None), ("k", 0.004, 0.024, None)])
    assert "several runs" not in said(imported)


def test_flop_counter_mode_counts_each_operator_once(text):
    table = (
        "Module            FLOP    % Total\n------------  --------  ---------\nNet             3.000B    100.00%\n"
        " - aten.mm      2.000B     66.67%\n - aten.bmm     1.000B     33.33%\n"
        " Net.fc         2.000B     66.67%\n  - aten.mm     2.000B     66.67%\n"
    )
    assert kernels_of(text(table)) == about([("aten.mm", 2, None, None), ("aten.bmm", 1, None, None)])


def test_nvprof_names_a_kernel_whose_launches_cannot_be_read(text):
    imported = text(NVPROF_SUMMARIES["csv"] + '"GPU activities",1,1,#REF!,1,1,1,"add(int)"\n')
    assert "'add(int)' have no number of launches" in said(imported)


def test_cutlass_s_printout_without_its_csv(text):
    imported = text(
        "  Problem ID: 1\n\n     Provider: CUTLASS\n    Operation: cutlass_tensorop_h16816gemm\n"
        "    Arguments: --m=4096 --A=f16:column --B=f16:row  \\\n      --op_class=tensorop --accum=f32\n"
        "   Bytes: 200000000  bytes\n   FLOPs: 146000000000  flops\n   FLOPs/Byte: 730\n   Runtime: 0.5  ms\n"
    )
    assert kernels_of(imported) == about([("cutlass_tensorop_h16816gemm", 146, 0.2, 0.5)])
    assert imported.state.kernels["precision"][0] == "FP16"


def test_the_next_command_s_flags_are_not_those_of_cutlass_s_last_kernel(text):
    imported = text(
        "     Provider: CUTLASS\n    Operation: sgemm\n    Arguments: --A=f32:row --op_class=simt\n   Bytes: 8  bytes\n"
        "   FLOPs: 4  flops\n   Runtime: 1  ms\n   Math: 0.1 GFLOP/s\n\n$ cutlass_profiler --op_class=tensorop\n"
    )
    assert imported.state.kernels["precision"][0] == "FP32"


def test_torchinfo_without_its_column_of_work_says_how_to_get_it(text):
    with refused_with("col_names=.*mult_adds"):
        text("Layer (type:depth-idx)   Output Shape   Param #\n├─Linear: 1-1   [1, 10]   510\nTotal params: 510\n")


def test_torchinfo_s_summary_of_a_model_without_weights_says_why_it_has_no_work(text):
    with refused_with("only the layers that have weights"):
        text(torchinfo(("├─MaxPool2d", "[1, 3, 8, 8]", "--", "--")))


def test_nvprof_keeps_a_kernel_that_has_only_a_time(text):
    summary = NVPROF_SUMMARIES["csv"] + '"GPU activities",1,1,1,1000,1000,1000,"add(int)"\n'
    imported = text(summary + NVPROF_HEAD + '"K80 (0)","mm(int)",100,"flop_count_sp","Text",0,0,2e9\n')
    assert kernels_of(imported) == about([("mm(int)", 2, None, 0.06), ("add(int)", None, None, 1)])
