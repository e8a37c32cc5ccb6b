"""What `RooflineDocument.calibrate` returns."""

from typing import Any

from roofline_gui.api import arguments
from roofline_gui.api.arguments import FileName
from roofline_gui.api.refusals import refusing
from roofline_gui.formats.plain_text import aligned, one_line
from roofline_gui.services.calibrating import Calibrated
from roofline_gui.services.input_files import InputFile
from roofline_gui.services.machines import check_machine_target, write_machine


class CalibratedMachine:
    """A machine with figures from your own measurements, and its error before and after."""

    def __init__(self, calibrated: Calibrated, inputs: tuple[InputFile, ...]) -> None:
        self._calibrated, self.inputs = calibrated, inputs
        self.machine = calibrated.machine
        """It goes wherever a preset's id does."""

    def results(self) -> dict[str, Any]:
        """What `roofline calibrate` prints with `--json`."""
        return self._calibrated.report()

    @refusing
    def save(self, path: FileName) -> None:
        """Write the machine as .toml or .roofline, or these results as .json."""
        target = arguments.path("path", path)
        check_machine_target(target, self.inputs)
        write_machine(self.machine, target, self.results())

    def __str__(self) -> str:
        found = self._calibrated
        table = [f"{aligned(found.table, left=(0, len(found.table[0]) - 1))}\n{found.legend}"] if found.table else []
        return "\n\n".join(
            filter(None, [f"{one_line(self.machine.name)}\n{found.headline}", *table, "\n".join(found.notes)])
        )

    __repr__ = __str__
