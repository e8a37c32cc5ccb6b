"""Excel's rules for defined names."""

import re
from collections.abc import Collection, Container

from roofline_gui.formula.address import parse_reference

NAME = re.compile(r"[^\W\d][\w.]*")

_LONGEST = 255


def name_fault(name: str) -> str | None:
    """Why Excel would refuse `name`, or None."""
    if fault := usable_name_fault(name):
        return fault
    if parse_reference(re.sub(r"^([A-Za-z]+)0+(?=\d)", r"\1", name)):
        return "Excel reads it as the address of a cell"
    if re.match(r"(R|C|RC)0*[1-9]", name, re.IGNORECASE):
        return f"Excel reads its start as a row or column number; try _{name}"
    return None


def usable_name_fault(name: str) -> str | None:
    """Why no formula here could use `name`. It allows more than `name_fault`, since older files hold such names."""
    if len(name) > _LONGEST:
        return f"a name has at most {_LONGEST} characters"
    if " " in name:
        return "a name cannot hold a space; use an underscore"
    if not NAME.fullmatch(name):
        return "a name starts with a letter or an underscore, and goes on with letters, digits, underscores and dots"
    if parse_reference(name):
        return "it is the address of a cell"
    if re.fullmatch(r"R\d*|C\d*|R\d*C\d*|TRUE|FALSE|_XL.*", name.upper()):
        return "Excel reserves it"
    return None


def safe_name(word: str, taken: Container[str]) -> str:
    """A name like `word` that Excel accepts. `word` has only a name's characters, and `taken` is in lower case."""
    name = word[: _LONGEST // 2]
    if name_fault(name) and name_fault(name + "_"):
        name = "_" + name
    while name_fault(name) or name.lower() in taken:
        name += "_"
    return name


def safe_names(names: Collection[str]) -> dict[str, str]:
    """For each of `names` that Excel refuses, one that can stand for it in a workbook."""
    taken, safe = set(map(str.lower, names)), {}
    for name in names:
        if name_fault(name) and not usable_name_fault(name):
            safe[name] = safe_name(name, taken)
            taken.add(safe[name].lower())
    return safe
