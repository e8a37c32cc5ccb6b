"""How the command line writes what a message asks the user to say: as a flag."""

from collections.abc import Mapping

from roofline_gui.core.messages import Argument, worded

_FLAGS = {"columns": "--map", "part": "--sheet", "parameters": "--set"}
"""Those that are not named after their keyword."""


def _flag(argument: Argument) -> str:
    flag = _FLAGS.get(argument.name) or "--" + argument.name.replace("_", "-")
    if isinstance(argument.value, Mapping):
        return " ".join(f'{flag} {key}="{value}"' for key, value in argument.value.items())
    return " ".join(str(word) for word in (flag, argument.key, argument.value) if word is not None)


def with_flags(text: str) -> str:
    return worded(text, _flag)
