"""The expected time as classic Excel formulas, in ms. Each is the twin of a part of `core.expected`."""

from collections.abc import Callable, Sequence

from roofline_gui.core.kinds import KINDS, LAUNCHES, OF_OPERATION, PROFILES, profile_for, stand_ins
from roofline_gui.core.machine import is_link
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.document.expected_rows import KEYS, place_of
from roofline_gui.document.row_formulas import Row, against_measurement, any_of, choose

SumOf = Callable[[str], str]
"""Takes a name such as `kernel_expected_time`, and gives the sum of that column over some rows."""

_FIRST_COLLECTIVE = min(place_of(profile) for profile in PROFILES if "collective" in stand_ins(profile))


def _title(profile: str) -> str:
    return f'"{PROFILES[profile]}"'


def _by_width(kind: str, precision: str) -> str:
    widths: dict[str, list[str]] = {}
    for each in PRECISIONS:
        widths.setdefault(profile_for(kind, each), []).append(f'{precision}="{precision_label(each)}"')
    cases = [(any_of(tests), _title(profile)) for profile, tests in widths.items() if profile != kind]
    return choose(*cases, otherwise=_title(kind))


def profile(r: Row) -> str:
    """The title of the profile that the row asks for."""
    kind = r.cell("kind") if "kind" in r.inputs else None
    words = {"kind": KINDS, "launch": LAUNCHES}
    cases = [(f"N({r['time']})=0", '""')]
    for key in (key for key in words if key in r.inputs):
        known = any_of([f'{r.cell(key)}="{word}"' for word in ("", *words[key])])
        cases.append((f"NOT(IFERROR({known},FALSE))", '""'))
    if r.collectives:
        operation = r.cell("operation")
        sorts = [(f"{r['members']}<{r.cell('devices')}", _title("network"))]
        sorts += [(f'{kind}="custom_collective"', _title("custom_collective"))] if kind else []
        sorts += [(f'{operation}="{name}"', _title(sort)) for name, sort in OF_OPERATION.items()]
        cases.append((f'{operation}<>""', choose(*sorts, otherwise=_title("collective"))))
    if kind:
        precision = 'IF({0}="",{1},{0})'.format(r.cell("precision"), r.machine("precision"))
        cases += [(f'{kind}="{each}"', _by_width(each, precision)) for each in KINDS if each != "general"]
    return choose(*cases, otherwise=_title("general"))


def _used(r: Row) -> str:
    return f"INDEX({r.machine('profiles')},MATCH({r['profile']},{r.machine('profile_titles')},0))"


def place(r: Row) -> str:
    """Where in the machine's figures those of the profile in use start."""
    found = f'IFERROR(MATCH({_used(r)}&": launch",{r.machine("expected_titles")},0),"")'
    return choose((f'{r["profile"]}=""', '""'), otherwise=found)


def _figure(r: Row, name: str) -> str:
    example = "general" if name == "compute" else "collective"
    after = place_of(example, name) - place_of(example)
    return f"N(INDEX({r.machine('expected')},{r['place']}{f'+{after}' if after else ''}))"


def _is_collective(r: Row) -> str:
    return f"{r['place']}>={_FIRST_COLLECTIVE}"


def slowed(time: str, sustained: str, share: str) -> str:
    return f"{time}*MAX(1,MIN(1,{sustained})/{share})"


def _moving(r: Row, roles: Sequence[str]) -> str:
    return slowed(f"MAX({r.times(roles)},0)", r.machine("sustained_bandwidth"), _figure(r, "bandwidth"))


def _local(r: Row) -> tuple[str, str]:
    """The expected times of compute alone, and of memory alone."""
    own, other = _figure(r, "compute"), _figure(r, "bandwidth")
    share = f"IF(OR({_is_collective(r)},{own}=0),{other},{own})"
    compute = slowed(f"N({r['time.compute']})", r.machine("sustained_compute"), share)
    return compute, _moving(r, [role for role in r.roles if not is_link(role)])


def _part(r: Row, formula: str) -> str:
    """`formula` in a row that has figures, and 0 in an idle one on a machine that has any."""
    idle = f'IF(COUNTBLANK({r.machine("expected")})<{len(KEYS)},0,"")'
    return choose((f"ISNUMBER({r['place']})", formula), (f"AND(ISNUMBER({r['time']}),N({r['time']})=0)", idle))


def _share_of_root(r: Row, needed: str, own: str, other: str) -> str:
    """One time's part of the root of the sum of two squares."""
    return _part(r, f"IF({needed}>0,{r.launches}*{own}/SQRT(1+({other}/({own}))^2),0)")


def compute(r: Row) -> str:
    return _share_of_root(r, f"N({r['time.compute']})", *_local(r))


def memory(r: Row) -> str:
    needed = f"MAX({r.times([role for role in r.roles if not is_link(role)])},0)"
    return _share_of_root(r, needed, *reversed(_local(r)))


def links(r: Row) -> str:
    linked = [role for role in r.roles if is_link(role)]
    if not linked:
        return _part(r, "0")
    extra = f"SQRT({_figure(r, 'ramp')}/1000*MAX({r.times(linked)},0))"
    if r.collectives:
        extra += f'+IF({r.cell("operation")}="",0,{_figure(r, "per_device")}/1000*{r.cell("devices")})'
    return _part(r, f"{r.launches}*({_moving(r, linked)}+IF({_is_collective(r)},{extra},0))")


def launch(r: Row) -> str:
    own = f"{r.launches}*{_figure(r, 'launch')}/1000"
    own = f'IF({r.cell("launch")}="shared",0,{own})' if "launch" in r.inputs else own
    others = "-".join(r[f"expected_{part}"] for part in ("compute", "memory", "links"))
    return _part(r, f"MAX({own},{r.launches}*{r.machine('latency')}-{others})")


def _where_expected(r: Row, formula: str) -> str:
    return choose((f"ISNUMBER({r['expected_launch']})", formula))


def all_launches(r: Row) -> str:
    return _where_expected(r, "+".join(r[f"expected_{part}"] for part in ("compute", "memory", "links", "launch")))


def one_launch(r: Row) -> str:
    return _where_expected(r, f"IF({r['time']}=0,0,{r['total_expected']}/{r.launches})")


def hidden(r: Row) -> str:
    is_hidden = f'IFERROR({r.cell("launch")}="hidden",FALSE)' if "launch" in r.inputs else None
    return _where_expected(r, f"IF({is_hidden},{r['expected_links']},0)" if is_hidden else "0")


def error(r: Row) -> str:
    widest = f"IFERROR(N(INDEX({r.machine('expected')},{place_of('general', 'error')})),0)"
    return _part(r, f"{r['total_expected']}*MAX({_figure(r, 'error')},IF({_used(r)}={r['profile']},0,{widest}))")


def measured_over_expected(r: Row) -> str:
    return against_measurement(r, choose((f"N({r['expected_time']})>0", f"{r.cell('time')}/{r['expected_time']}")))


def total_time(sum_of: SumOf, best: str) -> str:
    """The expected time of some rows that all have one, and whose time at best is `best`."""
    time, on_links, behind = (f"({sum_of(f'kernel_expected_{key}')})" for key in ("time", "links", "hidden"))
    return f"MAX({time}-{behind}-N(workload_overlap)*({on_links}-{behind}),{on_links},{best})"


def links_waited_for(sum_of: SumOf, best: str) -> str:
    """The links' part of `total_time`."""
    time, on_links, behind = (f"({sum_of(f'kernel_expected_{key}')})" for key in ("time", "links", "hidden"))
    exposed = f"(1-N(workload_overlap))*({on_links}-{behind})"
    return f"IF({on_links}>0,MAX({exposed},MAX({on_links},{best})-({time}-{on_links})),0)"


def likely_range(sum_of: SumOf, time: str, best: str) -> tuple[str, str]:
    """The ends of the range around `time`, the `total_time` of those rows."""
    summed = sum_of("kernel_expected_time")
    factor = f"(1+IF({summed}>0,({sum_of('kernel_expected_error')})/({summed}),0))"
    return f"MAX({time}/{factor},{best})", f"{time}*{factor}"
