"""Building a document from a shape, and giving a document's parameters and its builder's keys new values."""

from collections.abc import Mapping
from dataclasses import replace

from roofline_gui.core.display import exact
from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.model_config import load_model, model_file
from roofline_gui.services.editing import with_parameters
from roofline_gui.services.input_files import InputFile, input_file
from roofline_gui.services.loading import Loaded
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.changing import change_workload
from roofline_gui.workloads.options import MODEL

Given = Mapping[str, float | str | None]
"""None asks for a builder's default."""


def build(start: Loaded, kind: str, keys: Given, parameters: Mapping[str, float | str]) -> Loaded:
    """Widths follow the precision, so `start` is on its machine already."""
    if kind not in BUILDERS:
        raise RooflineError(f"There is no builder called '{kind}'. The builders are {', '.join(BUILDERS)}.")
    texts = _typed(keys)
    request = read_request(BUILDERS[kind], texts, start.state, load_model)
    state = with_parameters(add_workload(start.state, request).state, parameters)
    return start.checked(replace(start, state=state, remarks=request.remarks, inputs=_with_model(start, texts)))


def with_values(loaded: Loaded, values: Given, defining: bool) -> Loaded:
    """A key that decides a workload's rows, such as `model` or `phase`, has it built again. Typed cells are kept."""
    sheet, after = loaded.snapshot.book.parameters, loaded
    others = {name for name, value in values.items() if sheet.row_of(name) is None or value is None}
    owners = {
        index: keys
        for index, workload in enumerate(loaded.state.workloads)
        if workload.kind in BUILDERS
        if others & (keys := {option.key for option in BUILDERS[workload.kind].options})
    }
    if len(owners) > 1:
        names = " and ".join(loaded.state.workloads[index].name for index in owners)
        raise RooflineError(f"{', '.join(sorted(others))} could be meant for {names}. Change one in the window.")
    for index, keys in owners.items():
        # A parameter of that name may be another workload's.
        ours = {each.name for each in loaded.state.workloads[index].parameters}
        texts = _typed({key: value for key, value in values.items() if key in keys and key in others | ours})
        after = _rebuilt(loaded, index, texts)
        values = {name: value for name, value in values.items() if name not in texts}
    if blank := [name for name, value in values.items() if value is None]:
        raise RooflineError(f"{blank[0]} needs a value: it is no key of a builder, so it has no default.")
    given = {name: value for name, value in values.items() if value is not None}
    return loaded.checked(after.changed(with_parameters(after.state, given, defining)))


def _rebuilt(loaded: Loaded, index: int, texts: Mapping[str, str]) -> Loaded:
    replaced, remarks = change_workload(loaded.state, index, texts, load_model)
    remarks += [f"Lost when the workload was built again: {each}" for each in replaced.lost]
    remarks += [f"Reads something that the workload no longer has: {each}" for each in replaced.broken]
    earlier = () if MODEL in texts else loaded.remarks
    return replace(loaded, state=replaced.state, remarks=(*earlier, *remarks), inputs=_with_model(loaded, texts))


def _typed(keys: Given) -> dict[str, str]:
    if blank := [key for key, value in keys.items() if value == ""]:
        raise RooflineError(f"{blank[0]}= needs a value.")
    return {key: exact(value) if isinstance(value, float) else value or "" for key, value in keys.items()}


def _with_model(loaded: Loaded, texts: Mapping[str, str]) -> tuple[InputFile, ...]:
    file = model_file(texts[MODEL]) if texts.get(MODEL) else None
    return (*loaded.inputs, input_file(file)) if file else loaded.inputs
