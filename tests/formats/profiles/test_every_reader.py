import contextlib
import gzip
import json
import random
import re
import tracemalloc

import pytest

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.progress import Cancelled
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.formats import profiles
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.profiles import source
from tests.formats.profiles import writers as w

METRICS = {
    **w.SAXPY,
    **w.instructions("smsp", ".per_cycle_elapsed", "inst/cycle", hfma="3.25"),
    **w.instructions("sm", ".peak_sustained", "inst/cycle", ffma="128"),
    "sm__cycles_elapsed.avg.per_second": ("Ghz", "1.50"),
    "dram__cycles_elapsed.avg.per_second": ("Ghz", "2.50"),
    "dram__bytes.sum.peak_sustained": ("byte/cycle", "64"),
    "sm__ops_path_tensor_src_bf16.sum": ("", "0"),
    "sm__inst_executed_pipe_tensor.sum": ("inst", "4"),
    "device__attribute_display_name": ("", "Z1"),
}
LAUNCHES = [w.launch(METRICS)] * 2
TRACE = w.trace(
    w.operator("aten::addmm", 0, 100, [16], [4, 8], [8, 16], **{"Input Strides": [[1], [8, 1], [16, 1]]}),
    w.operator("aten::add", 10, 10, [4, 16], [16], "1"),
    w.operator("aten::convolution", 200, 50, [1, 2, 9], [4, 2, 3], None, "[2]", "[1]", "[1]", "False", "[0]", "1"),
    w.operator("aten::_scaled_dot_product_flash_attention", 300, 50, *[[1, 2, 9, 4]] * 3, "0.", "True"),
    w.operator("aten::index_select", 400, 50, [9, 4], "0", [3]),
    w.operator("aten::sum", 500, 50, [9, 4], "[0]"),
    *(w.kernel("k", at, 3, grid=[1, 2, 3]) for at in (15, 210, 310)),
    w.kernel("Memset (Device)", 50, 1, "gpu_memset", bytes=64),
    device="Z1",
)
FILES = {
    "long": w.long_csv(*LAUNCHES),
    "wide": w.wide_csv(*LAUNCHES),
    "window": w.window_csv(*LAUNCHES),
    "pytorch": TRACE,
    "nccl": w.nccl_log([w.nccl_row(150)] * 3, ranks=4, per_host=2, device="Z1"),
    "nersc": w.NERSC,
    "text": w.nsight_text(*LAUNCHES),
    "summary": w.NSYS,
    "key averages": w.key_averages(
        ("aten::mm", "9us", "4ms", "4ms", 2, "8.000"), ("gemm", "0us", "4ms", "4ms", 2, "--")
    ),
    "rocprof": w.pmc_csv({"SQ_INSTS_VALU_FMA_F32": 5, "FETCH_SIZE": 1, "WRITE_SIZE": 2}, {}),
    "rocprof counters": w.counter_csv({"SQ_INSTS_VALU_FMA_F32": 5, "FETCH_SIZE": 1, "WRITE_SIZE": 2}),
    "likwid": w.likwid_region("a", [2, 1], 4, {"DP [MFLOP/s]": [5, 6], "Memory data volume [GBytes]": [3, 0]}),
}
ODD_TEXT = [
    "",
    "0",
    "-1",
    "nan",
    "inf",
    "1e999",
    "1e-320",
    "9" * 400,
    "1,5",
    "1.2.3",
    "²",
    "٣",
    '"',
    "'",
    "\n",
    "\0",
    "#",
]
ODD_VALUES = [None, True, -1, 0, 1e308, 2**70, float("nan"), "", "x", "\ud800", "[0]", [], [[]], [0], [-1], {}, [{}]]


def damaged(text, chance):
    pieces = re.findall(r"[\w.]+|.", text, re.S)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(pieces))
        at = next((i for i in range(at, len(pieces)) if pieces[i][:1].isalnum()), at) if chance.random() < 0.7 else at
        pieces[at] = chance.choice([chance.choice(ODD_TEXT), chance.choice(pieces), pieces[at] * 2])
    lines = "".join(pieces).splitlines(True)
    if chance.random() < 0.3:
        lines.insert(chance.randrange(len(lines)), lines.pop(chance.randrange(len(lines))))
    whole = "".join(lines).encode()
    whole = gzip.compress(whole) if chance.random() < 0.1 else whole
    return whole[: chance.randrange(len(whole))] if chance.random() < 0.15 else whole


def with_odd_values(text, chance):
    """Still JSON, so that the damage reaches past the parser."""
    document = json.loads(text)
    for _ in range(chance.randint(1, 6)):
        parent, child = None, document
        while isinstance(child, dict | list) and child and (parent is None or chance.random() < 0.9):
            parent, key = child, chance.choice(list(child) if isinstance(child, dict) else range(len(child)))
            child = parent[key]
        parent[key] = json.loads(json.dumps(chance.choice(ODD_VALUES)))
    return json.dumps(document).encode()


@pytest.mark.parametrize("layout", FILES)
def test_damage_yields_only_results_or_clear_errors(tmp_path, layout):
    chance, path, results = random.Random(8), tmp_path / "damaged", 0
    attempts = 150 if list(FILES).index(layout) < 6 else 60
    for attempt in range(attempts):
        path.write_bytes((with_odd_values if layout == "pytorch" and attempt % 3 else damaged)(FILES[layout], chance))
        with contextlib.suppress(RooflineError):
            imported = profiles.read(path, ReadOptions(fold=attempt % 2 == 0))
            assert not Recalculator().evaluate(imported.state).results.kernels.invalid.any()
            "".join(imported.report.warnings).encode()
            results += 1
    assert 0 < results < attempts


@pytest.mark.parametrize(
    "text",
    [
        "Kernel,GFLOP,GB\nmemroofs 2,1,1\n",
        "ID,Kernel Name,FLOPs,dram__bytes.sum\n0,k,1,2\n",
        "ID,Function Name,GFLOP,GB\n0,k,1,2\n",
        "ID,Kernel Name,Host Name,Metric Name,Metric Value\n0,solver,localhost,FLOPS,2.5e12\n",
        "Time (%),Total Time (ns),Instances,Name,GFLOP,GB\n100,5,1,k,1,2\n",
        "size,count,algbw,busbw\n1,2,3,4\n",
        '{"hidden_size": 4096, "ph": 7}',
        '[{"name": "traceEvents", "flops": 1}]',
    ],
)
def test_other_files_are_left_to_other_readers(tmp_path, text):
    assert not profiles.recognises(tmp_path / "table.csv", text.encode())


def many(layout, repeats):
    if layout == "pytorch":
        return w.trace(*(w.operator("aten::mm", 10 * n, 5, [4, 8], [8, 16]) for n in range(5 * repeats)))
    return w.long_csv(*[w.launch(name="k" * 200)] * repeats)


@pytest.mark.parametrize("layout", ["long", "pytorch"])
def test_progress_rises_and_cancels(opened, layout):
    text, shares = many(layout, 500), []
    opened(text, progress=shares.append)
    assert len(shares) > 2
    assert shares == sorted(shares)
    assert 0.7 < shares[-1] <= 1

    def cancel_late(share):
        if share == shares[-1]:
            raise Cancelled

    with pytest.raises(Cancelled):
        opened(text, progress=cancel_late)


@pytest.mark.parametrize("layout", ["long", "pytorch"])
def test_memory_does_not_grow_with_repeated_launches(tmp_path, layout):
    peaks, path = [], tmp_path / "profile"
    for repeats in (1, 900, 2700):
        path.write_text(many(layout, repeats), "utf-8")
        tracemalloc.start()
        assert len(profiles.read(path, ReadOptions()).state.kernels) == 1
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.25 * peaks[1]


def test_the_size_limit_holds_after_unpacking(refusal, monkeypatch):
    monkeypatch.setattr(source, "MAX_INPUT_BYTES", 500_000)
    assert "limit of 2 GiB" in refusal(gzip.compress(TRACE.replace(":", ":" + " " * 4000).encode()))
