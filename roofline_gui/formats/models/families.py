"""The families of models, by `model_type`. Much of an architecture is in no key, so each is known by name.

Their keys, defaults and patterns of layers are those of Transformers 5.27.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from roofline_gui.formats.models import ends, layers
from roofline_gui.formats.models.config import DENSE, Config, Draft, Part
from roofline_gui.formats.models.layers import (
    BIASES,
    always,
    but_every,
    experts,
    latent,
    recurrent_where,
    vectors_if,
    windows,
)

KV_HEADS = "num_key_value_heads"


@dataclass(frozen=True)
class Family:
    classes: str
    """How its class names in `architectures` start, in lower case."""
    parts: tuple[Part, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Those of a `Transformer` that all its models have. `tied` holds unless the file says otherwise."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Sizes that its files may leave out."""
    nested: Mapping[str, Any] = field(default_factory=dict)
    """More of them for a text_config, which Transformers can save without any key that is at its default."""
    head: Part | None = ends.decoder_head

    def but(self, *parts: Part, **defaults: Any) -> "Family":
        return replace(self, parts=(*self.parts, *parts), defaults={**self.defaults, **defaults})


def _sizes(*sizes: int | None, **more: int) -> dict[str, int]:
    keys = "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", KV_HEADS, "vocab_size"
    return {key: size for key, size in zip(keys, sizes, strict=True) if size} | more


def _opt(config: Config, draft: Draft) -> None:
    if config.size("word_embed_proj_dim", default=draft.hidden) != draft.hidden:
        raise config.not_understood("a word_embed_proj_dim that differs from its hidden_size")


def _neox(config: Config, draft: Draft) -> None:
    draft.set(parallel=config.flag("use_parallel_residual", True))


def _multi_query(config: Config, draft: Draft) -> None:
    draft.set(kv_heads=1 if config.flag("multi_query", True) else draft.fields["heads"])


def _falcon(config: Config, draft: Draft) -> None:
    newer = config.flag("new_decoder_architecture") or config.table["model_type"] == "RefinedWeb"
    parallel = newer or config.flag("parallel_attn", True)
    if newer:
        draft.set(kv_heads=config.size("num_kv_heads", "n_head_kv", default=draft.fields["heads"]))
    norms = config.size("num_ln_in_parallel_attn", default=2 if newer else 1) if parallel else 2
    draft.set(parallel=parallel, norms=norms)


def _bidirectional(config: Config, draft: Draft) -> None:
    draft.set(bidirectional=config.flag("use_bidirectional_attention"))


def _dense_width(key: str) -> Part:
    return lambda config, draft: draft.set(ffn=config.size(key) if DENSE in draft.mlps else 0)


def _llama4_chunks(config: Config, layer: int) -> bool:
    # Despite its name, no_rope_layers marks the layers that have rotary positions, and those are the chunked ones.
    marks = config.items("no_rope_layers")
    return any(marks[layer : layer + 1]) if marks else but_every(4, "no_rope_layer_interval")(config, layer)


def _llama4_experts(config: Config, layer: int) -> bool:
    listed = config.items("moe_layers")
    return not but_every(1, "interleave_moe_layer_step")(config, layer) if listed is None else layer in listed


def _qwen_experts(config: Config, layer: int) -> bool:
    return layer not in (config.items("mlp_only_layers") or []) and not but_every(1, "decoder_sparse_step")(
        config, layer
    )


def _late(config: Config, layer: int) -> bool:
    return layer >= config.size("max_window_layers", default=28)


def _after_dense(config: Config, layer: int) -> bool:
    step = config.size("moe_layer_freq", default=1) or 1
    return layer >= config.size("first_k_dense_replace", default=0) and layer % step == 0


def _periodic(config: Config, layer: int, name: str) -> bool:
    return layer % config.size(f"{name}_layer_period") == config.size(f"{name}_layer_offset", default=0)


def _several_shared(config: Config) -> int:
    return config.size("n_shared_experts", "num_shared_experts", default=0) * config.size("moe_intermediate_size")


_TIED = {"tied": True}
_BIASED = {"gated": False, "vectors": ("norm_bias", *BIASES)}
_QK_NORM = {"vectors": ("qk_norm",)}
_WIDE_NORM = {"vectors": ("wide_qk_norm",)}
_ROUTER_BIAS = {"vectors": ("router_bias",)}
_LEARNED = ends.positions("n_positions", "n_ctx", "max_position_embeddings")

_MISTRAL = Family("mistral", (windows(),), nested=_sizes(4096, 14336, 32, 32, 8, 32000, sliding_window=4096))
_QWEN_WINDOWS = windows(_late, switch="use_sliding_window")
_QWEN_EXPERTS = experts(_qwen_experts, lambda config: config.size("shared_expert_intermediate_size", default=0))
_QWEN2 = Family("qwen2", (_QWEN_WINDOWS,), {"vectors": ("qkv_bias",)}, {}, _sizes(4096, 22016, 32, 32, 32, 151936))
_QWEN2_VL = replace(_QWEN2, nested=_sizes(8192, 29568, 80, 64, 8, 152064)).but(max_window_layers=80)
_QWEN3 = Family("qwen3", (_QWEN_WINDOWS,), _QK_NORM, {"head_dim": 128}, _QWEN2.nested)
_QWEN3_MOE = Family(
    "qwen3",
    (windows(switch="use_sliding_window"), _QWEN_EXPERTS),
    _QK_NORM,
    {"moe_intermediate_size": 768},
    {KV_HEADS: 4},
)
_QWEN3_5 = Family(
    "qwen3",
    (recurrent_where(but_every(4, "full_attention_interval")), layers.gated_delta),
    {**_QK_NORM, "gated_attention": True},
    {KV_HEADS: 4, "head_dim": 256, "linear_key_head_dim": 128, "linear_value_head_dim": 128},
).but(linear_num_key_heads=16, linear_num_value_heads=32, linear_conv_kernel_dim=4)
_QWEN3_NEXT = _QWEN3_5.but(
    _QWEN_EXPERTS, num_key_value_heads=2, moe_intermediate_size=512, shared_expert_intermediate_size=512
)
_GEMMA = {**_TIED, "norms": 4}
_FALCON = Family(
    "falcon rw",
    (_multi_query, _falcon, vectors_if("bias", *BIASES)),
    {**_TIED, "gated": False, "vectors": ("norm_bias",)},
)
_SHARED_AFTER_DENSE = experts(_after_dense, _several_shared)
_DEEPSEEK_V2 = Family("deepseek", (latent, _SHARED_AFTER_DENSE))
_DEEPSEEK_V3 = replace(_DEEPSEEK_V2, fields=_ROUTER_BIAS)
_SPARSE = _DEEPSEEK_V3.but(
    layers.indexer, index_topk=2048, index_head_dim=128, first_k_dense_replace=3, n_shared_experts=1
)
_GLM_EXPERTS = Family(
    "glm4",
    (_SHARED_AFTER_DENSE, vectors_if("use_qk_norm", "qk_norm")),
    _ROUTER_BIAS,
    {KV_HEADS: 8, "first_k_dense_replace": 1, "n_shared_experts": 1},
)
_GRANITE = Family("granite", nested=_sizes(4096, 11008, 32, 32, None, 32000))
_COHERE = Family("cohere", (), {**_TIED, "parallel": True, "norms": 1}, {}, _sizes(8192, 22528, 40, 64, None, 256000))
_MAMBA = Family(
    "mamba falconmamba",
    (recurrent_where(always), layers.no_mlp, layers.mamba),
    {**_TIED, "norms": 1},
    {"state_size": 16},
)
_ENCODER = {**_TIED, **_BIASED, "bidirectional": True}
_BERT = Family(
    "bert", (_LEARNED, ends.token_types), _ENCODER, head=ends.encoder_head("Model", "ForSequenceClassification")
)
_ROBERTA = replace(_BERT, classes="roberta xlmroberta camembert")
_T5 = Family("t5 mt5", (ends.t5,), {**_TIED, "gated": False}, {"d_kv": 64}, head=None)

FAMILIES = {
    "llama": Family("llama", nested=_sizes(4096, 11008, 32, 32, None, 32000)),
    "llama4_text": Family(
        "llama4",
        (
            windows(_llama4_chunks, "attention_chunk_size"),
            experts(_llama4_experts, lambda config: config.size("intermediate_size")),
            _dense_width("intermediate_size_mlp"),
        ),
        defaults={"attention_chunk_size": 8192},
        nested=_sizes(5120, 8192, 48, 40, 8, 202048, head_dim=128, intermediate_size_mlp=16384),
    ),
    "mistral": _MISTRAL,
    "ministral": replace(_MISTRAL, classes="ministral mistral").but(num_key_value_heads=8),
    "ministral3": Family("ministral mistral", (windows(),), defaults={KV_HEADS: 8, "head_dim": 128}),
    "mixtral": Family("mixtral", (windows(), experts()), nested=_sizes(4096, 14336, 32, 32, 8, 32000)),
    "phi": Family("phi", (ends.head_bias,), {**_BIASED, "parallel": True, "norms": 1}),
    "phi3": Family("phi3", (windows(),)),
    "qwen2": _QWEN2,
    **dict.fromkeys(("qwen2_vl", "qwen2_vl_text", "qwen2_5_vl", "qwen2_5_vl_text"), _QWEN2_VL),
    "qwen2_moe": replace(
        _QWEN2,
        parts=(windows(lambda c, layer: layer % 2 == 0 and not _late(c, layer), switch="use_sliding_window"),),
        nested={KV_HEADS: 16},
    ).but(_QWEN_EXPERTS, moe_intermediate_size=1408, shared_expert_intermediate_size=5632),
    "qwen3": _QWEN3,
    "qwen3_vl_text": _QWEN3,
    "qwen3_moe": _QWEN3_MOE,
    "qwen3_vl_moe_text": replace(_QWEN3_MOE, nested={KV_HEADS: 16}).but(moe_intermediate_size=1408),
    "qwen3_next": _QWEN3_NEXT,
    "qwen3_5_text": _QWEN3_5,
    "qwen3_5_moe_text": _QWEN3_NEXT,
    "gemma": Family("gemma", (), _TIED, {"head_dim": 256}, _sizes(3072, 24576, 28, 16, 16, 256000)),
    "gemma2": Family(
        "gemma2",
        (windows(but_every(2)),),
        _GEMMA,
        {"head_dim": 256, "sliding_window": 4096},
        _sizes(2304, 9216, 26, 8, 4, 256000),
    ),
    "gemma3_text": Family(
        "gemma3text gemma3",
        (windows(but_every(6, "sliding_window_pattern", "_sliding_window_pattern")), _bidirectional),
        {**_GEMMA, **_QK_NORM},
        _sizes(None, None, None, 8, 4, 262208, head_dim=256, sliding_window=4096),
        _sizes(2304, 9216, 26, None, None, None),
    ),
    "gpt2": Family("gpt2", (_LEARNED,), {**_BIASED, **_TIED}),
    "gpt_bigcode": Family("gptbigcode", (_LEARNED, _multi_query), {**_BIASED, **_TIED}),
    "gptj": Family(
        "gptj", (ends.head_bias,), {"gated": False, "vectors": ("norm_bias", "mlp_bias"), "parallel": True, "norms": 1}
    ),
    "gpt_neox": Family("gptneox", (_neox,), _BIASED),
    "gpt_oss": Family(
        "gptoss",
        (windows(but_every(2)), experts()),
        {"vectors": (*BIASES, "router_bias", "sinks")},
        {"head_dim": 64},
        {KV_HEADS: 8, "sliding_window": 128},
    ),
    "opt": Family("opt", (_opt, ends.positions("max_position_embeddings", more=2)), {**_BIASED, **_TIED}),
    **dict.fromkeys(("falcon", "RefinedWeb", "RefinedWebModel"), _FALCON),
    "starcoder2": Family(
        "starcoder2",
        (windows(), vectors_if("use_bias", *BIASES, default=True)),
        {**_TIED, "gated": False, "vectors": ("norm_bias",)},
        {KV_HEADS: 2},
    ),
    "cohere": _COHERE.but(vectors_if("use_qk_norm", "wide_qk_norm")),
    "cohere2": _COHERE.but(
        windows(but_every(4, "sliding_window_pattern", "_sliding_window_pattern")), sliding_window=4096
    ),
    "olmo2": Family("olmo2", (), _WIDE_NORM),
    "olmo3": Family("olmo3", (windows(but_every(4)),), _WIDE_NORM, {"sliding_window": 4096}),
    "olmoe": Family("olmoe", (experts(),), _WIDE_NORM),
    "granite": _GRANITE,
    "granitemoe": _GRANITE.but(experts()),
    "granitemoehybrid": _GRANITE.but(
        recurrent_where(always),
        layers.mamba2("mamba_n_heads", "mamba_d_head"),
        experts(shared=lambda config: config.size("shared_intermediate_size", default=0)),
        _dense_width("shared_intermediate_size"),
        mamba_n_heads=128,
        mamba_n_groups=1,
        mamba_d_state=256,
        shared_intermediate_size=1024,
    ),
    "deepseek_v2": _DEEPSEEK_V2,
    "deepseek_v3": _DEEPSEEK_V3,
    "deepseek_v32": _SPARSE.but(index_n_heads=64),
    "kimi_k2": _DEEPSEEK_V3,
    "kimi_linear": replace(_DEEPSEEK_V3, classes="kimilinear").but(
        layers.kimi_delta,
        first_k_dense_replace=1,
        n_shared_experts=1,
        linear_num_heads=32,
        linear_head_dim=128,
        linear_conv_kernel_dim=4,
    ),
    "glm4_moe": _GLM_EXPERTS,
    "glm4_moe_lite": _GLM_EXPERTS.but(latent),
    "glm_moe_dsa": replace(_SPARSE, classes="glm").but(index_n_heads=32),
    "minimax_m2": Family(
        "minimaxm2", (experts(),), {"vectors": ("wide_qk_norm", "router_bias")}, {KV_HEADS: 8, "head_dim": 128}
    ),
    "mamba": _MAMBA,
    "falcon_mamba": _MAMBA,
    "mamba2": Family(
        "mamba2",
        (recurrent_where(always), layers.no_mlp, layers.mamba2("num_heads", "head_dim")),
        {"norms": 1},
        {"head_dim": 64, "state_size": 128, "n_groups": 8},
    ),
    "jamba": Family(
        "jamba",
        (
            recurrent_where(lambda config, layer: not _periodic(config, layer, "attn")),
            layers.mamba,
            experts(lambda config, layer: _periodic(config, layer, "expert")),
        ),
        defaults={KV_HEADS: 8, "mamba_d_state": 16, "num_experts": 16, "num_experts_per_tok": 2},
    ).but(attn_layer_period=8, attn_layer_offset=4, expert_layer_period=2, expert_layer_offset=1),
    "nemotron_h": Family(
        "nemotronh",
        (layers.single_blocks, layers.mamba2("mamba_num_heads", "mamba_head_dim")),
        {**_ROUTER_BIAS, "gated": False, "norms": 1},
        {KV_HEADS: 8, "head_dim": 128, "mamba_num_heads": 128, "mamba_head_dim": 64, "ssm_state_size": 128},
    ).but(n_groups=8),
    "bert": _BERT,
    **dict.fromkeys(("roberta", "xlm-roberta", "camembert"), _ROBERTA),
    "distilbert": Family("distilbert", (_LEARNED,), _ENCODER, head=ends.encoder_head("ForSequenceClassification")),
    "modernbert": Family(
        "modernbert",
        (
            windows(lambda config, layer: layer % config.size("global_attn_every_n_layers") > 0, "local_attention"),
            vectors_if("norm_bias", "norm_bias"),
        ),
        {**_TIED, "bidirectional": True},
        {"global_attn_every_n_layers": 3, "local_attention": 128},
        head=ends.encoder_head("ForSequenceClassification", "ForTokenClassification", "ForQuestionAnswering"),
    ),
    "vit": Family(
        "vit",
        (ends.patches, vectors_if("qkv_bias", "qkv_bias", default=True)),
        {**_ENCODER, "vectors": ("norm_bias", "out_bias", "mlp_bias"), "vocab": 0},
        head=ends.encoder_head("Model"),
    ),
    "t5": _T5,
    "mt5": replace(_T5, fields={"gated": False}).but(feed_forward_proj="gated-gelu"),
    "bart": Family("bart", (ends.bart,), {**_BIASED, **_TIED}, head=None),
    "whisper": Family(
        "whisper",
        (ends.whisper,),
        {**_BIASED, **_TIED},
        {"num_mel_bins": 80, "max_source_positions": 1500, "max_target_positions": 448},
        head=None,
    ),
}
