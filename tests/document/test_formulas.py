import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from roofline_gui.core import Kernels, Machine, RooflineError, Tier, evaluate
from roofline_gui.document.structure import add_column
from tests.support import PASTED_LET, at, first_cell, typed, value

INVALID = "Invalid Roofline Input"


def test_the_formula_that_people_paste():
    document = typed({"F2": PASTED_LET})
    assert value(document, "F2") == 19.8
    assert value(typed({"B4": "4224"}, document), "F2") == 990
    assert value(typed({"B5": "0"}, document), "F2") == INVALID


@pytest.mark.parametrize("cell", ["B2", "B3", "B4", "B5"])
@pytest.mark.parametrize("entry", ["", "0", "-1", "lots", "=1/0", "5 ms"])
def test_a_bad_input_gives_exactly_the_invalid_text_and_is_marked(cell, entry):
    document = typed({cell: entry})
    assert [value(document, f"B{row}") for row in range(9, 15)] == [INVALID] * 6
    assert document.snapshot.calculator.verdict[0] == INVALID
    assert [place for place in ("B2", "B3", "B4", "B5") if document.snapshot.fault(at(place))] == [cell]


def test_a_small_machine_is_never_shown_as_zero():
    document = typed({"B2": "20 GFLOP/s", "B3": "5 GB/s", "B4": "2", "B5": "1"})
    assert [document.snapshot.text(at(cell)) for cell in ("B2", "B9", "B11")] == ["20 GFLOP/s", "4.00", "0.0100"]
    assert value(typed({"F1": "=B2"}, document), "F1") == 0.02


figures = st.floats(1e-3, 1e5)
optional = st.one_of(st.none(), figures)


@given(figures, figures, figures, figures, optional, optional, optional, optional, st.floats(0.1, 1), st.floats(0.1, 1))
def test_the_calculators_formulas_agree_with_the_core(peak, bandwidth, work, data, up, out, time, latency, sc, sb):
    cells = {"B2": peak, "B3": bandwidth, "B4": work, "B5": data, "B6": time, "C25": up, "C26": out, "B22": latency}
    document = typed({place: repr(n) for place, n in cells.items() if n} | {"B20": f"={sc}", "B21": f"={sb}"})
    tiers = {
        "memory": Tier("HBM", bandwidth * 1e12),
        "scaleup": Tier("NVLink", 450e9),
        "scaleout": Tier("InfiniBand", 50e9),
    }
    machine = Machine(
        "M", {"bf16": peak * 1e12}, tiers, latency=(latency or 0) * 1e-6, sustained_compute=sc, sustained_bandwidth=sb
    )
    moved = {"memory": data * 1e9, "scaleup": up and up * 1e9, "scaleout": out and out * 1e9}
    core = evaluate(Kernels.of(work * 1e9, moved, measured_time=time and time / 1e3), machine)
    expected = [
        machine.ridge_point(),
        core.intensity[0],
        core.attainable[0] / 1e12,
        core.share_of_peak[0],
        core.time[0] * 1e3,
    ]
    assert [value(document, f"B{row}") for row in (9, 10, 11, 12, 14)] == approx(expected, rel=1e-9)
    assert value(document, "B13") == core.verdict[0] == document.snapshot.calculator.verdict[0]
    assert value(document, "B16") == (approx(core.share_of_roof[0]) if time else "")


def test_bytes_on_a_link_that_the_machine_lacks():
    document = typed({"C27": "1"})
    assert value(document, "B13") == document.snapshot.calculator.verdict[0] == "Cannot run here"


def test_a_kernel_follows_a_parameter():
    document = typed(
        {"Parameters!A2": "batch", "Parameters!B2": "8", "Kernels!B2": "=2*batch*4096^2/1e9", "Kernels!C2": "1"}
    )
    assert document.snapshot.kernels.flops[0] == approx(268_435_456)
    assert typed({"Parameters!B2": "16"}, document).snapshot.kernels.flops[0] == approx(536_870_912)


def test_b2_and_b3_are_the_active_machines_cells():
    document = typed({"F1": "500", "B2": "=F1*2", "Machines!C16": "2"})
    assert (value(document, "Machines!C10"), value(document, "B3"), value(document, "B9")) == (1000, 2, 500)
    assert document.snapshot.book.cell(at("Machines!C10")).text == "=Calculator!F1*2"
    assert typed({"F1": "50"}, document).snapshot.machine.peaks["bf16"] == 100e12


def test_free_cells_and_own_columns_read_results():
    document = typed({"Kernels!B2": "66", "Kernels!C2": "11", "Kernels!B3": "4224", "Kernels!C3": "11"})
    document.apply("Add", lambda state: add_column(state, "own.twice"))
    own = first_cell(document, "own.twice")
    typed({own: "=2*J2", "F1": f"=SUM(Kernels!J:J)+{own}", "F2": "=workload_time"}, document)
    assert value(document, "F1") == approx(19.8 + 990 + 39.6)
    typed({"B3": "6.6"}, document)
    assert (value(document, "F1"), value(document, "F2")) == approx((39.6 + 990 + 79.2, 11 / 6.6 + 4224 / 990))


def test_formulas_that_read_many_results_can_wait_for_the_repaint():
    document = typed({"Kernels!B2": "66", "Kernels!C2": "11", "F1": "=Kernels!J2"})
    document.defer_above = 0
    typed({"B3": "6.6"}, document)
    assert (value(document, "Kernels!J2"), document.unsettled) == (approx(39.6), True)
    assert document.settle().value(at("F1")) == approx(39.6)


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("=-2^2", 4),
        ("=ROUND(2.675,2)", 2.68),
        ("=INT(LOG(1000))", 3),
        ("=LOG(8,2)", 3),
        ("=SUM(SEQUENCE(100))", 5050),
        ("=SUM(SEQUENCE(B4))", 2211),
        ("=SUM(B4:B5*B4:B5)", 4477),
        ('=XLOOKUP("Data moved",A2:A5,B2:B5)', 11),
        ('=SUMIF(A2:A5,"Kernel work",B2)', 66),
        ("=SUM(B2:INDEX(B3:B5,2))", 1059.3),
        ("=calculator!b4", 66),
        ("+B4*2", 132),
        ("-5+20", 15),
        ("true", True),
    ],
)
def test_excels_results(formula, result):
    assert value(typed({"F1": formula}), "F1") == approx(result)


@pytest.mark.parametrize(
    ("formula", "code", "words"),
    [
        ("=1/0", "#DIV/0!", "divides by zero"),
        ("=nothing*2", "#NAME?", "no parameter called 'nothing'"),
        ("=A2*2", "#VALUE!", "text where a number"),
        ("=IFERROR(NOSUCH(1),0)", "#NAME?", "NOSUCH is not supported"),
        ("=1+", "#NAME?", "cannot be read"),
        ("=SUM(1;2)", "#NAME?", "commas"),
        ("=Nowhere!A1", "#REF!", "Nowhere"),
        ("=[1]X!A1", "#REF!", "not a cell or a name"),
        ("=A1:A2 C1:C2", "#NAME?", "not supported"),
        ("=B2:B5", "#SPILL!", "several values"),
        ("=SQRT(4,5)", "#N/A", "arguments is wrong for SQRT(number)"),
        ("=SUM( )", "#N/A", "arguments is wrong"),
        ("=SQRT(-1)", "#NUM!", "outside"),
    ],
)
def test_an_error_stays_in_its_cell(formula, code, words):
    document = typed({"F1": formula, "F2": "=B4+1", "B4": "4224"})
    assert str(value(document, "F1")) == code
    assert words in document.snapshot.fault(at("F1"))
    assert (value(document, "F2"), value(document, "B11")) == (4225, 990)


def test_a_cycle_names_its_cells_and_heals():
    document = typed({"F1": "=G1", "G1": "=Kernels!B2", "Kernels!B2": "=Calculator!F1", "H1": "=F1+1", "H2": "=H2"})
    assert "F1 → G1 → Kernels!B2 → F1" in document.snapshot.fault(at("H1"))
    assert "H2 → H2" in document.snapshot.fault(at("H2"))
    assert value(typed({"G1": "4"}, document), "H1") == 5


@pytest.mark.parametrize("cell", ["B3", "B4", "Kernels!B2", "Parameters!B2", "Machines!C21", "Summary!B2"])
@pytest.mark.parametrize("result", ["Calculator!B11", "Kernels!I2", "workload_time", "roof_memory"])
def test_an_input_that_reads_a_result_is_circular(cell, result):
    document = typed({"Kernels!C2": "1", "F1": f"=IFERROR({result},1)", "F2": "=F1", cell: "=Calculator!F2"})
    assert "Circular reference" in document.snapshot.fault(at(cell))
    assert value(typed({"F1": "0.5"}, document), cell) == 0.5


@pytest.mark.parametrize("cell", ["Kernels!B2", "Parameters!B2"])
def test_kernel_inputs_may_not_read_the_machine(cell):
    document = typed({"F1": "=SUM(B2:B5)", cell: "=Calculator!F1"})
    assert "may not depend on the machine" in document.snapshot.fault(at(cell))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ('=INDIRECT("B2")', "INDIRECT is not supported"),
        ("=offset(B2,1,1)", "OFFSET is not supported"),
        ("=1" + "+1" * 4096, "8,192"),
        ("=" + "(" * 65 + "1" + ")" * 65, "64 levels"),
        ("=SUM(SEQUENCE(10000,1000))", "100,000"),
        ("=SUM(SEQUENCE(9999)*SEQUENCE(1,9999))", "100,000"),
        ("=1" + "+1" * 300, "255 operators"),
    ],
    ids=range(7),
)
def test_past_a_limit_nothing_changes(formula, words):
    document = typed({"F1": "1"})
    before = document.state
    with pytest.raises(RooflineError, match=words):
        typed({"F1": formula}, document)
    assert document.state is before


def test_a_formula_just_within_the_limits():
    assert value(typed({"F1": "=1" + " " * 8188 + "+1"}), "F1") == 2
    assert value(typed({"F1": "=" + "ABS(" * 64 + "1" + ")" * 64}), "F1") == 1


def test_an_unreadable_cell_keeps_its_text_and_says_why():
    document = typed({"Kernels!A2": "'=1+1", "Kernels!B2": "11 GB", "Kernels!C2": "11"})
    assert (value(document, "Kernels!A2"), value(document, "Kernels!B2")) == ("=1+1", "11 GB")
    assert "expected a count of operations" in document.snapshot.problem(0)
