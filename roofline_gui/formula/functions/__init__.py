"""The functions that formulas can call. Importing a module declares its functions."""

from roofline_gui.formula.functions import (  # noqa: F401
    borrowed,
    conditional,
    lambdas,
    logic,
    lookup,
    maths,
    regression,
    shaping,
    summaries,
    text,
    units,
)
from roofline_gui.formula.functions.declaration import DECLARED

__all__ = ["DECLARED"]
