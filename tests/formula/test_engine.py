"""The results depend on what the cells hold, and never on the edits that led there."""

import random
from pathlib import Path

import pytest

from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.reading import read_file
from roofline_gui.formula.engine import Engine
from roofline_gui.formula.values import CIRCULAR, CellError
from tests.support import typed, value

FORMS = [
    *("={0}+1", "={0}*{1}", "=IFERROR({0},4)", "=IF({0}>2,{1},7)", "=SUM({0}:{1})", "=COUNT({0}:{1})", "=SUM(B:B)"),
    *("=INDEX(A:A,{0})", '=SUMIF(A1:A4,">1",{0})', "=SUM({0}:INDEX(C:C,2))", "=COUNTIF(C1:C99,{0})", "=SUM(2:2)"),
    *("=SUBTOTAL(9,{0}:{1})", "=RANK({0},A:A)", "=NOSUCH()", "=ISBLANK({0})"),
]


def put(engine, cell, content):
    if isinstance(content, str) and content.startswith("="):
        engine.set_formulas("S", cell[0], [cell[1]], [content])
    else:
        engine.set_values("S", cell[0], [cell[1]], [content])


def shown(engine):
    engine.evaluate()
    return [list(map(repr, engine.values("S", column, range(4)).values())) for column in range(3)]


@pytest.mark.parametrize("seed", range(30))
def test_any_history_gives_what_a_fresh_engine_does(seed):
    chance, live, cells = random.Random(seed), Engine(["S"]), {}
    for _ in range(40):
        addresses = [f"{chance.choice('ABC')}{chance.randint(1, 4)}" for _ in range(2)]
        content = chance.choice([None, 1.0, 2.0, 3.0, "a", *[chance.choice(FORMS).format(*addresses)] * 5])
        cells[cell := (chance.randrange(3), chance.randrange(4))] = content
        put(live, cell, content)
        fresh = Engine(["S"])
        for each in chance.sample(list(cells), len(cells)):
            put(fresh, each, cells[each])
        assert shown(live) == shown(fresh), cells


def one_by_one(cells):
    document = typed({})
    for place, text in cells.items():
        typed({place: text}, document)
    return document


def test_index_over_a_column_that_a_sum_also_reads_is_no_cycle():
    document = one_by_one({"F3": "=G1", "F1": "=INDEX(G:G,2,1)", "F2": "=SUM(G1:G3)"})
    assert [value(document, cell) for cell in ("F1", "F2", "F3")] == [0, 0, 0]


@pytest.mark.parametrize("step", [1, -1])
def test_a_cycle_through_sumif_is_one_in_any_order(step):
    cells = {"F1": "1", "F2": "1", "G1": "4", "G2": "=H1", "H1": "=SUMIF(F1:F2,1,G1)"}
    document = one_by_one(dict(list(cells.items())[::step]))
    assert value(document, "H1") == value(document, "G2") == CellError(CIRCULAR)
    assert value(typed({"G2": "2"}, document), "H1") == 6


def test_a_chain_longer_than_pythons_stack():
    engine = Engine(["S"])
    engine.set_formulas("S", 0, range(3000), [f"=A{row + 2}+1" for row in range(3000)])
    engine.evaluate()
    assert engine.values("S", 0, [0]) == {0: 3000}


def test_ranges_that_grow_share_their_columns_index():
    names = [f"k{row % 7}" for row in range(200)]
    engine = Engine(["S"])
    engine.set_values("S", 0, range(200), names)
    engine.set_formulas("S", 1, range(2, 200), [f"=COUNTIF(A$3:A{row},A{row})" for row in range(3, 201)])
    engine.evaluate()
    assert engine.values("S", 1, range(2, 200)) == {row: names[2 : row + 1].count(names[row]) for row in range(2, 200)}


def test_a_range_inside_a_function_reaches_the_verdict():
    snapshot = evaluate(read_file(Path(__file__).parent / "range_in_function.roofline").state)
    assert snapshot.kernels.flops.max() == pytest.approx(4020e9)
