"""The kinds of the kernels in a workload of format 1, without which its expected time would be twice too long."""

from collections.abc import Iterator
from dataclasses import replace

from roofline_gui.core.kinds import ATTENTION, NARROW
from roofline_gui.document.book import Book
from roofline_gui.document.built.places import Places, with_record
from roofline_gui.document.cells import Cell
from roofline_gui.document.layout import Relayout, SavedLayout
from roofline_gui.document.state import State
from roofline_gui.document.workloads import Workload
from roofline_gui.formats.imported import Report
from roofline_gui.formats.model_config import load_model
from roofline_gui.workloads.builder import build, read_request
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.options import MODEL
from roofline_gui.workloads.saved_models import restored

_COLUMNS = ("kind", "launch")
_WITH_EVERY_KERNEL = ("gemma-2-9b", "deepseek-v3", "llama-4-scout")
"""Between them, these have the kernels of any language model that the first release could build."""


def with_kinds(state: State, report: Report) -> State:
    """With what today's builders say of the same kernels. The formulas follow the two new columns."""
    book, table = Book(state), state.kernels
    rows = [Places(book, workload).kernels for workload in state.workloads]
    for workload, found in zip(state.workloads, rows, strict=True):
        known = dict(_kinds(workload))
        cells = {row: known.get((workload.rows[i].key, workload.rows[i].part), {}) for i, row in found.items()}
        table = table.with_cells({key: {row: each.get(key) for row, each in cells.items()} for key in _COLUMNS})
    relayout = Relayout(replace(state, kernels=table), SavedLayout.of(book))
    state = relayout.state()
    report.assumed += relayout.notes()
    if book.machines.precision(state.active) in NARROW and not {*ATTENTION}.isdisjoint(table["kind"].texts({})):
        report.assumed.append("Attention now runs at the 16-bit peak, unless its row has a precision of its own.")
    for index, found in enumerate(rows):
        places = Places(book := Book(state), workload := state.workloads[index])
        built = {i: places.fingerprints(book.kernels, row, _COLUMNS) for i, row in found.items()}
        records = (replace(each, built={**each.built, **built.get(i, {})}) for i, each in enumerate(workload.rows))
        state = with_record(state, index, replace(workload, rows=tuple(records)))
    return state


def _kinds(workload: Workload) -> Iterator[tuple[tuple[str, str], dict[str, Cell]]]:
    """By each kernel's key and part."""
    model, builder = workload.model, BUILDERS[workload.kind]
    load = (lambda kind, _: restored(model, kind)) if model else load_model
    is_unknown = workload.kind == "llm" and not model
    for texts in [{MODEL: preset} for preset in _WITH_EVERY_KERNEL] if is_unknown else [{}]:
        built = build(read_request(builder, {**workload.choices, **texts}, State(), load))
        for row, each in enumerate(built.workloads[0].rows):
            yield (each.key, each.part), {key: built.kernels[key][row] for key in _COLUMNS}
