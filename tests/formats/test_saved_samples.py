"""Files of every format give the values that they gave when they were saved, also once the layout has grown."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats import native
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.reading import read_file
from tests import saved_samples

ROOT = Path(__file__).parents[2]
FOLDERS = sorted((ROOT / "tests" / "data").glob("format-*"))
SAVED = {folder: json.loads((folder / "readings.json").read_bytes()) for folder in FOLDERS}
FILES = [path for folder in FOLDERS for name in SAVED[folder] for path in sorted(folder.glob(f"{name}.*[ex]"))]

# The first release charged this GEMM, which runs on one H100 at 700 W, for all 8 of the model beside it.
_BOTH = SAVED[FOLDERS[0]]["gemm-and-llm"]
for _total in (_BOTH["total"], *_BOTH["totals"]):
    _total["energy"] -= 7 * 700 * _BOTH["facts"]["time"]
CORRECTED = {
    FOLDERS[0] / "gemm-and-llm.xlsx": [
        "The workbook stored another value for 1 formula: Summary!B12 is 126.54608949 here and 126.54623328 there."
    ]
}


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flat(item, f"{path}/{name}").items()}


def check(state, folder, name, values_only=False):
    """A later version may give more keys, but no other value."""
    wanted = {key: part for key, part in SAVED[folder][name].items() if not (values_only and key in ("sweep", "goal"))}
    found = flat(saved_samples.readings(evaluate(state)))
    close = {key: approx(v, rel=1e-12, abs=0) if isinstance(v, float) else v for key, v in flat(wanted).items()}
    assert {key: found.get(key, "gone") for key in close} == close


def test_each_format_has_its_samples():
    assert [folder.name for folder in FOLDERS] == [f"format-{number}" for number in range(1, native.FORMAT + 1)]
    assert len(FILES) >= 18 * len(FOLDERS)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_saved_file_gives_its_values(path, tmp_path):
    imported, name = read_file(path), path.name.split(".")[0]
    warnings = [re.sub(r"Summary!B\d+", "Summary!B12", each) for each in imported.report.warnings]
    assert warnings == CORRECTED.get(path, [])
    check(imported.state, path.parent, name, values_only=".values" in path.name)
    if name == "study":
        native.write(imported.state, tmp_path / "again.roofline")
        check(read_file(tmp_path / "again.roofline").state, path.parent, name, values_only=".values" in path.name)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_saved_machine_and_model_give_their_figures(folder):
    name, figures = SAVED[folder]["study"]["machines"][0]
    machine = find_machine(folder / "machine.toml")
    assert (machine.name, machine.figures()) == (name, approx(machine.figures() | figures))
    built = saved_samples.built(saved_samples.on_h100(), "llm", model=folder / "model.toml")
    sizes = ("parameters", "active_parameters", "weight_bytes", "kv_bytes")
    assert [evaluate(built).facts()[key] for key in sizes] == [SAVED[folder]["model"]["facts"][key] for key in sizes]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_recovery_file_and_remembered_choices_are_found(folder, own_home):
    from roofline_gui.document.progress import no_progress
    from roofline_gui.formats.imported import ReadOptions
    from roofline_gui.formats.tables.draft import Draft
    from roofline_gui.formats.tables.sources import open_sheets
    from roofline_gui.ui.shell.autosave import abandoned

    shutil.copytree(folder / "home", own_home, dirs_exist_ok=True)
    (recovery,) = abandoned()
    recovery.release()
    assert recovery.origin == Path("study.roofline")
    check(native.read(recovery.file).state, folder, "study")
    draft = Draft.of(open_sheets(folder / "remembered.csv", no_progress), ReadOptions(), no_progress)
    kernels = draft.read(no_progress).state.kernels
    assert (kernels["flops"][0], kernels["time"][0]) == (66, 4.5)


GROWTH = {
    "result_columns.py": (
        "\ndef _step(",
        'MAIN = (*MAIN[:3], ResultColumn("more", "More", MS, "", lambda r: r.time * 7, lambda r: "7"), *MAIN[3:])\n',
    ),
    "sheets/summary.py": (
        "\n_FIRST_TOTAL =",
        '_MORE = [Total(name, _result(name, MS, ""), lambda t: 7.0, lambda _: "7") for name in ("more", "last")]\n'
        "TOTALS = (*TOTALS[:2], _MORE[0], *TOTALS[2:], _MORE[1])\n",
    ),
    "state.py": (
        "\n    @property\n    def scenario(",
        "    runs: tuple[Run, ...] = ()\n    sheets: tuple[OwnSheet, ...] = ()\n    view: View = View()\n",
    ),
    "input_columns.py": (
        "\ndef inputs_in_use(",
        'ALWAYS, _before = (*ALWAYS, "more"), possible_inputs\n_SPECS["more"] = _input("More input", None, "")\n'
        'possible_inputs = lambda roles: ["name", "more", *_before(roles)[1:]]\n',
    ),
    "../core/kernels.py": ("\n    intensity: Mapping", "    more: Texts = field(default_factory=lambda: np.array([]))"),
    "machine_rows.py": ("\n_HEAD =", '_OTHER = {"more": _figure("More", GB, ""), **_OTHER}\n'),
    "sheets/calculator.py": ("\n_ROW =", '_ROWS = (*_ROWS[:7], "more", *_ROWS[7:])\n'),
}
"""In each file of `document`, the code to put before a line."""

RECORDS = """
@dataclass(frozen=True)
class Run:
    machine: MachineTag
    wall_time: float | None
    times: Mapping[str, Cell]

@dataclass(frozen=True)
class Format:
    bold: bool = False

@dataclass(frozen=True)
class OwnSheet:
    name: str
    cells: Mapping[tuple[int, int], Cell]
    formats: Mapping[str, Format]

@dataclass(frozen=True)
class View:
    hidden: tuple[str, ...] = ()
"""

IN_THE_GROWN_COPY = """
import pytest, sys
from roofline_gui.document.book import Book
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import Format, MachineTag, OwnSheet, Run, State, View
from roofline_gui.formats import native
from roofline_gui.formats.reading import read_file
from roofline_gui.formula.parse import Formula

records = {
    "runs": (Run(MachineTag("t4", "T4"), None, {"decode": 4.5}),),
    "sheets": (OwnSheet("Notes", {(0, 1): Formula("=1+1")}, {"B": Format(True)}),),
    "view": View(("result.time",)),
}
native.write(State(**records), path := native.Path("records.roofline"))
assert {key: getattr(read_file(path).state, key) for key in records} == records

book = Book(State())
assert "result.more" in book.kernels.index and "more" in book.machines.index and "more" in book.names
assert book.kernels.index["more"] == 1
assert book.calculator.cell(8, 0) == "Results"
for name in sys.argv[2:]:
    imported = read_file(native.Path(name))
    snapshot = evaluate(imported.state)
    assert (snapshot.named("more_2"), snapshot.kernels.flops[0]) == (3, 6e9)
    assert imported.report.warnings[0].startswith("The parameter more is now called more_2")
    assert "MATCH(0,Kernels!" in imported.report.warnings[1]
sys.exit(pytest.main([sys.argv[1], "-q", "-k", "gives_its_values", "-p", "no:cacheprovider"]))
"""


def test_they_give_the_same_with_more_inputs_results_totals_rows_and_records(tmp_path):
    from roofline_gui.formats.writing import write_file

    for name in ("roofline_gui", "presets", "tests"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, (line, code) in GROWTH.items():
        path = tmp_path / "roofline_gui" / "document" / name
        path.write_text(path.read_text("utf-8").replace(line, f"\n{code}{line}", 1), "utf-8")
    path = tmp_path / "roofline_gui" / "document" / "state.py"
    path.write_text(path.read_text("utf-8").replace("\nclass Parameter(", RECORDS + "\nclass Parameter("), "utf-8")
    cells = {"Parameters!A2": "more", "Parameters!B2": "3", "Kernels!B2": "=2*more", "Kernels!C2": "1"}
    clashing = evaluate(saved_samples.typed(saved_samples.on_h100(), cells | {"F2": "=MATCH(0,Kernels!I2:P2,0)"}))
    for name in (names := ("clash.roofline", "clash.xlsx")):
        write_file(clashing, tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", IN_THE_GROWN_COPY, Path(__file__).relative_to(ROOT), *names],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    assert f"{len(FILES)} passed" in done.stdout
