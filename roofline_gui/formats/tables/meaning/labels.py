"""The columns that are not figures: names, groups, precisions and counts."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from roofline_gui.core.precision import find_precision
from roofline_gui.formats.tables.headers import FIGURES, Meaning, name_rank
from roofline_gui.formats.tables.layout.table import FoundTable

_MANY_OPERATIONS = 1e5
_REPEATS = {"iterations", "iters", "runs", "reps", "repeats", "repetitions"}
_NUMBER_OF = {"num", "number", "n", "no", "#", "of"}


def precision_in(text: str) -> str | None:
    """The one precision that `text` names, as in `BF16`, `torch.float16` or `matrix_bf16`."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    found = {find_precision(text)} - {None} or {find_precision(word) for word in words} - {None}
    if found == {"fp64"} and {"matrix", "tensor", "mfma"}.intersection(words):
        return "fp64_tensor"
    return found.pop() if len(found) == 1 else None


def name_column(table: FoundTable, meanings: dict[int, Meaning], free: Iterable[int]) -> tuple[int, bool] | None:
    """The column of names, and whether its header says so."""
    ranked = []
    for column in free:
        texts, rank = table.sample(column), name_rank(table.layout.headers[column])
        if not texts or meanings[column].kind in (*FIGURES, "count") or (rank is None and column in table.numeric):
            continue
        penalty = 2 * (len(set(texts)) == 1 < len(texts)) + 3 * (column in table.numeric)
        penalty += 4 * (len(texts) * 2 < min(len(table), 100))
        if rank is None and meanings[column].kind == "precision":
            continue
        ranked.append(
            (penalty + (rank if rank is not None else 6 if meanings[column].kind else 4), column, rank is not None)
        )
    return min(ranked)[1:] if ranked else None


def group_column(table: FoundTable, meanings: dict[int, Meaning], free: Iterable[int]) -> int | None:
    groups = (column for column in free if meanings[column].kind == "group")
    return next(
        (column for column in groups if column not in table.numeric or not meanings[column].words - {"group"}), None
    )


def precision_column(table: FoundTable, meanings: dict[int, Meaning], free: Iterable[int]) -> int | None:
    """One whose cells name precisions, whatever its header."""
    ranked = []
    for column in set(free) - table.numeric:
        texts = table.sample(column)
        says = meanings[column].kind == "precision"
        short = [text for text in texts if says or re.fullmatch(r"[\w.: -]{2,16}", text)]
        known = sum(precision_in(text) is not None for text in short)
        if known and (says or (known == len(texts) and any(re.search(r"\d", text) for text in texts))):
            ranked.append((not says, column))
    return min(ranked)[1] if ranked else None


def worded_column(
    titles: Collection[str], find: Callable[[str], str | None], table: FoundTable, free: Iterable[int]
) -> int | None:
    """One with such a title, all of whose words `find` knows. With any other word, it is the user's own."""
    for column in free:
        if table.titles[column].strip().lower() in titles:
            texts = set(table.texts(column)) - {""}
            if texts and all(map(find, texts)):
                return column
    return None


def count_column(table: FoundTable, meanings: dict[int, Meaning], free: Sequence[int]) -> int | None:
    """`Operation count` is the count of launches, unless it is large and nothing else gives the work."""
    has_work = any(meaning.kind == "flops" for meaning in meanings.values())
    for column in free:
        if meanings[column].kind == "count":
            is_work = meanings[column].words & {"op", "operation"} and not has_work
            if not is_work or not np.any(table.numbers(column).values > _MANY_OPERATIONS):
                return column
    # These count launches only where the other headers need them to.
    times = [meaning for meaning in meanings.values() if meaning.kind == "time"]
    counted = _REPEATS if times and all(time.total for time in times) else set()
    if any(re.search(r"(?i)(?:per|/)[ _]?layer", header) for header in table.layout.headers.values()):
        counted = counted | {"layers"}
    words = {column: meanings[column].words - _NUMBER_OF for column in free if column in table.numeric}
    return next((column for column in words if words[column] and words[column] <= counted), None)
