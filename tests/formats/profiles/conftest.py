from types import SimpleNamespace

import pytest

from roofline_gui.cli.wording import with_flags
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.input_columns import input_spec
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formats.reading import read_file


@pytest.fixture
def opened(tmp_path):
    """Reads text or bytes as a file with no telling name. `rows` are in base units, with None for blank."""

    def read(content, **options):
        path = tmp_path / "output"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        imported = read_file(path, ReadOptions(**options))
        table = imported.state.kernels

        def value(key, row):
            cell, unit = table[key][row], input_spec(key).unit
            return pytest.approx(cell * (unit.scale if unit else 1), rel=1e-9, abs=0) if type(cell) is float else cell

        rows = [_Row({key: value(key, row) for key in table.columns}) for row in range(len(table))]
        return SimpleNamespace(
            **vars(imported), rows=rows, warnings=" ".join(map(with_flags, imported.report.warnings)), path=path
        )

    return read


class _Row(dict):
    def __missing__(self, key):
        return None

    def of(self, *keys):
        return tuple(self[key] for key in keys)


@pytest.fixture
def refusal(opened):
    def message(content):
        with pytest.raises(RooflineError) as raised:
            opened(content)
        return str(raised.value)

    return message
