"""Prints how far the expected time is from published kernel timings and runs.

The exit status is 1 where a run beats its ceiling, which would mean that a count or a preset is wrong.
"""

import argparse
import sys
from pathlib import Path

from accuracy.runs import read_runs
from accuracy.tables import report
from accuracy.timings import read_timings
from roofline_gui.core.errors import RooflineError


def main() -> int:
    parser = argparse.ArgumentParser(prog="make accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, help="the measurements: kernels/*.csv and runs.tsv")
    folder = parser.parse_args().folder
    try:
        timings, runs = read_timings(folder), read_runs(folder)
    except (OSError, RooflineError) as error:
        parser.error(f"{error}. Give the folder of measurements: make accuracy MEASURED=folder")
    print("Errors in percent, median / 90th percentile.", report(timings, runs), sep="\n\n")
    beating = [run.id for run in runs if not run.measured >= run.ceiling]
    print(f"\nRuns that beat their ceiling: {', '.join(beating) or 'none'}.")
    return 1 if beating else 0


if __name__ == "__main__":
    sys.exit(main())
