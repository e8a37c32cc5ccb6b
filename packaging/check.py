"""Runs the build as a user would: outside the checkout, with no Python on the path, in a folder with an awkward name.

The window is checked on Linux only, under Xvfb.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx.parser
import openpyxl
import trimming
import xlsxwriter

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "dist" / "roofline"

KERNELS = [["Kernel", "GFLOP", "GB"], ["décode", 66, 11], ["batch 64", 4224, 11]]
SECONDS = [11e9 / 3.3e12, 4224e9 / 990e12]
"""Their best-case times on the example machine, by hand."""


def expect(holds: object, failure: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {failure}")


class Copy:
    """A copy of the build, and a user with a folder of their own."""

    def __init__(self, place: Path) -> None:
        self.folder = Path(shutil.copytree(BUILD, place / "Mes outils été 屋根", symlinks=True))
        self.home = place / "Répertoire à moi"
        (self.home / "no programs").mkdir(parents=True)
        self.environment = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP", "TMP") if name in os.environ}
        self.environment |= dict.fromkeys(("HOME", "USERPROFILE", "ROOFLINE_HOME"), str(self.home))
        self.environment |= {"PATH": str(self.home / "no programs"), "LANG": "C.UTF-8"}
        self.presets = self.folder / "_internal" / "roofline_gui" / "presets"
        self.example = min((self.presets / "examples").glob("*.roofline"))
        self.workbook = self.home / "mes données.xlsx"
        with xlsxwriter.Workbook(self.workbook) as workbook:
            sheet = workbook.add_worksheet()
            for row, cells in enumerate(KERNELS):
                sheet.write_row(row, 0, cells)

    def run(self, *arguments: object) -> str:
        command = [str(each) for each in (self.folder / "roofline", *arguments)]
        done = subprocess.run(
            command, cwd=self.home, env=self.environment, capture_output=True, encoding="utf-8", timeout=300
        )
        expect(done.returncode == 0, f"{command} ended with status {done.returncode}:\n{done.stderr}")
        return done.stdout


def check_contents(copy: Copy) -> None:
    """It holds every preset, the manual and the notices, and no unused part of Qt."""
    for preset in (ROOT / "presets").glob("*/*.*"):
        expect((copy.presets / preset.relative_to(ROOT / "presets")).is_file(), f"{preset.name} is missing")
    for page in (ROOT / "docs").glob("*.*"):
        expect((copy.presets.with_name("docs") / page.name).is_file(), f"the manual lacks {page.name}")
    names = [path.relative_to(copy.folder).as_posix() for path in copy.folder.rglob("*") if not path.is_dir()]
    unused = [name for name in names if trimming.is_unused(name)]
    expect(not unused, f"unused parts of Qt are there: {unused}")
    for notice in ("THIRD-PARTY.txt", "Python/LICENSE.txt", "PySide6_Essentials/LGPL-3.0.txt", "onnx/licenses/LICENSE"):
        expect(f"licences/{notice}" in names, f"licences/{notice} is missing")


def check_commands(copy: Copy) -> None:
    """Each command runs, with the presets that it needs."""
    expect(math.isclose(json.loads(copy.run("calc", "--json"))["attainable"], 19.8e12), "calc is not 19.8 TFLOP/s")
    expect("h100-sxm" in copy.run("machines"), "the presets are not listed")
    built = json.loads(copy.run("build", "llm", "--machine", "h100-sxm", "--json", "-o", "modèle.roofline"))
    expect(built["facts"]["fits"] and built["advice"]["remedies"], "the LLM has no facts or no advice")
    compared = copy.run("compare", copy.workbook, "--machine", "h100-sxm", "--machine", "mi300x", "--json")
    expect(len(json.loads(compared)["scenarios"]) == 2, "compare has not two scenarios")
    expect(json.loads(copy.run("sweep", "modèle.roofline", "--vary", "batch=1:4", "--json"))["points"], "no sweep")
    expect(json.loads(copy.run("measure", "--json"))["tiers"]["memory"]["bandwidth"] > 0, "nothing was measured")


def check_files(copy: Copy) -> None:
    """The console program opens an example, imports a workbook, and exports a workbook and pictures."""
    expect(json.loads(copy.run("analyze", copy.example, "--json"))["kernels"], "the example has no kernels")
    starts = {"xlsx": b"PK", "png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}
    copy.run("analyze", copy.workbook, *(each for suffix in starts for each in ("-o", f"résultat.{suffix}")))
    for suffix, start in starts.items():
        expect((copy.home / f"résultat.{suffix}").read_bytes().startswith(start), f"the .{suffix} file is not one")
    check_export(copy, copy.home / "résultat.xlsx")


def check_report(copy: Copy) -> None:
    """It writes a report in each format, with no display."""
    names = [f"rapport d'été.{suffix}" for suffix in ("pdf", "html", "md")]
    copy.run("report", copy.workbook, "--title", "Été", *(each for name in names for each in ("-o", name)))
    pdf, *pages = ((copy.home / name).read_bytes() for name in names)
    expect(pdf.startswith(b"%PDF") and b"/Font" in pdf, "the report's PDF has no text")
    for text in ("Été", "décode", f"{1e3 * sum(SECONDS):.2f}"):
        expect(all(text.encode() in page for page in pages), f"the report lacks {text}")
    expect((copy.home / "rapport d'été-chart.png").is_file(), "the report's chart is missing")


def check_model(copy: Copy) -> None:
    """It reads an ONNX model, and holds no PyTorch."""
    text = "g (float[batch, 8] x, float[8, 4] w) => (y) { a = MatMul(x, w) y = Softmax(a) }"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> {text}'), copy.home / "réseau.onnx")
    kernels = json.loads(copy.run("analyze", "réseau.onnx", "--set", "batch=3", "--json"))["kernels"]
    found = [round(kernel["flops"] or 0) for kernel in kernels]
    expect(found == [2 * 3 * 8 * 4, 5 * 3 * 4], f"the model's FLOPs are {found}")
    expect(not (copy.folder / "_internal" / "torch").exists(), "PyTorch is in the build")


def check_export(copy: Copy, path: Path) -> None:
    rows = list(openpyxl.load_workbook(path, data_only=True)["Kernels"].iter_rows(values_only=True))
    verdicts = zip(KERNELS[1:], ("Memory-Bandwidth Bound", "Compute Bound"), rows[1:3], strict=True)
    expect(all({*typed, verdict} <= {*row} for typed, verdict, row in verdicts), f"{path.name} has other rows: {rows}")
    times = [kernel["time"] for kernel in json.loads(copy.run("analyze", path, "--json"))["kernels"]]
    expect(len(times) == 2 and all(map(math.isclose, times, SECONDS)), f"{path.name} reads back as {times}")


def check_desktop_files(copy: Copy) -> None:
    """install.sh adds the menu entry, the icon and the file type, and removes them."""
    share = copy.home / ".local" / "share"
    environment = {"HOME": str(copy.home), "PATH": os.environ["PATH"]}
    subprocess.run([copy.folder / "install.sh"], env=environment, check=True, capture_output=True)
    entry = (share / "applications" / "roofline.desktop").read_text(encoding="utf-8")
    expect(f'Exec="{copy.folder}/roofline-gui" %f' in entry, f"the menu entry starts something else:\n{entry}")
    expect(len(list(share.rglob("roofline.*"))) == 3, "the icon or the file type is missing")
    subprocess.run([copy.folder / "install.sh", "--remove"], env=environment, check=True, capture_output=True)
    expect(not list(share.rglob("roofline.*")), "--remove left files behind")


def check_window(copy: Copy) -> None:
    """The window opens an example and paints its chart, offers to print, imports a workbook, and exports one."""
    from screen import Screen

    earlier = set(copy.home.iterdir())

    def exported() -> set[Path]:
        return set(copy.home.glob("[!.]*.xlsx")) - earlier

    with Screen(copy.home) as screen:
        with screen.running([copy.folder / "roofline-gui", copy.example], copy.environment) as process:
            screen.wait_for_window(copy.example.stem)
            screen.wait_for_chart()
            loaded = Path(f"/proc/{process.pid}/maps").read_text(encoding="utf-8").splitlines()
            foreign = {line for line in loaded if str(copy.folder) not in line and ("ython" in line or "Qt" in line)}
            expect(not foreign, f"it loads another Python or Qt: {foreign}")
            screen.press("ctrl+p")
            screen.wait_for_window("Print")
        with screen.running([copy.folder / "roofline-gui", copy.workbook], copy.environment):
            screen.wait_for_window(copy.workbook.stem)
            screen.wait_for_chart()
            screen.press("ctrl+e")
            screen.wait_for_window("Export")
            # The name on offer has spaces and non-ASCII letters, which xdotool cannot type reliably.
            screen.press("Return")
            screen.wait_until(exported, "the window exported nothing")
    errors = copy.home / "logs" / "errors.log"
    expect(
        not errors.exists(), f"the window logged an error:\n{errors.exists() and errors.read_text(encoding='utf-8')}"
    )
    check_export(copy, exported().pop())


def main() -> None:
    expect(BUILD.is_dir(), f"{BUILD} is not there. Run make package first.")
    checks = [check_contents, check_commands, check_files, check_report, check_model]
    checks += [check_desktop_files, check_window] if sys.platform.startswith("linux") else []
    with tempfile.TemporaryDirectory() as place:
        copy = Copy(Path(place).resolve())
        for check in checks:
            check(copy)
            print(f"ok  {check.__doc__}", flush=True)


if __name__ == "__main__":
    main()
