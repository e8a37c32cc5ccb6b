"""Builds dist/roofline, a folder that runs without Python. With --archive, packs it for download too."""

import argparse
import platform
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
ICON = ROOT / "roofline_gui" / "ui" / "shell" / "icon.svg"
STAGE = ROOT / "build" / "stage"
DIST = ROOT / "dist"
FOLDER = DIST / "roofline"


def draw_icon(path: Path, size: int) -> None:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    if not image.save(str(path)):
        raise SystemExit(f"{path} could not be written.")


def add_desktop_files() -> None:
    shutil.copytree(STAGE / "licences", FOLDER / "licences")
    if sys.platform == "win32":
        shutil.copy(HERE / "windows" / "install.ps1", FOLDER)
    elif sys.platform.startswith("linux"):
        shutil.copytree(HERE / "linux", FOLDER / "share")
        shutil.move(FOLDER / "share" / "install.sh", FOLDER)
        shutil.copy(ICON, FOLDER / "share" / "roofline.svg")


def archive() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    version = runpy.run_path(str(ROOT / "roofline_gui" / "__init__.py"))["__version__"]
    name = DIST / f"roofline-{version}-{system}-{platform.machine().lower()}"
    # A tar file keeps the links and permissions that a zip file would lose.
    kind = "zip" if system == "windows" else "gztar"
    return shutil.make_archive(str(name), kind, DIST, "Roofline.app" if system == "macos" else FOLDER.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", action="store_true", help="also write a .tar.gz, or on Windows a .zip")
    args = parser.parse_args()
    STAGE.mkdir(parents=True, exist_ok=True)
    draw_icon(STAGE / "roofline.ico", 256)
    draw_icon(STAGE / "roofline.icns", 512)
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", str(HERE / "roofline.spec")]
    print("Building with PyInstaller", flush=True)
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        raise SystemExit(status)
    add_desktop_files()
    size = sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file() and not path.is_symlink())
    print(f"Built {FOLDER} ({size / 1e6:.0f} MB)")
    if args.archive:
        print(f"Packed {archive()}")


if __name__ == "__main__":
    main()
