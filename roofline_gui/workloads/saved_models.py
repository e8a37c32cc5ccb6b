"""A model's shape as a workload's record keeps it, and back."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.workloads import SavedModel
from roofline_gui.workloads.shape_checks import checked_shape
from roofline_gui.workloads.shapes import Layer, Network, Transformer


def saved(model: Transformer | Network) -> SavedModel:
    def plain(values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: float(value) if type(value) is int else value for key, value in values.items()}

    values = asdict(model)
    layers = values.pop("layers") if isinstance(model, Network) else ()
    return SavedModel(plain(values), tuple(map(plain, layers)))


def restored(model: SavedModel, kind: str) -> Transformer | Network:
    """`kind` is the builder's."""
    try:
        if kind == "cnn":
            layers = tuple(Layer(**_typed(Layer, each)) for each in model.layers)
            return Network(**_typed(Network, model.fields), layers=layers)
        return checked_shape(Transformer(**_typed(Transformer, model.fields)))
    except (TypeError, ValueError, OverflowError, RooflineError) as error:
        raise RooflineError(f"model: the document's copy of it is damaged ({error}). Choose it again.") from None


def _typed(shape: type[Transformer | Network | Layer], values: Mapping[str, Any]) -> dict[str, Any]:
    kinds = {field.name: field.type if field.type in (int, float, bool, str) else tuple for field in fields(shape)}
    typed = {
        key: int(value) if kinds.get(key) is int and type(value) is float and value >= 0 else value
        for key, value in values.items()
    }
    for key, value in typed.items():
        if type(value) is not kinds.get(key) or (key == "groups" and not value):
            raise ValueError(f"{key} is {value!r:.40}")
    return typed
