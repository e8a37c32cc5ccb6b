"""The key of a column or of a machine's figure. Files, JSON and `--map` spell it as text, such as `bytes.l2`."""

from functools import lru_cache
from typing import NamedTuple


class FieldKey(NamedTuple):
    family: str
    """What is measured, such as `flops`, `bytes` or `peak`; or whose column it is: `own` or `result`."""
    member: str = ""
    """Which of the family: a tier's role, a precision or a title, which may hold further dots."""

    @property
    def is_own(self) -> bool:
        """Whether it is a column of the user's own."""
        return self.family == "own"

    @property
    def is_result(self) -> bool:
        return self.family == "result"

    @property
    def is_traffic(self) -> bool:
        """Whether it is an input that says how much a kernel moves on the tier that `member` names."""
        return self.family in ("bytes", "intensity")

    @property
    def is_roof(self) -> bool:
        """Whether it is a machine's figure that limits a result."""
        return self.family in ("peak", "bandwidth")

    @property
    def is_ceiling(self) -> bool:
        """Whether it is a machine's figure that is only drawn."""
        return self.family in ("ceiling", "bandwidth_ceiling")


@lru_cache(maxsize=4096)
def field_key(text: str) -> FieldKey:
    family, _, member = text.partition(".")
    return FieldKey(family, member)
