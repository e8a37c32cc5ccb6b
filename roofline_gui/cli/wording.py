"""How the command line writes what a message asks the user to say: as a flag."""

from collections.abc import Mapping

from roofline_gui.core.messages import Argument, worded

_FLAGS = {"columns": "--map", "part": "--sheet", "parameters": "--set", "prices": "--price"}
"""Those that are not named after their keyword."""


def as_flag(argument: Argument) -> str:
    flag = _FLAGS.get(argument.name) or "--" + argument.name.replace("_", "-")
    if argument.value is True:
        return flag
    if isinstance(argument.value, Mapping):
        return " ".join(f'{flag} {key}="{value}"' for key, value in argument.value.items())
    given = "=".join(str(part) for part in (argument.key, argument.value) if part is not None)
    return f"{flag} {given}".rstrip()


def with_flags(text: str) -> str:
    return worded(text, as_flag)
