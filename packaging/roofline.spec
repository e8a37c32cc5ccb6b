"""One folder with a console and a windowed program. `build.py` runs this, after drawing the icons."""

import sys
from pathlib import Path

HERE = Path(SPECPATH)
ROOT = HERE.parent
STAGE = ROOT / "build" / "stage"
sys.path[:0] = [str(HERE), str(ROOT)]

import notices
import trimming
from roofline_gui import __version__

package = ROOT / "roofline_gui"
KINDS = ("svg", "qss", "gz", "toml")
# Commands, readers and dialogs are imported by name, which the analysis cannot follow.
modules = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for path in package.rglob("*.py")
]
data = [(path, path.parent.relative_to(ROOT)) for kind in KINDS for path in package.rglob(f"*.{kind}")]
data += [(path, "roofline_gui" / path.parent.relative_to(ROOT)) for path in (ROOT / "presets").glob("*/*.*")]
data += [(path, "roofline_gui/docs") for path in (ROOT / "docs").glob("*.*")]

analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    datas=[(str(source), str(folder)) for source, folder in data],
    hiddenimports=[*modules, *trimming.HIDDEN_MODULES],
    excludes=trimming.EXCLUDED_MODULES,
)
binaries, datas = trimming.trimmed(analysis.binaries, analysis.datas)
notices.write(STAGE / "licences", [source for _, source, _ in (*analysis.pure, *binaries)])

icon = {"win32": str(STAGE / "roofline.ico"), "darwin": str(STAGE / "roofline.icns")}.get(sys.platform)
archive = PYZ(analysis.pure)
programs = [
    EXE(
        archive,
        analysis.scripts,
        [("X utf8", None, "OPTION")],
        exclude_binaries=True,
        name=name,
        console=console,
        icon=icon,
        upx=False,
    )
    for name, console in (("roofline", True), ("roofline-gui", False))
]
folder = COLLECT(*programs, binaries, datas, name="roofline", upx=False)

if sys.platform == "darwin":
    identifier = "org.roofline-gui.roofline"
    BUNDLE(
        folder,
        [
            (str(path.relative_to(STAGE)), str(path), "DATA")
            for path in (STAGE / "licences").rglob("*")
            if path.is_file()
        ],
        name="Roofline.app",
        icon=icon,
        version=__version__,
        bundle_identifier=identifier,
        info_plist={
            "CFBundleExecutable": "roofline-gui",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Roofline document",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [f"{identifier}.document"],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": f"{identifier}.document",
                    "UTTypeDescription": "Roofline document",
                    "UTTypeConformsTo": ["public.json"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["roofline"]},
                }
            ],
        },
    )
