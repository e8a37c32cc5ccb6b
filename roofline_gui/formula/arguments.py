"""How many arguments functions take, as their declarations say."""

from collections.abc import Container

from roofline_gui.formula.functions import DECLARED
from roofline_gui.formula.functions.declaration import MAX_ARGUMENTS

END = MAX_ARGUMENTS + 1
"""One more than the most arguments that a function takes."""

ARGUMENT_COUNTS: dict[str, Container[int]] = {name: function.counts for name, function in DECLARED.items()}


def takes(function: str, count: int) -> bool:
    """A function that is not offered takes any number that Excel allows."""
    return count in ARGUMENT_COUNTS.get(function, range(END))
