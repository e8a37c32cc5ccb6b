"""The Machines sheet's section on the expected time: each profile's figures, and which profile stands in for it."""

from collections.abc import Callable
from dataclasses import replace

from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import PROFILES, faults, figures_of, profile_used, stand_ins
from roofline_gui.core.machine import Machine
from roofline_gui.core.units import PERCENT, US
from roofline_gui.document.cells import Spec, Style, Use
from roofline_gui.document.row_formulas import FAULTY
from roofline_gui.document.state import Scenario

EXPECTED = "expected."
"""Before a profile and a figure's name, the key of one of these rows."""

_FIGURES = {
    "launch": ("launch", US, "The time that every launch takes, however small the kernel."),
    "compute": (
        "share of peak",
        PERCENT,
        "The share of the peak that a large kernel reaches. If blank, the share of bandwidth is used.",
    ),
    "per_device": ("per device", US, "The time that each device in a collective adds."),
    "bandwidth": (
        "share of bandwidth",
        PERCENT,
        "The share of the memory's or the link's bandwidth that a large kernel reaches.",
    ),
    "error": ("error", PERCENT, "Four in five measurements were this close. It sets the likely range."),
    "ramp": ("ramp", US, "Short transfers are slower. One that would take this long at best takes twice as long."),
}
"""In the sheet's order, which puts a figure at the same distance from the launch in every profile that has it."""


def expects(*machines: Scenario) -> bool:
    """Whether any has figures for an expected time. Only then do the sheets have rows and formulas for one."""
    return any(each.base.expected or any(key.startswith(EXPECTED) for key in each.cells) for each in machines)


def keys_of(profile: str) -> list[str]:
    return [f"{EXPECTED}{profile}.{name}" for name in _FIGURES if name in figures_of(profile)]


KEYS = tuple(key for profile in PROFILES for key in keys_of(profile))


def place_of(profile: str, figure: str = "launch") -> int:
    """Of a figure in the section, counted from 1."""
    return 1 + KEYS.index(f"{EXPECTED}{profile}.{figure}")


def expected_spec(member: str) -> Spec:
    """Of a figure such as `gemm.launch`."""
    profile, figure = field_key(member)
    title, unit, help = _FIGURES[figure]
    spec = Spec(Use.INPUT, f"{PROFILES[profile]}: {title}", unit, Style.GENERAL if unit is US else Style.PERCENT, help)
    return replace(spec, positive=True, maximum=1.0) if figure in ("compute", "bandwidth") else spec


def profile_in_use(machine: Machine, profile: str) -> str:
    """The title of the profile that stands for `profile`; blank where there is none."""
    used = profile_used(machine.expected, profile)
    return "" if used is None else FAULTY if faults(machine.expected, used) else PROFILES[used]


def profile_in_use_formula(profile: str, cell: Callable[[str], str], in_use: Callable[[str], str]) -> str:
    """`cell` gives a figure's address by its key, and `in_use` that of this formula for another profile."""
    keys, following = keys_of(profile), stand_ins(profile)[1:]
    cells = f"{cell(keys[0])}:{cell(keys[-1])}"
    named = {key.rpartition(".")[2]: cell(key) for key in keys}
    shares = ",".join(named[name] for name in ("compute", "bandwidth") if name in named)
    tests = [
        f"COUNT({cells})+COUNTBLANK({cells})={len(keys)}",
        f"COUNT({named['bandwidth']},{named['error']})=2",
        f"MIN({cells})>=0,MIN({shares})>0,MAX({shares})<=1",
    ]
    own = f'IF(IFERROR(AND({",".join(tests)}),FALSE),"{PROFILES[profile]}","{FAULTY}")'
    return "IF(COUNTBLANK({})={},{},{})".format(cells, len(keys), in_use(following[0]) if following else '""', own)


def fault_words(machine: Machine, profile: str) -> str:
    """Why a profile that the machine has cannot be used."""
    name, fault = next(iter(faults(machine.expected, profile).items()))
    return f"'{expected_spec(f'{profile}.{name}').title}' on Machines {fault}"
