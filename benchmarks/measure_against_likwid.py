"""Puts `roofline measure` beside likwid-bench, in one run, on the same cores and working set.

The aims: memory bandwidth within 25% of likwid's, and at least 65% of its FMA peak. Run it on an idle computer.
The exit status is 1 where an aim is missed, and 2 where likwid-bench cannot be used.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from roofline_gui.core.display import format_quantity
from roofline_gui.core.machine import MEMORY
from roofline_gui.core.units import Kind
from roofline_gui.formats.plain_text import aligned
from roofline_gui.measure.plan import READ
from roofline_gui.measure.results import Reading
from roofline_gui.measure.runner import measure

REPEATS = 3
PEAK_BYTES = 16_000
"""For each thread: small enough for any first-level cache."""
KERNELS = {"fp64": "peakflops_{}_fma", "fp32": "peakflops_sp_{}_fma", READ: "ddot_{}", "copy": "copy_mem_{}"}
"""likwid's nearest kernel to each pattern. A large copy goes past the cache, as copy_mem does."""


def likwid(kernel: str, threads: int, size: int, stride: int, figure: str) -> float:
    """The best of a few runs. A stride leaves out the second thread of each core, as `measure` does."""
    work = f"N:{size * threads // 1000}kB:{threads}:1:{stride}"
    rates = []
    for _ in range(REPEATS):
        run = subprocess.run(["likwid-bench", "-t", kernel, "-w", work], capture_output=True, encoding="utf-8")
        found = re.search(rf"^{figure}:\s+([\d.]+)", run.stdout, re.M)
        if not found:
            print(f"likwid-bench -t {kernel} -w {work} failed:\n{run.stderr}", file=sys.stderr)
            sys.exit(2)
        rates.append(float(found[1]) * 1e6)
    return max(rates)


def compare(reading: Reading, vectors: str, stride: int) -> tuple[list[str], bool]:
    """A row of the table, and whether it meets its aim."""
    pattern, threads, size, _, _ = reading.probe
    kernel = KERNELS[pattern].format(vectors)
    if reading.is_product:
        theirs, kind = likwid(kernel, threads, PEAK_BYTES, stride, "MFlops/s"), Kind.RATE
        aim, met = "at least 0.65", reading.best / theirs >= 0.65
    else:
        theirs, kind = likwid(kernel, threads, size, stride, "MByte/s"), Kind.BANDWIDTH
        aim, met = "0.75 to 1.25", 0.75 <= reading.best / theirs <= 1.25
    figures = [format_quantity(reading.best, kind), format_quantity(theirs, kind), f"{reading.best / theirs:.2f}"]
    return [reading.label, kernel, *figures, aim, "met" if met else "MISSED"], met


def main() -> int:
    flags = set(Path("/proc/cpuinfo").read_text("utf-8").split()) if shutil.which("likwid-bench") else set()
    if "fma" not in flags:
        print("This needs likwid-bench (Debian: likwid) and an x86 processor with FMA.", file=sys.stderr)
        return 2
    siblings = Path("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list").read_text("utf-8")
    stride = 2 if re.search("[,-]", siblings) else 1
    measured = measure()
    roofs = [reading for reading in measured.roofs if reading.is_product or reading.probe.role == MEMORY]
    rows = [compare(reading, "avx512" if "avx512f" in flags else "avx", stride) for reading in roofs]
    print(measured.system.processor, *measured.warnings, sep="\n")
    headers = ["Roof", "likwid's kernel", "measure", "likwid", "Ratio", "Aim", ""]
    print(aligned([headers, *(row for row, _ in rows)], left=(0, 1, 5, 6)))
    return 0 if all(met for _, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
