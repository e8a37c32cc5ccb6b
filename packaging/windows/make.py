"""What the Makefile does, for Windows. `make.cmd` runs this: the target first, and then the target's arguments."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
PYTHON = VENV / "Scripts" / "python.exe"
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
TARGETS = {
    "run": [ROOT / "main.py"],
    "test": ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"],
    "package": [ROOT / "packaging" / "build.py"],
}


def set_up(for_development: bool) -> None:
    if not PYTHON.exists():
        if sys.version_info < (3, 11):  # noqa: UP036
            sys.exit("Roofline needs Python 3.11 or later.")
        if (VENV / "bin").exists():
            sys.exit(f"{VENV} was set up for Linux or macOS. Remove it, or use a second copy of this folder.")
        print("Setting up .venv", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    stamps = [VENV / ".dev", VENV / ".run"] if for_development else [VENV / ".run"]
    changed = max(path.stat().st_mtime for path in (ROOT / "pyproject.toml", CONSTRAINTS))
    if not stamps[0].exists() or stamps[0].stat().st_mtime < changed:
        print("Installing packages, which takes a few minutes", file=sys.stderr)
        install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-c", CONSTRAINTS]
        subprocess.run([*install, "-e", ".[dev]" if for_development else "."], cwd=ROOT, check=True)
        for stamp in stamps:
            stamp.touch()


def main(target: str = "run", *arguments: str) -> int:
    if target not in TARGETS:
        sys.exit(f"There is no target {target}. Choose from: {', '.join(TARGETS)}.")
    try:
        set_up(for_development=target != "run")
        # A file that the program is to open is named from the user's own folder.
        return subprocess.call([PYTHON, *TARGETS[target], *arguments], cwd=None if target == "run" else ROOT)
    except subprocess.CalledProcessError:
        sys.exit("The set-up failed, for the reason above.")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
