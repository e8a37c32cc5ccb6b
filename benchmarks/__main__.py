"""Runs each group in a process of its own, in a real window under Xvfb, and prints the ratios."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import ROOT, Row
from roofline_gui.formats.plain_text import aligned

GROUPS = (
    "launch",
    "editing",
    "stalls",
    "formulas",
    "files",
    "printing",
    "memory",
    "scaling",
    "limits",
    "searching",
    "libreoffice",
)


@contextmanager
def display():
    """A virtual screen where there is Xvfb, and otherwise the desktop's."""
    if not shutil.which("Xvfb"):
        yield {}
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x720x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield {"DISPLAY": f":{int(server.stdout.readline())}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


def run_groups(groups):
    with display() as screen, tempfile.TemporaryDirectory() as folder:
        for group in groups:
            print(f"Measuring: {group}", file=sys.stderr)
            environment = os.environ | screen | {"ROOFLINE_HOME": str(Path(folder, group))}
            # The libraries come compiled, as an installed Roofline does.
            environment.pop("PYTHONDONTWRITEBYTECODE", None)
            command = [sys.executable, "-m", "benchmarks", group, "--inside", folder]
            out = subprocess.run(command, env=environment, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
            yield from (Row(**json.loads(line)) for line in out.splitlines())


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all unless given")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"there is no group called {unknown.pop()}")
    if args.inside:
        for row in import_module(f"benchmarks.{args.groups[0]}").measure(args.inside):
            print(json.dumps(row._asdict()), flush=True)
        return 0
    rows = list(run_groups(args.groups or GROUPS))
    if args.json:
        print(json.dumps([row._asdict() | {"ratio": row.ratio, "holds": row.holds} for row in rows], indent=1))
    else:
        titles = ("Work", "Measured", "Baseline", "", "Ratio", "Target", "")
        print(aligned([titles, *(row.cells() for row in rows)], left=(0, 3, 6)))
    return 0 if all(row.holds for row in rows) else 1


sys.exit(main())
