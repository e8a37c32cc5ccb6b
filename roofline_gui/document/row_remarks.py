"""What is worth knowing about the rows of a table, in sentences."""

from collections.abc import Mapping, Sequence

import numpy as np

from roofline_gui.core import explain
from roofline_gui.core.kernels import Mask, Rows, Texts
from roofline_gui.core.roofline import Results
from roofline_gui.document import expected_remarks

Remark = tuple[str, Mask]
"""A sentence, and the rows that it holds for."""


def found(results: Results, measured_elsewhere: str | None, rows: Rows | slice = slice(None)) -> list[Remark]:
    """The model's remarks on some rows, and `measured_elsewhere` on those of them that have a measurement."""
    remarks, kernels = explain.remarks(results, rows) + expected_remarks.found(results, rows), results.kernels
    if measured_elsewhere:
        measured = ~np.isnan(np.fmax(kernels.measured_time[rows], kernels.performance[rows]))
        remarks += [(measured_elsewhere, measured)] if measured.any() else []
    return remarks


def joined(length: int, problems: Mapping[int, str | None], remarks: Sequence[Remark]) -> Texts:
    """One text for each row: its problem, and then its remarks."""
    texts = np.full(length, "", object)
    texts[list(problems)] = list(problems.values())
    for text, holds in remarks:
        texts[holds] = [f"{before} {text}".lstrip() for before in texts[holds]]
    return texts
