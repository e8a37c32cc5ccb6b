import numpy as np
import pytest

from roofline_gui.formula.parse import Formula
from roofline_gui.formula.remap import Moves, remapped
from roofline_gui.formula.rewrite import LineMap

# Kernels has gained a column after its B and lost its E. Summary has gained a row after its third.
MOVES = {
    "Kernels": Moves(None, LineMap(np.array([0, 1, 3, 4, -1]), 0)),
    "Summary": Moves(LineMap(np.array([0, 1, 2, 4]), 1), None),
}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("=B4+$B$9+Kernels!C2+Machines!C9", "=B5+$B$10+Kernels!D2+Machines!C9"),
        ("=SUM(Kernels!C:D)", "=SUM(Kernels!D:E)"),
        ("=SUM(B2:B6, 1)", "=SUM(B2:B3,B5:B7, 1)"),
        ("=MAX( Kernels!B2:D2 )", "=MAX( Kernels!B2:B2,Kernels!D2:E2 )"),
        ("=SUM(B:B)", "=SUM(B$1:B$3,B$5:B$1048576)"),
        ('=VLOOKUP("a",Kernels!A:D,4,FALSE)', '=VLOOKUP("a",Kernels!A:E,5,FALSE)'),
        ('=VLOOKUP("a",Kernels!A:D, 2 ,FALSE)', '=VLOOKUP("a",Kernels!A:E, 2 ,FALSE)'),
        ('=VLOOKUP("Work",A:B,2,FALSE)', '=VLOOKUP("Work",A:B,2,FALSE)'),
        ('=HLOOKUP("Value",A1:B9,4,FALSE)', '=HLOOKUP("Value",A1:B10,5,FALSE)'),
        ("=INDEX(B2:B9,3)+INDEX(Kernels!B2:D2,2)", "=INDEX(B2:B10,4)+INDEX(Kernels!B2:E2,3)"),
        ("=INDEX(Kernels!A:D,MAX(1,2),3)", "=INDEX(Kernels!A:E,MAX(1,2),4)"),
        ("=ROW(B2)+COLUMN()", "=ROW(B2)+COLUMN()"),
    ],
)
def test_a_formula_goes_on_reading_what_it_read(old, new):
    assert remapped(Formula(old), "Summary", MOVES) == (Formula(new), True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("=Kernels!E2", "=#REF!"),
        ("=SUM(Kernels!D2:F2)", "=SUM(#REF!)"),
        ("=SUM(2*B2:B6)", "=SUM(2*B2:B7)"),
        ("=SUM((B2:B6))", "=SUM((B2:B7))"),
        ('=VLOOKUP("a",Kernels!A:D,2+2,FALSE)', '=VLOOKUP("a",Kernels!A:E,2+2,FALSE)'),
        ('=MATCH("Work",A:A,0)', '=MATCH("Work",A:A,0)'),
        ("=ROW()", "=ROW()"),
        ("=ROW(B4)", "=ROW(B5)"),
    ],
)
def test_where_that_is_not_certain_it_says_so(old, new):
    assert remapped(Formula(old), "Summary", MOVES) == (Formula(new), False)
