import pytest
from pytest import approx

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.edits import check_parameter_name
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.values import CellError
from roofline_gui.workloads.catalog import BUILDERS
from tests import libreoffice
from tests.support import typed
from tests.workloads.building import Row, added, built, changed

_RUN = {"zero": 3, "cp": 2, "train_tokens": "1T"}
CASES = [(kind, {}) for kind in BUILDERS] + [
    ("elementwise", {"op": "pool"}),
    ("llm", {"model": "deepseek-v3", "phase": "train", "attention": "standard", "tp": 2, "pp": 3, "ep": 8, **_RUN}),
    ("llm", {"model": "deepseek-v3", "attention": "standard"}),
    ("llm", {"model": "llama-4-scout", "context": 9000, "output": 100}),
    ("llm", {"model": "qwen3-30b-a3b", "phase": "request", "tp": 4, "pp": 2}),
    ("llm", {"model": "gpt-oss-120b", "phase": "prefill"}),
]
OFFLOADED = ("llm", {"model": "mixtral-8x7b", "phase": "request", "offload": 0.5, "offload_mode": "computed"})


@pytest.mark.parametrize(("kind", "values"), [*CASES, OFFLOADED])
def test_every_cell_has_a_value_a_note_and_a_name_that_excel_takes(kind, values):
    snapshot = built(kind, **values)
    assert snapshot.facts()["status"] == "OK"
    assert snapshot.totals.left_out == 0
    assert not [v for column in snapshot.values.values() for v in column.values() if isinstance(v, CellError)]
    assert snapshot.state.kernels["note"].filled().all() and snapshot.state.parameters["note"].filled().all()
    for name in snapshot.book.parameters.defined:
        check_parameter_name(name, Book(State()))


def test_a_second_workload_has_names_a_group_and_keys_of_its_own_and_shares_the_batch():
    first = added(State(), "gemm", m=64, n=64, k=64, batch=3).state
    second = added(first, "gemm", m=128, n=64, k=64)
    snapshot = evaluate(second.state)
    assert (second.prefix, snapshot.named("m"), snapshot.named("gemm_2_m")) == ("gemm_2_", 64, 128)
    assert snapshot.kernels.group.tolist() == ["GEMM", "GEMM 2"]
    assert [snapshot.facts()[key] for key in ("time", "gemm_2_time")] == approx(snapshot.results.time.tolist())
    assert changed(snapshot, batch=5, k=32).kernels.flops.tolist() == approx([10 * 64 * 64 * 32, 10 * 128 * 64 * 64])
    assert added(second.state, "gemm").prefix == "gemm_3_"


def test_a_typed_batch_moves_the_shared_one_unless_sharing_is_off():
    first = added(State(), "gemm", batch=3).state
    assert evaluate(added(first, "conv", batch=8).state).named("batch") == 8
    apart = evaluate(added(first, "conv", share=False, batch=8).state)
    assert (apart.named("batch"), apart.named("conv_2_batch")) == (3, 8)


def test_each_summary_sums_only_its_own_rows_among_the_users():
    own = typed({"Kernels!A2": "mine", "Kernels!B2": "=2*m", "Kernels!C2": "500", "Parameters!A2": "m"})
    state = typed({"Parameters!B2": "7", "Summary!B2": "40%"}, own).state
    state = added(state, "gemm", m="=batch*100", batch=2).state
    decode = {"model": "llama-3-70b", "tp": 8}
    state = added(added(state, "collective", devices=4).state, "llm", **decode).state
    snapshot = evaluate(added(state, "llm", phase="prefill", model="llama-3-70b", tp=16).state)
    alone = evaluate(added(typed({"Summary!B2": "40%"}).state, "llm", batch=2, **decode).state)
    assert Row(snapshot, "mine").flops == 14e9
    assert (snapshot.named("batch"), snapshot.named("gemm_2_m")) == (2, 200)
    assert snapshot.facts()["llm_2_tokens_per_second"] == approx(alone.facts()["tokens_per_second"])
    assert snapshot.named("workload_devices") == 16


def test_a_formula_that_gives_an_error_is_named():
    second = added(added(State(), "gemm").state, "gemm", k="=nothing")
    with pytest.raises(RooflineError, match=r"k: #NAME\? There is no parameter called 'nothing'"):
        second.warnings(evaluate(second.state))


def test_exported_workbooks_follow_their_parameters_in_libreoffice(program, tmp_path):
    everything = built("llm", model="gpt-oss-120b", phase="train", attention="standard", tp=4, pp=2, ep=4).state
    for kind, values in CASES:
        everything = added(everything, kind, **values).state
    llama = built("llm", model="llama-3-70b", tp=8, pp=2, output=100)
    jobs = [(llama, {"batch": 96}), (llama, {"tp": 3}), (evaluate(everything), {"batch": 24, "context": 9001})]
    workbooks = []
    for index, (snapshot, parameters) in enumerate(jobs):
        write_file(snapshot, path := tmp_path / f"{index}.xlsx")
        rows = snapshot.book.parameters.defined
        workbooks.append((path, {f"Parameters!B{rows[name] + 1}": value for name, value in parameters.items()}))
    recalculated = libreoffice.recalculate(program("soffice"), tmp_path, *workbooks)
    for values, (snapshot, parameters) in zip(recalculated, jobs, strict=True):
        assert libreoffice.differences(values, changed(snapshot, **parameters)) == []
        assert libreoffice.differences(values, snapshot)
