"""A builder, and adding what it builds to a document."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from roofline_gui.core.collectives import domain_size
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.built.labels import free_name
from roofline_gui.document.built.prefixes import free_prefix, with_prefix
from roofline_gui.document.cells import show
from roofline_gui.document.edits import rename_in_formulas, set_parameter
from roofline_gui.document.merge import merge
from roofline_gui.document.sheets.parameters import VALUE
from roofline_gui.document.snapshot import Snapshot
from roofline_gui.document.state import State
from roofline_gui.document.table import Column
from roofline_gui.document.workloads import WARNINGS, Workload
from roofline_gui.formula.values import CellError
from roofline_gui.workloads.options import MODEL, NEAREST_FAMILY, Option, Values
from roofline_gui.workloads.plan import CHECK, OK, Plan
from roofline_gui.workloads.shapes import UnknownFamilyError


@dataclass(frozen=True)
class Builder:
    kind: str
    """Its name on the command line."""
    title: str
    options: tuple[Option, ...]
    group: Callable[[Values], str]
    """What to call its rows."""
    write: Callable[[Plan], None]
    equip: Callable[[State, Workload], State] = lambda state, _: state
    """Gives the machines of a document what a workload that was built into it needs them to have."""


class Request(NamedTuple):
    """A builder with a value for each of its options that applies."""

    builder: Builder
    values: Values
    shared: tuple[str, ...]
    """The parameters that keep their names, so that the document's other workloads follow them too."""
    remarks: tuple[str, ...]


class Added(NamedTuple):
    state: State
    prefix: str
    """Before the workload's own names and keys; empty for a document's first."""

    def warnings(self, snapshot: Snapshot) -> list[str]:
        """What the workload's cells warn of. Raises `RooflineError` where its parameters do not go together."""
        return warnings_of(snapshot, next(each for each in self.state.workloads[::-1] if each.prefix == self.prefix))


def warnings_of(snapshot: Snapshot, workload: Workload) -> list[str]:
    """What a workload's cells warn of. Raises `RooflineError` where its parameters do not go together."""
    names = snapshot.book.names
    values = {each.key: snapshot.named(each.name) for each in workload.parameters if each.name.lower() in names}
    if values.get(CHECK, OK) == OK:
        return [text] if isinstance(text := snapshot.facts().get(workload.key_of(WARNINGS) or ""), str) else []
    verdict = show(values[CHECK])
    for key, value in values.items():
        if isinstance(value, CellError):
            raise RooflineError(f"{key}: {value.code} {value.reason}")
        if key == CHECK or key in re.findall(r"\w+", verdict):
            break  # Errors in the parameters after it only follow from this one.
    raise RooflineError(verdict)


def refuse_unknown_keys(builder: Builder, given: Iterable[str]) -> None:
    keys = [option.key for option in builder.options]
    if unknown := [key for key in given if key not in keys]:
        raise RooflineError(f"{builder.kind} has no parameter '{unknown[0]}'. It takes {', '.join(keys)}.")


def machine_values(book: Book) -> dict[str, Any]:
    """What defaults may follow of the machine in use. Cells may not read it, so that a table can run on any."""
    state = book.state
    domain = domain_size(state.machines[state.active].base)
    return {"precision": book.machines.precision(state.active), **({"domain": domain} if domain >= 1 else {})}


def agreed_model(load_model: Callable[[str, str], Any], kind: str, source: str, texts: Mapping[str, str]) -> Any:
    """A model of an unknown family is refused, unless `texts` agree to the nearest one."""
    try:
        return load_model(kind, source)
    except UnknownFamilyError as error:
        if NEAREST_FAMILY.read(texts.get(NEAREST_FAMILY.key, "").strip() or "no") == "no":
            raise
        return error.model


def read_request(
    builder: Builder,
    texts: Mapping[str, str],
    state: State,
    load_model: Callable[[str, str], Any],
    share: bool = True,
) -> Request:
    """From what was typed for some options. `load_model` takes the builder's kind, and a preset's id or a path."""
    refuse_unknown_keys(builder, texts)
    book = Book(state)
    values = machine_values(book)
    shared, remarks = [], []
    for option in builder.options:
        key, text = option.key, texts.get(option.key, "").strip()
        if key == MODEL:
            values[key] = agreed_model(load_model, builder.kind, text or str(option.default), texts)
            remarks += values[key].remarks
            continue
        value = option.read(text) if text else None
        if option.when and not option.when(values):
            if text and value != option.default_for(values):
                remarks.append(f"{key}={text} has no effect on this workload.")
            continue
        row = None
        if share and option.shared:
            shared.append(key)
            row = book.parameters.row_of(key)
        values[key] = value if text else option.default_for(values) if row is None else book.parameters.cell(row, VALUE)
    return Request(builder, values, tuple(shared), tuple(remarks))


def build(request: Request, group: str | None = None) -> State:
    """The workload as a document of its own."""
    plan = Plan(request.builder.options, request.values, group or group_name(request), request.builder.kind)
    request.builder.write(plan)
    state = plan.state()
    (workload,) = state.workloads
    parameters = tuple(replace(each, shared=each.key in request.shared) for each in workload.parameters)
    return replace(state, workloads=(replace(workload, parameters=parameters),))


def add_workload(state: State, request: Request, group: str | None = None) -> Added:
    """`state` with the workload below what it has. Only shared parameters tie the two together."""
    built = build(request, name := group or group_name(request))
    if (free := free_name(state, name, built.workloads[0].groups)) != name:
        built = build(request, free)
    (workload,) = built.workloads
    own = [each.key for each in workload.parameters if not each.shared]
    prefix = free_prefix(state, workload, own)
    if prefix:
        names = {key: prefix + key for key in own}
        column = Column.of(names.get(each.key, each.key) for each in workload.parameters)
        built = rename_in_formulas(replace(built, parameters=built.parameters.with_column("name", column)), names)
        built = with_prefix(built, 0, prefix)
    merged = merge(state, built, shared=request.shared)
    for name in request.shared:
        merged = set_parameter(merged, name, request.values[name])
    return Added(request.builder.equip(merged, built.workloads[0]), prefix)


def group_name(request: Request) -> str:
    """Without the signs in a model's name that a spreadsheet could read as wildcards or comparisons."""
    return " ".join(re.sub(r"[^\w.-]", " ", request.builder.group(request.values)).split())[:80]
