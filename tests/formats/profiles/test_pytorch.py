import gzip
import json

import pytest

from tests.formats.profiles.writers import kernel, operator, trace

BF16 = "c10::BFloat16"
MM = ("aten::mm", 0, 100, [4, 8], [8, 16])
"""1,024 FLOP, and 224 elements."""
CONV = ([2, 3, 32, 32], [8, 3, 3, 3], None)
QKV = ([2, 8, 100, 64], [2, 2, 100, 64], [2, 2, 100, 64])
QKVO = 2 * (102_400 + 25_600)
FLASH = "aten::_scaled_dot_product_flash_attention"


@pytest.mark.parametrize(
    ("name", "inputs", "flops", "elements"),
    [
        ("aten::mm", ([4, 8], [8, 16]), 1024, 32 + 128 + 64),
        ("aten::addmm", ([16], [4, 8], [8, 16], "1", "1"), 1024, 16 + 32 + 128 + 64),
        ("aten::bmm", ([3, 4, 8], [3, 8, 16]), 3072, 3 * 224),
        ("aten::addbmm", ([4, 16], [3, 4, 8], [3, 8, 16]), 3072, 64 + 96 + 384 + 64),
        ("aten::mv", ([4, 8], [8]), 64, 32 + 8 + 4),
        ("aten::dot", ([8], [8]), 16, 17),
        (
            "aten::convolution",
            (*CONV, "[2, 2]", "[1, 1]", "[1, 1]", "False", "[0, 0]", "1"),
            2 * 2 * 8 * 16 * 16 * 3 * 3 * 3,
            6144 + 216 + 2 * 8 * 16 * 16,
        ),
        (
            "aten::convolution",
            ([1, 8, 10], [8, 1, 3], [8], "[1]", "[0]", "[2]", "False", "[0]", "8"),
            2 * 8 * 6 * 3,
            80 + 24 + 8 + 48,
        ),
        (
            "aten::convolution",
            ([1, 4, 5, 5], [4, 2, 3, 3], None, "[2, 2]", "[1, 1]", "[1, 1]", "True", "[1, 1]", "1"),
            2 * 4 * 5 * 5 * 2 * 3 * 3,
            100 + 72 + 2 * 10 * 10,
        ),
        (
            "aten::convolution_backward",
            ([2, 8, 30, 30], *CONV, "[1, 1]", "[0, 0]", "[1, 1]", "False", "[0, 0]", "1", "[False, True, False]"),
            2 * 2 * 8 * 30 * 30 * 27,
            14_400 + 6144 + 216,
        ),
        (FLASH, (*QKV, "0.", "False"), 16 * 100 * 100 * (4 * 64 + 5), QKVO),
        (FLASH, (*QKV, "0.", "True"), 16 * 5050 * (4 * 64 + 5), QKVO),
        (f"{FLASH}_backward", (QKV[0], *QKV, *[None] * 7, "False"), 16 * 100 * 100 * (10 * 64 + 5), 2 * QKVO),
        (
            "flash_attn::_flash_attn_forward",
            ([1, 1, 8, 64], [1, 100, 8, 64], [1, 100, 8, 64], "0.", "0.125", "True", "-1", "-1"),
            8 * 100 * (4 * 64 + 5),
            2 * (512 + 51_200),
        ),
        ("aten::add", ([4, 1, 8], [5, 8], "1"), 160, 32 + 40 + 160),
        ("aten::mul", ([10], [10], [10]), 10, 30),
        ("aten::relu_", ([10],), 10, 20),
        ("aten::copy_", ([10], [10], "False"), 0, 20),
        ("aten::_softmax", ([4, 10], "1", "False"), 200, 80),
        ("aten::native_layer_norm", ([4, 10], "[10]"), 280, 80),
        ("aten::sum", ([4, 10], "[-1]", "False"), 40, 44),
    ],
)
def test_counts_from_shapes(opened, name, inputs, flops, elements):
    (row,) = opened(trace(operator(name, 0, 100, *inputs, dtype=BF16))).rows
    assert row.of("flops", "bytes.memory", "time", "precision") == (flops, 2 * elements, 100e-6, "BF16")


def test_types_and_strides_set_the_bytes(opened):
    fp8 = operator("aten::_scaled_mm", 0, 9, [4, 8], [8, 16], *[None] * 4, "15", dtype="c10::Float8_e4m3fn")
    number = operator("aten::mul", 10, 8, [10], [], **{"Input type": [BF16, "double"]})
    expanded = operator("aten::bmm", 20, 7, [3, 4, 8], [3, 8, 16], **{"Input Strides": [[32, 8, 1], [0, 16, 1]]})
    assert [row.of("bytes.memory", "precision") for row in opened(trace(fp8, number, expanded)).rows] == [
        (32 + 128 + 2 * 64, "FP8"),
        (40, "BF16"),
        (4 * (96 + 128 + 192), "FP32"),
    ]


def test_an_operator_has_the_time_of_all_of_its_kernels(opened):
    result = opened(
        trace(
            operator("aten::linear", 0, 200, [4, 8], [16, 8]),
            operator("aten::addmm", 10, 100, [16], [4, 8], [8, 16]),
            operator("aten::copy_", 20, 20, [4, 16], [4, 16]),
            operator("aten::topk", 0, 50, [4, 16], thread=2),
            kernel("copy", 25, 2),
            kernel("gemm_tf32", 50, 4, grid=[2, 1, 1]),
            kernel("radix", 25, 3, thread=2),
            kernel("graph_node", 500, 1),
        )
    )
    assert [row.of("name", "flops", "time") for row in result.rows] == [
        ("aten::addmm [4,8]x[8,16]", 1024, 6e-6),
        ("aten::topk [4,16]", None, 3e-6),
        ("graph_node", None, 1e-6),
    ]
    assert result.rows[0].of("precision", "own.GPU kernel", "own.Grid") == ("TF32", "gemm_tf32", "2×1×1")
    assert "cover 60.00% of the GPU time" in result.warnings
    assert result.preset.id == result.state.measured_on.id == "h100-sxm"


def test_on_the_cpu_nested_time_counts_once(opened):
    result = opened(
        trace(
            operator("aten::copy_", 30, 10, [4, 16], [4, 16]),
            operator("aten::addmm", 20, 75, [16], [4, 8], [8, 16]),
            operator("aten::t", 0, 5, [16, 8]),
            operator("aten::linear", 0, 100, [4, 8]),
        )
    )
    assert [row.of("name", "time") for row in result.rows] == [
        ("aten::addmm [4,8]x[8,16]", 75e-6),
        ("aten::linear [4,8]", 20e-6),
        ("aten::t [16,8]", 5e-6),
    ]
    assert "cover 75.00% of the CPU time" in result.warnings
    assert result.device is None


def test_autocast_counts_the_inner_call(opened):
    events = (
        operator(*MM),
        operator("aten::copy_", 10, 10, [4, 8], [4, 8]),
        operator("aten::mm", 50, 40, [4, 8], [8, 16], dtype=BF16),
        kernel("cast", 12, 1),
        kernel("gemm", 60, 5),
    )
    assert [row.of("flops", "precision", "time") for row in opened(trace(*events)).rows] == [
        (1024, "BF16", 5e-6),
        (0, "FP32", 1e-6),
    ]


def test_folding_keeps_shapes_apart(opened):
    shapes = [([4, 8], [8, 16]), ([16, 8], [8, 4]), ([4, 8], [8, 16])]
    text = trace(*(operator("aten::mm", 100 * n, 10 + n, *pair) for n, pair in enumerate(shapes)))
    assert [row.of("count", "time") for row in opened(text).rows] == [(2, 11e-6), (1, 11e-6)]
    assert [row["time"] for row in opened(text, fold=False).rows] == [10e-6, 11e-6, 12e-6]


def test_copies_and_compiled_kernels_have_their_own_rows(opened):
    events = (
        operator("aten::copy_", 0, 50, [1000], [1000]),
        kernel("Memcpy HtoD (Pinned -> Device)", 10, 9, "gpu_memcpy", bytes=4000),
        operator("CompiledFunction", 100, 50, [3]),
        kernel("triton_a", 110, 5),
        kernel("triton_b", 120, 4),
        operator("aten::mm", 200, 10, [4, 8], [8, 16]),
    )
    result = opened(trace(*events))
    assert [row.of("name", "bytes.host") for row in result.rows] == [
        ("Memcpy HtoD (Pinned -> Device) 4,000 B", 4000),
        ("triton_a", None),
        ("triton_b", None),
    ]
    assert "Left out 1 of the matrix products" in result.warnings


def test_a_kernel_launched_on_an_unknown_thread_goes_by_its_external_id(opened):
    link = {"External id": 5}
    events = operator(*MM, **link), operator("aten::t", 0, 5, [2, 2]), kernel("gemm", 50, 4, thread=9, **link)
    assert [row.of("flops", "time") for row in opened(trace(*events)).rows] == [(1024, 4e-6)]


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (operator("aten::convolution", 0, 9, *CONV), "scalar arguments"),
        (operator("aten::mm", 0, 9, [4, 8], [9, 16]), "do not fit"),
        (operator(*MM, dtype="c10::complex<float>"), "complex"),
        (operator(*MM, **{"Input Strides": [[], [16, 1]]}), "sparse"),
    ],
)
def test_what_cannot_be_counted_says_why(opened, event, reason):
    (row,) = opened(trace(event)).rows
    assert row["flops"] is None
    assert reason in row["note"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text, parse_int=float)),
        lambda text: json.dumps(json.loads(text, parse_int=str)),
        lambda text: json.dumps(json.loads(text)["traceEvents"]),
        lambda text: text.replace(
            '"device": 0', '"device": 0, "GB/s": inf, "per SM": -nan, "id": 18446744073709551615'
        ),
        lambda text: text.replace("gemm", "ge\tmm").encode().replace(b"LaunchKernel", b"Launch\xff"),
        lambda text: text.replace('"cpu_op"', '"Operator"').replace('"kernel"', '"Kernel"').replace("Dims", "dims"),
        lambda text: text.replace('"pid"', f'"stack": "{"frame;" * 100_000}", "pid"'),
    ],
)
def test_however_it_was_saved(opened, saved):
    text = trace(operator(*MM), kernel("gemm", 50, 4))
    assert [row.of("flops", "time") for row in opened(saved(text)).rows] == [(1024, 4e-6)]


@pytest.mark.parametrize(
    "broken",
    [
        r'"name": "torch\cuda\__init__.py(219): _lazy_init"',
        r'"name": "C:\Users\utils\"',
        '"name": "lib = Library("_test", "IMPL")\n(1): <module>"',
        '"name": "{"step": "a", "n": 1}"',
        '"name": "a", "args": {"Process Group Description": , "Rank": 0}',
        '"name": "a", "args": {"Process Group Description": ""tp"", "Rank": 0}',
        '"name": "a", "args": {"Ranks": [0, 1, ..., 63], "device": N/A, "x": [inf, -nan],}',
        '"name": "a", "args": {"External id": 3\n "Rank": 0}',
        r'"name": "a", "args": {"Call stack": ["C:\lib\x.py"]}',
    ],
)
@pytest.mark.parametrize("times", [1, 3000])
def test_events_that_pytorch_writes_as_broken_json(opened, broken, times):
    event = f'{{"ph": "X", "cat": "python_function", {broken}, "pid": 1, "tid": 1, "ts": 0, "dur": 1}},\n'
    text = trace(operator(*MM), kernel("gemm", 50, 4)).replace('"traceEvents": [', '"traceEvents": [' + event * times)
    assert [row.of("flops", "time") for row in opened(text).rows] == [(1024, 4e-6)]


@pytest.mark.parametrize(
    "broken", [r'"traceName": "C:\logs\a.json"', '"INFO": ["event {"stream": 7, "id": 1}", "done"]', '"note": my run']
)
def test_a_broken_entry_beside_the_events_is_passed_over(opened, broken):
    text = trace(operator(*MM), kernel("gemm", 50, 4))
    for saved in (f"{{{broken},{text[1:]}", f"{text[:-1]},{broken}\n}}"):
        result = opened(saved)
        assert ([row["flops"] for row in result.rows], result.preset.id) == ([1024], "h100-sxm")


def test_without_shapes_or_operators_a_trace_has_times_only(opened):
    text = trace(operator(*MM), kernel("gemm", 50, 4))
    for saved, name in (text.replace("Input Dims", "Other"), "aten::mm"), (trace(kernel("gemm", 50, 4)), "gemm"):
        result = opened(saved)
        assert [row.of("name", "flops", "time") for row in result.rows] == [(name, None, 4e-6)]
        assert "times only" in result.warnings
        assert "record_shapes=True" in result.warnings


def test_the_profiler_without_kineto_gives_times_only(opened):
    events = [{"name": "aten::mul", "ph": "X", "ts": ts, "dur": 7, "tid": 1, "pid": "CPU functions"} for ts in (0, 10)]
    assert [row.of("name", "count", "time") for row in opened(json.dumps(events)).rows] == [("aten::mul", 2, 7e-6)]


def run_times(result):
    run = result.state.run
    return pytest.approx([1e6 * time for time in (run.wall_time, run.idle_time, run.paused_time, run.exposed_time)])


def test_overlapping_streams_count_once(opened):
    nccl = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"
    result = opened(trace(kernel("a", 0, 100), kernel(nccl, 50, 80), kernel("b", 150, 10), kernel("c", 2160, 40)))
    assert run_times(result) == [2200, 20 + 2000, 2000, 30]
    assert "add up to 230 µs keep the GPU busy for 180 µs" in result.warnings


def test_the_idle_time_of_several_gpus_is_the_mean_of_those_in_use(opened):
    result = opened(trace(kernel("a", 0, 1000), kernel("a", 500, 500, device=1), kernel("touch", 9, 1, device=2)))
    assert run_times(result) == [1000, 250, 0, 0]


def test_a_kernel_whose_start_was_lost_does_not_stretch_the_trace(opened):
    lost, kept = kernel("a", 0, 5), kernel("a", 1_700_000_000_000_000, 8)
    lost[1]["ts"] = 0
    assert run_times(opened(trace(lost, kept))) == [8, 0, 0, 0]


def test_refusals(refusal):
    text = trace(operator(*MM), kernel("gemm", 50, 4))
    assert "no PyTorch operators and no GPU kernels" in refusal(trace(kernel("gemm", 50, 4)[:1]))
    assert "cut short" in refusal(text[:300])
    assert "line 7: it is not valid JSON" in refusal(text.replace('"pid": 1', '"pid": ?', 1))
    assert "not valid JSON" in refusal(
        text[: text.index("aten::mm")] + text[text.index("aunchKernel") :].replace('"', "", 1)
    )
    assert "gzip file is damaged" in refusal(gzip.compress(text.encode())[:-12])
