import csv
from dataclasses import replace

import pytest

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.writing import write_file
from tests.formats.workbook.documents import AWKWARD_NAMES, EDGE_ROWS, edge_cases, named, table, with_formulas


def csv_rows(state, folder):
    write_file(evaluate(state), folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_inputs_results_and_own_columns(tmp_path):
    first = csv_rows(with_formulas(), tmp_path)[0]
    assert [first[key] for key in ("Kernel", "Work (GFLOP)", "Measured (ms)", "Owner")] == [
        "decode",
        "66",
        "4.5",
        "team 2",
    ]
    assert (first["Verdict"], float(first["Attainable (TFLOP/s)"])) == ("Memory-Bandwidth Bound", pytest.approx(18))
    assert "Longest (ms)" not in first


def test_csv_of_an_empty_table_has_the_calculators_kernel(tmp_path):
    (row,) = csv_rows(State(), tmp_path)
    assert (row["Kernel"], float(row["Attainable (TFLOP/s)"])) == ("Your kernel", pytest.approx(19.8))


def test_names_in_csv_are_no_formulas_and_come_back_unchanged(tmp_path):
    rows = csv_rows(named(AWKWARD_NAMES), tmp_path)
    assert not any(text.startswith(tuple("=+-@\t\r")) for row in rows for text in row.values())
    assert evaluate(read_file(tmp_path / "out.csv").state).kernels.name.tolist() == AWKWARD_NAMES


def test_csv_comes_back_with_the_same_verdicts(tmp_path):
    # The table reader works out bytes that are missing from an intensity, which gives that row a time.
    rows = [row for row in EDGE_ROWS if row.get("name") != "intensity and FLOPs"]
    state = replace(edge_cases("full"), kernels=table(rows))
    csv_rows(state, tmp_path)
    again = read_file(tmp_path / "out.csv").state
    ours = evaluate(state)
    theirs = evaluate(State(kernels=again.kernels, machines=state.machines, workload=state.workload))
    assert [v for v in theirs.results.verdict if v] == [v for v in ours.results.verdict if v]
    assert theirs.totals.time == pytest.approx(ours.totals.time, rel=1e-12)


def test_the_suffix_chooses_the_format(tmp_path):
    write_file(evaluate(with_formulas()), tmp_path / "a.ROOFLINE")
    assert len(read_file(tmp_path / "a.ROOFLINE").state.kernels) == 3
    with pytest.raises(RooflineError, match=r"must end in \.xlsx, \.csv or \.roofline"):
        write_file(evaluate(State()), tmp_path / "a.xls")


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
def test_a_missing_folder_is_named(name, tmp_path):
    with pytest.raises(RooflineError, match="its folder does not exist"):
        write_file(evaluate(State()), tmp_path / "absent" / name)


@pytest.mark.parametrize("code", [*range(1, 32), 0x7F, 0x85, 0x2028], ids=hex)
def test_control_characters_in_names_come_back_from_csv(code, tmp_path):
    names = [f"a{chr(code) * 60}b", f"c{chr(code)};d"]
    assert write_file(evaluate(named(names)), tmp_path / "out.csv") == []
    assert evaluate(read_file(tmp_path / "out.csv").state).kernels.name.tolist() == names


def test_a_nul_in_a_name_becomes_a_sign_and_that_is_said(tmp_path):
    (note,) = write_file(evaluate(named(["a\0b", "c\0"])), tmp_path / "out.csv")
    assert "NUL" in note
    assert evaluate(read_file(tmp_path / "out.csv").state).kernels.name.tolist() == ["a␀b", "c␀"]
