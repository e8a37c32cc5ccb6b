"""A kernel's full name and figures, for the pointer."""

import math

import numpy as np

from roofline_gui.chart.dots import kernel_name
from roofline_gui.chart.scene import Scene
from roofline_gui.core import expected, explain
from roofline_gui.core.display import format_quantity, general, percent, significant
from roofline_gui.core.precision import PRECISIONS, precision_label
from roofline_gui.core.roofline import Status
from roofline_gui.core.units import Kind


def describe_kernel(scene: Scene, row: int) -> str:
    results = scene.results
    kernels, counts = results.kernels, results.status[row] == Status.COUNTS
    sure = not kernels.undercounted[row]

    def line(title: str, *parts: str) -> list[str]:
        return [f"{title}: {', '.join(filter(None, parts))}"] if any(parts) else []

    def amount(value: float, kind: Kind) -> str:
        return format_quantity(value, kind) if counts else ""

    lines = [kernel_name(results, row, whole=True), str(results.verdict[row]), *line("Group", kernels.group[row])]
    precision = precision_label(PRECISIONS[results.used_precision[row]]) if results.work[row] > 0 else ""
    lines += line("Work", amount(results.work[row], Kind.WORK), precision)
    for role in results.roles:
        if (moved := float(results.traffic[role][row])) > 0:
            intensity = format_quantity(float(results.work[row]) / moved, Kind.INTENSITY)
            lines += line(results.machine.label(role), amount(moved, Kind.BYTES), intensity)
    if sure:
        rate = format_quantity(results.attainable[row], Kind.RATE) if results.work[row] > 0 else ""
        lines += line("At best", rate, amount(results.time[row], Kind.TIME))
    likely = float(expected.split(results, np.array([row])).time[0]) if sure else math.nan
    if likely > 0:
        rate = format_quantity(results.work[row] / likely, Kind.RATE) if results.work[row] > 0 else ""
        lines += line("Expected", rate, format_quantity(likely, Kind.TIME))
    if scene.dots.measured[row]:
        slower = results.measured_time[row] / likely if likely > 0 else math.nan
        share = results.share_of_roof[row]
        lines += line(
            "Measured",
            format_quantity(results.achieved[row], Kind.RATE) if results.work[row] > 0 else "",
            format_quantity(results.measured_time[row], Kind.TIME),
            f"{percent(share)} of its roof" if sure and not math.isnan(share) else "",
            f"{significant(slower)}× the expected time" if slower > 0 else "",
        )
    if kernels.launches[row] != 1:
        lines += line("Launches", general(kernels.launches[row]))
    if scene.on_calculator:
        return "\n".join(lines + [text for text, _ in explain.remarks(results)])
    if counts and sure:
        lines += line("Share of best-case time", percent(results.share_of_time[row]))
    return "\n".join(filter(None, [*lines, scene.snapshot.remarks(np.array([row]))[0]]))
