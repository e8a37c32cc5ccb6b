"""LibreOffice works out the expected time from an export's formulas, and must agree with the core."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from roofline_gui.core.kinds import KINDS, PROFILES, figures_of
from roofline_gui.document.book import Book
from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import Scenario
from roofline_gui.document.table import Table
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.writing import write_file
from tests.formats.workbook.documents import EDGE_ROWS, MACHINES, MEM, PLAIN_ROWS, collective, edge_cases, table
from tests.libreoffice import Values, differences, recalculate, stale_values

_SIZES = {"launch": 40e-6, "compute": 0.9, "bandwidth": 0.95, "per_device": 3e-6, "ramp": 30e-6, "error": 0.6}
_RANDOM = np.random.default_rng(1)
FIGURES = {f"{p}.{name}": round(_RANDOM.uniform(0.3, 1), 2) * _SIZES[name] for p in PROFILES for name in figures_of(p)}
SPARSE = {key: value for key, value in FIGURES.items() if key.split(".")[0] in ("general", "gemm_8", "collective")}
del SPARSE["general.compute"], SPARSE["collective.ramp"], SPARSE["gemm_8.launch"]

ROWS = [
    *PLAIN_ROWS,
    *(
        {"name": kind, "flops": 30, MEM: 0.1, "kind": kind, "precision": precision, "launch": launch, "count": 3}
        for (kind, precision), launch in zip(
            [*((kind, None) for kind in KINDS), *((k, p) for k in ("gemm", "experts") for p in ("FP8", "FP4", "FP32"))],
            cycle([None, "shared", "hidden"]),
        )
    ),
    {"name": "another spelling", "flops": 30, MEM: 0.1, "kind": "Attention Decode"},
    collective("send", "send", 2),
    collective("exchange", "all-to-all", 8),
    collective("engine's", "all-reduce", 4, kind="custom_collective"),
    collective("engine's, across domains", "all-reduce", 16, kind="custom_collective"),
    collective("gradients", "all-reduce", 8, payload=900, kind="gemm", launch="hidden"),
]
MISTYPED = [*ROWS, {"flops": 1, MEM: 1, "kind": "matrix"}, {"flops": 1, MEM: 1, "launch": "fused"}]


def machine(name, figures, **cells):
    scenario = MACHINES[name]
    typed = {f"expected.{key.replace('__', '.')}": cell for key, cell in cells.items()}
    return Scenario(replace(scenario.base, expected=figures), {**scenario.cells, **typed})


def document(rows, *machines):
    state = replace(edge_cases("full"), machines=machines, kernels=table(rows) if rows else Table.of({}))
    return state.with_roles_listed()


_FAULTY = {"gemm__bandwidth": 1.2, "norm__launch": "slow", "network__error": None, "experts_8__compute": 0.0}
_MACHINES = (machine("full", FIGURES), machine("derated", SPARSE), MACHINES["example"], machine("mesh", FIGURES))
DOCUMENTS = {
    "compared": document(ROWS, *_MACHINES),
    "sparse": document([*EDGE_ROWS, *ROWS], machine("derated", SPARSE)),
    "faulty": document(MISTYPED, machine("full", FIGURES, **_FAULTY)),
    "plain": document(ROWS, machine("full", FIGURES)),
    "none here": document(PLAIN_ROWS, MACHINES["example"], machine("full", FIGURES)),
    "calculator": document([], *_MACHINES),
    "derated calculator": document([], machine("derated", SPARSE)),
}
EDIT = {"expected.gemm.bandwidth": 0.2, "expected.general.launch": 900.0, "expected.all_reduce.bandwidth": 0.1}


@pytest.fixture(scope="module")
def runs(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    jobs = {name: (folder / f"{name}.xlsx", {}) for name in DOCUMENTS}
    for name, state in DOCUMENTS.items():
        write_file(evaluate(state), jobs[name][0])
    sheet = Book(DOCUMENTS["plain"]).machines
    jobs["edited"] = jobs["plain"][0], {sheet.address(key): value for key, value in EDIT.items()}
    values = recalculate(program("soffice"), folder, *jobs.values())
    return {name: (path, each) for (name, (path, _)), each in zip(jobs.items(), values, strict=True)}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_result_and_every_stored_value_agrees(runs, name):
    path, values = runs[name]
    assert differences(values, evaluate(DOCUMENTS[name])) == []
    assert stale_values(Values(path), values) == []


def test_the_figures_are_live(runs):
    after = evaluate(set_figures(DOCUMENTS["plain"], 0, EDIT))
    assert differences(runs["edited"][1], after) == []
    assert runs["edited"][1]["workload_expected_time"] > runs["plain"][1]["workload_expected_time"] > 0


def test_the_chart_has_each_rows_expected_rate_and_it_follows_an_edit(runs):
    sheet = runs["edited"][1].sheets["Chart data"]
    column = next(row for row in sheet if row[0] == "Row").index("Expected")
    drawn = {row[0]: row[column] for row in sheet if not any(isinstance(row[at], str) for at in (0, column))}
    results = evaluate(set_figures(DOCUMENTS["plain"], 0, EDIT)).results
    rates = {row + 2: rate for row, rate in enumerate(results.work / results.expected_time / 1e12) if rate > 0}
    assert drawn == pytest.approx(rates) and rates


def test_compare_has_an_expected_speed_up_where_both_machines_have_figures(runs):
    lines = {row[0]: row[1:5] for row in runs["calculator"][1].sheets["Compare"]}
    times = lines["Workload time expected (ms)"]
    assert lines["Expected speed-up"] == pytest.approx([1, times[0] / times[1], "", times[0] / times[3]])


@pytest.mark.parametrize("name", ["calculator", "derated calculator"])
def test_the_calculators_formula_gives_what_the_core_does(runs, name):
    rows = {row[0]: row[1] for row in runs[name][1].sheets["Calculator"]}
    assert rows["Expected time"] == pytest.approx(evaluate(DOCUMENTS[name]).calculator.expected_time[0] * 1e3, rel=1e-9)


def test_an_export_opens_with_its_kinds_and_figures(runs):
    before, after = evaluate(DOCUMENTS["faulty"]), evaluate(read_file(runs["faulty"][0]).state)
    assert after.state.scenario.cells == before.state.scenario.cells
    np.testing.assert_array_equal(after.results.expected_time, before.results.expected_time)
