"""How the user has chosen to see a sheet. A view knows columns by their keys, and changes no address and no result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

ZOOMS = (50, 67, 80, 90, 100, 110, 125, 150, 175, 200, 250)


@dataclass(frozen=True)
class SortKey:
    column: str
    descending: bool = False


@dataclass(frozen=True)
class ColumnFilter:
    """What a row must have in one column. With no arguments, it lets every row through."""

    values: tuple[str, ...] | None = None
    """One of these, as `cells.as_text` writes it."""
    least: float | None = None
    """In the column's own unit, as is `most`."""
    most: float | None = None


@dataclass(frozen=True)
class View:
    """Whatever it leaves open, the sheet decides from what it holds. Keys of columns that are gone are ignored."""

    sort: tuple[SortKey, ...] | None = None
    """The first key decides first. Empty is the table's own order; None is the order that the sheet opens in."""
    search: str = ""
    """Looked for in names and groups, in any letter case."""
    filters: Mapping[str, ColumnFilter] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    """Of the columns, hidden ones too."""
    shown: Mapping[str, bool] = field(default_factory=dict)
    """The columns that the user has shown or hidden."""
    widths: Mapping[str, float] = field(default_factory=dict)
    """In widths of a digit, so that they suit any font."""
    unfolded: bool = False
    """Whether idle rows and columns of little interest are shown too."""
    zoom: int = 100
    """In percent."""

    def __post_init__(self) -> None:
        if not all(0 < width < 10_000 for width in self.widths.values()):
            raise ValueError("a column's width is out of range")
        if not ZOOMS[0] <= self.zoom <= ZOOMS[-1]:
            raise ValueError("a sheet's zoom is out of range")

    def with_filter(self, column: str, wanted: ColumnFilter) -> "View":
        filters = {**self.filters, column: wanted}
        return replace(self, filters={key: each for key, each in filters.items() if each != ColumnFilter()})

    def with_shown(self, columns: Sequence[str], shown: bool) -> "View":
        return replace(self, shown={**self.shown, **dict.fromkeys(columns, shown)})

    def with_column_renamed(self, old: str, new: str) -> "View":
        def renamed(key: str) -> str:
            return new if key == old else key

        return replace(
            self,
            sort=self.sort and tuple(replace(key, column=renamed(key.column)) for key in self.sort),
            filters={renamed(key): each for key, each in self.filters.items()},
            order=tuple(map(renamed, self.order)),
            shown={renamed(key): each for key, each in self.shown.items()},
            widths={renamed(key): each for key, each in self.widths.items()},
        )

    def in_order(self, columns: Sequence[str]) -> list[str]:
        """`columns`, which come in their usual order. One that `order` lacks follows its usual neighbour."""
        ordered = [key for key in dict.fromkeys(self.order) if key in columns]
        if not ordered:
            return list(columns)
        for index, key in enumerate(columns):
            if key not in ordered:
                ordered.insert(ordered.index(columns[index - 1]) + 1 if index else 0, key)
        return ordered
