import runpy
from pathlib import Path

import pytest
from pytest import approx

from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats import native
from roofline_gui.formats.files import bundled_folder
from roofline_gui.ui.shell.examples import example_actions
from tests.workloads.building import Row, changed

EXAMPLES = runpy.run_path(Path(__file__).parents[2] / "packaging" / "make_examples.py")["EXAMPLES"]


def example(name):
    return evaluate(native.read(bundled_folder("examples") / f"{name}.roofline").state)


def contents(state):
    tables = (state.kernels, state.parameters, state.summary)
    cells = [{key: [table[key][row] for row in range(len(table))] for key in table.columns} for table in tables]
    return cells, state.settings, [scenario.base.figures() for scenario in state.machines]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_file_is_what_the_script_writes_and_runs_cleanly(name):
    snapshot = example(name)
    assert contents(snapshot.state) == contents(EXAMPLES[name]()), "run packaging/make_examples.py"
    assert snapshot.state.settings["about"]
    assert not snapshot.has_problem.any()
    assert not [text for key, text in snapshot.facts().items() if key.endswith("warnings") and text]


def test_the_menu_offers_every_file():
    opened = []
    for action in example_actions(opened.append):
        action.run()
    assert sorted(opened) == sorted(bundled_folder("examples").glob("*.roofline"))
    assert len(opened) == len(EXAMPLES) == 11


def test_the_notes_are_true():
    assert example("decode-batch").facts()["mfu"] < 0.02
    assert example("teaching-machine").results.attainable.tolist() == approx([10e9, 20e9])
    links = [Row(example("cluster-training"), name).verdict for name in ("tp all-reduce", "pp send", "dp all-reduce")]
    assert links == ["NVLink Bound", "InfiniBand Bound", "InfiniBand Bound"]
    long = changed(example("flash-attention"), context=131072)
    assert long.results.verdict.tolist() == ["Memory-Bandwidth Bound"] * 3 + ["Compute Bound"]
    caches = example("cpu-caches")
    for block, tier in {"register_block": "L1", "inner_block": "L2", "outer_block": "Memory"}.items():
        assert Row(changed(caches, **{block: 1}), "Blocked matmul").verdict == f"{tier}-Bandwidth Bound"
    fleet = example("serving-fleet")
    before, after = fleet.facts(), changed(fleet, batch=96).facts()
    assert after["expected_devices_needed"] < before["expected_devices_needed"]
    assert after["expected_time_per_token"] > before["expected_time_per_token"]
    assert [each.limit for each in fleet.state.search.where] == ["500 ms", "30"]
    desk = example("desk-model")
    assert (desk.facts()["fits"], changed(desk, context=131072).facts()["fits"]) == (True, False)
    assert (desk.named("active_experts"), desk.named("experts")) == (8, 128)
    assert example("training-layout").named("devices") == 1024
    assert not any(each.machine.price for name in EXAMPLES for each in example(name).setups)
    gpus = example("four-gpus")
    times = [gpus.totals_of(gpus.results_on(index)).time for index in range(4)]
    bandwidths = [setup.machine.bandwidth("memory") for setup in gpus.setups]
    assert sorted(range(4), key=times.__getitem__) == sorted(range(4), key=bandwidths.__getitem__, reverse=True)
