import pytest
from pytest import approx

import roofline_gui as roofline
from roofline_gui.formula.address import Address
from tests.libreoffice import recalculate


@pytest.fixture
def tuned():
    before = roofline.new(machine="h100-sxm").add_kernel("a", flops=1e9, bytes=1e9, time=4e-3, count=2)
    before.add_kernel("=gone", flops=1e9, bytes=1e9, time=2e-3)
    after = roofline.new(machine="h100-sxm").add_kernel("a", flops=1e9, bytes=1e9, time=2e-3, count=2)
    return before.diff(after.add_kernel("new", flops=1e9, bytes=1e9, time=1e-3)).document


def test_the_gains_follow_an_edit_in_libreoffice(tuned, program, tmp_path):
    tuned.save(path := tmp_path / "runs.xlsx")
    gain = tuned.loaded.snapshot.book.kernels.index["result.gain"]
    plain, edited = recalculate(program("soffice"), tmp_path, path, (path, {"Kernels!D2": 0.5}))
    cells = Address("Kernels", 1, gain), Address("Kernels", 2, gain), "Runs!E3"
    assert [plain[each] for each in cells] == [approx(2), "", approx(10 / 5)]
    assert [edited[each] for each in cells] == [approx(8), "", approx(10 / 2)]
    assert plain.sheets["Runs"][-1][:5] == ["before", "=gone", 2, 1, "(gone)"]


@pytest.mark.parametrize(("name", "values_only"), [("a.xlsx", False), ("a.xlsx", True), ("a.csv", False)])
def test_before_and_gain_do_not_come_back_as_own_columns(tuned, tmp_path, name, values_only):
    tuned.save(tmp_path / name, values_only=values_only)
    again = roofline.open(tmp_path / name)
    assert not [key for key in again.loaded.state.kernels.columns if key.startswith("own.")]
    assert again.runs == ["before"] * name.endswith("xlsx") and not again.loaded.state.own_sheets
    assert not [text for text in again.warnings if "left out" in text]


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_an_own_column_may_be_called_gain(tmp_path, suffix):
    (table := tmp_path / "k.csv").write_text("Kernel,GFLOP,GB,Time (ms),Gain\na,1,1,2,7\n", "utf-8")
    roofline.open(table, columns={"own": "Gain"}).keep_run().save(path := tmp_path / f"out.{suffix}")
    own = {key: column[0] for key, column in roofline.open(path).loaded.state.kernels.columns.items() if "own." in key}
    assert list(own.values()) == [7]
