"""The model as classic Excel formulas for one kernel row, in GFLOP, GB, ms, TFLOP/s and TB/s.

Each function here is the twin of a column of `core.roofline.Results`; `result_columns` pairs them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from roofline_gui.core.collectives import OPERATIONS
from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import ATTENTION, NARROW
from roofline_gui.core.machine import CACHES, FULL_MESH, LINKS, MEMORY, TORUS_LINKS, Machine, in_role_order, is_link
from roofline_gui.core.precision import precision_label
from roofline_gui.core.roofline import INVALID, STATUS_WORDS, TIE, UNCERTAIN, Status
from roofline_gui.document.input_columns import input_spec

NO_ROOF = "no roof"
"""Stands for a time that needs a roof that the machine lacks."""

FAULTY = "faulty"
"""Stands for a figure that is there but is not usable. One that is absent is blank."""

GIVEN_WORDS = {Status.COUNTS: "counts", Status.RATIO: "intensity", **STATUS_WORDS}

NAMELESS = Machine("", {}, {})
"""Its verdicts call each tier by its role."""


def roles_of(inputs: Sequence[str]) -> list[str]:
    """The tiers on which a table with these input columns can move bytes, on any machine."""
    typed = [key.member for key in map(field_key, inputs) if key.is_traffic]
    return in_role_order([*typed, *(LINKS if "operation" in inputs else ())])


@dataclass(frozen=True)
class Row:
    """Where a row's formulas find what they read."""

    inputs: Sequence[str]
    """The keys of the input columns."""
    cell: Callable[[str], str]
    """The address of an input column's cell, or with `result.` before the key, of a computed one."""
    machine: Callable[[str], str]
    """A name or address for one of the machine's figures in use, by its key on the Machines sheet."""
    time_sum: str
    """A name or address for the sum of all best-case times."""
    measured_here: bool = True
    expects: bool = False
    """Whether the Machines sheet has the figures of an expected time."""

    def __getitem__(self, key: str) -> str:
        return self.cell("result." + key)

    @cached_property
    def roles(self) -> list[str]:
        return roles_of(self.inputs)

    @property
    def collectives(self) -> bool:
        return "operation" in self.inputs

    @property
    def launches(self) -> str:
        return f"IF(ISNUMBER({self.cell('count')}),{self.cell('count')},1)"

    @property
    def is_counts(self) -> str:
        return f'{self["given"]}="{GIVEN_WORDS[Status.COUNTS]}"'

    @property
    def is_ratio(self) -> str:
        return f'{self["given"]}="{GIVEN_WORDS[Status.RATIO]}"'

    @property
    def lacks_factor(self) -> str:
        return f"ISTEXT({self.machine('bytes_factor')})"

    def times(self, roles: Sequence[str]) -> str:
        return ",".join(self[f"time.{role}"] for role in roles)

    def roof(self, role: str) -> str:
        return self.machine(f"roof.{role}")

    def usable(self, family: str) -> list[tuple[str, str]]:
        """Each tier's cell in a family of columns, and the test that it holds a number that counts here."""
        cells = [(role, self.cell(key)) for role in self.roles if (key := f"{family}.{role}") in self.inputs]
        return [
            (cell, f'AND(ISNUMBER({cell}),{self.roof(role)}<>"")' if role in CACHES else f"ISNUMBER({cell})")
            for role, cell in cells
        ]


def choose(*cases: tuple[str, str], otherwise: str = '""') -> str:
    """Nested IFs from pairs of a test and its result."""
    return "".join(f"IF({test},{result}," for test, result in cases) + otherwise + ")" * len(cases)


def any_of(tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else f"OR({','.join(tests)})"


def _word(status: Status) -> str:
    return f'"{GIVEN_WORDS[status]}"'


def given(r: Row) -> str:
    # Cell by cell, because a range would take in a column that someone inserts in the workbook.
    cells = [r.cell(key) for key in r.inputs if input_spec(key).unit]
    numbers, filled = ",".join(cells), "+".join(f'({cell}<>"")' for cell in cells)
    precision, count = r.cell("precision"), r.cell("count")
    # MATCH would take * and ? for wildcards.
    unknown = f'IF({precision}="",FALSE,SUMPRODUCT(--({r.machine("precisions")}={precision}))=0)'
    bad = [f"COUNT({numbers})<{filled}", f"MIN({numbers})<0", unknown]
    has_flops, has_bytes = f"ISNUMBER({r.cell('flops')})", any_of([test for _, test in r.usable("bytes")])
    unnamed = f'{r.cell("name")}=""'
    if r.collectives:
        operation, payload, devices, stride = map(r.cell, ("operation", "payload", "devices", "stride"))
        bad.append("AND({})".format(",".join(f'{operation}<>"{name}"' for name in ("", *OPERATIONS))))
        bad += [f"AND(ISNUMBER({cell}),OR(N({cell})<1,N({cell})<>INT(N({cell}))))" for cell in (devices, stride)]
        has_flops = f'OR({has_flops},{operation}<>"")'
        has_bytes = f'IF({operation}="",{has_bytes},COUNT({payload},{devices})=2)'
        unnamed += f',{operation}=""'
    stated = [test for _, test in r.usable("intensity")]
    return choose(
        (f"IFERROR({any_of(bad)},TRUE)", _word(Status.INVALID)),
        (f"IF(COUNT({numbers})=0,IFERROR(AND({unnamed}),FALSE),FALSE)", '""'),
        (f"AND(ISNUMBER({count}),{count}=0)", _word(Status.IDLE)),
        (f"AND({has_flops},{has_bytes})", _word(Status.COUNTS)),
        *([(any_of(stated), _word(Status.RATIO))] if stated else []),
        (has_flops, _word(Status.NO_BYTES)),
        otherwise=_word(Status.NO_FLOPS),
    )


def work(r: Row) -> str:
    none = [f"AND({test},N({cell})=0)" for cell, test in r.usable("intensity")]
    return choose((r.is_counts, f"N({r.cell('flops')})"), *([(r.is_ratio, f"IF({any_of(none)},0,1)")] if none else []))


def members(r: Row) -> str:
    devices, domain = r.cell("devices"), r.machine("domain")
    inside = f"MIN({devices},MAX(1,INT({domain}/MAX(1,N({r.cell('stride')})))))"
    split = choose((f'{r.cell("operation")}=""', '""'), (f"{devices}=1", "1"), (f"ISNUMBER({domain})", inside))
    return choose((r.is_counts, split))


def link_share(r: Row) -> str:
    topology, domain = r.machine("topology"), r.machine("domain")
    group = f'IF({r.cell("operation")}="send",2,{r["members"]})'
    doublings = f"ROUNDUP(LOG({group}-0.5,2),0)"  # Less a half, so that no power of two can round up too far.
    return choose(
        (f'{r["work"]}=""', '""'),
        (f"N({r['members']})<2", "1"),
        (f"{group}>={domain}", "1"),
        (f'{topology}="{FULL_MESH}"', f"({group}-1)/({domain}-1)"),
        *((f'{topology}="{name}"', f"MIN({links},{doublings})/{links}") for name, links in TORUS_LINKS.items()),
        (f'{topology}<>"{FAULTY}"', "1"),
    )


def tier_time(r: Row, role: str) -> str:
    amount, roof = r[f"traffic.{role}"], r.roof(role)
    if role == "scaleup" and r.collectives:
        roof = f'IF(COUNT({roof},{r["link_share"]})=2,{roof}*{r["link_share"]},"")'
    return needed(amount, roof)


def _collective_share(r: Row, role: str) -> tuple[str, str]:
    """The test that a row sends part of a collective on this link, and that part in GB."""
    operation, n, g = r.cell("operation"), r.cell("devices"), r["members"]
    m, passes = f"ROUNDUP({n}/{g},0)", f'IF({operation}="all-reduce",2,1)'
    all_to_all, broadcast, send = (f'{operation}="{name}"' for name in ("all-to-all", "broadcast", "send"))
    alone = f'AND({r.roof("scaleup")}="",{r.roof("scaleout")}="")'
    if role == "scaleup":
        test = f"ISNUMBER({g})"
        cases = (all_to_all, f"({g}-1)/{n}"), (broadcast, f"IF({g}>1,1,0)"), (send, f"IF(AND({g}={n},{n}>1),1,0)")
        share = choose(*cases, otherwise=f"{passes}*({g}-1)/{g}")
    else:
        test = f"AND(ISNUMBER({g}),{alone if role == 'host' else f'NOT({alone})'})"
        cases = (all_to_all, f"({n}-{g})/{n}"), (broadcast, f"IF({g}<{n},1/{g},0)"), (send, f"IF({g}<{n},1,0)")
        share = choose(*cases, otherwise=f"{passes}/{g}*({m}-1)/{m}")
    return test, f"{r.cell('payload')}*{share}"


def traffic(r: Row, role: str) -> str:
    factor = r.machine("bytes_factor")
    typed = r.cell(key) if (key := f"bytes.{role}") in r.inputs else None
    counts = [(f"ISNUMBER({typed})", f"{typed}*{factor}")] if typed else []
    if r.collectives and role in LINKS:
        test, share = _collective_share(r, role)
        counts.insert(0, (test, f"(N({typed})+{share})*{factor}" if typed else f"{share}*{factor}"))
    cases = [(r.is_counts, choose(*counts))]
    if (key := f"intensity.{role}") in r.inputs:
        stated = r.cell(key)
        cases.append((f"AND({r.is_ratio},ISNUMBER({stated}))", f"{factor}/IF({stated}=0,1,{stated})"))
    unknown = [r.lacks_factor, *([f'{r.roof(role)}=""'] if role in CACHES else [])]
    return choose((any_of(unknown), '""'), *cases)


def peak(r: Row) -> str:
    precision = r.cell("precision")

    def of(name: str) -> str:
        return f"INDEX({r.machine('peaks')},MATCH({name},{r.machine('precisions')},0))"

    usual = r.machine("peak")
    if "kind" in r.inputs:
        attends = any_of([f'{r.cell("kind")}="{kind}"' for kind in ATTENTION])
        is_narrow = any_of([f'{r.machine("precision")}="{precision_label(each)}"' for each in NARROW])
        usual = choose((f"IFERROR(AND({attends},{is_narrow}),FALSE)", of('"BF16"')), otherwise=usual)
    found = f'IF({precision}="",{usual},{of(precision)})'
    return choose((f'{r["work"]}=""', '""'), (f"ISNUMBER({found})", found))


def needed(amount: str, rate: str) -> str:
    cases = (f'{amount}=""', '""'), (f"{amount}=0", "0"), (f"ISNUMBER({rate})", f"{amount}/{rate}")
    return choose(*cases, otherwise=f'"{NO_ROOF}"')


def longest(r: Row) -> str:
    keys = ["compute", *r.roles]
    times, latency = r.times(keys), r.machine("latency")
    lacking = [f'{r[f"time.{key}"]}="{NO_ROOF}"' for key in keys] + [r.lacks_factor]
    if r.collectives:
        lacking.append(f'AND({r.is_counts},{r.cell("operation")}<>"",{r["members"]}="")')
    return choose(
        (f'{r["work"]}=""', '""'),
        (any_of(lacking), f'"{NO_ROOF}"'),
        (f"AND({r.is_counts},MAX({times})>0)", f'IF(ISNUMBER({latency}),MAX({times},{latency}),"{NO_ROOF}")'),
        otherwise=f"MAX({times})",
    )


def bound_words(bound: str, machine: Callable[[str], str]) -> str:
    """The verdict for `compute`, `latency` or a role. `machine` is as in `Row`."""
    is_labelled = bound not in ("compute", "latency") and is_link(bound)
    return f'{machine(f"label.{bound}")}&" Bound"' if is_labelled else f'"{NAMELESS.verdict(bound)}"'


def verdict(r: Row) -> str:
    binding = [
        (f"N({r[f'time.{key}']})>={r['longest']}*(1-{TIE:.0E})", bound_words(key, r.machine))
        for key in ("compute", *r.roles)
    ]
    return choose(
        (f'{r["longest"]}=""', r["given"]),
        (f'{r["longest"]}="{NO_ROOF}"', _word(Status.CANNOT_RUN)),
        (f"{r['longest']}=0", _word(Status.IDLE)),
        *([(f'{r.cell("undercounted")}<>""', f'"{UNCERTAIN}"')] if "undercounted" in r.inputs else []),
        *binding,
        otherwise=bound_words("latency", r.machine),
    )


def timed(r: Row, time: str) -> str:
    """`time` in a row that has a best-case time, and 0 in an idle one."""
    return choose((f"{r['verdict']}={_word(Status.IDLE)}", "0"), (f"AND({r.is_counts},ISNUMBER({r['longest']}))", time))


def quotient(top: str, bottom: str) -> str:
    return choose((f"COUNT({top},{bottom})<2", '""'), (f"{bottom}>0", f"{top}/{bottom}"), (f"{top}>0", '"∞"'))


def intensity(r: Row) -> str:
    others = r.roles[1:]

    def over(role: str) -> str:
        return f"{r['work']}/{r[f'traffic.{role}']}"

    return choose(
        (f'OR({r["work"]}="",{r.lacks_factor})', '""'),
        (f"N({r[f'traffic.{MEMORY}']})>0", over(MEMORY)),
        *[(f'{r[f"time.{role}"]}="{NO_ROOF}"', over(role)) for role in others],
        *[
            (f"AND(N({r[f'time.{role}']})>0,N({r[f'time.{role}']})=MAX({r.times(others)}))", over(role))
            for role in others
        ],
        (f"{r['work']}>0", '"∞"'),
    )


def _measurable(r: Row) -> tuple[str, str]:
    return f'OR({r["verdict"]}="{INVALID}",{r["verdict"]}={_word(Status.IDLE)})', '""'


def achieved(r: Row) -> str:
    flops, time = r.cell("flops"), r.cell("time")
    has_flops = f'OR(ISNUMBER({flops}),{r.cell("operation")}<>"")' if r.collectives else f"ISNUMBER({flops})"
    stated = [(f"ISNUMBER({r.cell('performance')})", r.cell("performance"))] if "performance" in r.inputs else []
    return choose(_measurable(r), (f"AND({has_flops},N({time})>0)", f"N({flops})/{time}"), *stated)


def achieved_bandwidth(r: Row) -> str:
    moved, time = r.cell("bytes.memory"), r.cell("time")
    return choose(_measurable(r), (f"AND(ISNUMBER({moved}),N({time})>0)", f"{moved}/{time}*1000"))


def against_measurement(r: Row, result: str, *others: tuple[str, str]) -> str:
    """`result` in a row that has both a best-case time and a time measured on this machine."""
    both = f"AND(ISNUMBER({r['time']}),N({r.cell('time')})>0)"
    return choose(_measurable(r), (both, result), *others) if r.measured_here else '""'


def share_of_roof(r: Row) -> str:
    rates = f"AND(ISNUMBER({r['achieved']}),N({r['attainable']})>0)", f"{r['achieved']}/{r['attainable']}"
    return against_measurement(r, f"{r['time']}/{r.cell('time')}", rates)
