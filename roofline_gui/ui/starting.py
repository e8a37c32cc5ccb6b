"""What comes before the window's modules are imported."""

import builtins
from importlib import import_module


def import_qt() -> None:
    """Import Qt without its hook on `import`.

    The hook serves `from __feature__ import`, which nothing here uses, and reads the source of every later module.
    """
    plain = builtins.__import__
    import_module("PySide6.QtCore")
    builtins.__import__ = plain
