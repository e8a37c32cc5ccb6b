"""What the first release's builders wrote, for each choice and preset, so that today's builders are free to change.

`builds_1.json.gz` never changes. Each build in it is a document of format 2 that holds one workload with its record.
The builds have most of their text in common, so each lists its lines by number.
"""

import gzip
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from roofline_gui.document.state import State
from roofline_gui.formats.state_parts import relayout_from_json


@cache
def _data() -> Any:
    return json.loads(gzip.decompress(Path(__file__).with_name("builds_1.json.gz").read_bytes()))


def variants(kind: str) -> list[Mapping[str, str]]:
    """The choices and the preset of each of a builder's builds, with the defaults first."""
    return [build["texts"] for build in _data()["builds"] if build["kind"] == kind]


def first_build(kind: str, texts: Mapping[str, str]) -> State:
    """In today's layout. A choice that `texts` leaves out has its default."""
    builds = enumerate(_data()["builds"])
    return _read(next(n for n, each in builds if each["kind"] == kind and texts.items() <= each["texts"].items()))


@cache
def _read(index: int) -> State:
    lines = _data()["lines"]
    return relayout_from_json(json.loads("".join(lines[n] for n in _data()["builds"][index]["lines"]))).state()
