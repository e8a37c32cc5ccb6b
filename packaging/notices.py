"""Licence notices for what a build really holds, found from the files that went into it."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent

_NOTICE = re.compile(r"LICEN[CS]E|COPYING|NOTICE|/sboms/(?!pyside6-tools).*(cdx|cyclonedx)\.json$", re.I)
_UNKNOWN = "a library of the system that this was built on, whose notices were not found"
_INTRODUCTION = """\
Roofline is under the licence in LICENSE.txt. This build also holds the software below. Each part's notices are in
the folder of its name, with the list of what is compiled into it (sboms) where its makers give one.

Qt and Qt for Python (PySide6, Shiboken) are copyright The Qt Company Ltd. and other contributors, and are used
under the GNU Lesser General Public License, version 3. They are unchanged, separate shared libraries, which you may
replace with your own builds. Their source is at https://download.qt.io/official_releases/ and the notices of the
code inside Qt, ICU included, are at https://doc.qt.io/qt-6/licenses-used-in-qt.html

"""


class Part(NamedTuple):
    name: str
    version: str
    licence: str
    files: dict[str, Path]
    """Its notices, by the name that each is given."""


def write(folder: Path, sources: Iterable[str | None]) -> None:
    """Stops the build where a Python package has no notice, and warns where a system library has none."""
    files = {Path(source).resolve() for source in sources if source and Path(source).is_file()}
    own = (HERE.parent / "roofline_gui", Path(sysconfig.get_path("stdlib")).resolve())
    parts = [_python(), *_distributions(files)]
    rest = {path for path in files if not any(map(path.is_relative_to, own)) and "libpython" not in path.name}
    if lacking := [part.name for part in parts if not part.files]:
        raise SystemExit(f"No licence text was found for {', '.join(lacking)}.")
    parts += _system_packages(rest) if sys.platform.startswith("linux") else []
    if lacking := [part.name for part in parts if not part.files]:
        print(f"Before you pass this build on, add the licences of {', '.join(lacking)}.", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    for part in parts:
        for name, source in part.files.items():
            target = folder / part.name / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    shutil.copyfile(HERE.parent / "LICENSE", folder / "LICENSE.txt")
    lines = [f"{part.name} {part.version}: {part.licence}\n" for part in parts]
    (folder / "THIRD-PARTY.txt").write_text(_INTRODUCTION + "".join(lines), encoding="utf-8")


def _python() -> Part:
    version = platform.python_version()
    places = [
        Path(sysconfig.get_path("stdlib"), "LICENSE.txt"),
        Path(sys.base_prefix, "LICENSE.txt"),
        Path(f"/usr/share/doc/python{version.rpartition('.')[0]}/copyright"),
    ]
    found = next(filter(Path.is_file, places), None)
    return Part("Python", version, "PSF-2.0", {"LICENSE.txt": found} if found else {})


def _distributions(files: set[Path]) -> Iterator[Part]:
    """Those that any of `files` belongs to. Their files are taken out of `files`."""
    for distribution in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        listed = {path.as_posix(): Path(path.locate()).resolve() for path in distribution.files or ()}
        used = files.intersection(listed.values())
        files -= used
        # PyInstaller's loader is in every build.
        if distribution.name == "roofline-gui" or not (used or distribution.name == "pyinstaller"):
            continue
        notices = {name.partition("/")[2]: path for name, path in listed.items() if _is_notice(name)}
        licence = _licence(distribution)
        if "LGPL-3.0" in licence:
            notices |= {path.name: path for path in (HERE / "licences").iterdir()}
        yield Part(distribution.name, distribution.version, licence, notices)


def _is_notice(name: str) -> bool:
    return ".dist-info/" in name and bool(_NOTICE.search(name))


def _licence(distribution: metadata.Distribution) -> str:
    fields = distribution.metadata
    stated = fields.get_all("License-Expression") or fields.get_all("License") or []
    classified = [
        each.rpartition(":: ")[2] for each in fields.get_all("Classifier") or () if each.startswith("License")
    ]
    return next((text for text in (*stated, *classified) if text and "\n" not in text), "see its notices")


def _dpkg(*arguments: str) -> str:
    if not shutil.which("dpkg-query"):
        return ""
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, encoding="utf-8", check=False).stdout


def _system_packages(libraries: set[Path]) -> list[Part]:
    parts = (_debian_package(path) or Part(path.name, "", _UNKNOWN, {}) for path in sorted(libraries))
    return list({part.name: part for part in parts}.values())


def _debian_package(library: Path) -> Part | None:
    # Where /lib is a link to /usr/lib, the package may list either.
    owner = _dpkg("--search", str(library), str(library).removeprefix("/usr")).partition(": ")[0]
    if not owner:
        return None
    name = owner.partition(":")[0]
    notice, files = Path(f"/usr/share/doc/{name}/copyright"), {}
    if notice.is_file():
        cited = re.findall(
            r"/usr/share/common-licenses/[\w.+-]*\w", notice.read_text(errors="replace", encoding="utf-8")
        )
        files = {path.name: path for path in (notice, *map(Path, cited)) if path.is_file()}
    return Part(name, _dpkg("--show", "--showformat=${Version}", owner), "see its notices", files)
