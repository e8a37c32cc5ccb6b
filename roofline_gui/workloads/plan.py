"""What a builder writes: parameters, rows and summary lines, all as the text of formulas."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from roofline_gui.core.machine import MEMORY
from roofline_gui.core.precision import PRECISIONS
from roofline_gui.document.built.labels import label_of, quoted_criterion
from roofline_gui.document.built.places import with_fingerprints
from roofline_gui.document.cells import Cell
from roofline_gui.document.expected_formulas import likely_range, total_time
from roofline_gui.document.searches import SearchSetup
from roofline_gui.document.sheets.summary import SummarySheet
from roofline_gui.document.state import Fact, Parameter, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.document.workloads import (
    EXPECTED,
    STATUS,
    WARNINGS,
    Better,
    BuiltFact,
    BuiltParameter,
    BuiltRow,
    Trade,
    Workload,
)
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import renamed
from roofline_gui.workloads.options import MODEL, PRECISION_BITS, Option, Values
from roofline_gui.workloads.saved_models import saved

CHECK = "check"
"""The parameter that is `OK`, or says why the others do not go together."""
OK = "OK"
HEAD_LINES = 2
"""The summary opens with the check and the warnings."""

_LIKELY = "From the errors on Machines. About four runs in five should lie in the range."
_VALID = f'{CHECK}="{OK}"'


class Work(NamedTuple):
    """One launch of a kernel, as formulas without their `=`."""

    name: str
    flops: str
    bits: str
    """Of memory traffic."""
    note: str
    kind: str = "general"
    """One of `core.kinds.KINDS`."""
    fused: bool = False
    """Whether engines run it in another row's launch."""


class Figure(NamedTuple):
    """A line of speed or cost. It is written at best and as expected, and a headline with its likely range too."""

    key: str
    label: str
    """With `{}` where "at best" goes, if that is not the end."""
    unit: str | None
    note: str
    better: Better = Better.LOWER
    headline: bool = False

    @property
    def at_best(self) -> str:
        return self.label.format(" at best") if "{}" in self.label else f"{self.label} at best"

    @property
    def expected(self) -> str:
        label = self.label.format("")
        return "Expected " + (label if label[:2].isupper() else label[0].lower() + label[1:])


class Lines(NamedTuple):
    """The addresses of a figure's lines."""

    best: str
    expected: str
    quick: str
    """The better end of the likely range, or its formula where it has no line; likewise `slow`."""
    slow: str


def term(expression: str) -> str:
    """`expression`, in brackets where it needs them to be multiplied."""
    outside, found = expression, 1
    while found:
        outside, found = re.subn(r"\([^()]*\)", "", outside)
    return f"({expression})" if re.search(r"[-+]", outside) else expression


def times(*factors: str) -> str:
    kept = [factor for factor in factors if factor != "1"]
    return "*".join(map(term, kept)) if len(kept) > 1 else kept[0] if kept else "1"


def sentence(template: str) -> str:
    """The formula for a text in which `{expression}` stands for its value."""
    pieces = re.split(r"[{}]", template)
    return "&".join(piece if index % 2 else f'"{piece}"' for index, piece in enumerate(pieces) if piece)


def _cell(expression: str) -> Cell:
    return float(expression) if expression.isdigit() else Formula("=" + expression)


class Plan:
    def __init__(self, options: Sequence[Option], values: Values, group: str, kind: str = "") -> None:
        self.values = values
        self.devices: str | None = None
        """The parameter that says how many devices the workload occupies, for energy and cost."""
        self.trades: tuple[Trade, ...] = ()
        self.questions: tuple[SearchSetup, ...] = ()
        """Its usual searches, which fill in the form of Find Best."""
        self.phase = ""
        """Of the rows that are added from now on, where the builder has phases."""
        self.part = ""
        """Rows that are added from now on get a group of their own, whose name ends in this."""
        self.repeats = "1"
        """A factor on the counts of those rows."""
        self._group, self._kind = group, kind
        self._choices = {each.key: values[each.key] for each in options if each.key in values and each.is_choice}
        self._options = [option for option in options if option.is_parameter and option.key in values]
        self._derived: list[Parameter] = []
        self._rows: list[dict[str, Cell]] = []
        self._built_rows: list[BuiltRow] = []
        self._faults: list[tuple[str, str]] = []
        self._warnings: list[str] = []
        self._facts: list[Fact] = []
        self._built_facts = [BuiltFact(STATUS, STATUS), BuiltFact(WARNINGS, WARNINGS)]

    # Parameters.

    def define(self, name: str, value: str | float, note: str) -> None:
        """A named constant, or a step that several formulas share."""
        self._derived.append(Parameter(name, _cell(value) if isinstance(value, str) else float(value), note))

    def restyle(self, key: str, **changes: Any) -> None:
        """Gives an option the label, help, slider or knob that suits this workload."""
        self._options = [replace(each, **changes) if each.key == key else each for each in self._options]

    def refuse(self, condition: str, message: str) -> None:
        """While `condition` holds, the rows give `message` in place of figures. The first that holds is shown."""
        self._faults.append((condition, sentence(message)))

    def warn(self, condition: str, message: str) -> None:
        """`condition` may read the machine."""
        self._warnings.append(f'IF({condition},{sentence(message + " ")},"")')

    def warn_of_other_precision(self, *widths: str) -> None:
        """Bytes follow the widths and the peak follows the precision, so the two can be left at odds."""
        listed = ",".join(str(PRECISION_BITS[precision]) for precision in PRECISIONS)
        width = f"CHOOSE(MATCH(machine_precision,machine_precisions,0),{listed})"
        given = " and ".join(f"{name} is {{{name}}}" for name in widths)
        self.warn(
            f"AND({','.join(f'{name}<>{width}' for name in widths)})",
            f"The peak in use is that of {{machine_precision}}, but {given}: check the precision.",
        )

    # Kernels.

    def row(self, work: Work, count: str = "1", precision: str | None = None, tier: str = MEMORY) -> None:
        """A name or a precision may hold `{expression}`. The work's traffic is on `tier`."""
        flops = 0.0 if work.flops == "0" else Formula(f"={term(work.flops)}/1E9")
        cells: dict[str, Cell] = {"flops": flops, "bytes.memory": 0.0}
        cells[f"bytes.{tier}"] = Formula(f"={term(work.bits)}/8/1E9")
        cells |= {"kind": work.kind, **({"launch": "shared"} if work.fused else {})}
        self._add(work.name, count, work.note, cells | ({"precision": _text(precision)} if precision else {}))

    def collective(
        self,
        name: str,
        operation: str,
        size: str,
        devices: str,
        stride: str,
        count: str,
        note: str,
        kind: str = "collective",
        hidden: bool = False,
    ) -> None:
        """`size` is the payload in bytes. A `hidden` one is expected to run behind the other rows."""
        cells = {"payload": _cell(f"{term(size)}/1E9"), "devices": _cell(devices), "stride": _cell(stride)}
        cells |= {"kind": kind, **({"launch": "hidden"} if hidden else {})}
        self._add(name, count, note, {"operation": operation, **cells})

    def _add(self, name: str, count: str, note: str, cells: dict[str, Cell]) -> None:
        # Text in place of the count takes the row out of every total, and shows the reason in it.
        launches = Formula(f"=IF({_VALID},{times(self.repeats, count)},{CHECK})")
        group = self._group_of(self.part)
        self._rows.append({"name": _text(name), **cells, "count": launches, "group": group, "note": note})
        self._built_rows.append(BuiltRow(name, self.part, self.phase))

    def _group_of(self, part: str) -> str:
        return label_of(self._group, part)

    def begin_with(self, part: str, write: Callable[["Plan"], None], given: Mapping[str, str] = {}) -> dict[str, str]:
        """Put first the rows of another pass over the same options. Where it defines a name otherwise than this
        plan has, it gets its own, which starts with `part`. `given` has the options that it takes in place of
        others. Returns all those names, by the one that each stands for."""
        other = Plan((), self.values, self._group)
        other.part = part
        write(other)
        ours, names = {each.name: each.value for each in self._derived}, dict(given)

        def own(cell: Cell) -> Cell:
            return renamed(cell, names) if isinstance(cell, Formula) else cell

        for name, value, note, *_ in other._derived:
            if (value := own(value)) != ours.get(name):
                names[name] = f"{part}_{name}"
                self._derived.append(Parameter(names[name], value, note))
        rows = ({key: own(cell) for key, cell in row.items()} for row in other._rows)
        self._rows[:0] = [row | {"name": f"{row['name']}, {part}"} for row in rows]
        self._built_rows[:0] = other._built_rows
        for condition, message in other._faults:
            if renamed(Formula("=" + condition), given).text[1:] != condition:
                condition, message = (renamed(Formula("=" + each), names).text[1:] for each in (condition, message))
                self._faults.append((condition, f'"For {part}, "&{message}'))
        return names

    # The summary. Its lines come after the rows, which they sum.

    def fact(
        self,
        key: str,
        label: str,
        value: str,
        unit: str | None,
        note: str,
        needs: Sequence[str] = (),
        better: Better | None = None,
        headline: bool = False,
    ) -> str:
        """Add a line, and return its address. It is blank unless the check passes and all of `needs` are numbers."""
        known = f"AND({_VALID},COUNT({','.join(needs)})={len(needs)})" if needs else _VALID
        self._facts.append(Fact(label, Formula(f'=IF({known},{value},"")'), unit, note, key))
        self._built_facts.append(BuiltFact(key, key, unit or "", headline, better))
        return f"B{SummarySheet.offset + HEAD_LINES + len(self._facts)}"

    def total(self, column: str, part: str | None = None) -> str:
        """The sum of a named column of the Kernels sheet, over this workload's rows or one part of them."""
        groups = self._groups if part is None else [self._group_of(part)]
        return "+".join(f"SUMIF(kernel_group,{quoted_criterion(group)},{column})" for group in groups)

    def _overlapped(self, part: str | None = None) -> str:
        return f"MAX({self.total('kernel_local_time', part)},{self.total('kernel_link_time', part)})"

    def time_of(self, part: str) -> str:
        """The formula for the best-case time of one part, in ms, in a workload that has collectives."""
        serial = self.total("kernel_total_time", part)
        return f"(1-N(workload_overlap))*{serial}+N(workload_overlap)*{self._overlapped(part)}"

    @property
    def _groups(self) -> list[str]:
        return list(dict.fromkeys(str(row["group"]) for row in self._rows))

    @property
    def _needed_groups(self) -> list[str]:
        """Those without whose every row the workload has no time."""
        return self._groups

    def _counted(self, column: str | None = None) -> str:
        """How many of its rows there are, or have a time in a named column."""
        test = f',{column},">=0"' if column else ""
        return "+".join(
            f"COUNTIF{'S' if column else ''}(kernel_group,{quoted_criterion(g)}{test})" for g in self._needed_groups
        )

    def time(self, key: str = "time", label: str = "Time at best", headline: bool = True) -> str:
        """Add the times of this workload's rows, in ms, and return the address of the best case."""
        return self.whole_time(key, label.removesuffix(" at best"), headline).best

    def whole_time(self, key: str = "time", label: str = "Time", headline: bool = True) -> Lines:
        """Add the time of this workload's rows, in ms."""
        figure = Figure(key, label, "ms", "", headline=headline)
        serial = (
            f'IF({self._counted("kernel_total_time")}<MAX(1,{self._counted()}),"",{self.total("kernel_total_time")})'
        )
        whole, lower = "Blank while any of its rows is left out.", Better.LOWER
        if len({"operation" in row for row in self._rows}) == 1:
            best = self.fact(key, figure.at_best, serial, "ms", whole, (), lower)
        else:
            note = f"The sum of its rows at best. {whole}"
            apart = self.fact(f"{key}_serial", "With no overlap", serial, "ms", note, (), lower)
            note = "The time at best, with all link traffic hidden behind the other work."
            together = self.fact(
                f"{key}_overlapped", "With full overlap", self._overlapped(), "ms", note, [apart], lower
            )
            mixed = f"{apart}-N(workload_overlap)*({apart}-{together})"
            best = self.fact(
                key,
                figure.at_best,
                mixed,
                "ms",
                "It uses the overlap that is set at the top of this sheet.",
                [apart, "workload_time"],
                lower,
            )
        expected = f'IF({self._counted("kernel_expected_time")}<{self._counted()},"",{total_time(self.total, best)})'
        note = "From the machine's figures for each kind of kernel. Blank where it has none."
        return self._expected_time(figure._replace(note=note), expected, best, [best], None)

    def part_time(self, figure: Figure, part: str, steps: str, whole: Lines) -> Lines:
        """Add the time of one of a part's `steps`, in a workload that has collectives."""

        def each(time: str) -> str:
            return time if steps == "1" else f"{term(time)}/{term(steps)}"

        _, _, unit, note, better, _ = figure
        best = self.fact(figure.key, figure.at_best, each(self.time_of(part)), unit, note, [whole.best], better)
        expected = each(total_time(partial(self.total, part=part), times(best, steps)))
        return self._expected_time(figure, expected, best, [whole.expected], part)

    def _expected_time(self, figure: Figure, value: str, best: str, needs: Sequence[str], part: str | None) -> Lines:
        expected = self._expected(figure, value, needs)
        ends = likely_range(partial(self.total, part=part), expected, best)
        return Lines(best, expected, *self._range(figure, *ends, expected))

    def figure(
        self,
        figure: Figure,
        value: Callable[..., str],
        of: Lines,
        needs: Sequence[str] = (),
        also: Sequence[Lines] = (),
    ) -> Lines:
        """Add a figure that follows from others. `value` makes its formula from the addresses of `of` and `also`. It is
        blank where `of` is."""
        _, _, unit, note, better, headline = figure
        at_best, as_expected, quick, slow = (value(*each) for each in zip(of, *also, strict=True))
        best = self.fact(figure.key, figure.at_best, at_best, unit, note, [of.best, *needs], better)
        expected = self._expected(figure, as_expected, [of.expected, *needs])
        ends = self._range(figure, quick, slow, expected) if headline else (f"({quick})", f"({slow})")
        return Lines(best, expected, *ends)

    def _expected(self, figure: Figure, value: str, needs: Sequence[str]) -> str:
        key, _, unit, note, better, headline = figure
        return self.fact(EXPECTED + key, figure.expected, value, unit, note, needs, better, headline)

    def _range(self, figure: Figure, quick: str, slow: str, expected: str) -> tuple[str, str]:
        def end(suffix: str, words: str, value: str) -> str:
            key, label = f"{EXPECTED}{figure.key}_{suffix}", f"{figure.label.format('')}, likely {words}"
            return self.fact(key, label, value, figure.unit, _LIKELY, [expected], figure.better)

        if figure.better is Better.LOWER:
            return end("low", "from", quick), end("high", "up to", slow)
        low = end("low", "from", slow)
        return end("high", "up to", quick), low

    # The result.

    def state(self) -> State:
        typed = [
            Parameter(option.key, self.values[option.key], option.help, *(option.slider or (None, None)))
            for option in self._options
        ]
        check = Parameter(
            CHECK, self._check(), "It says OK while these values go together. Otherwise the kernels get no results."
        )
        warnings = Formula(f'=IF({_VALID},TRIM({"&".join(self._warnings)}),"")') if self._warnings else None
        # These have no unit or note, which leaves their sentences room on the sheet.
        head = [
            Fact(self._group, Formula("=" + CHECK), key=STATUS),
            Fact("Warnings", warnings, key=WARNINGS),
        ]
        keys = dict.fromkeys(key for row in self._rows for key in row)
        state = State(
            kernels=Table.of({key: [row.get(key) for row in self._rows] for key in keys}),
            parameters=table_of([*typed, check, *self._derived]),
            summary=table_of([*head, *self._facts]),
            workload={"devices": _cell(self.devices)} if self.devices else {},
        )
        return replace(state, workloads=(with_fingerprints(state, self._record()),))

    def _record(self) -> Workload:
        inputs = [each.declared(each.key) for each in self._options]
        derived = [BuiltParameter(name, name) for name in (CHECK, *(each.name for each in self._derived))]
        return Workload(
            self._kind,
            self._group,
            choices=self._choices,
            model=saved(self.values[MODEL]) if MODEL in self.values else None,
            groups={row.part: self._group_of(row.part) for row in self._built_rows},
            rows=tuple(self._built_rows),
            parameters=(*inputs, *derived),
            facts=tuple(self._built_facts),
            trades=self.trades,
            devices=self.devices,
            questions=self.questions,
        )

    def _check(self) -> Formula:
        """The limits on what is typed into the dialog hold on the sheet too."""
        numbers = [option for option in self._options if not option.choices and option.default is not None]
        faults = [_not_positive([option.key for option in numbers if not option.zero_allowed])]
        for option in self._options:
            if option.choices:
                others = ",".join(f'{option.key}<>"{choice}"' for choice in option.choices)
                faults.append((f"AND({others})", f'"{option.key} must be one of {", ".join(option.choices)}."'))
            elif option.zero_allowed:
                negative = f"IF(ISNUMBER({option.key}),{option.key},-1)<0"
                faults.append((negative, f'"Needs a number, zero or more: {option.key}."'))
        # Only the knobs: with every size in it, a hybrid model's check would outgrow the longest formula of Excel.
        counts = [each.key for each in numbers if each.whole and each.knob]
        text = f'"{OK}"'
        for condition, message in reversed([*faults, *self._faults, *[_not_whole(counts)] * bool(counts)]):
            text = f"IF({condition},{message},{text})"
        return Formula("=" + text)


def _not_positive(names: Sequence[str]) -> tuple[str, str]:
    """The condition that any of `names` is no number above zero, and the sentence that says which."""
    listed = ",".join(names)
    faulty = "&".join(f'IF(IF(ISNUMBER({name}),{name},0)>0,"",", {name}")' for name in names)
    return (
        f"IF(COUNT({listed})={len(names)},MIN({listed}),0)<=0",
        f'"Needs a number above zero:"&MID({faulty},2,999)&"."',
    )


def _not_whole(names: Sequence[str]) -> tuple[str, str]:
    """Likewise for a fraction. What a formula leaves over in its last digits is none."""
    tests = [f"ROUND({name},6)<>ROUND({name},0)" for name in names]
    faulty = "&".join(f'IF({test},", {name}","")' for test, name in zip(tests, names, strict=True))
    return f"OR({','.join(tests)})", f'"Needs a whole number:"&MID({faulty},2,999)&"."'


def _text(template: str) -> Cell:
    return Formula("=" + sentence(template)) if "{" in template else template
