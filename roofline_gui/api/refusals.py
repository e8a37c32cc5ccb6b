"""Whatever goes wrong in a call of the Python interface is a `RooflineError`, in Python's words."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from roofline_gui.core.errors import RooflineError, UnexpectedError, system_refusal
from roofline_gui.core.messages import Argument, Message

P = ParamSpec("P")
T = TypeVar("T")


def as_keyword(argument: Argument) -> str:
    """How Python writes what a message asks the user to say."""
    name, value, key = argument
    if name == "all":
        return "results() or to_pandas()"
    if name == "vary":
        return f"sweep({key!r}, {value!r})"
    if key is not None:
        return key if name == "parameters" else f"{name}[{key!r}]"
    name = "sheet" if name == "part" else name
    return f"{name}=" if value is None else f"{name}={value!r}"


def refusing(function: Callable[P, T]) -> Callable[P, T]:
    """For each public function and method."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except RooflineError as error:
            error.args = (Message(error.message, wording=as_keyword),)
            raise
        except OSError as error:
            raise system_refusal(error) from error
        except Exception as error:
            signature = inspect.signature(function)
            try:
                signature.bind(*args, **kwargs)
            except TypeError as misuse:
                names = ", ".join(name for name in signature.parameters if name != "self") or "nothing"
                raise RooflineError(f"{function.__name__}(): {misuse}. It takes {names}.") from None
            raise UnexpectedError(f"{function.__name__}() failed: {type(error).__name__}: {error}") from error

    return checked
