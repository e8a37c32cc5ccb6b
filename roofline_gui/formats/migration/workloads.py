"""The records of the workloads in a document of format 1, which had only names and prefixes to tell them by.

Each is held against what that release built for every choice, and the build that is most like the document's cells
gives the record. A cell that differs from that build counts as typed over, so it is never replaced unannounced.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from roofline_gui.document.book import Book
from roofline_gui.document.built.groups import follow_groups, rename_workload, with_criteria
from roofline_gui.document.built.labels import free_name, in_groups, label_of
from roofline_gui.document.built.places import Places
from roofline_gui.document.built.pools import follows_pools, with_largest_pool
from roofline_gui.document.built.prefixes import free_prefix
from roofline_gui.document.cells import Cell
from roofline_gui.document.sheets.table_sheet import TableSheet
from roofline_gui.document.state import State
from roofline_gui.document.workloads import STATUS, BuiltParameter, BuiltRow, Fingerprints, Role, Workload
from roofline_gui.formats.migration.builds_1 import first_build, variants
from roofline_gui.formula.parse import Formula, Name
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.options import MODEL

_KINDS = ("llm", "gemm", "conv", "attention", "elementwise", "collective", "cnn", "stream", "stencil", "spmv")
_ATTENTION = "attention"
_MODEL_SIZES = {"layers", "hidden", "heads", "kv_heads", "head_dim", "ffn", "vocab", "image"}
_KEY = re.compile(rf"((?:({'|'.join(_KINDS)})_\d+_)?)(.*)", re.S)
_GROUP = re.compile(r'kernel_group,"([^"]*)"')
_STANDARD_ATTENTION = re.compile("QKᵀ|softmax|scores × V")
_OF_SOME_MODELS = re.compile(
    r"(prefill_)?(local_kv_heads|(q|kv)_rank|(rope|value)_dim|window(_layers|_keys)?|(active_)?experts|experts_hit"
    r"|(expert|shared)_ffn|(dense|expert)_layers|ep_replicas|expert_tp|pooled_tokens|routed|(local_)?expert_params"
    r"|side_\d+)"
)
"""The derived parameters that one model has and another lacks."""
_COUNTS = ("flops", "bytes.memory", "payload", "count")
_RECOGNISED, _NAMED_PRESET = 0.3, 0.9
"""The likeness that makes some lines of Summary a workload, and that confirms the preset that it is named after."""


class _Lines(NamedTuple):
    """Keyed rows of Summary that belong together."""

    prefix: str
    kind: str | None
    rows: dict[str, int]
    """By the key without the prefix."""


def with_workloads(state: State) -> State:
    """`state`, with all its rows and in today's layout, and a record for each workload that a builder added to it."""
    if state.workloads:
        return state
    every = _keyed_lines(state)
    for lines, foreign in [(lines, _rows_of_others(state, lines, every)) for lines in every]:
        alone = (
            replace(state, kernels=state.kernels.with_cells({"group": dict.fromkeys(foreign)})) if foreign else state
        )
        if workload := _Recogniser(alone, lines).workload():
            state = _with_record(state, workload, lines, foreign)
    if len(state.workloads) > 1 and "devices" in state.workload and follows_pools(state):
        state = with_largest_pool(state)
    return follow_groups(state, refusing=False)


def _summed_groups(state: State, lines: _Lines) -> list[str]:
    cells = (state.summary["value"][row] for row in lines.rows.values())
    return [label for cell in cells if isinstance(cell, Formula) for label in _GROUP.findall(cell.text)]


def _check_of(state: State, lines: _Lines) -> str | None:
    """The name of the parameter that its status shows, and that its kernels' counts read."""
    status = state.summary["value"][lines.rows[STATUS]] if STATUS in lines.rows else None
    return next(status.names(), None) if isinstance(status, Formula) else None


def _rows_of_others(state: State, lines: _Lines, every: list[_Lines]) -> set[int]:
    """The rows in its groups that an import brought with another workload of the same name.

    A row that reads no workload's check goes with the one above it.
    """
    own, checks = _check_of(state, lines), {_check_of(state, each) for each in every}
    groups, table = _summed_groups(state, lines), state.kernels
    if all({*groups}.isdisjoint(_summed_groups(state, each)) for each in every if each is not lines):
        return set()
    rows = np.flatnonzero(in_groups(table["group"].texts({}), groups)).tolist()

    def owner(row: int) -> str | None:
        formulas = (cell for key in _COUNTS if isinstance(cell := table[key][row], Formula))
        return next((name for formula in formulas for name in formula.names() if name in checks), None)

    stated = [*map(owner, rows)]
    if own is None:
        return {row for row, each in zip(rows, stated, strict=True) if each}
    owners = accumulate(stated, lambda above, each: each or above, initial=next(filter(None, stated), own))
    return {row for row, each in zip(rows, [*owners][1:], strict=True) if each != own}


def _with_record(state: State, workload: Workload, lines: _Lines, foreign: set[int]) -> State:
    """An import could bring in a workload with another's keys, of which JSON had one, and with its groups, so that
    both summed the rows of both. It gets keys and groups of its own."""
    if any(each.prefix == workload.prefix for each in state.workloads):
        workload = workload.with_prefix(free_prefix(state, workload))
        keys = {row: workload.prefix + kind for kind, row in lines.rows.items()}
        state = replace(state, summary=state.summary.with_cells({"key": keys}))
    if any(each.name.lower() == workload.name.lower() for each in state.workloads):
        name = free_name(state, workload.name, workload.groups)
        groups = {part: label_of(name, part) for part in workload.groups}
        labels = {workload.groups[part]: label for part, label in groups.items()}
        sums = state.summary["value"].formulas
        values = {row: with_criteria(sums[row], labels) for row in lines.rows.values() if row in sums}
        texts = state.kernels["group"].texts({})
        rows = {
            row: new
            for old, new in labels.items()
            for row in np.flatnonzero(in_groups(texts, [old])).tolist()
            if row not in foreign
        }
        state = replace(
            state,
            kernels=state.kernels.with_cells({"group": rows}),
            summary=state.summary.with_cells({"value": values}),
            workloads=(*state.workloads, replace(workload, groups=groups)),
        )
        return rename_workload(state, len(state.workloads) - 1, name)
    return replace(state, workloads=(*state.workloads, workload))


def _keyed_lines(state: State) -> list[_Lines]:
    found: list[_Lines] = []
    for row, key in enumerate(state.summary["key"].texts({}).tolist()):
        if key and (match := _KEY.fullmatch(key)):
            prefix, kind, rest = match.groups()
            # Importing one document into another repeated its keys.
            lines = next((each for each in reversed(found) if each.prefix == prefix), None)
            if lines is None or rest in lines.rows:
                found.append(lines := _Lines(prefix, kind, {}))
            lines.rows[rest] = row
    return found


class _Recogniser:
    def __init__(self, state: State, lines: _Lines) -> None:
        self._state, self._lines = state, lines
        # Where keys are repeated, the other workloads' lines must not be taken for this one's.
        keys = {row: None for row in range(len(state.summary)) if row not in lines.rows.values()}
        self._book = Book(replace(state, summary=state.summary.with_cells({"key": keys})))
        self._defined = {name.lower(): name for name in self._book.parameters.defined}

    def workload(self) -> Workload | None:
        kinds = [self._lines.kind] if self._lines.kind else _KINDS
        kind = max(kinds, key=self._signs_of)
        likeness, workload = max((self._like(kind, each) for each in _choices(kind)), key=lambda pair: pair[0])
        if likeness < _RECOGNISED:
            return None
        # A model's attention kernels have other names and formulas than those of the one that stands in for it here.
        if kind == "llm" and any(map(_STANDARD_ATTENTION.match, self._kernel_names(workload))):
            _, workload = self._like(kind, {**workload.choices, _ATTENTION: "standard"})
        if workload.model:
            workload = self._with_preset(kind, workload) or self._with_unknown_model(kind, workload)
        return workload

    def _kernel_names(self, workload: Workload) -> list[str]:
        return [str(self._state.kernels["name"][row]) for row in self._builder_rows(workload)]

    def _signs_of(self, kind: str) -> float:
        """The share of a builder's usual inputs that this workload's check, or failing that the document, has."""
        check = self._value(_check_of(self._state, self._lines))
        names = [*check.names()] if isinstance(check, Formula) else self._defined
        keys = {re.sub(r"_\d+$", "", name) for name in names}
        return sum(1.0 if key in keys else -0.5 for key in _usual_inputs(kind))

    def _fact(self, kind: str, column: str = "value") -> Cell:
        return self._state.summary[column][self._lines.rows[kind]] if kind in self._lines.rows else None

    def _value(self, name: str | None, column: str = "value") -> Cell:
        row = self._book.parameters.row_of(name or "")
        return self._state.parameters[column][row - 1] if row else None

    # One build against the document.

    def _like(self, kind: str, texts: Mapping[str, str]) -> tuple[float, Workload]:
        """The record that a build would have here, and the share of its cells that are as it has them."""
        built = first_build(kind, texts)
        workload = built.workloads[0].with_prefix(self._lines.prefix)
        name = self._name(workload)
        workload = replace(workload, name=name, groups={part: label_of(name, part) for part in workload.groups})
        names = self._names(built, workload)
        parameters = (self._parameter(each, names[each.key]) for each in workload.parameters if each.key in names)
        workload = replace(workload, parameters=tuple(parameters))
        places = Places(self._book, workload)
        alike = sum(len(was.items() & now.items()) for was, now in self._compared(places))
        whole = built.workloads[0]
        cells = sum(len(each.built) for table in (whole.rows, whole.parameters, whole.facts) for each in table)
        return alike / cells - 0.01 * len(self._lines.rows.keys() - places.facts.keys()), workload

    def _compared(self, places: Places, kernels: bool = True) -> Iterator[tuple[Fingerprints, Fingerprints]]:
        """For each of the workload's rows that is still there, how it was built and how it is."""
        book, workload = self._book, places.workload
        for each in workload.parameters:
            if not each.shared:
                yield each.built, places.fingerprints(book.parameters, places.parameters[each.key], each.built)
        for fact in workload.facts:
            if fact.kind in places.facts:
                yield fact.built, places.fingerprints(book.summary, places.facts[fact.kind], fact.built)
        for index, row in places.kernels.items() if kernels else ():
            yield workload.rows[index].built, places.fingerprints(book.kernels, row, workload.rows[index].built)

    def _name(self, workload: Workload) -> str:
        """From the groups that its lines sum, since its heading may have been reworded."""
        heading, summed = self._fact(STATUS, "label"), _summed_groups(self._state, self._lines)
        if isinstance(heading, str) and (not summed or label_of(heading, next(iter(workload.groups))) in summed):
            return heading
        return summed[0].removesuffix(" " + next(iter(workload.groups))) if summed else workload.name

    def _parameter(self, parameter: BuiltParameter, name: str) -> BuiltParameter:
        shared = parameter.shared and not (self._lines.prefix and name.startswith(self._lines.prefix))
        borrowed = shared and self._value(name, "note") not in _notes(parameter.key)
        return replace(parameter, name=name, shared=shared, borrowed=borrowed)

    def _names(self, built: State, workload: Workload) -> dict[str, str]:
        """What the document calls each parameter. One that was renamed is found by its place in the formulas."""
        prefix, names = self._lines.prefix, dict[str, str]()
        votes: Counter[tuple[str, str]] = Counter()
        for row, fact in enumerate(workload.facts):
            votes.update(_same_places(built.summary["value"][row], self._fact(fact.kind)))
        table = self._state.kernels
        for row in np.flatnonzero(in_groups(table["group"].texts({}), workload.groups.values())).tolist():
            for ours in range(len(built.kernels)):
                if len(built.kernels) == 1 or built.kernels["name"][ours] == table["name"][row]:
                    votes.update(
                        pair for key in _COUNTS for pair in _same_places(built.kernels[key][ours], table[key][row])
                    )

        def usual(each: BuiltParameter) -> str | None:
            return self._defined.get(prefix + each.key) or (self._defined.get(each.key) if each.shared else None)

        def voted(each: BuiltParameter) -> str | None:
            for (key, name), _ in votes.most_common():
                is_its_own = re.fullmatch(rf"({prefix})?{each.key}(_\d+)?", name) or not usual(each)
                if key == each.key and is_its_own and self._defined.get(name) not in (None, *names.values()):
                    return self._defined[name]
            return None

        # A derived parameter reads only those before it, but for the check, which reads them all.
        rows = sorted(enumerate(workload.parameters), key=lambda pair: (pair[1].key != "check", -pair[0]))
        for row, each in rows:
            if name := voted(each) or usual(each):
                names[each.key] = name
                if each.role is Role.DERIVED:
                    votes.update(_same_places(built.parameters["value"][row], self._value(name)))
        return names

    # The model.

    def _with_preset(self, kind: str, workload: Workload) -> Workload | None:
        """A preset must explain nearly every cell if the workload has its name, and else all but the kernels'."""
        for preset, is_named in self._presets(kind, workload):
            _, candidate = self._like(kind, {**workload.choices, MODEL: preset})
            places = Places(self._book, candidate)
            pairs = [
                (was[key], now.get(key))
                for was, now in self._compared(places, is_named)
                for key in was.keys() & {"value", *_COUNTS}
            ]
            alike = sum(was == now for was, now in pairs) / max(1, len(pairs))
            if alike >= (_NAMED_PRESET if is_named else 1.0) and (is_named or self._has_only(places)):
                return candidate if is_named else _with_model_named(candidate)
        return None

    def _presets(self, kind: str, workload: Workload) -> Iterator[tuple[str, bool]]:
        """The one that it is named after, and then those that have its sizes."""
        presets = dict.fromkeys(texts[MODEL] for texts in variants(kind))
        builds = {preset: first_build(kind, {**workload.choices, MODEL: preset}) for preset in presets}
        for preset, built in builds.items():
            if re.fullmatch(rf"{re.escape(built.workloads[0].name)}( \d+)?", workload.name):
                yield preset, True
        for preset, built in builds.items():
            table = built.parameters
            sizes = {str(table["name"][row]): table["value"][row] for row in range(len(table))}
            stated = (key for key in _MODEL_SIZES & sizes.keys() if type(sizes[key]) is float)
            if all(self._value(workload.name_of(key)) == sizes[key] for key in stated):
                yield preset, False

    def _has_only(self, places: Places) -> bool:
        """Whether the builder's rows in its groups are all the record's, with the figures that the record has."""
        rows, book = places.workload.rows, self._book
        changed = sum(
            bool({*places.typed_over(book.kernels, row, rows[index].built)} & {*_COUNTS})
            for index, row in places.kernels.items()
        )
        return {*self._builder_rows(places.workload)} <= {*places.kernels.values()} and changed <= len(rows) * (
            1 - _NAMED_PRESET
        )

    def _builder_rows(self, workload: Workload) -> list[int]:
        table, own = self._state.kernels, {each.name.lower() for each in workload.parameters if not each.shared}
        usual = {each.key for each in workload.rows}

        def is_built(row: int) -> bool:
            formulas = [cell for key in _COUNTS if isinstance(cell := table[key][row], Formula)]
            is_tied = any(not own.isdisjoint(each.names()) for each in formulas)
            return table["note"][row] is not None and (is_tied or table["name"][row] in usual)

        return list(
            filter(is_built, np.flatnonzero(in_groups(table["group"].texts({}), workload.groups.values())).tolist())
        )

    def _with_unknown_model(self, kind: str, workload: Workload) -> Workload:
        """With no build to hold it against, its formulas count as the builder's, and its counts' numbers as typed."""
        known, prefix = {each.name.lower() for each in workload.parameters}, self._lines.prefix
        others = {p.name.lower() for each in self._state.workloads for p in each.parameters}
        options = {each.key: each for each in BUILDERS[kind].options if each.is_parameter}
        rows, table = self._builder_rows(workload), self._state.kernels
        cells = [*map(self._value, known), *map(self._fact, self._lines.rows)]
        cells += [table[key][row] for key in table.columns for row in rows]
        parameters = list(workload.parameters)
        for name in (name for cell in cells if isinstance(cell, Formula) for name in cell.names()):
            key = name.removeprefix(prefix)
            is_a_builders = (key in options or _OF_SOME_MODELS.fullmatch(key)) and not workload.name_of(key)
            if name in self._defined and name not in known | others and name.startswith(prefix) and is_a_builders:
                known.add(name)
                cells.append(self._value(name))
                parameters.append(options[key].declared(name) if key in options else BuiltParameter(key, name))
        workload = replace(workload, model=None, parameters=tuple(parameters))
        places, book = Places(self._book, workload), self._book

        def as_it_is(sheet: TableSheet, row: int, role: Role = Role.DERIVED) -> dict[str, str]:
            return places.fingerprints(sheet, row, places.columns(sheet, role))

        def kernel(row: int) -> BuiltRow:
            part = next(
                part for part, label in workload.groups.items() if label.lower() == str(table["group"][row]).lower()
            )
            typed = {key for key in _COUNTS if table[key][row] and not isinstance(table[key][row], Formula)}
            written = {*_COUNTS, "name", "note", "operation", "devices", "stride"} - typed
            built = {key: digest for key, digest in as_it_is(book.kernels, row).items() if key in written}
            phase = workload.choices.get("phase", "")
            return BuiltRow(
                str(table["name"][row]).removesuffix(f", {part}"), part, part if phase == "request" else phase, built
            )

        return replace(
            workload,
            rows=tuple(map(kernel, rows)),
            parameters=tuple(
                replace(each, built=as_it_is(book.parameters, places.parameters[each.key], each.role))
                for each in parameters
            ),
            facts=tuple(
                replace(each, built=as_it_is(book.summary, row))
                if (row := places.facts.get(each.kind)) is not None and isinstance(self._fact(each.kind), Formula)
                else each
                for each in workload.facts
            ),
        )


def _with_model_named(workload: Workload) -> Workload:
    """A file with a preset's shape gave the workload its own name, which must change with the model all the same."""
    phase = re.escape(" " + workload.choices["phase"]) if "phase" in workload.choices else ""
    match = re.fullmatch(rf"(.+?){phase}( \d+)?", workload.name)
    if not (match and workload.model):
        return workload
    return replace(workload, model=replace(workload.model, fields={**workload.model.fields, "name": match[1]}))


def _inputs(state: State) -> dict[str, BuiltParameter]:
    """Of a build, by key."""
    return {each.key: each for each in state.workloads[0].parameters if each.role is not Role.DERIVED}


def _choices(kind: str) -> list[dict[str, str]]:
    """Each way to choose a builder's rows, but for a language model's attention, which its kernels' names tell."""
    later = (MODEL, _ATTENTION) if kind == "llm" else (MODEL,)
    found = (tuple(pair for pair in texts.items() if pair[0] not in later) for texts in variants(kind))
    return [dict(each) for each in dict.fromkeys(found)]


@cache
def _usual_inputs(kind: str) -> set[str]:
    """Those that a builder has whatever is chosen."""
    sizes = _MODEL_SIZES if MODEL in variants(kind)[0] else set()
    return set.intersection(*(set(_inputs(first_build(kind, each))) for each in _choices(kind))) - sizes


@cache
def _notes(key: str) -> set[Cell]:
    """What any builder wrote beside a parameter."""
    tables = (first_build(kind, {}).parameters for kind in _KINDS)
    return {table["note"][row] for table in tables for row in range(len(table)) if table["name"][row] == key}


def _same_places(built: Cell, found: Cell) -> list[tuple[str, str]]:
    """Each name in the builder's formula, with the one in its place in the document's, if the two are of one shape."""
    if not (isinstance(built, Formula) and isinstance(found, Formula)):
        return []
    ours, theirs = built.parsed.parts, found.parsed.parts
    if list(map(type, ours)) != list(map(type, theirs)):
        return []
    pairs = zip(ours, theirs, strict=True)
    return [(a.text.lower(), b.text.lower()) for a, b in pairs if isinstance(a, Name) and isinstance(b, Name)]
