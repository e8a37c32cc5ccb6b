"""Pictures and costs of a sweep and a search. The kernel is 66 GFLOP for each batch item over a fixed 11 GB."""

from dataclasses import replace

import pytest

import roofline_gui as roofline
from roofline_gui.document.state import Fact, table_of
from roofline_gui.formats import native
from roofline_gui.formula.parse import Formula
from tests.comparing import FAST, SLOW, llm_like, on


@pytest.fixture
def document(tmp_path, qapp):
    machines = on(None, replace(SLOW, currency="£"), replace(FAST, price=7.2, currency="£")).machines
    cost = Fact("Cost of a million", Formula("=workload_cost*1E6"), key="million_cost")
    native.write(replace(llm_like(), machines=machines, summary=table_of([cost])), tmp_path / "priced.roofline")
    return roofline.open(tmp_path / "priced.roofline")


def picture(study, folder):
    study.save(folder / "chart.svg")
    return (folder / "chart.svg").read_text(encoding="utf-8")


def test_a_sweep_is_drawn_as_its_plot_on_request_and_has_its_currency(document, tmp_path):
    # 11 ms at 3.60 an hour, a million times.
    assert "£11.0" in str(document.sweep("batch", "1:4", show="million_cost"))
    assert "Operational intensity" in picture(document.sweep("batch", "1:4"), tmp_path)
    plot = picture(document.sweep("batch", "1:4", show="million_cost", plot=True), tmp_path)
    assert "Cost of a million (£)" in plot and "Slow" in plot and "Operational intensity" not in plot
    assert ["11", "£"] in [line.split()[-2:] for line in str(document).splitlines()]


def test_a_search_is_drawn_as_its_trade_off(document, tmp_path):
    found = document.search({"batch": "1:256"}, maximize="throughput", where="million_cost<=£50")
    assert all(words in picture(found, tmp_path) for words in ("Cost of a million (£)", "at most £50", "Attainable"))
