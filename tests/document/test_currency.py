import pytest

from roofline_gui.analysis.scenarios import WhatIf, add_what_if
from roofline_gui.document.book import Book
from roofline_gui.document.currency import currency_of
from roofline_gui.document.edits import type_into
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State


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
