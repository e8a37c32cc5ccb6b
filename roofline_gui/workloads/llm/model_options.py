"""A model's own sizes as options, so that each can be typed over."""

from collections.abc import Callable

from roofline_gui.workloads.options import MODEL, Option, Values
from roofline_gui.workloads.shapes import Transformer


def _size(key: str, label: str, help: str, zero: bool = False, along: str = "") -> Option:
    """Offered where the model has it, or has the size `along`."""
    return Option(
        key,
        help,
        lambda values: float(getattr(values[MODEL], key)),
        zero_allowed=zero,
        when=lambda values: getattr(values[MODEL], along or key) > 0,
        label=label,
        of_model=True,
    )


def _some_layers(key: str, label: str, help: str, among: str = "layers") -> Option:
    """It keeps its share when `layers` is changed, and is not offered where all the layers `among` are such."""

    def share(values: Values) -> str:
        return f"=ROUND(layers*{getattr(values[MODEL], key)}/{values[MODEL].layers},0)"

    def applies(values: Values) -> bool:
        return bool(0 < getattr(values[MODEL], key) < getattr(values[MODEL], among))

    return Option(key, help, share, zero_allowed=True, when=applies, label=label, of_model=True)


def _of_attention(key: str, label: str, help: str, default: Callable[[Transformer], float | str]) -> Option:
    def applies(values: Values) -> bool:
        return bool(values[MODEL].attention_layers) and not (key == "kv_heads" and values[MODEL].kv_rank)

    return Option(key, help, lambda values: default(values[MODEL]), when=applies, label=label, of_model=True)


def _kv_heads(model: Transformer) -> float | str:
    return "=heads" if model.kv_heads == model.heads else model.kv_heads


def _head_dim(model: Transformer) -> float | str:
    return "=hidden/heads" if model.head_dim * model.heads == model.hidden and not model.kv_rank else model.head_dim


SIZES = (
    _size("layers", "Layers", "The number of transformer layers."),
    _size("hidden", "Hidden size", "The width of the model: elements for each token."),
    _of_attention("heads", "Heads", "The number of query heads.", lambda model: model.heads),
    _of_attention("kv_heads", "KV heads", "The number of key and value heads.", _kv_heads),
    _of_attention("head_dim", "Head size", "The number of elements in each head.", _head_dim),
    _size("ffn", "MLP size", "The width of the MLP."),
    _size("vocab", "Vocabulary", "Tokens in the vocabulary."),
    _size("positions", "Positions", "Rows of the learned table of positions."),
    _size("window", "Window", "Tokens in the sliding window or the chunk.", along="window_layers"),
    _some_layers("window_layers", "Windowed layers", "Layers with a sliding window or chunks.", "attention_layers"),
    _size("q_rank", "Query rank", "The size of the compressed query."),
    _size("kv_rank", "Latent size", "The size of the cached latent vector, which every tp rank holds whole."),
    _size("rope_dim", "Rotary size", "The rotary part of a key, beside head_dim. It is cached too.", True, "kv_rank"),
    _size("value_dim", "Value size", "The size of a value head.", along="kv_rank"),
    _size("sparse_keys", "Keys picked", "The most keys that the indexer picks for a query."),
    _size("index_heads", "Indexer heads", "The heads with which the indexer scores every key."),
    _size("index_dim", "Indexer key size", "The size of the indexer's key, which is cached too."),
    _some_layers("index_layers", "Indexer layers", "Layers with an indexer of their own.", "attention_layers"),
    _some_layers("recurrent_layers", "Recurrent layers", "Layers with a state of fixed size in place of attention."),
    _size("state_heads", "State heads", "The heads of a recurrent layer."),
    _size("state_head_dim", "State head size", "The values in each of those heads."),
    _size("state_dim", "State size", "Elements of state for each value: the size of a key in linear attention."),
    _size("state_groups", "State groups", "Groups of those heads, which share their keys."),
    _size("conv_kernel", "Convolution width", "Tokens that a recurrent layer's short convolution spans."),
    _size("step_rank", "Step rank", "The rank of the projection that gives Mamba its step sizes."),
    _some_layers("mlp_layers", "MLP layers", "Layers that are only an MLP, or only experts."),
    _size("experts", "Experts", "Routed experts in a layer."),
    _size("active_experts", "Active experts", "Experts that each token goes to.", along="experts"),
    _size("expert_ffn", "Expert size", "The width of one expert.", along="experts"),
    _size("expert_latent", "Experts' token size", "The width that a token is reduced to for the routed experts."),
    _size("shared_ffn", "Shared experts' size", "The width of the shared experts, which every token goes to."),
    _size("dense_layers", "Dense layers", "Layers with a plain MLP.", True),
    _size("encoder_layers", "Encoder layers", "Layers of the encoder, which come on top of the decoder's."),
    _size("encoder_tokens", "Encoder tokens", "Tokens that the encoder reads for a sequence."),
    _size("mel_bins", "Mel bins", "Channels of the sound."),
    _size("patch", "Patch size", "Elements in one patch of the image, over all its channels."),
    _size("labels", "Labels", "The classes that the head scores."),
    _size("other_params", "Other parameters", "Small tables and vectors outside the layers.", True),
    _size("vision_params", "Vision parameters", "In the vision tower. They take memory, and have no rows.", True),
)
