"""Documents that hold an older copy of a preset, in Python and on the command line."""

from dataclasses import replace
from pathlib import Path

import pytest

import roofline_gui as roofline
from roofline_gui.core.machine import EXAMPLE_MACHINE, Source
from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.state import Scenario, State
from roofline_gui.formats import native
from roofline_gui.formats.files import bundled_folder
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.presets import match_device, save_preset
from roofline_gui.formats.reading import read_file
from roofline_gui.services import preset_updates
from roofline_gui.services.importing import Incoming, brought_in, questions

STUDY = Path(__file__).parents[1] / "data" / "format-1" / "study.roofline"


def older(machine, **changes):
    return State(machines=(Scenario(replace(machine, expected={}, borrowed_from={}, **changes)),))


@pytest.fixture
def tight(tmp_path):
    """Llama 3.1 8B on the 24 × 10⁹ bytes that the first release gave an RTX 4090.

    Its 16.06 GB of weights and 48,000 × 131,072 bytes of cache are 22.35 GB. Less a tenth in reserve, the card had
    21.6 GB to use, and has 23.18.
    """
    state = roofline.build("llm", model="llama-3.1-8b", context=48000, batch=1, machine="rtx-4090").loaded.state
    state = replace(state, machines=older(state.scenario.base, capacity=24e9).machines)
    native.write(state, tmp_path / "tight.roofline")
    return tmp_path / "tight.roofline"


def test_the_command_line_says_what_would_change_and_how_to_take_it(cli, tight):
    kept, taken = cli("analyze", tight, "--json"), cli("analyze", tight, "--json", "--update-presets")
    assert kept.json["machine"]["capacity"] == 24e9 and taken.json["machine"]["capacity"] == 24564 * 2**20
    for words in ("24.00 GB → 25.76 GB", "fits in memory no → yes", "To take it, use --update-presets."):
        assert words in kept.err
    assert "does not fit" in kept.err and "does not fit" not in taken.err and "older copy" not in taken.err


def test_python_says_it_in_keywords_until_the_preset_is_taken(tight):
    document = roofline.open(tight)
    assert "use update_presets=True." in document.warnings[0] and document["machine_capacity"] == 24
    document.use("rtx-4090")
    assert len(document.loaded.state.machines) == 1 and document["machine_capacity"] == pytest.approx(25.757, abs=1e-3)
    assert not any("older copy" in text for text in document.warnings)


def test_comparing_the_same_preset_takes_todays_figures_and_keeps_what_was_typed(cli):
    run = cli("compare", STUDY, "--machine", "h100-sxm", "--machine", "b200", "--json")
    first, second = (each["machine"] for each in run.json["scenarios"])
    assert (first["id"], first["capacity"], first["price"], second["id"]) == ("h100-sxm", 81559 * 2**20, 2.5, "b200")
    assert "now has today's preset figures" in run.err


def test_a_typed_figure_stays_over_a_corrected_one():
    state = set_figures(older(find_machine("l4"), capacity=24 * 2**30), 0, {"capacity": 20.0})
    assert "capacity 25.77 GB → 24.15 GB (your cell stays)" in preset_updates.warnings(state)[0]
    assert preset_updates.updated(state).scenario == Scenario(find_machine("l4"), {"capacity": 20.0})


def test_a_variant_stays_that_variant():
    smaller = older(match_device("Tesla V100-SXM2-16GB"), capacity=16e9)
    assert preset_updates.updated(smaller).scenario.base.capacity == 16 * 2**30
    sustained = preset_updates.updated(older(find_machine("mi300x+sustained"), topology="")).scenario.base
    assert (sustained.peaks["bf16"], sustained.topology) == (668.4e12, "full mesh")


def test_other_machines_and_current_copies_are_left_alone():
    h100 = find_machine("h100-sxm")
    own = save_preset(replace(h100, name="Ours"))
    reworded = replace(h100, note="Other words.", sources={**h100.sources, "power": Source("vendor", "Elsewhere")})
    changed = h100.with_figures({"peak.bf16": 1e15})
    for machine in (h100, reworded, changed, EXAMPLE_MACHINE, replace(own, capacity=1e9), replace(h100, name="Mine")):
        assert preset_updates.available(State(machines=(Scenario(machine),))) == []
    for path in bundled_folder("examples").glob("*.roofline"):
        assert preset_updates.available(read_file(path).state) == [], path.name


def test_a_declined_preset_is_offered_again_when_it_changes_again(monkeypatch):
    state = preset_updates.declined(older(find_machine("l4")))
    assert preset_updates.offered(state) == [] and preset_updates.available(state)
    monkeypatch.setattr(preset_updates, "preset_now", lambda _: replace(find_machine("l4"), power=80))
    assert preset_updates.offered(state)


def test_a_profile_of_the_same_device_goes_on_the_documents_copy(tight):
    document = roofline.open(tight).loaded
    imported = replace(read_file(STUDY), preset=find_machine("rtx-4090"))
    imported = replace(imported, state=State(kernels=imported.state.kernels))
    incoming = Incoming(imported, ReadOptions(), is_profile=True)
    assert questions(document.snapshot, incoming).machines == []
    assert brought_in(document.state, incoming, False, None).machines == document.state.machines
