"""Findings as a pandas table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.fields import field_key
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import KERNELS
from roofline_gui.formats.json_report import workload_json
from roofline_gui.formula.values import CellError
from roofline_gui.services.findings import Findings

if TYPE_CHECKING:
    import pandas

_TEXTS = ("name", "group", "precision", "kind", "launch", "bound", "verdict", "problem")


def data_frame(findings: Findings) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise RooflineError("to_pandas needs pandas: 'pip install pandas'. results() has the same figures.") from error
    if findings.records is None:
        return pandas.DataFrame(_kernel_columns(findings.snapshot))
    headers, *rows = findings.records
    return pandas.DataFrame(rows, columns=headers)


def _kernel_columns(snapshot: Snapshot) -> dict[str, Any]:
    """Under the keys of the JSON, with `bytes.ROLE` for each tier and `own.TITLE` for each of the user's columns."""
    kernels, columns = workload_json(snapshot)["kernels"], dict[str, Any]()
    for key in kernels[0]:
        values = [kernel[key] for kernel in kernels]
        if key == "bytes":
            for role in dict.fromkeys(role for moved in values for role in moved):
                columns[f"bytes.{role}"] = np.array([moved.get(role) for moved in values], float)
        else:
            is_blank_figure = key not in _TEXTS and all(value is None for value in values)
            columns[key] = np.full(len(values), np.nan) if is_blank_figure else values
    if not snapshot.on_calculator:
        rows = np.flatnonzero(~snapshot.kernels.empty) + 1
        for key, index in snapshot.book.kernels.index.items():
            if field_key(key).is_own:
                cells = snapshot.column(KERNELS, index, rows).tolist()
                columns[key] = [cell.code if isinstance(cell, CellError) else cell for cell in cells]
    return columns
