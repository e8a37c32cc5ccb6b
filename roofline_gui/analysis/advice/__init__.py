"""The verdict on a kernel or a workload: what binds, what binds next, and what each remedy would gain.

The names below are loaded on first use, so that `roofline calc` can take `kernel` without the document.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roofline_gui.analysis.advice.advising import (
        Advice,
        Effort,
        advice_json,
        advice_lines,
        advise_calculator,
        advise_kernel,
        advise_results,
        advise_workload,
        calculator_steps,
        kernel_steps,
        workload_steps,
    )

__all__ = [
    "Advice",
    "Effort",
    "advice_json",
    "advice_lines",
    "advise_calculator",
    "advise_kernel",
    "advise_results",
    "advise_workload",
    "calculator_steps",
    "kernel_steps",
    "workload_steps",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.advising"), name)
