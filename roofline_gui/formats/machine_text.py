"""A machine's figures in words, for the terminal and the window alike."""

from collections.abc import Iterator

from roofline_gui.core.display import format_quantity, general
from roofline_gui.core.fields import field_key
from roofline_gui.core.kinds import PROFILES, figures_of
from roofline_gui.core.machine import MEMORY, Machine, role_title
from roofline_gui.core.precision import precision_label
from roofline_gui.core.units import NUMBER, Kind
from roofline_gui.document.machine_rows import figure_spec
from roofline_gui.formats.machine_toml import ACHIEVED, stated_figures, unit_of, written


def rests_on_estimate(machine: Machine, key: str) -> bool:
    return key in machine.sources and machine.sources[key].estimate


def figure_title(machine: Machine, key: str) -> str:
    family, name = field_key(key)
    title = figure_spec(key).title
    if family == "bandwidth" and machine.label(name) != role_title(name):
        return f"{title} ({machine.label(name)})"
    return f"{title} {family.rpartition('_')[2]}" if family in ("peak", "ceiling", "bandwidth_ceiling") else title


def figure_text(key: str, value: float) -> str:
    """To six digits, so that a published figure shows as it was published."""
    if unit_of(key) is NUMBER:
        return general(value)
    text = written(key, value)
    return text if text.endswith("GiB") else written(key, float(f"{value:.6g}"))


def figure_rows(machine: Machine) -> Iterator[tuple[str, str, str]]:
    """Each figure's title, value and source. A published sustained rate follows the one that it goes with."""
    for key, value in stated_figures(machine).items():
        yield figure_title(machine, key), figure_text(key, value), str(machine.sources.get(key, ""))
        if key in machine.achieved:
            yield "  sustained", figure_text(key, machine.achieved[key]), str(machine.sources.get(ACHIEVED + key, ""))
    if machine.topology:
        yield figure_title(machine, "topology"), machine.topology, str(machine.sources.get("topology", ""))
    for profile, title in PROFILES.items():
        keys = {name: f"{profile}.{name}" for name in figures_of(profile) if f"{profile}.{name}" in machine.expected}
        texts = {name: figure_text(f"expected.{key}", machine.expected[key]) for name, key in keys.items()}
        if error := texts.pop("error", None):
            figures = ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in texts.items())
            source = machine.sources.get(f"expected.{profile}.error", "")
            yield f"Expected: {title}", f"error {error}", f"{figures}. {source}".rstrip()


def headline(machine: Machine) -> str:
    """`BF16 989 TFLOP/s, 3.35 TB/s`, with a tilde before an estimate."""
    precision = machine.usual_precision
    peak = format_quantity(machine.peak(precision), Kind.RATE)
    bandwidth = format_quantity(machine.bandwidth(MEMORY), Kind.BANDWIDTH)
    parts = (
        peak and f"{precision_label(precision)} {'~' * rests_on_estimate(machine, f'peak.{precision}')}{peak}",
        bandwidth and "~" * rests_on_estimate(machine, f"bandwidth.{MEMORY}") + bandwidth,
    )
    return ", ".join(filter(None, parts))
