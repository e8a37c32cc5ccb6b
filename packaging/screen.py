"""A virtual X screen on which to start a program, press its keys and look at its pixels."""

import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

_PATIENCE_S = 90
_ROOF_COLOURS = (0x0072B2, 0xC44F00)
"""Of the memory and the compute roof."""
_ROOF_LENGTH = 100
"""Each must cross more columns of pixels in a row than a word in that colour could."""


class Screen:
    def __init__(self, folder: Path) -> None:
        if lacking := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
            raise SystemExit(f"FAILED: the window cannot be checked without {' and '.join(lacking)}.")
        self._folder = folder
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1440x900x24"]
        self._server = subprocess.Popen([*command, "-fbdir", folder], stdout=subprocess.PIPE, encoding="utf-8")
        assert self._server.stdout
        self._display = {"DISPLAY": f":{int(self._server.stdout.readline())}", "LANG": "C.UTF-8"}
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Screen":
        return self

    def __exit__(self, *_: object) -> None:
        self._server.terminate()
        self._server.communicate()

    @contextmanager
    def running(self, command: Sequence[Path], environment: Mapping[str, str]) -> Iterator["subprocess.Popen[bytes]"]:
        """Fails where the program prints a traceback."""
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            variables = {**environment, **self._display}
            self._process = subprocess.Popen(command, cwd=self._folder, env=variables, stdout=log, stderr=log)
            try:
                yield self._process
            finally:
                self._process.terminate()
                self._process.wait()
                log.seek(0)
                print(printed := log.read(), end="")
        if "Traceback" in printed:
            raise SystemExit("FAILED: the program printed a traceback.")

    def _xdotool(self, *arguments: str) -> str:
        command = [str(shutil.which("xdotool")), *arguments]
        return subprocess.run(command, env=self._display, capture_output=True, encoding="utf-8").stdout

    def _titles(self) -> dict[str, str]:
        windows = self._xdotool("search", "--onlyvisible", "--name", ".").split()
        return {self._xdotool("getwindowname", window).strip(): window for window in windows}

    def wait_until(self, holds: Callable[[], object], failure: str) -> None:
        end = time.monotonic() + _PATIENCE_S
        while not holds():
            if self._process and self._process.poll() is not None:
                raise SystemExit(f"FAILED: {failure}: the program ended with status {self._process.returncode}.")
            if time.monotonic() > end:
                raise SystemExit(f"FAILED: {failure}. The windows are {list(self._titles())}.")
            time.sleep(0.2)

    def wait_for_window(self, words: str) -> None:
        """It gets the keyboard too, since there is no window manager to give it that."""

        def focus() -> bool:
            window = next((window for title, window in self._titles().items() if words in title), None)
            return bool(window) and self._xdotool("windowfocus", str(window), "getwindowfocus").strip() == window

        self.wait_until(focus, f"no window has '{words}' in its title")

    def wait_for_chart(self) -> None:
        self.wait_until(lambda: all(map(self._has_line, _ROOF_COLOURS)), "the chart's roofs were not painted")

    def _has_line(self, colour: int) -> bool:
        dump = (self._folder / "Xvfb_screen0").read_bytes()
        width, height = struct.unpack_from(">2I", dump, 16)
        pixels = np.frombuffer(dump[-4 * width * height :], np.uint32).reshape(height, width) & 0xFFFFFF
        crossed = (pixels == colour).any(axis=0)
        return b"\1" * _ROOF_LENGTH in crossed.tobytes()

    def press(self, keys: str) -> None:
        self._xdotool("key", keys)
