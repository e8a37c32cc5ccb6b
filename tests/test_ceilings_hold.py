"""What beats a best case in published timings, and that the program and its manual claim no more than that."""

import re
from pathlib import Path

import numpy as np
import pytest

from accuracy.timings import read_timings
from roofline_gui.core import explain

ROOT = Path(__file__).parents[1]
CLAIM = re.compile(
    r"(never|cannot|can't) be beaten|hard floor|unbeatable|(no run|nothing) (can )?beats?\b|but never this one", re.I
)
CACHED_BYTES = 160e6
"""About three times the largest L2 cache of the devices whose timings are in the cache."""


@pytest.fixture(scope="module")
def timings(samples):
    if not (folder := samples.parent / "measured").is_dir():
        pytest.skip("the published timings in ../shared/measured are absent")
    return read_timings(folder)


def test_a_timing_beats_its_best_case_only_for_a_cause_that_the_manual_gives(timings):
    most = dict.fromkeys(("routing", "switch", "cache", "clock"), 0.0)
    for each in timings:
        results, none = each.results, np.zeros(len(each.kernels), bool)
        said = dict(explain.remarks(results))
        other, computing = said.get(explain.ABOVE_ROOF, none), results.verdict == "Compute Bound"
        causes = {
            "routing": said.get(explain.ABOVE_EVEN_ROUTING, none),
            "switch": said.get(explain.ABOVE_RING, none),
            "cache": other & ~computing & (results.traffic["memory"] < CACHED_BYTES),
            "clock": other & computing,
        }
        assert np.array_equal(np.any(list(causes.values()), axis=0), results.above_roof), (each.device, each.profile)
        for cause, rows in causes.items():
            most[cause] = max(most[cause], results.share_of_roof[rows].max(initial=0))
    assert min(most.values()) > 1
    assert most["routing"] < 1.56 and most["switch"] < 1.06 and most["clock"] < 1.03


def test_so_nothing_is_called_unbeatable():
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("roofline_gui/**/*.py")]
    texts = {path: " ".join(path.read_text("utf-8").split()) for path in files if "migration" not in path.parts}
    assert [(path.name, found[0]) for path, text in texts.items() if (found := CLAIM.search(text))] == []
