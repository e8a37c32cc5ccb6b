import openpyxl
import pytest

from roofline_gui.analysis.scenarios import WhatIf, add_what_if
from roofline_gui.document.book import Book
from roofline_gui.document.currency import currency_of
from roofline_gui.document.edits import type_into
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import Scenario, State
from roofline_gui.formats import machine_toml
from roofline_gui.formats.json_report import workload_json
from roofline_gui.formats.writing import write_file


def priced(text):
    return type_into(State(), Book(State()).machines.address("price", 0), text)


@pytest.mark.parametrize(
    ("text", "price", "currency"),
    [
        ("$2.50", 2.5, "$"),
        ("€ 2.50", 2.5, "€"),
        ("2.50€", 2.5, "€"),
        ("£2.50/h", 2.5, "£"),
        ("¥1,200", 1200, "¥"),
        ("2.50 USD", 2.5, "USD"),
        ("eur 2.50 per hour", 2.5, "EUR"),
        ("$2.50 CAD", 2.5, "CAD"),
        ("2.50", 2.5, ""),
    ],
)
def test_a_price_may_name_its_currency(text, price, currency):
    state = priced(text)
    assert (evaluate(state).machine.price, currency_of(state)) == (price, currency)


@pytest.mark.parametrize("text", ["$", "$2.50€", "2.50 GB", "$2.5.0", "$2.50/month", "$-1"])
def test_what_is_no_price_per_hour_is_a_fault(text):
    snapshot = evaluate(priced(text))
    assert "Price per hour" in snapshot.fault(snapshot.book.machines.address("price", 0))


def test_a_what_if_has_the_currency_of_its_original():
    assert currency_of(add_what_if(evaluate(priced("£3")), 0, WhatIf.BANDWIDTH), 1) == "£"


@pytest.mark.parametrize(("text", "currency"), [("€2.50", "€"), ("2.50 CHF", "CHF"), ("2.50", "")])
def test_a_preset_keeps_its_price_with_the_currency(text, currency):
    machine = machine_toml.parse(machine_toml.dumps(evaluate(priced(text)).machine), "mine").machine
    state = State(machines=(Scenario(machine),))
    assert (machine.price, currency_of(state)) == (2.5, currency)
    assert workload_json(evaluate(state))["machine"]["currency"] == (currency or None)
    assert evaluate(type_into(state, Book(state).machines.address("price", 0), "3")).machine.currency == ""


def test_a_workbook_shows_the_currency_of_its_costs(tmp_path):
    write_file(evaluate(priced("£3")), tmp_path / "priced.xlsx")
    book = openpyxl.load_workbook(tmp_path / "priced.xlsx")
    assert '"£"' in next(row[1] for row in book["Summary"].rows if row[0].value == "Cost").number_format
    assert ("Currency", "£") in [row[:2] for row in book["Compare"].values]
