"""A document over arrays of values, against the same configurations one by one."""

import random
from itertools import chain

import numpy as np
import pytest

from roofline_gui.document import batch as batches
from roofline_gui.document.batch import Batch
from roofline_gui.document.book import Book
from roofline_gui.document.edits import type_into
from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.sheets.kernels import REMARKS
from roofline_gui.document.state import CALCULATOR, KERNELS, PARAMETERS, SUMMARY, State
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.formula.address import Address
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS

LLAMA = {"model": "llama-3-70b", "tp": "8", "batch": "32"}
CASES = {kind: [(kind, LLAMA if kind == "llm" else {})] for kind in BUILDERS} | {
    "prefill": [("llm", LLAMA | {"phase": "prefill", "pp": "2"})],
    "training experts": [("llm", {"model": "mixtral-8x7b", "phase": "train", "dp": "4"})],
    "two pools": [("llm", LLAMA), ("gemm", {})],
}


def built(*workloads):
    state = pick_machine(State(), find_machine("h100-sxm"))
    for kind, options in workloads:
        state = add_workload(state, read_request(BUILDERS[kind], options, state, load_model, True)).state
    return state


def parameter(state, name):
    return Address(*Book(state).names[name][:3])


def close(values):
    return [pytest.approx(value, rel=1e-12, abs=0) if isinstance(value, float) else value for value in values]


def assert_as_one_by_one(batch, values, others=()):
    """Every parameter, kernel cell, total and fact."""
    chunks, singles = list(batch.over(*values)), [batch.one(each) for each in zip(*values, strict=True)]
    book = singles[0].book
    cells = [Address(name, row, 1) for name in (PARAMETERS, SUMMARY) for row in range(1, book[name].rows)]
    columns = [column for key, column in book.kernels.index.items() if key != REMARKS]
    cells += [Address(KERNELS, row, column) for row in range(1, min(book.kernels.rows, 20)) for column in columns]
    for address in [*cells, *others]:
        found = [value for chunk in chunks for value in chunk.value(address).objects()]
        assert found == close(single.value(address) for single in singles), address
    facts = [chunk.facts() for chunk in chunks]
    for key in singles[0].facts():
        assert [value for each in facts for value in each[key].objects()] == close(s.facts()[key] for s in singles), key
    for one, single in zip(chain(*chunks), singles, strict=True):
        assert list(one.facts().values()) == close(single.facts().values())
        assert one.results.verdict.tolist() == single.results.verdict.tolist()
        for key, total in vars(single.totals).items():
            assert getattr(one.totals, key) == pytest.approx(total, rel=1e-12, abs=0, nan_ok=True), key


@pytest.mark.parametrize("case", CASES)
def test_every_builder_is_worked_out_on_arrays_and_agrees(case):
    state, pick = built(*CASES[case]), random.Random(case)
    book = Book(state)
    inputs = [Address(PARAMETERS, row, 1) for row in book.parameters.defined.values()]
    varied = [address for address in inputs if isinstance(book.cell(address), float)]
    values = [[book.cell(address)] * 12 for address in varied]
    for lane in range(1, 12):
        for index in pick.sample(range(len(varied)), min(2, len(varied))):
            # The last few break the builder's checks.
            values[index][lane] *= pick.choice([2, 4, 0.5] if lane < 8 else [0, -1, 3, 0.3])
    batch = Batch(state, varied)
    assert batch.is_on_arrays
    assert_as_one_by_one(batch, values)


def test_a_gemm_by_hand_in_bounded_chunks(monkeypatch):
    monkeypatch.setattr(batches, "_CHUNK_CELLS", 200)
    state = built(("gemm", {"m": "1000", "n": "1000", "k": "1000"}))
    m, k = np.arange(1.0, 11)[:, np.newaxis] * 1000, np.array([1000.0, 2000.0, 4000.0])
    chunks = list(Batch(state, [parameter(state, "m"), parameter(state, "k")]).over(m, k))
    assert len(chunks) > 1
    work = np.concatenate([chunk.named("workload_flops").numbers for chunk in chunks])
    assert work == pytest.approx((2 * m * 1000 * k / 1e9).ravel())


@pytest.mark.parametrize(
    ("formula", "on_arrays"),
    [
        ("=SUM(Kernels!B:B)/MAX(Summary!B4:B9)+batch", True),
        ("=workload_energy/batch", True),
        ("=VLOOKUP(1,{1,2},2)", True),
        ("=INDEX(kernel_time,2)", False),
        ("=IF(batch>4,G1,0)", False),
    ],
)
def test_the_users_own_formulas(formula, on_arrays):
    state = type_into(built(("llm", LLAMA)), own := Address(CALCULATOR, 0, 6), formula)
    batch = Batch(state, [parameter(state, "batch")])
    assert batch.is_on_arrays == on_arrays
    assert_as_one_by_one(batch, [[1.0, 8.0, 64.0]], [own])


def test_a_machines_figure_is_varied_one_by_one():
    batch = Batch(state := built(("stream", {})), [Address(CALCULATOR, 2, 1)])
    (chunk,) = batch.over([1.0, 2.0])
    moved = evaluate(state).named("workload_bytes")
    assert not batch.is_on_arrays
    assert chunk.named("workload_time").numbers == pytest.approx([moved, moved / 2])
