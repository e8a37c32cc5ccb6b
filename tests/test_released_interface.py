"""Programs that were written against the first release keep working."""

import json
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from tests.manual import run_examples
from tests.released_interface import arguments, flags

RELEASED = json.loads((Path(__file__).parent / "data" / "released-interface.json").read_bytes())


def takes_the_same_calls(old, new):
    """Arguments may gain a default, and new ones with a default may follow."""
    was, now = ([each.rstrip("=") for each in names if each[0] != "*"] for names in (old, new))
    optional = {each.strip("*=") for each in new if each.endswith("=")}
    needed_before = {each.strip("*") for each in old if not each.endswith("=")}
    kept = {each.strip("*=") for each in old} <= {each.strip("*=") for each in new}
    return kept and now[: len(was)] == was and all(each.strip("*=") in optional | needed_before for each in new)


def test_public_names_and_their_arguments_stay():
    broken = []
    for module, names in RELEASED["names"].items():
        for name, old in names.items():
            try:
                thing = reduce(getattr, name.split("."), import_module(module))
            except (ImportError, AttributeError):
                broken.append(f"{module}.{name} is gone")
                continue
            if old and not takes_the_same_calls(old, new := arguments(thing)):
                broken.append(f"{module}.{name} took {old} and takes {new}")
    assert broken == []


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags_stay(command):
    assert set(RELEASED["flags"][command]) <= set(flags(command))


@pytest.mark.parametrize("page", RELEASED["examples"])
def test_the_released_manuals_examples_run(page, cli, qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(RELEASED["examples"][page], cli)
