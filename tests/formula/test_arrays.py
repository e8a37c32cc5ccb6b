"""The array evaluator against the general engine, on random formulas over cells of every kind."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from roofline_gui.document.array_runs import ArrayRun
from roofline_gui.document.runs import filled_down
from roofline_gui.formula import arrays, numeric
from roofline_gui.formula.address import Area
from roofline_gui.formula.compile import compile_formula
from roofline_gui.formula.engine import Engine
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.values import CellError
from roofline_gui.formula.vector import Vector

ROOT = Path(__file__).parents[2]
ROWS = 40
NUMBERS = [0.0, 1.0, 2.0, 3.0, -1.0, -2.5, 0.1, 0.2, 0.3, -0.3, 0.1 + 0.2, 12.0, 1e300, 1e-300]
OTHERS = [None, None, True, False, "", "a", "A", " b ", "2", "TRUE", "50%", CellError("#N/A"), CellError("#DIV/0!")]
NAMES = {"size": Area("S", 0, 0, 0, 0), "other": Area("S", 1, 3, 1, 3), "all": Area("S", 0, 2, ROWS - 1, 2)}
LEAVES = [
    *["A1", "B1", "C1", "D1", "$C1"] * 2,
    "B2",
    "$D$3",
    "size",
    "other",
    "0",
    "2",
    "0.3",
    '""',
    '"a"',
    '"2"',
    "TRUE",
]
RANGES = ["A1:B1", "A1:D1", "C1:D1", "$A$1:$B$4", "$C$2:$D$5", "A:A", "D:D", "all", "$C$39:$C$50"]
LISTS = ['{1,2,"a"}', "$C$1:$C$30", "$A$2:$D$2", "$D$35:$D$45"]
CRITERIA = ['">0"', '"<=0.3"', '"a"', '"<>a"', '""', '"<>"', '"?*"', "2", "TRUE", "other", '">"&size', '"=0.3"']
ARGUMENTS = {name: {len(each.defaults), each.defaults.count(None)} for name, each in numeric.FUNCTIONS.items()} | {
    **{name: {0} for name in ("PI", "NA", "TRUE", "FALSE")},
    **{name: {2} for name in ("IFERROR", "EXACT", "GCD", "CONCATENATE")},
    **{name: {3} for name in ("MID", "CHOOSE")},
    "IF": {2, 3},
    "LEFT": {1, 2},
    "RIGHT": {1, 2},
}


def expression(pick, depth, function=None):
    def inner():
        return expression(pick, depth - 1)

    if depth <= 0:
        return pick.choice(LEAVES)
    name = function or pick.choice(["operator"] * 25 + ["sign", "IF", "IF"] * 3 + sorted(arrays.FUNCTIONS))
    if name == "operator":
        return f"({inner()}{pick.choice([*numeric.OPERATORS, *numeric.COMPARISONS, '&'])}{inner()})"
    if name == "sign":
        return pick.choice(["-{}", "+{}", "{}%"]).format(inner())
    if name == "MATCH":
        return f"MATCH({inner()},{pick.choice(LISTS)},0)"
    if name == "COUNTBLANK":
        return f"COUNTBLANK({pick.choice(RANGES)})"
    if name.startswith(("SUMIF", "COUNTIF")):
        a, b = pick.choice([("C:C", "A:A"), ("A1:B1", "C1:D1"), ("$D$1:$D$9", "$B$3:$B$11"), ("all", "all")])
        x, y = pick.choices(CRITERIA, k=2)
        forms = {"COUNTIF": (a, x), "COUNTIFS": (a, x, b, y), "SUMIF": (a, x, b), "SUMIFS": (b, a, x, b, y)}
        return f"{name}({','.join(forms[name])})"
    if name in ("SUM", "PRODUCT", "MIN", "MAX", "AVERAGE", "COUNT", "AND", "OR"):
        return f"{name}({','.join(pick.choice([inner(), pick.choice(RANGES)]) for _ in range(pick.randint(1, 3)))})"
    return f"{name}({','.join(inner() for _ in range(pick.choice(sorted(ARGUMENTS.get(name, {1})))))})"


class Cells:
    def __init__(self, pick):
        kinds = NUMBERS, NUMBERS[:8] + OTHERS[:2], NUMBERS + OTHERS[:-2], NUMBERS + OTHERS
        self.columns = [pick.choices(kind, k=ROWS) for kind in kinds]

    def value(self, address):
        return self.columns[address.column][address.row] if address.row < ROWS else None

    def vector(self, _, column, rows):
        return Vector.of([self.columns[column][row] if row < ROWS else None for row in rows.tolist()])

    def used_rows(self, area):
        return np.arange(area.top, min(area.bottom + 1, ROWS))

    def by_the_general_engine(self, run):
        engine, rows = Engine(["S"]), list(range(ROWS))
        for column, values in enumerate(self.columns):
            engine.set_values("S", column, rows, values)
        engine.set_formulas("S", 9, rows, [compile_formula(each, "S", NAMES, ["S"]).code for _, each in run.formulas()])
        engine.evaluate(("S", 9, row) for row in rows)
        return list(engine.values("S", 9, rows).values())


def array_run(text):
    run = filled_down(Formula(text), 0, np.arange(ROWS))
    return run, ArrayRun.of(run, ("S", 9), NAMES, ["S"])


@pytest.mark.parametrize("outermost", ["operator", "sign", *sorted(arrays.FUNCTIONS)])
def test_it_gives_what_the_general_engine_gives(outermost):
    pick, compared = random.Random(outermost), 0
    for turn in range(60 if outermost == "operator" else 6):
        cells, text = Cells(pick), "=" + expression(pick, 1 + turn % 3, outermost)
        run, on_arrays = array_run(text)
        if on_arrays:
            compared += 1
            found = on_arrays.evaluate(cells).spread((ROWS,)).objects().tolist()
            expected = cells.by_the_general_engine(run)
            assert list(map(type, found)) == list(map(type, expected)), text
            # Long sums are added in another order.
            assert found == [pytest.approx(e, rel=1e-13, abs=0) if type(e) is float else e for e in expected], text
    assert compared >= 4


@pytest.mark.parametrize(
    "text",
    [
        "=RANK(A1,A:A)",
        "=SUMIF(C:C,C1,A:A)",
        "=SUM(A$1:A1)",
        "=SUM(A1:A3)",
        "=SUM(A1:B1*2)",
        "=A1:B1",
        "=J2+1",
        "=LET(x,A1,x)",
        "=IF(A1,,2)",
        "=RAND()",
        "=SUMIF($A$1:$A$9,1,$B$1)",
    ],
)
def test_the_rest_goes_to_the_general_engine(text):
    assert array_run(text)[1] is None


def test_the_manual_lists_the_subset():
    section = (
        (ROOT / "docs/formulas.md").read_text("utf-8").partition("## Large tables and sweeps")[2].partition("\n## ")[0]
    )
    table = "".join(line for line in section.splitlines() if line.startswith("|"))
    assert set(re.findall(r"\b[A-Z][A-Z0-9]*\b", table)) == arrays.FUNCTIONS
