import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":
    # There the offscreen platform does not look for the system's fonts.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the user's presets, settings or recovery files."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ROOFLINE_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the sample files in ../shared/samples are absent")
    return SAMPLES


@pytest.fixture(scope="session")
def program():
    """Finds a system program. Without it a test is skipped, or in CI fails."""

    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/Applications/LibreOffice.app/Contents/MacOS")
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture
def symlink():
    """Makes a symbolic link, or skips the test where the system makes none."""

    def make(target, path):
        with suppress(OSError):
            os.symlink(target, path)
        if not os.path.islink(path):
            assert sys.platform == "win32"
            pytest.skip("Wine makes no symbolic links, and Windows does so only in Developer Mode")

    return make


@pytest.fixture(params=["symlink", "link"])
def link(request, symlink):
    """Makes a symbolic link, and in a second run of the test a hard one."""
    return symlink if request.param == "symlink" else os.link


@pytest.fixture
def cli(capsys):
    """Runs the command line. The result has `status`, `out`, `err`, and `json` where that was asked for."""
    from roofline_gui.cli.main import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and status == 0 else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run
