"""A roofline calculator that works like a spreadsheet.

    import roofline_gui as roofline

    doc = roofline.build("llm", model="llama-3-70b", tp=8, machine="h100-sxm")
    doc.set(batch=64).results()

`open`, `build`, `new` and `from_torch` return a `RooflineDocument`, and every refusal is a `RooflineError`. The model
alone, on numpy arrays, is `roofline_gui.core`.
"""

__version__ = "0.2.0"

# Every command imports this module, so it imports nothing, not even typing, until a name is asked for.
TYPE_CHECKING = False

_HOMES = {
    **dict.fromkeys(("open", "build", "new", "from_torch", "compare", "sweep", "search", "diff"), "api.functions"),
    "RooflineDocument": "api.document",
    "Study": "api.shown",
    "RooflineError": "core.errors",
}

if TYPE_CHECKING:
    from roofline_gui.api.document import RooflineDocument as RooflineDocument
    from roofline_gui.api.functions import build as build
    from roofline_gui.api.functions import compare as compare
    from roofline_gui.api.functions import diff as diff
    from roofline_gui.api.functions import from_torch as from_torch
    from roofline_gui.api.functions import new as new
    from roofline_gui.api.functions import open as open
    from roofline_gui.api.functions import search as search
    from roofline_gui.api.functions import sweep as sweep
    from roofline_gui.api.shown import Study as Study
    from roofline_gui.core.errors import RooflineError as RooflineError
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
