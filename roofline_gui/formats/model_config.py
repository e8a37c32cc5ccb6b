"""The shapes of models, from presets and from the user's own files."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar

from roofline_gui.core.errors import RooflineError, cannot_read
from roofline_gui.formats.files import bundled_folder
from roofline_gui.formats.models import CONFIG, is_checkpoint
from roofline_gui.formats.models.reading import read_config
from roofline_gui.workloads.shape_checks import checked_shape, require
from roofline_gui.workloads.shapes import LAYER_OPS, VECTORS, Layer, Network, Transformer, UnknownFamilyError

_FORMAT = 1
_MAX_BYTES = 16 * 2**20
_KINDS = {"llm": "a language model", "cnn": "a convolutional network"}
_NOUNS = {int: "a whole number, zero or more", float: "a number", bool: "true or false", str: "text"}

Shape = TypeVar("Shape", Transformer, Network, Layer)


def model_presets(kind: str) -> dict[str, str]:
    """The name of each preset for `llm` or `cnn`, by its id."""
    tables = {path.stem: _parse(path) for path in sorted(bundled_folder("models").glob("*.toml"))}
    return {id: table["name"] for id, table in tables.items() if table["kind"] == kind}


def _presets() -> dict[str, Path]:
    return {path.stem: path for path in bundled_folder("models").glob("*.toml")}


def model_file(source: str) -> Path | None:
    """The file that `load_model` reads for `source`, if there is one."""
    try:
        path = _presets().get(source.lower()) or Path(source).expanduser()
        if is_checkpoint(path):
            path = path / CONFIG if path.is_dir() else path.with_name(CONFIG)
        return path if path.is_file() else None
    except (OSError, RuntimeError):
        return None


def load_model(kind: str, source: str) -> Transformer | Network:
    """`source` is a preset's id, a .toml file like a preset's, a config.json, or a folder that holds one."""
    path = model_file(source)
    if path is None and os.path.isdir(source):
        raise RooflineError(f"model: the folder '{source}' has no {CONFIG}.")
    if path is None:
        known = ", ".join(model_presets(kind))
        raise RooflineError(f"model: '{source}' is neither a model's file nor a preset. The presets are {known}.")
    try:
        table = _parse(path)
        if path.suffix.lower() == ".toml":
            return _from_toml(kind, table)
        if kind != "llm":
            raise RooflineError("a convolutional network's layers are read from a .toml file.")
        name = path.resolve().parent.name if path.stem.lower() == "config" else path.stem
        return read_config(_with_quantisation(table, path), name or "Model")
    except UnknownFamilyError as error:
        raise UnknownFamilyError(f"{path}: {error}", error.model) from None
    except RooflineError as error:
        raise RooflineError(f"{source if source.lower() in _presets() else path}: {error}") from None


def _with_quantisation(table: dict[str, Any], path: Path) -> dict[str, Any]:
    """Model Optimizer and early GPTQ checkpoints describe their weights in a file beside config.json."""
    for name, method in (("hf_quant_config.json", {}), ("quantize_config.json", {"quant_method": "gptq"})):
        beside = path.with_name(name)
        if path.stem.lower() == "config" and not table.get("quantization_config") and beside.is_file():
            try:
                stored = _parse(beside)
            except RooflineError as error:
                raise RooflineError(f"{name}, beside it: {error}") from None
            inner = stored.get("quantization")
            return table | {"quantization_config": method | (inner if isinstance(inner, dict) else stored)}
    return table


def _parse(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise RooflineError("it is larger than 16 MiB, so it is not a model's configuration.")
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data), errors="replace")
        table = tomllib.loads(text) if path.suffix.lower() == ".toml" else json.loads(text)
    except OSError as error:
        raise cannot_read(error) from None
    except (ValueError, RecursionError) as error:
        raise RooflineError(
            f"it is not valid {'TOML' if path.suffix.lower() == '.toml' else 'JSON'}: {error}."
        ) from None
    if not isinstance(table, dict):
        raise RooflineError("it holds no object with the model's sizes.")
    return table


def _from_toml(kind: str, table: dict[str, Any]) -> Transformer | Network:
    if (version := table.pop("format", None)) != _FORMAT:
        raise RooflineError(f"it needs the line format = {_FORMAT}" + (f", and has {version}." if version else "."))
    if table.pop("kind", None) != kind:
        raise RooflineError(f'it is not {_KINDS[kind]}, which has the line kind = "{kind}".')
    if kind == "llm":
        vectors = table.pop("vectors", [])
        if not isinstance(vectors, list) or any(name not in VECTORS for name in vectors):
            raise RooflineError(f"vectors must be a list of some of {', '.join(VECTORS)}.")
        remark = table.pop("remark", None)
        widths = {key: float(value) for key, value in table.items() if key.endswith("_bits") and type(value) is int}
        unused = dict.fromkeys(("heads", "kv_heads", "head_dim"), 0) if "recurrence" in table else {}
        unused |= {"vocab": 0} if "patch" in table else {}
        ready = {"vectors": tuple(vectors), "remarks": (str(remark),) if remark else ()}
        return checked_shape(_filled(Transformer, unused | table | widths, **ready))
    layers = table.pop("layers", None)
    if not isinstance(layers, list) or not layers or not all(isinstance(layer, dict) for layer in layers):
        raise RooflineError("it needs layers, a list with a table for each.")
    return _filled(Network, table, layers=tuple(_layer(number, each) for number, each in enumerate(layers, 1)))


def _filled(shape: type[Shape], table: Mapping[str, Any], **ready: Any) -> Shape:
    """The dataclass with its plain fields taken from `table`."""
    plain = {field.name: field for field in fields(shape) if field.type in _NOUNS}
    for key, value in table.items():
        if key not in plain:
            raise RooflineError(f"'{key}' is not a known key. The keys are {', '.join(plain)}.")
        if type(value) is not plain[key].type or (isinstance(value, int) and value < 0):
            noun = next(noun for kind, noun in _NOUNS.items() if kind is plain[key].type)
            raise RooflineError(f"{key} must be {noun}, not {value!r}.")
    if missing := [key for key, field in plain.items() if field.default is MISSING and key not in table]:
        raise RooflineError(f"it lacks {', '.join(missing)}.")
    return shape(**table, **ready)


def _layer(number: int, table: Mapping[str, Any]) -> Layer:
    try:
        layer = _filled(Layer, table)
        if layer.op not in LAYER_OPS:
            raise RooflineError(f"op must be one of {', '.join(LAYER_OPS)}.")
        sizes = ["inputs", "scale", "filter", "stride", "groups", *(["outputs"] * (layer.op in ("conv", "linear")))]
        require(layer, sizes)
        if layer.inputs % layer.groups or layer.outputs % layer.groups:
            raise RooflineError("groups does not divide its channels.")
        if "{" in layer.name:
            raise RooflineError("its name cannot hold braces.")
    except RooflineError as error:
        raise RooflineError(f"layer {number}: {error}") from None
    return layer
