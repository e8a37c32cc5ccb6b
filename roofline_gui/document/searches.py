"""The set-up of a search, as it was typed. A document saves its own, and a builder declares its usual ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace

AT_MOST, AT_LEAST, EQUAL = "<=", ">=", "="
RELATIONS = (AT_MOST, AT_LEAST, EQUAL, "<", ">")


@dataclass(frozen=True)
class Varied:
    name: str
    """A parameter or an input cell."""
    values: str
    """A range as a sweep takes it, or for a parameter that holds text a list such as `none,full`."""


@dataclass(frozen=True)
class Condition:
    result: str
    """A total, a row of the Summary, a parameter or a cell."""
    relation: str = AT_MOST
    limit: str = ""
    """Such as `500 ms`; a bare number is in the result's unit on its sheet. While it is blank, anything passes."""

    def __post_init__(self) -> None:
        if self.relation not in RELATIONS:
            raise ValueError(f"'{self.relation}' is none of {' '.join(RELATIONS)}")


@dataclass(frozen=True)
class Aim:
    """A goal, or an axis of the trade-off chart."""

    result: str = ""
    maximize: bool | None = None
    """None leaves it to what the goal, the conditions or the builder say of this result."""


@dataclass(frozen=True)
class SearchSetup:
    vary: tuple[Varied, ...] = ()
    where: tuple[Condition, ...] = ()
    goal: Aim = Aim()
    machines: tuple[str, ...] = ()
    """Ids of the document's machines; with none, the active one."""
    x: Aim = Aim()
    y: Aim = Aim()
    """The axes of the trade-off. Left blank, `y` is the goal and `x` the result of a condition."""
    title: str = ""
    """The question in plain words."""
    targets: tuple[str, ...] = ()
    """Parameters that the user types beside the limits, such as a request rate. Their cells hold their values."""
    shown: tuple[str, ...] = ()
    """Further results to list for each machine's best."""

    def with_names(self, change: Callable[[str], str]) -> "SearchSetup":
        """With `change` made to every parameter, result and cell that it names."""

        def aim(old: Aim) -> Aim:
            return replace(old, result=change(old.result)) if old.result else old

        return replace(
            self,
            vary=tuple(replace(each, name=change(each.name)) for each in self.vary),
            where=tuple(replace(each, result=change(each.result)) for each in self.where),
            goal=aim(self.goal),
            x=aim(self.x),
            y=aim(self.y),
            targets=tuple(map(change, self.targets)),
            shown=tuple(map(change, self.shown)),
        )
