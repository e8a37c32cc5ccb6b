"""The build itself is checked by packaging/check.py."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.skipif(not sys.platform.startswith("linux"), reason="desktop entries are Linux's")
def test_the_menu_entry_quotes_its_folder_as_the_specification_says(tmp_path):
    folder = tmp_path / 'é 100% $a "b"'
    shutil.copytree(ROOT / "packaging" / "linux", folder / "share")
    shutil.copy(ROOT / "roofline_gui" / "ui" / "shell" / "icon.svg", folder / "share" / "roofline.svg")
    script = shutil.move(folder / "share" / "install.sh", folder)
    data = tmp_path / "data"
    subprocess.run([script], env={"XDG_DATA_HOME": str(data), "PATH": "/usr/bin:/bin"}, check=True, capture_output=True)
    lines = (data / "applications" / "roofline.desktop").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("Exec=")] == [
        rf'Exec="{tmp_path}/é 100%% \\$a \\"b\\"/roofline-gui" %f'
    ]


@pytest.mark.parametrize(
    ("name", "unused"),
    [
        ("PySide6/Qt/lib/libQt6Widgets.so.6", False),
        ("PySide6/Qt/lib/libQt6Quick.so.6", True),
        ("PySide6/Qt6Network.dll", True),
        ("PySide6/Qt6Svg.dll", False),
        ("PySide6/QtCore.abi3.so", False),
        ("PySide6/Qt/lib/QtQml.framework/Versions/A/QtQml", True),
        ("PySide6/Qt/lib/QtGui.framework/Versions/A/QtGui", False),
        ("PySide6/plugins/platforms/qwindows.dll", False),
        ("PySide6/Qt/plugins/platforms/libqcocoa.dylib", False),
        ("PySide6/Qt/plugins/platforms/libqvnc.so", True),
        ("PySide6/Qt/plugins/tls/libqopensslbackend.so", True),
        ("PySide6/Qt/translations/qtbase_de.qm", True),
        ("numpy/_core/_multiarray_umath.so", False),
    ],
)
def test_which_parts_of_qt_are_left_out_on_each_system(name, unused):
    assert runpy.run_path(str(ROOT / "packaging" / "trimming.py"))["is_unused"](name) is unused
