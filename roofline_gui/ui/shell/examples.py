"""File > Examples. The files are written by packaging/make_examples.py."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from roofline_gui.formats.files import bundled_folder
from roofline_gui.ui.actions import Action

_TITLES = {
    "decode-batch": "&Decode at Batch 1 and Batch 64",
    "cluster-training": "A &Training Step on a Cluster",
    "flash-attention": "Standard Attention and &FlashAttention",
    "v100-gemm": "&GEMM Shapes on a V100",
    "resnet-50": "&ResNet-50",
    "teaching-machine": "A 20 GFLOP/s Teaching &Machine",
    "cpu-caches": "A CPU's &Cache Hierarchy",
    "four-gpus": "&H100, H200, B200 and MI300X",
}


def example_actions(open_example: Callable[[Path], None]) -> list[Action]:
    folder = bundled_folder("examples")
    return [Action(title, partial(open_example, folder / f"{name}.roofline")) for name, title in _TITLES.items()]
