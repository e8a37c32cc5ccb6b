"""A column of kinds is read as one only where it holds Roofline's own words."""

import pytest

from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.writing import write_file
from tests.formats.tables.tables_support import read


def table(folder, title, *words, **mapping):
    path = folder / "kernels.csv"
    path.write_text(
        f"Kernel,GFLOP,GB,{title}\n" + "".join(f"k{n},1,2,{word}\n" for n, word in enumerate(words)), "utf-8"
    )
    return read(path, **mapping).state


@pytest.mark.parametrize(
    ("title", "words", "key"),
    [
        ("Kind", ("GEMM", "attention decode", ""), "kind"),
        ("Type", ("norm", "gemm"), "kind"),
        ("Launch", ("shared", ""), "launch"),
        ("Kind", ("gemm", "conv"), "own.Kind"),
        ("Type", ("forward", "backward"), "own.Type"),
        ("Launch", ("1", "2"), "own.Launch"),
    ],
)
def test_only_known_words_make_the_input(tmp_path, title, words, key):
    state = table(tmp_path, title, *words)
    assert state.kernels.columns.keys() == {"name", "flops", "bytes.memory", key}
    write_file(evaluate(state), tmp_path / "export.csv")
    back = read(tmp_path / "export.csv").state.kernels
    assert back.columns.keys() & {"kind", "launch", f"own.{title}"} == {key}
    assert back[key].texts({}).tolist() == list(words)


def test_any_column_can_be_named_as_the_kind(tmp_path):
    assert table(tmp_path, "Sort", "gemm", "conv", kind="Sort").kernels["kind"].texts({}).tolist() == ["gemm", "conv"]
