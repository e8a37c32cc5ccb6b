import re
from dataclasses import replace

import pytest

from roofline_gui.analysis.cards import Card, cards_of, change_between
from roofline_gui.analysis.cards.pins import pins, toggle_pin
from roofline_gui.analysis.knobs import knob_text, knobs_of
from roofline_gui.core import EXAMPLE_MACHINE
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.document import Document
from roofline_gui.document.edits import set_parameter, type_into
from roofline_gui.document.own_sheets import rename_sheet
from roofline_gui.document.state import Fact, OwnSheet, Parameter, Scenario, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.document.workloads import Better
from roofline_gui.formats.model_config import load_model
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS
from tests.cards import llama
from tests.support import at
from tests.workloads.building import built

TABLE = {"name": ["a", "b"], "flops": [66.0, 990.0], "bytes.memory": [9.9, 0.33]}
"""3 ms of memory and 1 ms of compute."""


def cards(state, on_calculator=False):
    return cards_of(Document(state).snapshot, on_calculator)


def figures(state, on_calculator=False):
    return {card.title: f"{card.value} {card.unit}".strip() for card in cards(state, on_calculator)[1:]}


def test_a_new_document():
    assert cards(State(), True)[0].value == "Memory-Bandwidth Bound"
    assert figures(State(), True) == {
        "Speed at best": "19.8 TFLOP/s",
        "Time at best": "3.33 ms",
        "Intensity": "6.00 FLOP/B",
        "Share of peak at best": "2.0 %",
    }


def test_an_invalid_input_takes_the_first_card_and_blanks_the_figures():
    first, *others = cards(type_into(State(), at("Calculator!B3"), "fast"), True)
    assert (first.tone, first.value, first.place) == ("trouble", "Invalid Roofline Input", at("Calculator!B3"))
    assert "B3" in first.note and {card.value for card in others} == {"–"}


def test_the_bar_divides_the_best_case_time_where_the_machine_has_no_figures():
    state = State(kernels=Table.of(TABLE))
    assert [part[:2] for part in cards(state)[0].bar] == [
        ("memory", pytest.approx(0.75)),
        ("compute", pytest.approx(0.25)),
    ]
    assert figures(state)["Time at best"] == "4.00 ms"


def test_an_expected_figure_has_its_range_and_its_best_case():
    expected = {"general.launch": 0.0, "general.compute": 0.5, "general.bandwidth": 0.5, "general.error": 0.25}
    machine = replace(EXAMPLE_MACHINE, expected=expected)
    state = State(kernels=Table.of({"flops": [0.001], "bytes.memory": [9.9]}), machines=(Scenario(machine),))
    time = cards(state)[1]
    # 3 ms at half the bandwidth, within a factor of 1.25.
    assert time.text == "Time, expected: 6.00 ms; likely 4.8–7.5 · at best 3.00"


def test_rounding_never_puts_an_end_of_the_range_beyond_the_best_case():
    expected = {"general.launch": 0.0, "general.compute": 1.0, "general.bandwidth": 0.999, "general.error": 0.25}
    machine = replace(EXAMPLE_MACHINE, expected=expected)
    state = State(kernels=Table.of({"flops": [0.001], "bytes.memory": [2.3628]}), machines=(Scenario(machine),))
    # 716 µs at best and 717 expected, so the range must not start at 720.
    assert cards(state)[1].note == "likely 716–900 · at best 716"


def test_a_row_that_is_left_out_is_named():
    state = type_into(State(kernels=Table.of(TABLE)), at("Kernels!B3"), "-1")
    first = cards(state)[0]
    assert (first.value, first.note[:3], first.place) == ("1 of 2 rows left out", "b: ", at("Kernels!A3"))


def test_a_profile_has_its_own_figures_and_a_row_with_only_a_time_is_no_trouble():
    columns = {key: [*cells, None] for key, cells in TABLE.items()} | {"time": [30.0, 10.0, 10.0]}
    state = State(kernels=Table.of(columns))
    assert cards(state)[0].value == "Running at 10% of the roof"
    assert figures(state) == {
        "Kernel time, measured": "50.0 ms",
        "Time at best": "4.00 ms",
        "Share of roof": "10.0 %",
        "Headroom": "36.0 ms",
        "Counted": "80.0 % of the time",
    }


def test_a_model_that_does_not_fit_says_so_first():
    first, *_, memory = cards(llama(tp="1"))
    # 70.55 billion weights of two bytes, and 32 × 2,048 tokens of 327,680 bytes.
    assert (first.value, first.note[:22]) == ("Does not fit in memory", "A device needs 163 GB ")
    assert (memory.value, memory.tone) == ("163", "trouble")
    assert cards(llama())[-1].unit.endswith("GB: fits")


def test_a_wrong_parameter_is_named():
    first = cards(set_parameter(llama(), "batch", -1.0))[0]
    assert (first.tone, first.value) == ("trouble", "Invalid Roofline Input") and "batch" in first.note


def test_a_pinned_cell_has_its_label_and_unit_and_there_is_room_for_five():
    state = State(summary=table_of([Fact("Twice", Formula("=Calculator!B5*2000"), "GB")]))
    row = Document(state).snapshot.book.summary.offset + 1
    state = toggle_pin(state, at(f"Summary!B{row}"))
    assert cards(state, True)[-1].text.startswith("Twice: 22.0 TB")
    for cell in ("B2", "B3", "B9", "B13"):
        state = toggle_pin(state, at(f"Calculator!{cell}"))
    shown = ["22.0 TB", "990 TFLOP/s", "3.30 TB/s", "300 FLOP/B", "Memory-Bandwidth Bound"]
    assert list(figures(state, True).values()) == shown
    with pytest.raises(RooflineError, match="room for 5"):
        toggle_pin(state, at("Calculator!B4"))
    assert len(pins(toggle_pin(state, at("Calculator!B2")))) == 4


def test_a_pin_on_a_sheet_of_your_own_follows_its_name():
    state = replace(State(), own_sheets=(OwnSheet("My notes", {(0, 0): "Budget", (0, 1): 12.0}),))
    state = rename_sheet(toggle_pin(state, Address("My notes", 0, 1)), "My notes", "Plan B")
    assert cards(state, True)[-1].text == "Budget: 12; Plan B B1"


def test_workloads_take_turns_at_the_knobs_and_a_shared_one_comes_once():
    state = llama()
    state = add_workload(state, read_request(BUILDERS["attention"], {}, state, load_model, True)).state
    state = add_workload(state, read_request(BUILDERS["attention"], {}, state, load_model, True)).state
    labels = [knob.label for knob in knobs_of(Document(state).snapshot.book, False)[0]]
    assert labels[:5] == ["Batch", "Context", "Weight size in bits", "Heads (2)", "Heads (3)"]


@pytest.mark.parametrize(
    ("before", "now", "change"),
    [(10, 18, (True, "1.8×", True)), (10, 9, (False, "10%", False)), (10, 10.01, None), (0, 1, None), (-1, 1, None)],
)
def test_the_change_in_a_figure(before, now, change):
    assert change_between(before, Card("", "", "", number=now, better=Better.HIGHER)) == change


def test_a_time_and_its_rate_move_by_the_same_factor():
    time, rate = (Card("", "", "", number=now) for now in (20, 5))
    assert [change_between(10, time)[:2], change_between(10, rate)[:2]] == [(True, "2.0×"), (False, "2.0×")]


def test_the_users_own_numbers_are_knobs_and_their_formulas_are_not():
    state = State(parameters=table_of([Parameter("n", 4.0), Parameter("twice", Formula("=2*n"))]))
    knobs, inputs = knobs_of(Document(state).snapshot.book, True)
    assert ([(knob.label, knob.place) for knob in knobs], inputs) == ([("n", at("Parameters!B2"))], 1)
    assert knobs_of(Document(llama()).snapshot.book, True)[0] == []


def test_a_builders_warning_is_on_the_first_card_until_it_is_mended():
    state = llama(batch="1", context="9000")
    first = cards(state)[0]
    assert (first.value, first.place.sheet) == ("Memory-Bandwidth Bound", "Summary")
    assert "made for at most 8,192 tokens" in first.warning and first.warning in first.text
    assert not cards(set_parameter(state, "context", 2048.0))[0].warning


def test_a_count_has_no_space_where_its_unit_would_be():
    snapshot = built("llm", model="llama-3.1-8b", phase="serve", request_rate=500)
    card = next(each for each in cards_of(snapshot, False) if each.title.startswith("Devices needed"))
    assert re.match(r"It is likely to be from [\d,]+ to [\d,]+, and is [\d,]+ at best\.", card.detail)


def test_a_knob_rounds_what_a_formula_gives_and_not_what_was_typed():
    rows = [Parameter("bits", Formula("=8+61/256")), Parameter("typed", 4.8944), Parameter("n", Formula("=2^10"))]
    snapshot = Document(State(parameters=table_of(rows))).snapshot
    assert [knob_text(snapshot, Address("Parameters", row, 1)) for row in (1, 2, 3)] == ["8.24", "4.8944", "1,024"]
