import numpy as np
import pytest

from roofline_gui.document import clipboard_text
from roofline_gui.document.blocks import Block
from roofline_gui.document.clipboard import Clip, Target, paste_clip, paste_text
from roofline_gui.document.fill import fill
from roofline_gui.formula.address import parse_reference
from tests.support import PASTED_LET, source, typed, value


def block(text):
    reference = parse_reference(text)
    rows, columns = np.arange(reference.top, reference.bottom + 1), range(reference.left, reference.right + 1)
    return Block(reference.sheet or "Calculator", rows, columns)


def target(text):
    cells = block(text)
    return Target(cells, len(cells.rows), len(cells.columns))


def paste(document, place, what, **options):
    if isinstance(what, str):
        pasted = paste_text(document.state, target(place), clipboard_text.split_cells(what), **options)
    else:
        pasted = paste_clip(document.state, target(place), what, **options)
    document.apply("Paste", lambda _: pasted.state)
    return pasted.remarks


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a\t1\r\nb\t2\r\n", [["a", "1"], ["b", "2"]]),
        ('"two\nlines"\t"say ""hi"""\n', [["two\nlines", 'say "hi"']]),
        ('"a\tb"\t\n5" disk\t"x" y', [["a\tb", ""], ['5" disk', '"x" y']]),
        ("a\n\nb\t1", [["a", ""], ["", ""], ["b", "1"]]),
        ("=LET(a, 1,\n  a+1)\n", [["=LET(a, 1, a+1)"]]),
        ("=1\n=2", [["=1"], ["=2"]]),
        (PASTED_LET, [[PASTED_LET]]),
    ],
)
def test_splitting_what_other_programs_copy(text, rows):
    assert clipboard_text.split_cells(text) == rows


@pytest.mark.parametrize(
    ("text", "decimal", "numbers", "doubts"),
    [
        ("4,224\t2.5", ",", [4224, 2.5], 0),
        ("4.224\t2,5", ".", [4224, 2.5], 0),
        ("4,224\t0,125", ".", [4.224, 0.125], 0),
        ("1,234,567\t4,224", ",", [1234567, 4224], 0),
        ("4\u202f224,5\t1,5E-3", ".", [4224.5, 0.0015], 0),
        ("4,224\t11", ".", [4224, 11], 1),
        ("4,224\t11", ",", [4.224, 11], 1),
    ],
)
def test_numbers_show_their_decimal_mark_or_the_paste_says_so(text, decimal, numbers, doubts):
    document = typed({})
    remarks = paste(document, "Kernels!B2", text, decimal=decimal)
    assert ([value(document, "Kernels!B2"), value(document, "Kernels!C2")], len(remarks)) == (numbers, doubts)


def test_a_paste_grows_the_table_and_names_stay_text():
    document = typed({})
    paste(document, "Kernels!A2", "=cmd()\t=6*11\t11 GB\n007\t4224\t11\n")
    assert document.snapshot.kernels.name.tolist() == ["=cmd()", "007"]
    assert document.snapshot.results.intensity.tolist() == [6, 384]


def test_one_value_fills_the_selection_and_spares_results():
    document = typed({"Kernels!A4": "last"})
    remarks = paste(document, "Kernels!G2:H4", "attention")
    assert document.snapshot.kernels.group.tolist() == ["attention"] * 3
    assert "3 values were not pasted, because their cells cannot be edited" in remarks[0]


def test_copying_shifts_formulas_unless_only_values_are_wanted():
    document = typed({"F1": "2", "F2": "3", "G1": "=F1*$F$1"})
    clip = Clip(document.snapshot, block("G1"))
    paste(document, "G2", clip)
    paste(document, "G3", clip, values_only=True)
    paste(document, "G4", Clip(document.snapshot, block("B10")))
    assert source(document, "G2") == "=F2*$F$1"
    assert [document.state.free[row, 6] for row in (2, 3)] == [4, 6]


def test_a_quantity_keeps_its_meaning_in_a_cell_of_another_unit():
    document = typed({"B3": "900 GB/s"})
    paste(document, "B25", Clip(document.snapshot, block("B3")))
    assert (value(document, "B3"), value(document, "B25")) == (0.9, 900)


def test_a_quantity_is_a_number_in_a_free_cell():
    document = typed({"B4": "4.224 TFLOP"})
    paste(document, "F2", Clip(document.snapshot, block("B4")))
    assert value(document, "F2") == 4224


@pytest.mark.parametrize("text", ["80%\n100%\n", "0.8\n1\n", "80\n100\n"])
def test_percentages_survive_the_clipboard(text):
    document = typed({"B21": "5"})
    paste(document, "B20", text)
    assert (value(document, "B20"), value(document, "B21")) == (0.8, 1)
    assert clipboard_text.tab_separated(document.snapshot, block("B20:B21")) == "80%\n100%\n"


def test_a_name_does_not_decide_the_decimal_mark():
    document = typed({})
    assert len(paste(document, "Kernels!A2", "3,3 conv\t1.234\t2.500")) == 1
    assert value(document, "Kernels!B2") == 1.234


def test_cutting_takes_references_along():
    document = typed({"F1": "2", "F2": "=F1+G1", "H1": "=SUM(F1:F2)", "H2": "=Kernels!B2", "Kernels!B2": "9"})
    paste(document, "Kernels!B2", Clip(document.snapshot, block("F1:F2"), cut=True))
    assert [source(document, c) for c in ("Kernels!B3", "H1", "H2")] == [
        "=B2+Calculator!G1",
        "=SUM(Kernels!B2:B3)",
        "=#REF!",
    ]
    assert (value(document, "F1"), value(document, "H1")) == (None, 4)


def test_text_for_other_programs():
    document = typed({"Kernels!A2": "'=cmd()", "Kernels!B2": "=1/3", "Kernels!A3": 'a\t"b"', "Kernels!B3": "500 MFLOP"})
    text = clipboard_text.tab_separated(document.snapshot, block("Kernels!A2:B3"))
    assert text == '\'=cmd()\t0.3333333333333333\n"a\t""b"""\t0.5\n'
    assert clipboard_text.tab_separated(document.snapshot, block("Kernels!B3"), ",") == "0,5\n"
    paste(document, "Kernels!A4", text)
    assert document.snapshot.kernels.name.tolist()[2:] == ["=cmd()", 'a\t"b"']


def test_markdown():
    document = typed({"Kernels!A2": "a|<b>", "Kernels!B2": "4224"})
    assert clipboard_text.markdown(document.snapshot, block("Kernels!A2:B2")).splitlines() == [
        "| Kernel | Work (GFLOP) |",
        "| --- | ---: |",
        r"| a\|\<b\> | 4,224 |",
    ]


@pytest.mark.parametrize(
    ("column", "seeds", "filled"),
    [
        ("B", ["1", "2", "3"], [4, 5]),
        ("B", ["0.1", "0.2"], [0.3, 0.4]),
        ("B", ["7"], [7, 7]),
        ("B", ["1", "2", "4"], [16 / 3, 41 / 6]),
        ("B", ["100 MFLOP", "200 MFLOP"], [0.3, 0.4]),
        ("B", ["5", "=B2*2"], [5, 10]),
        ("A", ["layer 09"], ["layer 10", "layer 11"]),
        ("A", ["a", "b"], ["a", "b"]),
        ("F", ["FP16"], ["FP16", "FP16"]),
    ],
)
def test_the_fill_handle_continues_as_excel_does(column, seeds, filled):
    document, last = typed({f"Kernels!{column}{row}": seed for row, seed in enumerate(seeds, 2)}), len(seeds) + 1
    cells = block(f"Kernels!{column}2:{column}{last}"), block(f"Kernels!{column}{last + 1}:{column}{last + 2}")
    document.apply("Fill", lambda state: fill(state, *cells))
    assert [value(document, f"Kernels!{column}{last + step}") for step in (1, 2)] == pytest.approx(filled)


def test_filling_backwards_and_across():
    document = typed({"H5": "10", "I5": "20"})
    document.apply("Fill", lambda state: fill(state, block("H5:I5"), block("F5:G5"), backwards=True))
    assert (value(document, "F5"), value(document, "G5")) == (-10, 0)
