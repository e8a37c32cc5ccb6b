"""The examples and the recent files, as commands. The examples are written by packaging/make_examples.py."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from roofline_gui.formats.files import bundled_folder
from roofline_gui.ui.actions import Action, fill_menu, literal
from roofline_gui.ui.icons import IconButton
from roofline_gui.ui.preferences import Preferences
from roofline_gui.ui.shell.documents import Documents

_TITLES = {
    "decode-batch": "&Decode at Batch 1 and Batch 64",
    "cluster-training": "A &Training Step on a Cluster",
    "flash-attention": "Standard Attention and &FlashAttention",
    "v100-gemm": "&GEMM Shapes on a V100",
    "resnet-50": "&ResNet-50",
    "teaching-machine": "A 20 GFLOP/s Teaching &Machine",
    "cpu-caches": "A CPU's &Cache Hierarchy",
    "four-gpus": "&H100, H200, B200 and MI300X",
    "serving-fleet": "The Cheapest Fleet to &Serve a 70B Model",
    "training-layout": "The Best &Layout to Train a 70B Model",
    "desk-model": "&Qwen3-30B-A3B on an RTX 4090",
}


def example_actions(open_example: Callable[[Path], None]) -> list[Action]:
    folder = bundled_folder("examples")
    return [Action(title, partial(open_example, folder / f"{name}.roofline")) for name, title in _TITLES.items()]


def recent_actions(paths: Sequence[Path], open_file: Callable[[Path], object]) -> list[Action]:
    """Each file by its name, and then its folder, which tells namesakes apart."""
    return [Action(literal(f"{path.name}  –  {_short(path.parent)}"), partial(open_file, path)) for path in paths]


def _short(folder: Path) -> str:
    return str(folder) if len(folder.parts) <= 3 else str(Path("…", *folder.parts[-2:]))


class StartButton(IconButton):
    """Drops down the recent files and the examples."""

    def __init__(self, documents: Documents, preferences: Preferences) -> None:
        super().__init__("book", "Examples", "Open an example or a recent file", labelled=True)
        self._documents, self._preferences = documents, preferences
        self.clicked.connect(self._drop_down)

    def _drop_down(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fill_menu(menu, example_actions(self._documents.open_example))
        if recent := recent_actions(self._preferences.recent(), self._documents.open):
            fill_menu(menu, [None, Action("Recent files", enabled=lambda: False), *recent])
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
