"""Any run of operations can be undone, saved and opened, and evaluates as it would from scratch."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from roofline_gui.core import RooflineError
from roofline_gui.document import column_edits, machine_edits, own_sheets, structure
from roofline_gui.document.blocks import Block, clear
from roofline_gui.document.clipboard import Clip, Target, paste_clip
from roofline_gui.document.document import Document
from roofline_gui.document.edits import type_into
from roofline_gui.document.fill import fill
from roofline_gui.document.find_replace import Replacement, replace_in
from roofline_gui.document.merge import merge
from roofline_gui.document.recalculation import evaluate
from roofline_gui.document.state import State
from roofline_gui.document.total_rows import without_totals
from roofline_gui.formats import native
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formula.address import Address
from tests.support import at, typed, value

CELLS = """B2 B3 B4 B6 B20 C25 F1 F2 G1 Kernels!A2 Kernels!B2 Kernels!C2 Kernels!D2
Kernels!B3 Kernels!C3 Kernels!E4 Kernels!V2
Parameters!A2 Parameters!B2 Parameters!A3 Parameters!B3 Machines!C16 Machines!D10 Summary!B2 Summary!B22
B31 B32 Mine!A1 Mine!A2 Mine!B2 Other!A1"""
ENTRIES = """|0|2|66|-1|12 µs|3 GB|batch|n|'=x|é\t"|=batch*2|=B2|=B3+1|=Calculator!F1|=Calculator!B11|\
=SUM(Kernels!B:B)|=Kernels!I2|=Parameters!B2|=workload_time|=1/0|=TRUE|=Machines!C16|=COUNT(Kernels!B2:D3)|\
=mine!A1|=SUM(Mine!A:B)|=Other!A1+1|=B31"""

addresses = st.sampled_from(CELLS.split()).map(at)
tables = st.sampled_from(["Kernels", "Parameters", "Summary", "Mine"])
sheet_names = st.sampled_from(["Mine", "Other", "MINE", "It's 2"])
rows, sizes = st.integers(1, 14), st.integers(1, 3)
columns = st.sampled_from(["bytes.l2", "operation", "intensity.memory", "own.mine"])
MACHINES = [find_machine(name) for name in ("h100-sxm", "v100-sxm2")]
INCOMING = typed({"Parameters!A2": "batch", "Parameters!B2": "3", "Kernels!B2": "=batch", "Kernels!C2": "=B2"}).state
INCOMING = type_into(own_sheets.add_sheet(INCOMING, "Other"), at("Other!A1"), "=Kernels!B2")


def text_of(state):
    return "".join(native.pieces(state))


def values_of(snapshot):
    return [
        str(snapshot.column(sheet.name, column, np.arange(sheet.rows)).tolist())
        for sheet in snapshot.book
        for column in range(sheet.columns)
    ]


def block(address, height=1, width=1):
    return Block(address.sheet, address.row + np.arange(height), range(address.column, address.column + width))


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.document = Document(own_sheets.add_sheet(State(), "Mine"))
        self.start = text_of(self.document.state), values_of(self.document.snapshot)

    def do(self, operation, *arguments, on=()):
        if not set(on) <= set(self.document.state.sheet_names):
            return
        with suppress(RooflineError):
            self.document.apply("Step", lambda state: operation(state, *arguments))

    @rule(entries=st.lists(st.tuples(addresses, st.sampled_from(ENTRIES.split("|"))), min_size=1, max_size=6))
    def type(self, entries):
        for address, entry in entries:
            self.do(type_into, address, entry, on=[address.sheet])

    @rule(name=tables, row=rows, count=sizes, action=st.integers(0, 2))
    def rows(self, name, row, count, action):
        operation, arguments = [
            (structure.insert_rows, (row, count)),
            (structure.delete_rows, (range(row % 4 + 1, row % 4 + 1 + count),)),
            (structure.move_rows, (range(row % 4 + 1, row % 4 + 2), count - 2)),
        ][action]
        self.do(operation, name, *arguments, on=[name])

    @rule(name=sheet_names, other=sheet_names, action=st.integers(0, 6), line=st.integers(0, 2))
    def sheets(self, name, other, action, line):
        self.do(
            *[
                (own_sheets.add_sheet, name),
                (own_sheets.add_sheet, name, 0),
                (own_sheets.rename_sheet, name, other),
                (own_sheets.move_sheet, name, line),
                (own_sheets.delete_sheet, name),
                (partial(own_sheets.insert_lines, columns=True), name, line),
                (partial(own_sheets.delete_lines, columns=True), name, [line]),
            ][action]
        )

    @rule(key=columns, operation=st.sampled_from([structure.add_column, structure.remove_column]))
    def optional_columns(self, key, operation):
        self.do(operation, key)

    @rule(key=columns, beside=st.sampled_from(["name", "flops", "result.time", "own.mine"]), action=st.integers(0, 2))
    def columns_where_shown(self, key, beside, action):
        self.do(
            *[
                (column_edits.insert_columns, ["mine"], beside),
                (column_edits.move_columns, [key, "time"], beside),
                (column_edits.delete_columns, [key]),
            ][action]
        )

    @rule(address=addresses, old=st.sampled_from(["2", "B", "batch"]), new=st.sampled_from(["", "3", "n"]))
    def replace(self, address, old, new):
        cells = [block(address, 3, 2)]
        self.do(lambda state: replace_in(state, cells, Replacement(old, new)).state, on=[address.sheet])

    @rule(entry=st.sampled_from(["=SUM(B2:B3)", "=AVERAGE(C:C)", "=B2+B3"]))
    def total(self, entry):
        under = Address("Kernels", len(self.document.state.kernels) + 1, 1)
        self.do(lambda state: without_totals(type_into(state, under, entry), [under.row]))

    @rule(origin=addresses, to=addresses, height=sizes, width=sizes, cut=st.booleans())
    def paste(self, origin, to, height, width, cut):
        clip = Clip(self.document.snapshot, block(origin, height, width), cut)
        self.do(lambda state: paste_clip(state, Target(block(to)), clip).state, on=[origin.sheet, to.sheet])

    @rule(address=addresses, height=sizes, clearing=st.booleans())
    def fill_or_clear(self, address, height, clearing):
        below = block(Address(address.sheet, address.row + 1, address.column), height)
        step = (clear, [block(address, height, 2)]) if clearing else (fill, block(address), below)
        self.do(*step, on=[address.sheet])

    @rule(machine=st.sampled_from(MACHINES), action=st.integers(0, 6))
    def machines(self, machine, action):
        last = len(self.document.state.machines) - 1
        self.do(
            *[
                (machine_edits.pick_machine, machine),
                (machine_edits.duplicate_machine, last),
                (machine_edits.remove_machine, 0),
                (machine_edits.activate, last),
                (machine_edits.set_precision, "fp8"),
                (machine_edits.add_role, "disk"),
                (machine_edits.add_ceiling, "no FMA", 400.0),
            ][action]
        )

    @rule(replacing=st.booleans())
    def bring_in(self, replacing):
        self.do(merge, INCOMING, replacing)

    @rule(back=st.booleans())
    def replay(self, back):
        self.document.undo() if back else self.document.redo()

    @invariant()
    def evaluates_as_from_scratch(self):
        assert values_of(self.document.snapshot) == values_of(evaluate(self.document.state))

    def teardown(self):
        document = self.document
        end = text_of(document.state), values_of(document.snapshot)
        with tempfile.TemporaryDirectory() as folder:
            native.write(document.state, path := Path(folder, "saved.roofline"))
            opened = Document(native.read(path).state)
        assert (text_of(opened.state), values_of(opened.snapshot)) == end
        steps = sum(1 for _ in iter(document.undo, None))
        assert (text_of(document.state), values_of(document.snapshot), document.modified) == (*self.start, False)
        for _ in range(steps):
            document.redo()
        assert (text_of(document.state), values_of(document.snapshot)) == end


TestEditing = Editing.TestCase
TestEditing.settings = settings(settings.get_profile("seeded"), max_examples=30, stateful_step_count=20)


def test_the_moves_of_one_gesture_are_one_step():
    document, drag = Document(), object()
    for entry in ("100", "200", "300"):
        document.apply("Drag", lambda state, entry=entry: type_into(state, at("B4"), entry), gesture=drag)
    assert (document.undo().name, value(document, "B4"), document.undo_name) == ("Drag", 66, None)
    document.redo()
    assert value(document, "B4") == 300


def test_typing_what_is_there_is_no_change():
    document = typed({"B2": "990", "B4": "66", "F9": ""})
    assert (document.modified, document.undo_name) == (False, None)
