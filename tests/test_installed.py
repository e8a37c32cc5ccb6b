"""The package as users get it: installed outside the checkout, it finds its presets and runs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = ("pyproject.toml", "README.md", "LICENSE", "roofline_gui", "presets", "docs")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def copy(tmp_path):
    (folder := tmp_path / "source").mkdir()
    for name in SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_runs(copy, tmp_path, program, route):
    if route == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
        (what,) = (copy / "dist").glob("*.whl")
    else:
        git = (program("git"), "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
            run(*git, *step)
        what = f"git+{copy.as_uri()}"
    site = tmp_path / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
        what,
    )
    beside = {name / path for name in ("presets", "docs") for path in files_under(ROOT / name)}
    expected = files_under(ROOT / "roofline_gui") | beside
    assert files_under(site / "roofline_gui") == expected
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "from roofline_gui.formats.files import *; print(bundled_folder(''))", **outside)
    assert Path(where.strip()).is_relative_to(site.resolve())
    machine = run(shutil.which("roofline", path=site / "bin"), "machines", "h100-sxm", "--json", **outside)
    assert json.loads(machine)["tiers"]["memory"]["bandwidth"] == 3.35e12
