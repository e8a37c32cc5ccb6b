"""The known family that can stand in for an unknown one, and all that this assumes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from roofline_gui.formats.models.config import Config
from roofline_gui.workloads.shapes import Transformer

_NOT_PLAIN = re.compile(
    "mamba|ssm|linear_|conv_|hybrid|cross_attention|encoder|block_configs|type_vocab_size|patch_size|index_|per_layer"
    "|compress|kv_shared|swa_|global_head|sparse_attention"
)
"""In the keys of layers that none of the stand-ins has."""
_BY_KEY = {
    "kv_lora_rank": "deepseek_v3",
    **dict.fromkeys(("n_routed_experts", "n_shared_experts", "first_k_dense_replace"), "glm4_moe"),
    "shared_expert_intermediate_size": "qwen2_moe",
    "num_experts": "qwen3_moe",
    "num_local_experts": "mixtral",
    "max_window_layers": "qwen2",
    "sliding_window": "mistral",
    "n_embd": "gpt2",
    "hidden_size": "llama",
}
_VECTORS = {
    "norm_bias": "biases in its norms",
    "qkv_bias": "biases on queries, keys and values",
    "out_bias": "a bias on attention's output",
    "mlp_bias": "biases in its MLPs",
    "router_bias": "a bias in its routers",
    "qk_norm": "norms on queries and keys",
}


def nearest_family(table: Mapping[str, Any], classes: Sequence[str]) -> str | None:
    """None unless the file's keys are those of a plain decoder."""
    if any(value and _NOT_PLAIN.search(key) for key, value in table.items()):
        return None
    if not all(each.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")) for each in classes):
        return None
    given = {key for key, value in table.items() if value and (key != "sliding_window" or _is_window(table))}
    return next((family for key, family in _BY_KEY.items() if key in given), None)


def _is_window(table: Mapping[str, Any]) -> bool:
    return table.get("use_sliding_window") is not False


def assumptions(config: Config, model: Transformer) -> list[str]:
    """Two sentences: what the stand-in decides, and the keys that it does not read."""
    cache = "a latent cache" if model.kv_rank else f"{model.kv_heads} KV heads of {model.head_dim}"
    window = f"a window of {model.window} in {model.window_layers} layers" if model.window_layers else "no window"
    shared = f"shared experts {model.shared_ffn} wide" if model.shared_ffn else "no shared expert"
    sparse = model.layers - model.dense_layers
    assumed = [
        f"attention in every layer, with {cache} and {window}",
        f"MLPs of {'three' if model.gated else 'two'} matrices",
        f"{model.experts} experts in {sparse} layers, and {shared}" if model.experts else "no experts",
        f"{model.norms} norms in a layer",
        f"an output head that is {'the embedding' if model.tied else 'a matrix of its own'}",
        "learned positions" if model.positions else "no table of positions",
        ", ".join(_VECTORS[name] for name in model.vectors) or "no biases",
    ]
    unread = sorted(config.table.keys() - config.read - {"model_type", "architectures", "quantization_config"})
    return [
        f"Reading it as {model.read_as} assumes: {'; '.join(assumed)}.",
        f"These keys are not read: {', '.join(unread)}." if unread else "Every key is read.",
    ]
