"""Searches against hand calculations, and against trying each candidate through the document."""

import math
import tracemalloc
from dataclasses import replace
from itertools import product

import pytest
from pytest import approx

from roofline_gui.analysis.scenarios import add_scenarios
from roofline_gui.analysis.search import read_condition, read_problem, search, usual_setups, with_point, with_setup
from roofline_gui.analysis.search.form import with_machines
from roofline_gui.core.errors import RooflineError
from roofline_gui.document import batch as batches
from roofline_gui.document.book import Book
from roofline_gui.document.edits import set_parameter, type_into
from roofline_gui.document.machine_edits import activate
from roofline_gui.document.own_values import with_own_values
from roofline_gui.document.progress import Cancelled
from roofline_gui.document.recalculation import Recalculator, evaluate
from roofline_gui.document.searches import Aim, Condition, SearchSetup, Varied
from roofline_gui.document.state import PARAMETERS, Fact, Parameter, Scenario, State, table_of
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.reading import read_file
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.address import Address
from roofline_gui.formula.parse import Formula
from tests.comparing import FAST, SLOW, llm_like, machine, table, with_batch
from tests.document.test_batch import built, close


def asking(state, vary, *where, **others):
    """`vary` has each input's range. The goal is a keyword: `maximize` or `minimize`."""
    goal = Aim(others.pop("maximize"), True) if "maximize" in others else Aim(others.pop("minimize"), False)
    ids = tuple(each.base.id for each in state.machines)
    varied = tuple(Varied(*pair) for pair in vary.items())
    return SearchSetup(varied, tuple(map(read_condition, where)), goal, ids, **others)


def found(state, *question, **others):
    return search(evaluate(state), asking(state, *question, **others))


def on(state, *machines):
    return replace(state, machines=tuple(Scenario(each, kept=True) for each in machines))


def priced(state, *prices):
    for index, price in enumerate(prices):
        state = type_into(state, Book(state).machines.address("price", index), price)
    return state


def each_through_the_document(state, values):
    """The column, the values and the facts of each candidate that passes its check and fits."""
    recalculator = Recalculator()
    for column, candidate in product(range(len(state.machines)), product(*values.values())):
        tried = activate(state, column)
        for name, value in zip(values, candidate, strict=True):
            tried = set_parameter(tried, name, value)
        snapshot = recalculator.evaluate(tried)
        if (facts := snapshot.facts())["status"] == "OK" and facts["fits"]:
            yield column, dict(zip(values, candidate, strict=True)), facts | {"devices": snapshot.named("devices")}


BRUTE_FORCE = {
    "serving": (
        {"model": "llama-3-70b", "phase": "serve", "tp": "8"},
        {"tp": [1.0, 2.0, 3.0, 4.0, 8.0], "batch": [1.0, 16.0, 64.0, 900.0], "dp": [1.0, 2.0]},
        ("expected_time_per_token", 0.025),
        "expected_tokens_per_second_per_device",
    ),
    "training": (
        {"model": "llama-3.1-8b", "phase": "train", "batch": "16"},
        {"tp": [1.0, 2.0, 8.0], "pp": [1.0, 2.0], "recompute": ["none", "selective", "full"]},
        ("memory_per_device", 60e9),
        "expected_mfu",
    ),
}


@pytest.mark.parametrize("case", BRUTE_FORCE)
def test_the_answer_is_that_of_brute_force(case, monkeypatch):
    monkeypatch.setattr(batches, "_CHUNK_CELLS", 12_000)
    options, values, (limited, limit), goal = BRUTE_FORCE[case]
    state = add_scenarios(built(("llm", options)), [find_machine("mi300x")])
    ranges = {name: ",".join(map(str, each)) for name, each in values.items()}
    unit = "s" if "time" in limited else "B"
    result = found(state, ranges, f"{limited}<={limit}{unit}", maximize=goal)
    valid = list(each_through_the_document(state, values))
    feasible = [each for each in valid if each[2][limited] <= limit]
    assert 0 < len(feasible) < len(valid) < result.candidates == 2 * math.prod(map(len, values.values()))
    assert result.feasible == len(feasible)

    def rank(facts):
        return -float(f"{facts[goal]:.10g}"), facts["devices"]

    def place(facts):
        return float(f"{facts[limited]:.10g}"), rank(facts)[0]

    for outcome in result.outcomes:
        own = [each for each in feasible if each[0] == outcome.column]
        _, best, facts = min(own, key=lambda each: rank(each[2]))
        assert outcome.best.values == best
        assert [*outcome.best.facts.values(), outcome.best.devices] == close(facts.values())
        places = {place(facts) for *_, facts in own}
        unbeaten = [a for a in places if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in places)]
        assert [place({**each.facts, "devices": 0}) for each in outcome.frontier] == sorted(unbeaten)
    assert (result.best.column, result.best.values) == min(feasible, key=lambda each: rank(each[2]))[:2]
    assert [*evaluate(with_point(state, result, result.best)).facts().values()] == close(result.best.facts.values())


def test_each_machine_has_its_own_best():
    # A batch item takes 0.66 ms of compute on Slow, and 0.066 ms on Fast, where memory ends at a batch of 69.
    state = on(llm_like(), SLOW, replace(FAST, capacity=80e9))
    result = found(state, {"batch": "1:200:1"}, "time<=20ms", maximize="batch")
    assert [(each.best.values["batch"], each.feasible) for each in result.outcomes] == [(30, 30), (69, 69)]
    assert result.best.totals.time == approx(5.5e-3)
    assert result.verdict == "The best is Fast with batch=69."


@pytest.mark.parametrize(
    ("condition", "batch"),
    [
        *[(each, 30) for each in ("time <= 19.8 ms", "time≤0.0198s", "Time at best<=19800 µs", "total.time<=19.8")],
        *[("time<19.8ms", 29), ("time=19.8ms", 30), ("flops<=1.32 TFLOP", 20), ("intensity<=60 FLOP/B", 10)],
        *[("cost<=$0.0000198", 30), ("energy<=9.9J", 30), ("batch<=0.1k", 100), ("Kernels!C2<=132 GFLOP", 2)],
    ],
)
def test_conditions_with_units(condition, batch):
    state = on(llm_like(), SLOW)
    condition = condition.replace("Kernels!C2", str(Address("Kernels", 1, Book(state).kernels.index["flops"])))
    result = found(state, {"batch": "1:200:1"}, condition, maximize="batch")
    assert result.best.values == {"batch": batch}
    assert any("read as: Time at best at most 19.8 ms" in note for note in result.notes) == ("total" in condition)


@pytest.mark.parametrize("extra", ["", "*LET(one,1,one)"])
def test_a_tile_size_by_the_users_own_cells(extra):
    """With LET the formulas are beyond the array evaluator."""
    state = State(
        kernels=table(name=["gemm"], flops=[1.0], memory=[f"=64/rows+64/columns{extra}"]),
        parameters=table_of([Parameter("rows", 8.0), Parameter("columns", 8.0)]),
        summary=table_of([Fact("Shared memory", Formula("=(rows+columns)*128/1000"), "kB")]),
        free={(30, 7): Formula("=MOD(columns,64)=0")},
    )
    result = found(
        state, {"rows": "16:256", "columns": "48,96,128,192"}, "Shared memory<=32KiB", "H31=yes", minimize="time"
    )
    assert result.best.values == {"rows": 128, "columns": 128}
    assert result.best.totals.time == approx(1e9 / 3.3e12)


def test_a_name_with_two_meanings():
    state = built(("gemm", {"m": "1000", "n": "1000", "k": "1000"}), ("gemm", {"m": "1000", "n": "1000", "k": "1000"}))
    own, both = (found(state, {"m": "1000"}, minimize=name) for name in ("time", "total.time"))
    assert both.best.readings[both.goal.measure] == approx(2 * own.best.readings[own.goal.measure])
    state = replace(llm_like(), parameters=table_of([Parameter("batch", 1.0), Parameter("cost", Formula("=9-batch"))]))
    assert found(state, {"batch": "1:8"}, minimize="cost").best.values == {"batch": 8}


def test_the_calculators_kernel():
    # 66 GFLOP at 990 TFLOP/s takes 66.7 µs, in which 3.3 TB/s moves 0.22 GB.
    result = found(State(), {"B5": "0:1:0.01"}, "throughput>=990 TFLOP/s", maximize="bytes")
    assert (result.best.values, result.feasible) == ({"B5": 0.22}, 22)
    assert result.best.totals.time == approx(66e9 / 990e12)


def test_ties_go_to_fewer_devices_in_any_order():
    state = built(("llm", {"model": "llama-3.1-8b"}))
    state = set_parameter(state, "batch", Formula("=7*dp"))
    for values in ("7,3,1,5", "1,3,5,7"):
        assert found(state, {"dp": values}, maximize="tokens_per_second_per_device").best.values == {"dp": 1}


def test_a_candidate_cannot_win_by_losing_a_row():
    kernels = table(name=["a", "b", "broken"], flops=[1.0, "=8/(batch-2)", "x"], memory=[1.0, 1.0, 1.0])
    result = found(on(with_batch(kernels), SLOW), {"batch": "1,2,3"}, minimize="time")
    assert (result.best.values, result.feasible) == ({"batch": 3}, 1)
    assert result.notes == ("The search leaves out 1 row with no best-case time.",)


def test_a_machine_cannot_win_by_lacking_a_link():
    kernels = table(name=["a", "send"], flops=["=batch", 0.0], memory=[1.0, None], scaleup=[None, 1.0])
    linked = machine("Linked", scaleup=("NVLink", 1e9))
    result = found(on(with_batch(kernels), FAST, linked), {"batch": "1,2"}, minimize="time")
    assert result.best.machine.name == "Linked"
    assert "cannot run on this machine" in result.outcomes[0].reason


def test_which_condition_fails_and_by_how_little():
    result = found(on(llm_like(), SLOW, FAST), {"batch": "1:64"}, "time<=5ms", "batch>=4", maximize="batch")
    assert (result.best, result.feasible) == (None, 0)
    assert result.verdict == (
        "Nothing qualifies. Fast: The nearest is batch=64. "
        "Time at best is 5.50 ms and must be at most 5 ms: 10% too high."
    )
    assert [each.measure.key for each in result.outcomes[0].miss.failed] == ["time"]


def test_why_nothing_runs():
    state = built(("llm", {"model": "llama-3-70b"}))
    assert "No candidate fits in memory. The smallest needs 142 GB of" in (
        found(state, {"batch": "1,2"}, minimize="time").verdict
    )
    assert "Every candidate fails the workload's check: " in found(state, {"tp": "3,5"}, minimize="time").verdict


@pytest.mark.parametrize("goal", ["cost", "H31", "Bill"])
def test_a_machine_with_no_price_is_not_the_cheapest(goal):
    bill = Formula("=N(machine_price)*workload_time")
    state = replace(
        on(llm_like(), FAST, SLOW), free={(30, 7): bill}, summary=table_of([Fact("Bill", Formula("=Calculator!H31"))])
    )
    result = found(state, {"batch": "1,2"}, minimize=goal)
    assert (result.best.machine.name, result.outcomes[0].ranked, result.feasible) == ("Slow", False, 2)
    assert result.outcomes[0].reason.startswith("It has no price")
    assert "of the machines that could be ranked" in result.verdict


@pytest.mark.parametrize("goal", ["expected_time", "H31"])
def test_a_machine_with_no_expected_time_is_not_the_fastest(goal):
    state = replace(
        on(llm_like(), FAST, find_machine("a100-80gb-sxm")), free={(30, 7): Formula("=SUM(kernel_expected_time)")}
    )
    result = found(state, {"batch": "1,2"}, minimize=goal)
    assert result.best.column == 1
    assert result.outcomes[0].reason.startswith("It has no expected time")


def test_prices_in_two_currencies_are_not_ranked():
    state = priced(on(llm_like(), SLOW, FAST), "$2", "300 JPY")
    result = found(state, {"batch": "1,2"}, minimize="cost")
    assert result.best is None
    assert all(each.best for each in result.outcomes)
    assert "different currencies" in result.verdict
    assert found(state, {"batch": "1,2"}, minimize="time").best.machine.name == "Fast"
    assert found(priced(state, "$2", "3 USD"), {"batch": "1,2"}, minimize="cost").best.machine.name == "Fast"
    for other, limit in ((state, "cost<=1"), (priced(state, "$2", "$3"), "cost<=€1")):
        with pytest.raises(RooflineError, match="one currency"):
            found(other, {"batch": "1,2"}, limit, minimize="time")


def test_a_machines_own_values_count_for_what_is_not_varied():
    kernels = table(name=["a"], flops=[0.0], memory=["=batch*size"])
    state = State(kernels=kernels, parameters=table_of([Parameter("batch", 1.0), Parameter("size", 1.0)]))
    state = with_own_values(on(state, SLOW, FAST), 1, {"size": 10.0, "batch": 7.0})
    result = found(state, {"batch": "1,2"}, minimize="time")
    assert [each.best.totals.time for each in result.outcomes] == approx([1e-3, 5e-3])


def test_a_best_at_the_end_of_a_long_range_is_remarked_on():
    state = on(llm_like(), SLOW)
    assert "highest batch that was tried" in found(state, {"batch": "1:10:1"}, maximize="tokens_per_second").notes[0]
    assert found(state, {"batch": "1:100:1"}, maximize="tokens_per_second").notes == ()


def test_the_frontier_goes_on_past_a_condition_on_its_axis():
    result = found(on(llm_like(), SLOW), {"batch": "16:128"}, "time<=30ms", maximize="batch")
    (outcome,) = result.outcomes
    assert [[each.values["batch"] for each in part] for part in (outcome.frontier, outcome.beyond)] == [
        [16, 32],
        [64, 128],
    ]


@pytest.mark.parametrize(
    ("vary", "where", "words"),
    [
        ({"batch": "1:4000:1", "B3": "1:4000:1"}, (), "10,000,000 candidates, and this one has 16,000,000"),
        ({"batch": "1:1e12:1"}, (), "10,000,000"),
        ({"batch": "1,2", "BATCH": "3"}, (), "varied twice"),
        ({"batch": "8:1"}, (), "batch: The range ends"),
        ({"batch": "1"}, ("time<=3GB",), "The limit on Time at best: '3GB' is an amount of data"),
        ({"batch": "1"}, ("tokens_per_secnd>=3",), "Did you mean tokens_per_second"),
        ({"batch": "1"}, ("time!=3",), "is not a condition"),
        ({"batch": "1"}, ("1<time<3",), "is not a condition"),
        ({}, (), "at least one input"),
    ],
)
def test_refusals(vary, where, words):
    with pytest.raises(RooflineError, match=words):
        read_problem(evaluate(llm_like()), asking(llm_like(), vary, *where, minimize="time"))


def test_memory_does_not_grow_with_the_candidates(monkeypatch):
    monkeypatch.setattr(batches, "_CHUNK_CELLS", 2**16)
    kernels = table(name=["a"], flops=["=batch"], memory=["=size"])
    state = State(kernels=kernels, parameters=table_of([Parameter("batch", 1.0), Parameter("size", 1.0)]))

    def peak(sizes):
        tracemalloc.start()
        found(state, {"size": f"1:{sizes}:1", "batch": "1:200:1"}, "time<=1s", maximize="batch")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert 1.2 * peak(100) > peak(1000)


def test_progress_rises_and_can_cancel(monkeypatch):
    monkeypatch.setattr(batches, "_CHUNK_CELLS", 200)
    state, shares = on(llm_like(), SLOW, FAST), []
    setup = asking(state, {"batch": "1:100:1"}, minimize="time")
    search(evaluate(state), setup, shares.append)
    assert (shares == sorted(shares), shares[0], shares[-1], len(shares) > 4) == (True, 0, 1, True)

    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        search(evaluate(state), setup, cancel)


def test_a_set_up_is_saved_and_follows_a_renamed_parameter(tmp_path):
    state = with_setup(
        llm_like(), asking(llm_like(), {"batch": "1:8"}, "batch<=4", "time<1s", maximize="Calculator!B4")
    )
    for suffix in (".roofline", ".xlsx"):
        write_file(evaluate(state), path := tmp_path / f"saved{suffix}")
        assert read_file(path).state.search == state.search
    renamed = type_into(state, Address(PARAMETERS, 1, 0), "users").search
    assert renamed == asking(state, {"users": "1:8"}, "users<=4", "time<1s", maximize="Calculator!B4")


def test_a_builders_question_is_put_in_the_documents_names():
    state = built(("gemm", {}), ("gemm", {}))
    first, second = state.workloads
    question = SearchSetup((Varied("m", "1,2"),), (Condition("time"),), Aim("time"), title="Quickest", targets=("n",))
    state = replace(state, workloads=(replace(first, questions=()), replace(second, questions=(question,))))
    (setup,) = usual_setups(state)
    assert second.prefix
    assert (setup.vary[0].name, setup.targets, setup.goal.result) == tuple(
        each for each in (second.prefix + "m", (second.prefix + "n",), second.prefix + "time")
    )
    assert search(evaluate(state), setup).feasible == 2


def test_the_first_machine_that_is_added_takes_the_place_of_the_example():
    state = with_machines(State(), SearchSetup(), [find_machine("h200")])
    assert [each.base.id for each in state.machines] == list(state.search.machines) == ["h200"]
