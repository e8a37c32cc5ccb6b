"""Documents to draw, and short ways to draw them."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from roofline_gui.chart.margins import Page
from roofline_gui.chart.options import options_of
from roofline_gui.chart.palette import LIGHT
from roofline_gui.chart.roofline_view import draw_roofline
from roofline_gui.chart.scene import Scene
from roofline_gui.chart.shapes import Typeface
from roofline_gui.chart.time_view import draw_time
from roofline_gui.core.machine import Machine, Source, Tier
from roofline_gui.document.edits import type_into
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import Scenario, State
from roofline_gui.document.table import Column, Table
from tests.support import at

NERSC_MACHINE = Machine(
    "V100, as measured at NERSC",
    {"fp64": 7068.86e9},
    {"memory": Tier("HBM", 828.758e9), "l1": Tier("L1", 14336e9), "l2": Tier("L2", 2996.77e9)},
    id="nersc",
    ceilings={"no FMA": 3535.79e9},
    sources={"bandwidth.memory": Source("measured", "Empirical Roofline Toolkit")},
)
NODE = Machine(
    "A node of eight",
    {"bf16": 989e12, "fp8": 1979e12, "fp32": 67e12},
    {
        "memory": Tier("HBM3", 3.35e12),
        "host": Tier("PCIe 5", 64e9),
        "scaleup": Tier("NVLink", 450e9),
        "scaleout": Tier("InfiniBand", 50e9),
    },
    id="node",
    domain=8,
)


def table(machine=None, **columns):
    """In GFLOP, GB and ms. `bytes_l2` is the column `bytes.l2`."""

    def column(cells):
        return Column(cells) if isinstance(cells, np.ndarray) else [float(c) if type(c) is int else c for c in cells]

    state = State(kernels=Table.of({key.replace("_", "."): column(cells) for key, cells in columns.items()}))
    return replace(state, machines=(Scenario(machine),)) if machine else state


def three():
    """A memory-bound kernel, a compute-bound one and a copy, on the example machine."""
    return table(
        name=["decode", "batch 64", "copy"], flops=[66, 4224, 0], bytes_memory=[11, 11, 2.5], time=[9, 5.25, 1]
    )


def nersc():
    intensities = {"intensity_l1": [0.8653], "intensity_l2": [2.2503], "intensity_memory": [2.5848]}
    return table(NERSC_MACHINE, name=["solver, tuned"], performance=[2.08576], **intensities)


def cluster_step():
    rows = [
        ("qkv projection", "attention", 825, 0.42, None, None, None, None, None, None),
        ("attention", "attention", 137, 0.13, None, None, None, None, None, None),
        ("mlp up", "mlp", 1924, 0.7, None, None, "FP8", None, None, None),
        ("mlp down + reduce", "mlp", 962, 0.5, 0.94, None, None, None, None, None),
        ("norm", "other", 0.5, 0.54, None, None, "FP32", None, None, None),
        ("sharded optimiser", "other", 90, 9, None, 0.3, "FP32", None, None, None),
        ("in registers", "other", 300, 0, None, None, None, None, None, None),
        ("tp all-reduce", "links", None, None, None, None, None, "all-reduce", 0.27, 1),
        ("dp all-reduce", "links", None, None, None, None, None, "all-reduce", 0.22, 8),
    ]
    keys = [
        "name",
        "group",
        "flops",
        "bytes_memory",
        "bytes_scaleup",
        "bytes_scaleout",
        "precision",
        "operation",
        "payload",
        "stride",
    ]
    return table(NODE, devices=[None] * 7 + [8, 8], **dict(zip(keys, zip(*rows, strict=True), strict=True)))


def crowd(count, measured=True):
    random = np.random.default_rng(count)
    moved = 10 ** random.normal(-1, 0.8, count)
    flops = moved * 10 ** random.normal(1.5, 1.0, count)
    time = np.maximum(flops / 990, moved / 3.3) * 10 ** random.gamma(2, 0.2, count)
    kinds = np.array(["gemm", "softmax", "layer_norm", "elementwise_add", "flash_attention_forward"], object)
    group = kinds[random.integers(0, len(kinds), count)]
    name = group + np.array([f"_{row}" for row in range(count)], object)
    return table(name=name, group=group, flops=flops, bytes_memory=moved, **({"time": time} if measured else {}))


def edited(state=None, **cells):
    """With text typed into the Calculator's cells."""
    state = state or State()
    for place, text in cells.items():
        state = type_into(state, at(place), text)
    return state


FACE = Typeface(14.0, lambda text: 7.0 * len(text))


def scene_of(state, **context):
    return Scene(evaluate(state), options_of(state), not len(state.kernels), **context)


def drawn(scene, selected=(), size=(660, 490), thin=True, limits=None, picture=True):
    page, rows = Page(*size, FACE, LIGHT, thin=thin, ruled=picture), np.array(selected, np.intp)
    if scene.options.view == "time":
        return draw_time(scene, page, rows)
    return draw_roofline(scene, page, limits or scene.fitted, rows)


def overlapping(texts):
    """The pairs of labels whose rectangles, turned as they are drawn, meet. By separating axes."""

    def corners(text):
        half = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2
        return complex(text.x, text.y) + (half.real * text.width + 1j * half.imag * text.height) * np.exp(
            1j * text.angle
        )

    def apart(a, b):
        for angle in (a.angle, a.angle + np.pi / 2, b.angle, b.angle + np.pi / 2):
            one, other = ((corners(text) * np.exp(-1j * angle)).real for text in (a, b))
            if one.max() <= other.min() + 1e-3 or other.max() <= one.min() + 1e-3:
                return True
        return False

    return [(a.text, b.text) for a, b in combinations(texts, 2) if not apart(a, b)]
