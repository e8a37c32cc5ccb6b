"""Files as one version of the program saves them, with what that version read in them.

    PYTHONPATH=CHECKOUT python tests/saved_samples.py tests/data/format-N

It uses only the first release's interface, so it runs against a checkout of any version. The folder of a released
format never changes.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from roofline_gui.analysis.goal_seek import GOAL, Goal, seeking
from roofline_gui.analysis.saved import saved, with_saved
from roofline_gui.analysis.scenarios import WhatIf, add_scenarios, add_what_if
from roofline_gui.analysis.steps import finish
from roofline_gui.analysis.sweep import SWEEP, SweepSetup, sweeping
from roofline_gui.document.book import Book
from roofline_gui.document.document import Document
from roofline_gui.document.edits import type_into
from roofline_gui.document.machine_edits import add_ceiling, add_role, pick_machine
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.document.structure import add_column
from roofline_gui.formats import machine_toml
from roofline_gui.formats.json_report import total_json, workload_json
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.formats.writing import write_file
from roofline_gui.formula.address import Address, column_letters, parse_reference
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS

MODEL = """format = 1
kind = "llm"
name = "Small experts"
layers = 4
hidden = 512
heads = 8
kv_heads = 2
head_dim = 64
vocab = 1000
experts = 8
active_experts = 2
expert_ffn = 1024
"""


def readings(snapshot):
    """What a document shows, by names that no change of layout touches."""

    def plain(address):
        value = snapshot.value(address)
        return value if isinstance(value, float | bool | None) else str(value)

    state, book = snapshot.state, snapshot.book
    report = workload_json(snapshot)
    own = {key: column for key, column in book.kernels.index.items() if key.startswith("own.")}
    summary = range(book.summary.offset, book.summary.rows)
    found = {
        "kernels": [[row[key] for key in ("name", "flops", "bytes", "time", "verdict")] for row in report["kernels"]],
        "total": report["total"],
        "facts": report["facts"],
        "parameters": {name: snapshot.named(name) for name in book.parameters.defined},
        "own columns": {
            key: [plain(Address("Kernels", row, column)) for row in range(1, book.kernels.rows)]
            for key, column in own.items()
        },
        "free cells": [plain(Address("Calculator", *place)) for place in sorted(state.free)],
        "summary": {str(plain(Address("Summary", row, 0))): plain(Address("Summary", row, 1)) for row in summary},
        "calculator": float(snapshot.calculator.time[0]),
        "machines": [[setup.machine.name, setup.machine.figures()] for setup in snapshot.setups],
        "totals": [total_json(snapshot.totals_of(snapshot.results_on(i))) for i in range(len(state.machines))],
    }
    if setup := saved(state, SWEEP, SweepSetup):
        sweep = finish(sweeping(snapshot, setup))
        found["sweep"] = [[point.read(sweep.measure) for point in series.points] for series in sweep.series]
    if goal := saved(state, GOAL, Goal):
        found["goal"] = finish(seeking(snapshot, goal, state.active)).value
    return json.loads(json.dumps(found))


def typed(state, cells):
    for place, text in cells.items():
        reference = parse_reference(place)
        state = type_into(state, Address(reference.sheet or "Calculator", reference.top, reference.left), text)
    return state


def on_h100():
    return pick_machine(State(), find_machine("h100-sxm"))


def built(state, kind, **texts):
    texts = {key: str(value) for key, value in texts.items()}
    return add_workload(state, read_request(BUILDERS[kind], texts, state, load_model)).state


def study():
    """Formulas of the user's own that read every kind of cell that the program lays out."""
    state = add_ceiling(add_role(on_h100(), "disk"), "no FMA", 400.0)
    state = typed(state, {"Parameters!A2": "batch", "Parameters!B2": "8", "Parameters!A3": "waste"})
    for key in ("operation", "bytes.l2", "own.speed-up", "own.all told"):
        state = add_column(state, key)
    book = Book(state)
    c = {key: column_letters(column) for key, column in book.kernels.index.items()}
    m = {key: row + 1 for key, row in book.machines.index.items()}
    s = {name: book.names[name].top + 1 for name in book.names if name.startswith("workload_")}
    rows = [
        {"name": "decode", "flops": "=66*batch", "bytes.memory": "11", "time": "4500 µs", "count": "2"},
        {"name": "prefill", "flops": "4.224 TFLOP", "bytes.memory": "=C2*(1+waste)", "time": "6", "bytes.l2": "20"},
        {"name": "reduce", "operation": "all-reduce", "payload": "1", "devices": "8", "time": "5"},
    ]
    cells = {"Parameters!B3": "25%", f"Summary!B{s['workload_overlap']}": "50%", f"Machines!C{m['price']}": "2.5"}
    for n, row in enumerate(rows, 2):
        row["own.speed-up"] = f"={c['time']}{n}/{c['result.time']}{n}"
        row["own.all told"] = f"=SUM({c['result.intensity']}{n}:{c['result.no_overlap_time']}{n})"
        cells |= {f"Kernels!{c[key]}{n}": text for key, text in row.items()}
    first, table = book.summary.offset + 1, f"Kernels!A:{c['result.no_overlap_time']}"
    cells |= {
        f"Summary!A{first}": "Twice the time",
        f"Summary!B{first}": f"=2*B{s['workload_time']}",
        f"Summary!A{first + 1}": "With the energy",
        f"Summary!B{first + 1}": f"=B{first}+B{s['workload_energy']}",
        "B4": "=66*batch",
        "B6": "5",
        "C25": "0.5",
        "F2": "=B11*B14",
        "F3": f"=Kernels!{c['result.headroom']}3+Kernels!${c['result.longest']}$2",
        "F4": f"=SUM(Kernels!{c['result.total_time']}:{c['result.total_time']})",
        "F5": f"=Machines!C{m['capacity']}+Machines!C{m['use.roof.memory']}+Machines!C{m['ceiling.no FMA']}",
        "F6": f"=Summary!B{first + 1}+Summary!B{s['workload_cost']}",
        "F7": f'=VLOOKUP("prefill",{table},{book.kernels.index["result.share_of_roof"] + 1},FALSE)',
        "F9": f"=SUM(Summary!B{s['workload_time']}:B{s['workload_bytes']})",
        "F10": f"=INDEX(Machines!C:C,{m['power']})",
        "F11": '=VLOOKUP("Energy",Summary!A:B,2,FALSE)',
        "F12": f"=SUM(Kernels!{c['own.speed-up']}2:{c['own.speed-up']}4)+workload_time",
        "F26": "=E25+B15",
        "A40": "Below the form",
        "B40": "=F2+F26+B9",
    }
    state = add_scenarios(typed(state, cells), [find_machine("h200")])
    state = add_what_if(evaluate(state), 0, WhatIf.BANDWIDTH)
    state = with_saved(state, SWEEP, SweepSetup("batch", "1,8,64", f"Summary!B{first + 1}", ("h100-sxm", "h200")))
    return with_saved(state, GOAL, Goal("batch", "1", "1024", row=0))


def documents():
    for kind in BUILDERS.keys() - {"llm"}:
        yield kind, built(on_h100(), kind)
    yield "llm-decode", built(on_h100(), "llm", model="llama-3-70b", tp=8, batch=32)
    yield "llm-request", built(on_h100(), "llm", model="llama-3.1-8b", phase="request", pp=2, batch=8)
    yield "llm-train", built(on_h100(), "llm", model="mixtral-8x7b", phase="train", tp=2, ep=4, dp=8, batch=64)
    gemm = built(on_h100(), "gemm", m=16, n=16, k=16)
    yield "gemm-and-llm", built(gemm, "llm", model="llama-3-70b", tp=2, dp=4, batch=64)
    yield "study", study()


def remember_a_choice(folder):
    from roofline_gui.document.progress import no_progress
    from roofline_gui.formats.imported import ReadOptions
    from roofline_gui.formats.tables.choices import choice_of
    from roofline_gui.formats.tables.draft import Draft
    from roofline_gui.formats.tables.remembered import remember
    from roofline_gui.formats.tables.sources import open_sheets

    (table := folder / "remembered.csv").write_text("Kernel,GFLOPS,GB,Time\ndecode,66,11,4500\n", "utf-8")
    draft = Draft.of(open_sheets(table, no_progress), ReadOptions(), no_progress)
    remember(draft.found.table, {1: choice_of("flops", "GFLOP"), 3: choice_of("time", "us")})


def save_all(folder):
    try:
        from roofline_gui.ui.shell.autosave import Recovery
    except ImportError:  # Where the first release has it.
        from roofline_gui.ui.autosave import Recovery

    folder.mkdir(parents=True)
    expected = {}
    for name, state in sorted(documents(), key=lambda pair: pair[0]):
        snapshot = Document(state).snapshot
        expected[name] = readings(snapshot)
        write_file(snapshot, folder / f"{name}.roofline")
        if name in ("study", "llm-decode", "gemm-and-llm"):
            write_file(snapshot, folder / f"{name}.xlsx")
        if name == "study":
            write_file(snapshot, folder / "study.values.xlsx", values_only=True)
            (folder / "home" / "recovery").mkdir(parents=True)
            Recovery(folder / "home" / "recovery" / "left").write(snapshot.state, Path("study.roofline"))
            machine_toml.write(snapshot.machine, folder / "machine.toml")
    (folder / "model.toml").write_text(MODEL, "utf-8")
    expected["model"] = readings(evaluate(built(on_h100(), "llm", model=folder / "model.toml")))
    remember_a_choice(folder)
    shutil.copytree(Path(os.environ["ROOFLINE_HOME"], "settings"), folder / "home" / "settings")
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in expected.items())
    (folder / "readings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROOFLINE_HOME"] = home
        save_all(Path(sys.argv[1]))
