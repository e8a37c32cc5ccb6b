"""After any run of edits, a document has the same values live, reopened, exported and read back, and in LibreOffice.

`ROOFLINE_SEEDS=100:2000` runs other seeds, or more. About one in thirty meets a case where LibreOffice departs from
Excel: its SUMPRODUCT passes over an error that is paired with text, and it cuts arrays of unequal length short.
"""

import os
from dataclasses import replace
from random import Random

import pytest

from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.views import ColumnFilter, SortKey
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.writing import write_file
from tests.formats.workbook.test_reading import content
from tests.libreoffice import differences, recalculate
from tests.random_edits import editing, unlike

SEEDS = range(*map(int, os.environ.get("ROOFLINE_SEEDS", "4:16").split(":")))
STEPS = 40


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """By seed: the last snapshot, the steps that led to it, and its export."""
    folder, found = tmp_path_factory.mktemp("edited"), {}
    for seed in SEEDS:
        *_, (document, steps) = editing(seed, STEPS)
        write_file(document.snapshot, path := folder / f"{seed}.xlsx")
        found[seed] = document.snapshot, steps, path
    return found


@pytest.fixture(scope="module")
def recalculated(program, runs, tmp_path_factory):
    paths = [path for _, _, path in runs.values()]
    return dict(
        zip(runs, recalculate(program("soffice"), tmp_path_factory.mktemp("recalculated"), *paths), strict=True)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_saved_and_reopened_along_the_way(seed, tmp_path):
    for document, steps in editing(seed, STEPS):
        if len(steps) % 5 == 0:
            write_file(document.snapshot, path := tmp_path / "saved.roofline")
            reopened = read_file(path).state
            assert unlike(document.snapshot, evaluate(reopened)) == [], steps
            assert reopened.formats == document.state.formats, steps


def with_views_changed(snapshot, chooser):
    state = snapshot.state
    one, two = chooser.sample(list(snapshot.book.kernels.keys), 2)
    view = state.view_of("Kernels").with_shown([one], chooser.random() < 0.5)
    view = view.with_filter(two, chooser.choice([ColumnFilter(("gemm", "")), ColumnFilter(least=0.1, most=3.0)]))
    state = state.with_view("Kernels", replace(view, sort=(SortKey(one, True), SortKey(two)), widths={two: 12.25}))
    sheet = chooser.choice([name for name in state.sheet_names if name != "Kernels"])
    return state.with_view(sheet, replace(state.view_of(sheet), widths={"1": 30.5}))


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_views_are_saved_and_every_step_is_undone(seed, tmp_path):
    chooser, seen = Random(seed), {}
    for document, steps in editing(seed, STEPS):
        seen[document.state] = document.snapshot
        if len(steps) % 5 == 0:
            document.apply("View", lambda _, now=document: with_views_changed(now.snapshot, chooser))
            seen[document.state] = document.snapshot
    write_file(document.snapshot, path := tmp_path / "saved.roofline")
    assert read_file(path).state.views == document.state.views, steps
    while document.undo():
        assert unlike(document.snapshot, seen.get(document.state) or evaluate(document.state)) == [], steps
    assert document.state.views == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_exported_and_read_back(runs, seed):
    snapshot, steps, path = runs[seed]
    imported = read_file(path)
    assert unlike(snapshot, evaluate(imported.state)) == [], steps
    assert (content(imported.state), imported.report.warnings) == (content(snapshot.state), []), steps


@pytest.mark.parametrize("seed", SEEDS)
def test_recalculated_by_libreoffice(runs, recalculated, seed):
    snapshot, steps, _ = runs[seed]
    assert differences(recalculated[seed], snapshot) == [], steps
