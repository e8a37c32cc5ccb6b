"""The keys of a config.json, checked as they are read, and the shape that is made from them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from roofline_gui.core.errors import RooflineError

_LARGEST = 10**9
_MAX_LAYERS = 10_000

FULL, WINDOWED, RECURRENT = "full", "windowed", "recurrent"
DENSE, EXPERTS = "dense", "experts"


def within_limit(layers: int) -> int:
    if not 0 < layers <= _MAX_LAYERS:
        raise RooflineError(f"it has {layers:,} layers, and may have from 1 to {_MAX_LAYERS:,}.")
    return layers


class Config:
    def __init__(self, table: Mapping[str, Any], defaults: Mapping[str, Any] = {}) -> None:
        self.table = {**defaults, **table}
        self._given = table
        self.assumed: dict[str, Any] = {}
        """The architecture's defaults that were used."""
        self.read: set[str] = set()

    def value(self, *keys: str) -> tuple[str, Any]:
        """The first of `keys` that is not null, and its value. The file's own come before the defaults."""
        self.read.update(keys)
        found = [key for key in keys if self.table.get(key) is not None]
        key = next((key for key in found if key in self._given), found[0] if found else keys[0])
        if found and key not in self._given:
            self.assumed[key] = self.table[key]
        return key, self.table.get(key)

    def size(self, *keys: str, default: int | None = None) -> int:
        key, value = self.value(*keys)
        if value is None:
            if default is None:
                raise RooflineError(f"it has no {key}.")
            return default
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value):
            value = int(value)
        least = 1 if default is None else 0
        if type(value) not in (int, float) or not least <= value <= _LARGEST or value != int(value):
            raise RooflineError(f"{key} must be a whole number from {least} to {_LARGEST:,}, not {value!r:.60}.")
        return int(value)

    def size_or_auto(self, key: str, auto: int) -> int:
        return auto if self.value(key)[1] in (None, "auto") else self.size(key)

    def area(self, key: str, default: int) -> tuple[int, int]:
        """A height and a width, given as one number or as two."""
        value = self.value(key)[1]
        height, width = value if isinstance(value, list) and len(value) == 2 else (value or default,) * 2
        return Config({key: height}).size(key), Config({key: width}).size(key)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.value(key)[1]
        if value not in (None, True, False):
            raise RooflineError(f"{key} must be true or false, not {value!r:.60}.")
        return default if value is None else bool(value)

    def items(self, *keys: str) -> list[Any] | None:
        key, value = self.value(*keys)
        if value is not None and not isinstance(value, list):
            raise RooflineError(f"{key} must be a list, not {value!r:.60}.")
        return value

    def inner(self, key: str) -> "Config":
        value = self.value(key)[1]
        if value is not None and not isinstance(value, dict):
            raise RooflineError(f"{key} must be an object with keys, not {value!r:.60}.")
        return Config(value or {})

    def for_each_layer(self, layers: int, meanings: Mapping[str, Any], *keys: str) -> list[Any] | None:
        """What a list, or a text with a letter for each layer, says of each. None where the file has none."""
        key, value = self.value(*keys)
        listed = list(value) if isinstance(value, str) else self.items(*keys)
        if not listed:
            return None
        unknown = [f"layers of type {each!s:.60}" for each in listed if str(each) not in meanings]
        if unknown or len(listed) != layers:
            raise self.not_understood(unknown[0] if unknown else f"{len(listed)} {key} for {layers} layers")
        return [meanings[each] for each in listed]

    def not_understood(self, part: str) -> RooflineError:
        return RooflineError(f"its architecture ({self.table.get('model_type')} with {part}) is not understood.")


@dataclass
class Draft:
    """A shape while it is read. It knows the kind of each layer, of which a `Transformer` keeps only the counts."""

    fields: dict[str, Any]
    mixers: list[str]
    """`FULL`, `WINDOWED` or `RECURRENT`, or empty for a layer that is only an MLP."""
    mlps: list[str]
    """`DENSE` or `EXPERTS`, or empty for a layer that has none."""
    task: str
    """What its class is called after the family's name, such as ForMaskedLM."""
    remarks: list[str] = field(default_factory=list)

    def set(self, **fields: Any) -> None:
        self.fields |= fields

    def add_vectors(self, *names: str) -> None:
        self.set(vectors=tuple(dict.fromkeys((*self.fields["vectors"], *names))))

    def add_other(self, parameters: int) -> None:
        self.set(other_params=self.fields.get("other_params", 0) + parameters)

    @property
    def layers(self) -> int:
        return len(self.mixers)

    @property
    def hidden(self) -> int:
        return int(self.fields["hidden"])


Part = Callable[[Config, Draft], None]
"""Reads what one trait of an architecture adds to the plain decoder."""
