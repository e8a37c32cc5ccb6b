"""LibreOffice recalculates exports whose stored values were dropped, and must agree with the core."""

import re
from dataclasses import replace

import pytest

from roofline_gui.analysis.comparison import compare
from roofline_gui.document.book import Book
from roofline_gui.document.edits import set_cells
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import KERNELS, State
from roofline_gui.document.table import Table
from roofline_gui.formats.workbook.writing.writer import write_template
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.parse import Formula
from tests.formats.workbook.documents import MACHINES, PLAIN_ROWS, edge_cases, table, with_formulas
from tests.libreoffice import Values, differences, recalculate, stale_values
from tests.support import at

_TWO = (MACHINES["full"], MACHINES["example"])
DOCUMENTS = {
    **{name: edge_cases(name) for name in MACHINES},
    "compared": edge_cases("derated", "no scale-up", "host only"),
    "topologies": edge_cases("full", "mesh", "torus"),
    "calculator": replace(edge_cases(*MACHINES), kernels=Table.of({})),
    "plain": State(kernels=table(PLAIN_ROWS), machines=_TWO).with_roles_listed(),
    "formulas": with_formulas(),
    "new": State(),
}
_SPARE = {"Kernels!A5": "added", "Kernels!B5": 3300.0, "Kernels!C5": 11.0}
EDITS = {
    "bandwidth": ("new", {"B3": 4.95}),
    "work": ("new", {"B4": 4224.0}),
    "no data": ("new", {"B5": None}),
    "roofs": ("full", {"B2": 20.0, "B3": 0.5, "B21": 0.9, "B22": 10.0, "B25": None, "B29": None, "Summary!B2": 1.0}),
    "topology": ("full", {f"Machines!{Book(DOCUMENTS['full']).machines.address('topology').local}": "2D torus"}),
    "batch": ("formulas", {"Parameters!B2": 64.0}),
    "spare row": ("plain", {**_SPARE, "B2": 500.0, "Machines!D16": 6.6}),
}
_TEMPLATE = {"Kernels!A201": "decode", "Kernels!B201": 66, "Kernels!C201": 11}


def changed(state, cells):
    for place, cell in cells.items():
        state = set_cells(state, at(place).sheet, {at(place)[1:]: cell})
    return state


@pytest.fixture(scope="module")
def runs(program, tmp_path_factory):
    """By name: the workbook as it was written, and as LibreOffice recalculates it."""
    soffice, folder = program("soffice"), tmp_path_factory.mktemp("exports")
    paths = {name: folder / f"{name}.xlsx" for name in DOCUMENTS}
    for name, state in DOCUMENTS.items():
        write_file(evaluate(state), paths[name])
    write_template(folder / "template.xlsx")
    jobs = {name: (path, {}) for name, path in paths.items()}
    jobs |= {name: (paths[base], {at(p): c for p, c in cells.items()}) for name, (base, cells) in EDITS.items()}
    jobs["template"] = folder / "template.xlsx", _TEMPLATE
    jobs["past the spare rows"] = paths["plain"], {"Kernels!B40": 1, "Kernels!C40": 1, "Kernels!C41": 0}
    values = recalculate(soffice, folder, *jobs.values())
    return {name: (path, each) for (name, (path, _)), each in zip(jobs.items(), values, strict=True)}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_result_and_every_stored_value_agrees(runs, name):
    path, values = runs[name]
    assert differences(values, evaluate(DOCUMENTS[name])) == []
    assert stale_values(Values(path), values) == []


@pytest.mark.parametrize("name", EDITS)
def test_it_agrees_after_inputs_are_changed(runs, name, tmp_path):
    base, cells = EDITS[name]
    after = evaluate(changed(DOCUMENTS[base], cells))
    assert differences(runs[name][1], after) == []
    assert differences(runs[base][1], after) != []


def test_the_rows_meet_every_verdict():
    seen = {verdict for name in MACHINES for verdict in evaluate(DOCUMENTS[name]).results.verdict}
    bounds = ["Compute", "Memory-Bandwidth", "L2-Bandwidth", "NVLink", "InfiniBand", "PCIe 5", "NVMe", "Latency"]
    others = ["Idle", "", "Invalid Roofline Input", "FLOPs missing", "Bytes missing", "Cannot run here"]
    assert seen >= {*(f"{bound} Bound" for bound in bounds), *others, "Uncertain: FLOPs undercounted"}


@pytest.mark.parametrize(
    ("name", "ridge", "attainable", "verdict"),
    [
        ("new", 300, 19.8, "Memory-Bandwidth Bound"),
        ("bandwidth", 200, 29.7, "Memory-Bandwidth Bound"),
        ("work", 300, 990, "Compute Bound"),
        ("no data", *["Invalid Roofline Input"] * 3),
    ],
)
def test_the_calculator_gives_the_reference_values(runs, name, ridge, attainable, verdict):
    values = runs[name][1]
    assert [values[f"Calculator!B{row}"] for row in (9, 11, 13)] == pytest.approx([ridge, attainable, verdict])


def _row(values, sheet, title):
    return next(row[1:] for row in values.sheets[sheet] if row[0] == title)


def test_the_chart_follows_an_edit(runs):
    before, after = runs["new"][1], runs["bandwidth"][1]
    assert _row(before, "Chart data", "Your kernel")[:2] == pytest.approx([6, 19.8])
    assert _row(after, "Chart data", "Your kernel")[:2] == pytest.approx([6, 29.7])
    start, ridge, foot, peak = _row(after, "Chart data", "HBM 4.95 TB/s")[:4]
    assert (ridge, peak, foot / start) == pytest.approx((200, 990, 4.95))


def test_batch_moves_a_dot(runs):
    assert _row(runs["formulas"][1], "Chart data", 2)[:2] == pytest.approx([6, 18])
    assert _row(runs["batch"][1], "Chart data", 2)[:2] == pytest.approx([384, 989])


def test_compare_follows_edits_and_a_spare_row(runs):
    values = runs["spare row"][1]
    # 500 TFLOP/s and 3.35 TB/s against 990 and 6.6.
    first = 11 / 3.35 + 3 * 4224 / 500 + 2.5 / 3.35 + 3300 / 500
    second = 11 / 6.6 + 3 * 4224 / 990 + 2.5 / 6.6 + 3300 / 990
    assert _row(values, "Compare", "Workload time at best (ms)")[:2] == pytest.approx([first, second], rel=1e-9)
    assert _row(values, "Compare", "Speed-up over the first")[:2] == pytest.approx([1, first / second], rel=1e-9)
    assert _row(values, "Compare", "added")[:4] == pytest.approx([6.6, 3300 / 990, "Compute Bound", "Compute Bound"])


def test_compare_marks_flips_and_gives_no_speed_up_for_less_work(runs):
    values = runs["compared"][1]
    assert not compare(evaluate(DOCUMENTS["compared"])).outcomes[2].complete
    first, *others = _row(values, "Compare", "Speed-up over the first")[:3]
    assert first == 1
    assert all(re.fullmatch(r"cannot run \d+ rows", text) for text in others)
    assert _row(values, "Compare", "only a link")[3:6] == ["NVLink Bound", *["→ Cannot run here"] * 2]
    # Only the first has an L2, so it counts on none of them.
    assert _row(values, "Compare", "cache binds")[3] == "Memory-Bandwidth Bound"


def test_the_last_row_of_the_template_works(runs):
    values, sheet = runs["template"][1], Book(State()).kernels
    assert values.sheets[KERNELS][200][sheet.index["result.attainable"]] == pytest.approx(19.8)
    assert values["workload_time"] == pytest.approx(11 / 3.3)
    assert _row(values, "Chart data", 201)[:2] == pytest.approx([6, 19.8])


def test_the_summary_owns_up_to_rows_without_formulas(runs):
    assert runs["plain"][1]["Summary!E1"] == runs["full"][1]["Summary!E1"] == ""
    assert runs["past the spare rows"][1]["Summary!E1"].startswith("2 row(s) on Kernels have no formulas")


def test_formulas_need_no_more_than_excel_allows():
    sheet = Book(replace(DOCUMENTS["full"], own_roles=("disk", "a1x", "b1x", "c1x"))).kernels
    for template in sheet.templates.values():
        assert Formula(template.format(row=1_000_001)).parsed.fault is None


def test_a_real_report(program, samples, cli, tmp_path):
    path = tmp_path / "bert.xlsx"
    source = samples / "tables" / "tracelens_bert_h100.xlsx"
    report = cli("analyze", source, "--machine", "h100-sxm", "--json", "-o", path).json
    (values,) = recalculate(program("soffice"), tmp_path, path)
    assert stale_values(Values(path), values) == []
    header, *rows = values.sheets[KERNELS]
    verdict, time = header.index("Verdict"), header.index("Best case (ms)")
    assert len(report["kernels"]) > 1
    for row, kernel in zip(rows, report["kernels"], strict=False):
        best = "" if kernel["time"] is None else pytest.approx(kernel["time"] * 1e3, rel=1e-9)
        assert (row[verdict], row[time]) == (kernel["verdict"] or "FLOPs missing", best)
    assert values["workload_time"] == pytest.approx(report["total"]["time"] * 1e3, rel=1e-9)
