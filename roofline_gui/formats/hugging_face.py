"""A Hugging Face config.json as a model's shape. Much of an architecture is in no key, so each is known by name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from roofline_gui.core.errors import RooflineError
from roofline_gui.workloads.shapes import Transformer

_LARGEST = 10**9
_MAX_LAYERS = 10_000
_EXPERT_KEYS = ("num_local_experts", "num_experts", "n_routed_experts")
_BIASES = ("qkv_bias", "out_bias", "mlp_bias")
_LAYER_TYPES = ("full_attention", "sliding_attention", "chunked_attention")


class _Config:
    def __init__(self, table: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
        self.table = {**defaults, **table}
        self._assumed = {key: value for key, value in defaults.items() if key not in table}
        self.assumed: dict[str, Any] = {}
        """The architecture's defaults that were used."""

    def size(self, *keys: str, default: int | None = None) -> int:
        """The first of `keys` that is there and not null."""
        key = next((key for key in keys if self.table.get(key) is not None), None)
        if key is None:
            if default is None:
                raise RooflineError(f"it has no {keys[0]}.")
            return default
        value = self.table[key]
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value):
            value = int(value)
        least = 1 if default is None else 0
        if type(value) not in (int, float) or not least <= value <= _LARGEST or value != int(value):
            raise RooflineError(f"{key} must be a whole number from {least} to {_LARGEST:,}, not {value!r}.")
        if key in self._assumed:
            self.assumed[key] = value
        return int(value)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.table.get(key)
        if value not in (None, True, False):
            raise RooflineError(f"{key} must be true or false, not {value!r}.")
        return default if value is None else bool(value)

    def items(self, key: str) -> list[Any] | None:
        value = self.table.get(key)
        if value is not None and not isinstance(value, list):
            raise RooflineError(f"{key} must be a list, not {value!r}.")
        return value


def _windowed(config: _Config, model: Transformer, layers: int, key: str = "sliding_window") -> Transformer:
    """`layers` have a window, unless the file lists each layer's type."""
    if listed := config.items("layer_types"):
        layers = sum(kind != "full_attention" for kind in listed)
    window = config.size(key, default=0) if layers else 0
    if not window or 0 < model.max_context <= window:
        return model
    return replace(model, window=window, window_layers=layers, chunked=key != "sliding_window")


def _with_experts(config: _Config, model: Transformer, dense_layers: int = 0, shared_ffn: int = 0) -> Transformer:
    return replace(
        model,
        experts=config.size(*_EXPERT_KEYS),
        active_experts=config.size("num_experts_per_tok", "experts_per_token"),
        expert_ffn=config.size("moe_intermediate_size", "intermediate_size"),
        shared_ffn=shared_ffn,
        dense_layers=dense_layers,
        ffn=model.ffn if dense_layers else 0,
    )


def _plain(_: _Config, model: Transformer) -> Transformer:
    return model


def _mistral(config: _Config, model: Transformer) -> Transformer:
    return _windowed(config, model, model.layers)


def _mixtral(config: _Config, model: Transformer) -> Transformer:
    return _with_experts(config, _mistral(config, model))


def _qwen(config: _Config, model: Transformer) -> Transformer:
    if not config.flag("use_sliding_window"):
        return model
    return _windowed(config, model, max(0, model.layers - config.size("max_window_layers", default=28)))


def _qwen_moe(config: _Config, model: Transformer) -> Transformer:
    step, plain = config.size("decoder_sparse_step", default=1) or 1, config.items("mlp_only_layers") or []
    dense = sum(layer in plain or (layer + 1) % step > 0 for layer in range(model.layers))
    return _with_experts(config, _qwen(config, model), dense, config.size("shared_expert_intermediate_size", default=0))


def _gemma2(config: _Config, model: Transformer) -> Transformer:
    return _windowed(config, replace(model, norms=4), model.layers - model.layers // 2)


def _gemma3(config: _Config, model: Transformer) -> Transformer:
    period = config.size("sliding_window_pattern", "_sliding_window_pattern", default=6) or 1
    return _windowed(config, replace(model, norms=4), model.layers - model.layers // period)


def _gpt2(config: _Config, model: Transformer) -> Transformer:
    return replace(model, positions=config.size("n_positions", "n_ctx", "max_position_embeddings"))


def _opt(config: _Config, model: Transformer) -> Transformer:
    if config.size("word_embed_proj_dim", default=model.hidden) != model.hidden:
        raise RooflineError("an OPT whose word_embed_proj_dim differs from its hidden_size is not understood.")
    return replace(model, positions=config.size("max_position_embeddings") + 2)


def _neox(config: _Config, model: Transformer) -> Transformer:
    return replace(model, parallel=config.flag("use_parallel_residual", True))


def _falcon(config: _Config, model: Transformer) -> Transformer:
    newer = config.flag("new_decoder_architecture") or config.table["model_type"] == "RefinedWeb"
    parallel = newer or config.flag("parallel_attn", True)
    if newer:
        kv_heads = config.size("num_kv_heads", "n_head_kv", default=model.heads)
    else:
        kv_heads = 1 if config.flag("multi_query", True) else model.heads
    norms = config.size("num_ln_in_parallel_attn", default=2 if newer else 1) if parallel else 2
    vectors = (*model.vectors, *(_BIASES if config.flag("bias") else ()))
    return replace(model, kv_heads=kv_heads, parallel=parallel, norms=norms, vectors=vectors)


def _deepseek(config: _Config, model: Transformer) -> Transformer:
    first, step = config.size("first_k_dense_replace", default=0), config.size("moe_layer_freq", default=1) or 1
    dense = sum(layer < first or layer % step > 0 for layer in range(model.layers))
    shared = config.size("n_shared_experts", default=0) * config.size("moe_intermediate_size")
    return replace(
        _with_experts(config, model, dense, shared),
        kv_rank=config.size("kv_lora_rank"),
        q_rank=config.size("q_lora_rank", default=0),
        head_dim=config.size("qk_nope_head_dim"),
        rope_dim=config.size("qk_rope_head_dim"),
        value_dim=config.size("v_head_dim"),
    )


def _gpt_oss(config: _Config, model: Transformer) -> Transformer:
    return _with_experts(config, _windowed(config, model, model.layers - model.layers // 2))


def _llama4(config: _Config, model: Transformer) -> Transformer:
    listed = config.items("moe_layers")
    step = config.size("interleave_moe_layer_step", default=1) or 1
    dense = max(0, model.layers - (model.layers // step if listed is None else len(listed)))
    # Despite its name, no_rope_layers marks the layers that have rotary positions, and those are the chunked ones.
    marks, period = config.items("no_rope_layers"), config.size("no_rope_layer_interval", default=4) or 1
    chunked = sum(map(bool, marks)) if marks else model.layers - model.layers // period
    plain = replace(model, ffn=config.size("intermediate_size_mlp") if dense else 0)
    return _windowed(config, _with_experts(config, plain, dense, model.ffn), chunked, "attention_chunk_size")


@dataclass(frozen=True)
class _Family:
    classes: str
    """How its class names in `architectures` start, in lower case."""
    finish: Callable[[_Config, Transformer], Transformer] = _plain
    vectors: tuple[str, ...] = ()
    gated: bool = True
    tied: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Sizes that its files may leave out."""


_GEMMA3_DEFAULTS = {
    "vocab_size": 262208,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "head_dim": 256,
    "sliding_window": 4096,
}
_QWEN2_MOE_DEFAULTS = {"moe_intermediate_size": 1408, "shared_expert_intermediate_size": 5632}
_FALCON = _Family("falcon rw", _falcon, ("norm_bias",), gated=False, tied=True)
_DEEPSEEK_V3 = _Family("deepseek", _deepseek, ("router_bias",))
_FAMILIES = {
    "llama": _Family("llama"),
    "llama4_text": _Family("llama4", _llama4, defaults={"attention_chunk_size": 8192}),
    "mistral": _Family("mistral", _mistral),
    "mixtral": _Family("mixtral", _mixtral),
    "phi3": _Family("phi3", _mistral),
    "qwen2": _Family("qwen2", _qwen, ("qkv_bias",)),
    "qwen2_moe": _Family("qwen2", _qwen_moe, ("qkv_bias",), defaults=_QWEN2_MOE_DEFAULTS),
    "qwen3": _Family("qwen3", _qwen, ("qk_norm",), defaults={"head_dim": 128}),
    "qwen3_moe": _Family("qwen3", _qwen_moe, ("qk_norm",), defaults={"moe_intermediate_size": 768}),
    "gemma": _Family("gemma", tied=True, defaults={"head_dim": 256}),
    "gemma2": _Family("gemma2", _gemma2, tied=True, defaults={"head_dim": 256, "sliding_window": 4096}),
    "gemma3_text": _Family("gemma3", _gemma3, ("qk_norm",), tied=True, defaults=_GEMMA3_DEFAULTS),
    "gpt2": _Family("gpt2", _gpt2, ("norm_bias", *_BIASES), gated=False, tied=True),
    "gpt_neox": _Family("gptneox", _neox, ("norm_bias", *_BIASES), gated=False),
    "gpt_oss": _Family("gptoss", _gpt_oss, (*_BIASES, "router_bias", "sinks"), defaults={"head_dim": 64}),
    "opt": _Family("opt", _opt, ("norm_bias", *_BIASES), gated=False, tied=True),
    "falcon": _FALCON,
    "RefinedWeb": _FALCON,
    "RefinedWebModel": _FALCON,
    "deepseek_v2": _Family("deepseek", _deepseek),
    "deepseek_v3": _DEEPSEEK_V3,
    "kimi_k2": _DEEPSEEK_V3,
}
_KV_HEADS = "num_key_value_heads"
_NESTED_DEFAULTS: dict[str, dict[str, int]] = {
    "llama4_text": {_KV_HEADS: 8, "head_dim": 128},
    "mistral": {_KV_HEADS: 8, "sliding_window": 4096},
    "mixtral": {_KV_HEADS: 8},
    "qwen2": {_KV_HEADS: 32},
    "qwen2_moe": {_KV_HEADS: 16},
    "qwen3": {_KV_HEADS: 32},
    "qwen3_moe": {_KV_HEADS: 4},
    "gemma": {_KV_HEADS: 16},
    "gemma2": {_KV_HEADS: 4},
    "gpt_oss": {_KV_HEADS: 8, "sliding_window": 128},
}
"""Transformers can save a text_config without the keys that have these values, so there absent does not mean none."""


def _family(table: Mapping[str, Any]) -> _Family:
    kind, classes = table.get("model_type"), table.get("architectures")
    classes = [str(each) for each in classes] if isinstance(classes, list) else []
    if kind is None and not classes:
        raise RooflineError("it has no model_type, so it is not a Hugging Face config.json.")
    family = _FAMILIES.get(str(kind))
    if family is None or not all(each.lower().startswith(tuple(family.classes.split())) for each in classes):
        named = ", ".join([*classes, f"model_type {kind}" if kind else "no model_type"])
        raise RooflineError(
            f"its architecture ({named}) is not understood. Roofline understands {', '.join(_FAMILIES)}."
        )
    return family


def read_config(table: Mapping[str, Any], name: str) -> Transformer:
    remarks = []
    outer = table
    if isinstance(table.get("text_config"), dict):
        inherited = {key: table[key] for key in ("tie_word_embeddings",) if key in table}
        table = {**inherited, **table["text_config"]}
        if "model_type" not in table:
            table["model_type"] = f"{outer.get('model_type')}_text"
        remarks.append("Only the language model, in text_config, is counted.")
    family = _family(table)
    nested = _NESTED_DEFAULTS.get(table["model_type"], {})
    if table is outer and _KV_HEADS in nested and _KV_HEADS not in table:
        remarks.append(f"The file has no {_KV_HEADS}, so each query head is taken to have its own.")
    config = _Config(table, {**family.defaults, **({} if table is outer else nested)})
    model = family.finish(config, _common(config, family, name))
    _refuse_unread_parts(config, model)
    if config.assumed:
        sizes = ", ".join(f"{key} = {value}" for key, value in config.assumed.items())
        remarks.append(f"The file leaves these out, so the architecture's defaults are used: {sizes}.")
    if isinstance(stored := outer.get("quantization_config") or table.get("quantization_config"), dict):
        method = stored.get("quant_method", "unnamed")
        remarks.append(f"The published weights are quantised ({method}); weight_bits decides what is counted here.")
    return replace(model, remarks=tuple(remarks))


def _common(config: _Config, family: _Family, name: str) -> Transformer:
    hidden, heads = config.size("hidden_size", "n_embd", "n_embed"), config.size("num_attention_heads", "n_head")
    layers, head_dim = config.size("num_hidden_layers", "n_layer"), config.size("head_dim", default=0)
    if layers > _MAX_LAYERS:
        raise RooflineError(f"it has {layers:,} layers, and the limit is {_MAX_LAYERS:,}.")
    if not head_dim and hidden % heads and not config.table.get("kv_lora_rank"):
        raise RooflineError(f"it has no head_dim, and its {heads} heads do not divide its width of {hidden}.")
    biases = (
        *(_BIASES[:2] if config.flag("attention_bias") else ()),
        *(_BIASES[2:] if config.flag("mlp_bias") else ()),
    )
    widths = ("intermediate_size", "ffn_dim", "n_inner", "ffn_hidden_size")
    return Transformer(
        name=name,
        layers=layers,
        hidden=hidden,
        heads=heads,
        kv_heads=config.size(_KV_HEADS, default=heads),
        head_dim=head_dim or hidden // heads,
        vocab=config.size("vocab_size"),
        ffn=config.size(*widths, default=None if family.gated else 4 * hidden),
        gated=family.gated,
        tied=config.flag("tie_word_embeddings", family.tied),
        max_context=config.size("max_position_embeddings", "n_positions", "n_ctx", default=0),
        vectors=tuple(dict.fromkeys((*family.vectors, *biases))),
    )


def _refuse_unread_parts(config: _Config, model: Transformer) -> None:
    """A model that borrows a known name and adds parts to it would be miscounted."""
    keys = ["add_cross_attention", "cross_attention_layers", "is_encoder_decoder", "block_configs", "ssm_cfg"]
    keys += [*(() if model.experts else _EXPERT_KEYS), *(() if model.kv_rank else ("kv_lora_rank",))]
    listed = config.items("layer_types") or []
    parts = [key for key in keys if config.table.get(key)]
    parts += [f"layers of type {kind}" for kind in listed if kind not in _LAYER_TYPES]
    if listed and len(listed) != model.layers:
        parts.append(f"{len(listed)} layer_types for {model.layers} layers")
    if parts:
        raise RooflineError(f"its architecture ({config.table['model_type']} with {parts[0]}) is not understood.")
