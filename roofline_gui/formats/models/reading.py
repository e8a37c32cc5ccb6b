"""From the keys of a config.json to a shape: which family it is, what all families share, and what is refused."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.models.config import DENSE, FULL, RECURRENT, WINDOWED, Config, Draft, within_limit
from roofline_gui.formats.models.families import FAMILIES, KV_HEADS, Family
from roofline_gui.formats.models.layers import ATTENTION_TYPES, BIASES, EXPERT_KEYS
from roofline_gui.formats.models.nearest import assumptions, nearest_family
from roofline_gui.formats.models.quantisation import quantised
from roofline_gui.formats.models.vision import vision_tower
from roofline_gui.workloads.shape_checks import checked_shape
from roofline_gui.workloads.shapes import Transformer, UnknownFamilyError

_NESTED = ("text_config", "llm_config", "language_config")
_INSIDE = {"llava": "llama", "llava_next": "llama", "mistral3": "mistral", "kimi_k25": "deepseek_v3"}
"""The family of a text_config that names none, where that is not the outer one's with `_text`."""
_OTHER_PARTS: tuple[str, ...] = (
    "add_cross_attention",
    "cross_attention_layers",
    "is_encoder_decoder",
    "block_configs",
    "ssm_cfg",
)
_OTHER_PARTS += ("kv_lora_rank", "index_topk", "routed_expert_hidden_size", "mla_use_output_gate", *EXPERT_KEYS)
_SIZE = re.compile(r"(_size|_dim|_rank|_heads|_layers|_experts)$")
_HARMLESS = re.compile(
    "chunk|rotary|^ep_|^qk_head|window|(hidden|decoder)_layers|nextn|mtp|time_step|classifier|pool|ngram"
)
"""Among the keys that sound like sizes, those that change no count."""
_HIDDEN = ("hidden_size", "n_embd", "n_embed", "d_model", "dim")
_LAYERS = ("num_hidden_layers", "n_layer", "num_layers", "n_layers")
_HEADS = ("num_attention_heads", "n_head", "num_heads", "n_heads", "encoder_attention_heads")
_FFN = ("intermediate_size", "ffn_dim", "n_inner", "ffn_hidden_size", "d_ff", "hidden_dim", "encoder_ffn_dim")
_TASKS = ("For", "WithLMHead", "LMHead", "DoubleHeads", "EncoderModel", "Model")


def read_config(table: Mapping[str, Any], name: str) -> Transformer:
    """Raises `UnknownFamilyError`, which has a shape, where another family could stand in for the model's own."""
    outer = table
    if key := next((key for key in _NESTED if isinstance(outer.get(key), dict)), None):
        kind = str(outer.get("model_type"))
        inherited = {"model_type": _INSIDE.get(kind, f"{kind}_text")}
        table = inherited | {key: outer[key] for key in ("tie_word_embeddings",) if key in outer} | outer[key]
    kind, classes = table.get("model_type") or "", _classes(table)
    if not kind and not classes:
        raise RooflineError("it has no model_type, so it is not a Hugging Face config.json.")
    family = FAMILIES.get(str(kind))
    if family and all(each.lower().startswith(tuple(family.classes.split())) for each in classes):
        return _read(outer, table, family, name)
    named = ", ".join([*classes, f"model_type {kind}" if kind else "no model_type"])
    refusal = f"its architecture ({named:.200}) is not understood."
    try:
        nearest = nearest_family(table, classes)
        model = _read(outer, table, replace(FAMILIES[nearest], nested={}), name, nearest) if nearest else None
    except RooflineError:
        model = None
    if model is None:
        raise RooflineError(f"{refusal} Roofline understands {', '.join(FAMILIES)}.")
    question = f"Its keys are a plain decoder's: with nearest_family=yes it is read as {nearest}."
    raise UnknownFamilyError("\n".join([f"{refusal} {question}", *model.remarks]), model)


def _classes(table: Mapping[str, Any]) -> list[str]:
    classes = table.get("architectures")
    return [str(each) for each in classes] if isinstance(classes, list) else []


def _task(classes: list[str]) -> str:
    name = classes[0] if classes else ""
    return next((name[name.index(start) :] for start in _TASKS if start in name), "")


def _read(
    outer: Mapping[str, Any], table: Mapping[str, Any], family: Family, name: str, read_as: str = ""
) -> Transformer:
    config = Config(table, {**family.defaults, **({} if table is outer else family.nested)})
    draft = _common(config, family, _task(_classes(outer) or _classes(table)))
    if table is outer and KV_HEADS in family.nested and KV_HEADS not in config.table:
        draft.remarks.append(f"The file has no {KV_HEADS}, so each query head is taken to have its own.")
    for part in (*family.parts, *filter(None, [family.head])):
        part(config, draft)
    _refuse_unread_parts(config, draft)
    if table is not outer or outer.get("vision_config"):
        parameters, remark = vision_tower(Config(outer), draft.hidden)
        draft.set(vision_params=parameters)
        draft.remarks.insert(0, remark + " The audio encoder is left out." * bool(outer.get("audio_config")))
    if any(table.get(key) for key in ("num_nextn_predict_layers", "num_mtp_modules", "mtp_num_hidden_layers")):
        draft.remarks.append("The layers for multi-token prediction are left out.")
    model = _shape(config, draft, name, read_as)
    remarks = assumptions(config, model) if read_as else _unread_sizes(config, table, model)
    if config.assumed:
        sizes = ", ".join(f"{key} = {value}" for key, value in config.assumed.items())
        draft.remarks.append(f"The file leaves these out, so the architecture's defaults are used: {sizes}.")
    model = replace(model, remarks=(*remarks, *draft.remarks))
    stored = _quantisation(outer) or _quantisation(table)
    return quantised(model, draft, stored) if stored else model


def _unread_sizes(config: Config, table: Mapping[str, Any], model: Transformer) -> list[str]:
    """A newer model may have added a part under its family's name. A file also has sizes for layers that it lacks."""
    lacked = [*["expert", "moe"] * (not model.experts), *["mamba"] * (not model.recurrence)]
    sizes = (key for key, value in table.items() if _SIZE.search(key) and type(value) is int and value > 1)
    unread = [key for key in sizes if key not in config.read and not _HARMLESS.search(key)]
    unread = [key for key in unread if not any(word in key for word in lacked)]
    return [f"The file has sizes that are not counted: {', '.join(unread)}."] if unread else []


def _quantisation(table: Mapping[str, Any]) -> Mapping[str, Any]:
    config = Config(table)
    stored = config.inner("quantization_config").table or config.inner("compression_config").table
    # MLX names no method, and has the same keys under both names.
    if isinstance(own := table.get("quantization"), dict) and "bits" in own:
        return {**own, "quant_method": "mlx"}
    return stored


def _layers(config: Config) -> int:
    listed = config.value("layers_block_type", "hybrid_override_pattern")[1]
    if isinstance(listed, list | str):
        return within_limit(len(listed))
    return within_limit(config.size("encoder_layers") if "encoder_layers" in config.table else config.size(*_LAYERS))


def _common(config: Config, family: Family, task: str) -> Draft:
    """A plain decoder. Sizes that some families lack are 0 here, and `_shape` asks for those that are needed."""
    hidden, layers, heads = config.size(*_HIDDEN), _layers(config), config.size(*_HEADS, default=0)
    fields = {"hidden": hidden, "heads": heads, "vectors": (), "gated": True, **family.fields}
    draft = Draft(fields, [FULL] * layers, [DENSE] * layers, task)
    draft.set(
        kv_heads=config.size(KV_HEADS, default=heads),
        head_dim=config.size("head_dim", "d_kv", "attention_head_dim", default=0),
        vocab=fields["vocab"] if "vocab" in fields else config.size("vocab_size"),
        ffn=config.size(*_FFN, default=0 if fields["gated"] else 4 * hidden),
        tied=config.flag("tie_word_embeddings", bool(fields.get("tied"))),
        max_context=config.size("max_position_embeddings", "n_positions", "n_ctx", "model_max_length", default=0),
    )
    draft.add_vectors(*BIASES[:2] * config.flag("attention_bias"), *BIASES[2:] * config.flag("mlp_bias"))
    return draft


def _shape(config: Config, draft: Draft, name: str, read_as: str) -> Transformer:
    fields, mixers, mlps = draft.fields, draft.mixers, draft.mlps
    if FULL in mixers or WINDOWED in mixers:
        heads = config.size(*_HEADS)
        if not fields["head_dim"] and draft.hidden % heads:
            raise RooflineError(f"it has no head_dim, and its {heads} heads do not divide its width of {draft.hidden}.")
        draft.set(head_dim=fields["head_dim"] or draft.hidden // heads)
    else:
        draft.set(heads=0, kv_heads=0, head_dim=0)
    draft.set(
        ffn=fields["ffn"] or config.size(*_FFN) if DENSE in mlps else 0,
        layers=draft.layers,
        window_layers=mixers.count(WINDOWED),
        recurrent_layers=mixers.count(RECURRENT),
        mlp_layers=mixers.count(""),
        dense_layers=mlps.count(DENSE) * bool(fields.get("experts")),
    )
    return checked_shape(Transformer(name=name, read_as=read_as, **draft.fields))


def _refuse_unread_parts(config: Config, draft: Draft) -> None:
    """A model that borrows a known name and adds parts to it would be miscounted."""
    for key in _OTHER_PARTS:
        if config.table.get(key) and key not in config.read and not (key in EXPERT_KEYS and "" in draft.mixers):
            raise config.not_understood(key)
    if "layer_types" not in config.read:
        config.for_each_layer(draft.layers, ATTENTION_TYPES, "layer_types")
