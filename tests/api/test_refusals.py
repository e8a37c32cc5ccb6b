"""Whatever a call is given, it works or raises a `RooflineError` that was meant, and then nothing has changed."""

import inspect
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import roofline_gui as roofline
from roofline_gui import RooflineError
from roofline_gui.core.errors import UnexpectedError

ODD = [None, True, -1, 0, 1e308, 10**400, float("nan"), float("inf"), 1j, Decimal("sNaN"), np.float32("nan")]
ODD += ["", " ", "nonsense", "=1+", "\0", "\ud800", "x" * 300, b"bytes", Path("absent/x"), object(), len]
ODD += [[], [None], [[1]], {1: 2}, {"memory": None}, np.arange(3), np.array(2.0), np.timedelta64(1, "s")]

KERNEL = {"name": "k", "flops": 1e9, "bytes": 1e9}
CALLS = {
    "new": {},
    "open": {"path": "k.csv"},
    "build": {"kind": "gemm", "m": 8},
    "set": {"n": 2},
    "use": {},
    "add_kernel": KERNEL,
    "time": KERNEL | {"function": int, "seconds": 1e-3},
    "compare": {},
    "sweep": {"vary": "n", "values": [1, 2]},
    "save": {"path": "out.json"},
    "__getitem__": {"name": "n"},
    "__setitem__": {"name": "n", "value": 1},
}


@pytest.mark.parametrize("name", CALLS)
def test_any_value_in_any_argument(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.csv").write_text("Kernel,GFLOP,GB\na,66,11\n", "utf-8")
    doc = roofline.new().set(n=1).add_kernel("a", flops="=n", bytes=1)
    before, refused = doc.loaded, 0
    call = getattr(roofline if name in ("new", "open", "build") else doc, name)
    named = [key for key, each in inspect.signature(call).parameters.items() if each.kind is not each.VAR_KEYWORD]
    for key in dict.fromkeys([*named, *CALLS[name], "unknown"]):
        for value in ODD:
            given = CALLS[name] | {key: value}
            try:
                result = call(*[given.pop("kind")] if name == "build" else [], **given)
                if hasattr(result, "results"):
                    assert result.results()
                    assert str(result)
                doc._become(before)
            except RooflineError as error:
                assert not isinstance(error, UnexpectedError), (key, value)
                assert doc.loaded is before
                refused += 1
    assert refused >= len(ODD)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda doc: doc.set(tp=4, batch=float("nan")), "batch must be a finite number, not nan."),
        (lambda doc: doc.set(batch=2, tp="many"), "tp: 'many' is not a number"),
        (lambda doc: doc.set(batch=2, tp=7), "tp"),
        (lambda doc: doc.set(64), r"set\(\): too many positional arguments"),
        (lambda doc: doc.use("h200", precision="fp7"), "'fp7' is not a precision"),
        (lambda doc: doc.use("h200", peak="3 GB"), "peak: '3 GB' is an amount of data"),
        (lambda doc: doc.use(peak=990), "peak=990 would be 990 FLOP/s. Give it a unit, as in peak='990 TFLOP/s'."),
        (lambda doc: doc.compare("h200", bandwidth="3.35"), "would be 3.35 B/s.*bandwidth='3.35 TB/s'"),
        (lambda doc: list(doc), "A document is not a list"),
        (lambda doc: doc.add_kernel("a", flops=-1, bytes=1), "flops must be zero or more, not -1."),
        (lambda doc: doc.add_kernel("a", flops=1, byte=1), "It takes name, flops, bytes"),
        (lambda doc: doc.add_kernel("a", flops=1, bytes={"hbm": 1}), "no tier called 'hbm'"),
        (lambda doc: doc.time("a", lambda: 1 / 0, flops=1, bytes=1), "'a' was not timed: it raised ZeroDivisionError"),
        (lambda doc: doc.time("a", 3, flops=1, bytes=1), "function must be something to call"),
        (lambda doc: doc.sweep(), r"as in sweep\('batch', '1:1024'\)"),
        (lambda doc: doc.sweep("batch", "1,2", largest=True), "kernel= goes with seek='compute-bound'"),
    ],
)
def test_a_refusal_names_the_argument_and_changes_nothing(call, message):
    doc = roofline.build("llm", tp=8, machine="h100-sxm")
    before = doc.parameters, doc["B2"], doc["workload_time"]
    with pytest.raises(RooflineError, match=message):
        call(doc)
    assert (doc.parameters, doc["B2"], doc["workload_time"]) == before


def test_a_fault_of_the_program_is_a_roofline_error_in_python_and_no_refusal_on_the_command_line(cli, monkeypatch):
    monkeypatch.setattr("roofline_gui.services.loading.new", lambda *_: [][0])
    with pytest.raises(RooflineError, match="IndexError"):
        roofline.new()
    with pytest.raises(IndexError):
        cli("build", "gemm")
