"""What the build keeps of Qt and of the standard library."""

import re
import sys
from pathlib import Path, PurePath

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]
"""PyInstaller's: the name in the folder, the source, and the kind."""

HIDDEN_MODULES = ["PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"]
"""pyqtgraph imports these by name as it starts, although the chart does not use OpenGL."""

EXCLUDED_MODULES = [
    *(f"PySide6.Qt{name}" for name in ("DBus", "Network", "Test", "UiTools")),
    *("pyqtgraph.examples", "pyqtgraph.jupyter", "pyqtgraph.opengl"),
    # The program makes no connection, and readline's licence is the GPL.
    *("ssl", "_ssl", "_hashlib", "readline", "curses", "sqlite3", "tkinter"),
    # Optional imports of the libraries, which would come along wherever they happen to be installed.
    *("IPython", "PIL", "lxml", "matplotlib", "numba", "pandas", "scipy", "torch", "yaml"),
    *("hypothesis", "mypy", "pygments", "pytest", "rich", "setuptools", "pkg_resources"),
]

_PLUGINS = {
    "platforms": "xcb|wayland|windows|cocoa|offscreen",
    "platformthemes": "xdgdesktopportal",
    "platforminputcontexts": "compose|ibus",
    "printsupport": ".",
    "styles": ".",
    "iconengines": "svg",
    "imageformats": "svg",
    "wayland-shell-integration": "xdg-shell",
    "wayland-decoration-client": "bradient",
}
_QT_LIBRARIES = {
    "Core",
    "DBus",
    "Gui",
    "OpenGL",
    "OpenGLWidgets",
    "PrintSupport",
    "Svg",
    "WaylandClient",
    "Widgets",
    "XcbQpa",
}
_QT_LIBRARY = re.compile(r"(?:^|/)(?:lib)?Qt6?(\w+)\.(?:so|dll|framework)")


def is_unused(name: str) -> bool:
    """For a path inside the folder."""
    path = PurePath(name)
    if library := _QT_LIBRARY.search(path.as_posix()):
        return library[1] not in _QT_LIBRARIES
    if "PySide6" not in path.parts:
        return False
    if "plugins" in path.parts:
        return path.parent.name not in _PLUGINS or not re.search(_PLUGINS[path.parent.name], path.name)
    return "translations" in path.parts or "qml" in path.parts or path.name == "opengl32sw.dll"


def trimmed(binaries: list[Entry], datas: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    binaries = [entry for entry in binaries if not is_unused(entry[0])]
    if sys.platform.startswith("linux"):
        binaries = _still_needed(binaries)
        kept = {name for name, _, _ in binaries}
        datas = [entry for entry in datas if entry[2] != "SYMLINK" or entry[1] in kept]
    return binaries, [entry for entry in datas if not is_unused(entry[0])]


def _still_needed(binaries: list[Entry]) -> list[Entry]:
    """Without the libraries that came only for plugins that are left out, such as all of GTK."""
    loaded = [entry for entry in binaries if entry[2] == "EXTENSION" or re.search("/plugins/|^libpython", entry[0])]
    # Printing takes the system's own CUPS, which would otherwise bring its network libraries along.
    printing = [entry for entry in loaded if "/printsupport/" in entry[0]]
    search = sorted({str(Path(source).parent) for _, source, _ in binaries})
    # On Linux the imports of a file include those of the libraries that it loads.
    sources = (entry[1] for entry in loaded if entry not in printing)
    needed = {Path(name).name for source in sources for name, _ in get_imports(source, search)}
    return [entry for entry in binaries if entry in loaded or Path(entry[0]).name in needed]
