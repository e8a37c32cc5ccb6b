"""The traits of layers that families are made of: windows, latent caches, indexers, recurrences and experts."""

import math
from collections.abc import Callable

from roofline_gui.formats.models.config import DENSE, EXPERTS, FULL, RECURRENT, WINDOWED, Config, Draft, Part

Rule = Callable[[Config, int], bool]
"""Whether a layer, counted from 0, is of some kind."""

EXPERT_KEYS = ("num_local_experts", "num_experts", "n_routed_experts")
BIASES = ("qkv_bias", "out_bias", "mlp_bias")
ATTENTION_TYPES = {"full_attention": FULL, "attention": FULL}
ATTENTION_TYPES |= {"sliding_attention": WINDOWED, "chunked_attention": WINDOWED}
_INDEXED_TYPES = ("indexed_attention", "deepseek_sparse_attention", "full_attention")
_HYBRID_TYPES = {"full_attention": FULL, "attention": FULL, "linear_attention": RECURRENT, "mamba": RECURRENT}


def always(_: Config, __: int) -> bool:
    return True


def but_every(period: int, *keys: str) -> Rule:
    """All layers but the last of each period, whose length one of `keys` may give."""
    return lambda config, layer: (layer + 1) % ((config.size(*keys, default=period) if keys else period) or 1) > 0


def vectors_if(key: str, *names: str, default: bool = False) -> Part:
    return lambda config, draft: draft.add_vectors(*names * config.flag(key, default))


def windows(rule: Rule = always, key: str = "sliding_window", switch: str = "") -> Part:
    """`rule` holds unless the file lists each layer's type."""

    def read(config: Config, draft: Draft) -> None:
        # Some files write -1 for no window.
        if (switch and not config.flag(switch)) or config.table.get(key) == -1:
            return
        listed = config.for_each_layer(draft.layers, ATTENTION_TYPES, "layer_types")
        mixers = listed or [WINDOWED if rule(config, layer) else FULL for layer in range(draft.layers)]
        window = config.size(key, default=0) if WINDOWED in mixers else 0
        if window and not 0 < draft.fields["max_context"] <= window:
            draft.mixers = mixers
            draft.set(window=window, chunked=key == "attention_chunk_size")

    return read


def latent(config: Config, draft: Draft) -> None:
    draft.set(
        kv_rank=config.size("kv_lora_rank"),
        q_rank=config.size("q_lora_rank", default=0),
        head_dim=config.size("qk_nope_head_dim"),
        rope_dim=config.size("qk_rope_head_dim", default=0),
        value_dim=config.size("v_head_dim"),
    )


def indexer(config: Config, draft: Draft) -> None:
    config.for_each_layer(draft.layers, dict.fromkeys(_INDEXED_TYPES, FULL), "layer_types")
    meanings = {"full": True, "F": True, "shared": False, "S": False}
    step, first = config.size("index_topk_freq", default=1) or 1, config.size("index_skip_topk_offset", default=2)
    own = config.for_each_layer(draft.layers, meanings, "indexer_types", "index_topk_pattern")
    draft.set(
        sparse_keys=config.size("index_topk"),
        index_heads=config.size("index_n_heads"),
        index_dim=config.size("index_head_dim"),
        index_layers=sum(own or (max(layer - first + 1, 0) % step == 0 for layer in range(draft.layers))),
    )


def recurrent_where(rule: Rule) -> Part:
    """`rule` holds unless the file lists each layer's type."""

    def read(config: Config, draft: Draft) -> None:
        listed = config.for_each_layer(draft.layers, _HYBRID_TYPES, "layer_types", "layers_block_type")
        draft.mixers = listed or [RECURRENT if rule(config, layer) else FULL for layer in range(draft.layers)]

    return read


def no_mlp(_: Config, draft: Draft) -> None:
    draft.mlps = [""] * draft.layers


def single_blocks(config: Config, draft: Draft) -> None:
    """Each layer is one mixer or one MLP."""
    kinds = {name: (mixer, "") for name, mixer in {**_HYBRID_TYPES, "M": RECURRENT, "*": FULL}.items()}
    kinds |= {"mlp": ("", DENSE), "-": ("", DENSE), "moe": ("", EXPERTS), "E": ("", EXPERTS)}
    layers = config.for_each_layer(draft.layers, kinds, "layers_block_type", "layer_types", "hybrid_override_pattern")
    if not layers:
        raise config.not_understood("no hybrid_override_pattern")
    draft.mixers, draft.mlps = [mixer for mixer, _ in layers], [mlp for _, mlp in layers]
    if EXPERTS in draft.mlps:
        _size_experts(config, draft, config.size("moe_shared_expert_intermediate_size"))
        draft.set(expert_latent=config.size("moe_latent_size", default=0))


def _state(config: Config, draft: Draft, recurrence: str, *sizes: int) -> None:
    """`sizes` are those of `keys`."""
    keys = "state_heads", "state_head_dim", "state_dim", "state_groups", "conv_kernel"
    if RECURRENT in draft.mixers:
        draft.set(recurrence=recurrence, **dict(zip(keys, sizes, strict=True)))
        if config.value("mamba_ssm_cache_dtype", "mamba_ssm_dtype")[1] == "float32":
            draft.remarks.append("The file asks for a 32-bit state. It is counted at state_bits, which starts at 16.")


def _mamba_sizes(config: Config, draft: Draft) -> tuple[int, int, int]:
    """Its channels, the state of each, and the width of its convolution."""
    channels = config.size("mamba_expand", "expand", default=2) * draft.hidden
    kernel = config.size("mamba_d_conv", "conv_kernel", default=4)
    return channels, config.size("mamba_d_state", "state_size", "ssm_state_size"), kernel


def mamba(config: Config, draft: Draft) -> None:
    channels, size, kernel = _mamba_sizes(config, draft)
    if not any(draft.mlps):
        # Falcon Mamba's files have an expand that their checkpoints do not follow.
        channels = config.size("intermediate_size", default=channels)
    _state(config, draft, "mamba", channels, 1, size, 1, kernel)
    key = "mamba_dt_rank" if "mamba_dt_rank" in config.table else "time_step_rank"
    draft.set(step_rank=config.size_or_auto(key, math.ceil(draft.hidden / 16)) * (RECURRENT in draft.mixers))


def mamba2(heads_key: str, head_dim_key: str) -> Part:
    def read(config: Config, draft: Draft) -> None:
        if RECURRENT not in draft.mixers:
            return
        channels, size, kernel = _mamba_sizes(config, draft)
        heads = config.size(heads_key, default=0) or channels // config.size(head_dim_key)
        head_dim = config.size_or_auto(head_dim_key, channels // max(1, heads))
        _state(config, draft, "mamba2", heads, head_dim, size, config.size("mamba_n_groups", "n_groups"), kernel)

    return read


def gated_delta(config: Config, draft: Draft) -> None:
    keys = "num_value_heads", "value_head_dim", "key_head_dim", "num_key_heads", "conv_kernel_dim"
    _state(config, draft, "gated-delta", *(config.size(f"linear_{key}") for key in keys))


def kimi_delta(config: Config, draft: Draft) -> None:
    inner = config.inner("linear_attn_config")
    full = inner.items("full_attn_layers")
    # That list counts from 1.
    recurrent_where(lambda _, layer: (not layer or layer % 4 > 0) if full is None else layer + 1 not in full)(
        config, draft
    )
    keys = {"num_heads": "num_heads", "head_dim": "head_dim", "short_conv_kernel_size": "conv_kernel_dim"}
    heads, size, kernel = (inner.size(key, default=0) or config.size(f"linear_{flat}") for key, flat in keys.items())
    _state(config, draft, "kimi-delta", heads, size, size, heads, kernel)


def _size_experts(config: Config, draft: Draft, shared: int) -> None:
    draft.set(
        experts=config.size(*EXPERT_KEYS),
        active_experts=config.size("num_experts_per_tok", "experts_per_token", "num_experts_per_token"),
        expert_ffn=config.size("moe_intermediate_size", default=0) or config.size("intermediate_size"),
        shared_ffn=shared,
    )


def experts(rule: Rule = always, shared: Callable[[Config], int] = lambda _: 0) -> Part:
    """`rule` holds unless the file lists each layer's type. `shared` gives the shared experts' width."""

    def read(config: Config, draft: Draft) -> None:
        if config.value(*EXPERT_KEYS)[1] in (0, 1):
            return
        listed = config.for_each_layer(draft.layers, {"dense": DENSE, "sparse": EXPERTS}, "mlp_layer_types")
        draft.mlps = listed or [EXPERTS if rule(config, layer) else DENSE for layer in range(draft.layers)]
        if EXPERTS in draft.mlps:
            _size_experts(config, draft, shared(config))

    return read
