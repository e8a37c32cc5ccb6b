"""Whether a model's sizes go together, wherever they were read from."""

from collections.abc import Iterator, Sequence

from roofline_gui.core.errors import RooflineError
from roofline_gui.workloads.shapes import HEADS, RECURRENCES, WEIGHT_PARTS, Layer, Transformer

_STATE = ("recurrence", "recurrent_layers", "state_heads", "state_head_dim", "state_dim", "state_groups", "conv_kernel")
_INDEXER = ("sparse_keys", "index_heads", "index_dim", "index_layers")
_NEEDS = {
    **dict.fromkeys((*_STATE, "step_rank"), _STATE),
    **dict.fromkeys(_INDEXER, (*_INDEXER, "q_rank")),
    **dict.fromkeys(("shared_ffn", "expert_latent"), ("experts",)),
    "experts": ("active_experts", "expert_ffn"),
    "dense_layers": ("ffn", "experts"),
    "window_layers": ("window",),
    "kv_rank": ("value_dim",),
    "q_rank": ("kv_rank",),
    "mel_bins": ("encoder_tokens",),
    "encoder_tokens": ("encoder_layers",),
    "patch": ("bidirectional", "positions"),
}
"""The sizes that a model with one size has too."""
_APART = {
    "encoder_layers": ("experts", "kv_rank", "recurrence", "window_layers", "mlp_layers", "bidirectional"),
    "sparse_keys": ("window_layers",),
    "kv_rank": ("gated_attention",),
}
"""Parts that no known model has together, and that the builder would miscount."""


def require(shape: Layer | Transformer, keys: Sequence[str]) -> None:
    if zero := [key for key in keys if not getattr(shape, key)]:
        raise RooflineError(f"{zero[0]} must be given, and above zero.")


def _needed(model: Transformer) -> Iterator[str]:
    yield from ("layers", "hidden")
    yield from ("heads", "kv_heads", "head_dim") * (model.attention_layers > 0)
    yield from ["vocab"] * (not model.patch or model.head == "vocabulary")
    yield from ["ffn"] * (not model.experts and model.recurrent_layers < model.layers)
    yield from ["dense_layers"] * bool(model.experts and model.ffn)
    yield from ["step_rank"] * (model.recurrence == "mamba")
    yield from ["labels"] * model.head.endswith("labels")
    yield from (each for key, others in _NEEDS.items() if getattr(model, key) for each in others)


def checked_shape(model: Transformer) -> Transformer:
    for key, choices in (("recurrence", RECURRENCES), ("head", HEADS)):
        if getattr(model, key) not in (getattr(Transformer, key), *choices):
            raise RooflineError(f"{key} must be one of {', '.join(choices)}.")
    require(model, list(_needed(model)))
    if model.attention_layers < 0:
        raise RooflineError(f"it has more recurrent and MLP layers than its {model.layers} layers.")
    if model.window_layers > model.attention_layers or model.dense_layers > (model.mlp_layers or model.layers):
        raise RooflineError(f"it has more windowed or dense layers than its {model.layers} layers.")
    if model.index_layers > model.attention_layers:
        raise RooflineError(f"index_layers is more than its {model.attention_layers} layers of attention.")
    if model.kv_rank and "qkv_bias" in model.vectors:
        raise RooflineError("latent attention with biases is not understood.")
    for key, others in _APART.items():
        if getattr(model, key) and (both := [each for each in others if getattr(model, each)]):
            raise RooflineError(f"a model with both {key} and {both[0]} is not understood.")
    for key in (f"{part}_bits" for part in WEIGHT_PARTS):
        if not 0 < getattr(model, key) <= 128:
            raise RooflineError(f"{key} must be above zero, and at most 128.")
        if getattr(model, key) != 16 and not model.quantisation:
            raise RooflineError(f"{key} needs quantisation, the name of the format.")
    return model
