"""The shapes of models, as plain values. `formats.model_config` reads them from presets and config.json."""

from dataclasses import dataclass, field

from roofline_gui.core.errors import RooflineError


@dataclass(frozen=True)
class Transformer:
    """A language model, or another stack of such layers. A size of 0 means that it has no such part.

    `workloads.llm.groups` makes groups of layers from these sizes.
    """

    name: str
    layers: int
    hidden: int
    heads: int
    kv_heads: int
    head_dim: int
    """With latent attention, the part of a query or key that has no rotary position."""
    vocab: int
    ffn: int = 0
    """The width of the MLP in layers without experts."""
    gated: bool = True
    """Whether an MLP has three matrices, and not two."""
    tied: bool = False
    """Whether the output head is the embedding table."""
    positions: int = 0
    """Rows of a learned position table."""
    max_context: int = 0
    parallel: bool = False
    """Whether attention and the MLP run side by side on one input."""

    window: int = 0
    window_layers: int = 0
    chunked: bool = False
    """Whether those layers attend within fixed chunks, and not a sliding window."""

    kv_rank: int = 0
    """The size of the cached latent vector."""
    q_rank: int = 0
    rope_dim: int = 0
    value_dim: int = 0

    experts: int = 0
    active_experts: int = 0
    expert_ffn: int = 0
    shared_ffn: int = 0
    """The width of the shared experts together."""
    dense_layers: int = 0
    """The layers of a mixture of experts that have a plain MLP."""

    norms: int = 2
    """In each layer."""
    vectors: tuple[str, ...] = ()
    """Which of `VECTORS` it has."""
    source: str = ""
    remarks: tuple[str, ...] = ()
    """What the user should know about how it was read."""

    gated_attention: bool = False
    """Whether the query's projection also makes a gate for attention's output."""
    sparse_keys: int = 0
    """The most keys that an indexer picks for a query."""
    index_heads: int = 0
    index_dim: int = 0
    index_layers: int = 0
    """Those with an indexer of their own. The others use its picks."""

    recurrence: str = ""
    """One of `RECURRENCES`."""
    recurrent_layers: int = 0
    """Those that keep a state of fixed size in place of attention's cache."""
    state_heads: int = 0
    state_head_dim: int = 0
    state_dim: int = 0
    """A head's state is this by `state_head_dim`. In linear attention it is the size of a key."""
    state_groups: int = 0
    """Heads in a group share their keys and queries, which Mamba calls B and C."""
    conv_kernel: int = 0
    step_rank: int = 0
    """Of the projection that gives the first Mamba its step sizes."""

    mlp_layers: int = 0
    """Layers that are an MLP and nothing else. Where there are any, the other layers have no MLP."""
    expert_latent: int = 0
    """The width that tokens are reduced to for the routed experts."""

    bidirectional: bool = False
    """Whether it is an encoder alone."""
    patch: int = 0
    """Elements in a patch, where it reads images and so has no vocabulary."""
    encoder_layers: int = 0
    """Of an encoder that its `layers` attend to, and that has their sizes."""
    encoder_tokens: int = 0
    """What that encoder always reads, where it takes no text."""
    mel_bins: int = 0
    """Channels of the sound that two convolutions turn into those tokens."""

    head: str = "vocabulary"
    """One of `HEADS`."""
    labels: int = 0
    head_dense: bool = False
    """Whether a square matrix comes before the head."""
    other_params: int = 0
    """Small tables and vectors outside the layers."""
    vision_params: int = 0
    """Of a vision tower and its projector, which take memory and have no rows."""

    quantisation: str = ""
    """The name of the format that it is published in. The widths below are those of that checkpoint."""
    attention_bits: float = 16.0
    recurrent_bits: float = 16.0
    mlp_bits: float = 16.0
    expert_bits: float = 16.0
    shared_bits: float = 16.0
    embedding_bits: float = 16.0
    head_bits: float = 16.0

    narrower: str = field(default="", compare=False)
    """A warning, where a preset starts at 16 bits although its checkpoint has fewer. It is no part of the shape."""

    read_as: str = ""
    """The family that stands in for its own, which is not known."""

    @property
    def attention_layers(self) -> int:
        return self.layers - self.recurrent_layers - self.mlp_layers

    @property
    def decodes(self) -> bool:
        """Whether it generates tokens one after another."""
        return self.head == "vocabulary" and not self.bidirectional


class UnknownFamilyError(RooflineError):
    """A model of a family that is not known. `model` is how it reads as its nearest one, if the user agrees."""

    def __init__(self, message: str, model: Transformer) -> None:
        super().__init__(message)
        self.model = model


RECURRENCES = ("mamba", "mamba2", "gated-delta", "kimi-delta")
HEADS = ("vocabulary", "token-labels", "sequence-labels", "none")
"""What a model scores at its end."""
WEIGHT_PARTS = {
    "attention": "attention",
    "recurrent": "the recurrent layers",
    "mlp": "the MLPs",
    "expert": "the routed experts",
    "shared": "the shared experts",
    "embedding": "the embedding",
    "head": "the output head",
}
"""The parts that a checkpoint can store at widths of their own, each in a field that ends in `_bits`."""

VECTORS = ("norm_bias", "qkv_bias", "out_bias", "mlp_bias", "router_bias", "qk_norm", "wide_qk_norm", "sinks")
"""Small parameters, which count towards the model's size and have no rows of their own."""


@dataclass(frozen=True)
class Layer:
    """One or more equal layers of a CNN. Padding keeps a feature map's size, but for the stride."""

    name: str
    op: str
    """One of `LAYER_OPS`."""
    inputs: int
    """Channels."""
    outputs: int = 0
    scale: int = 1
    """How many times smaller than the image its input is, along one side."""
    filter: int = 1
    stride: int = 1
    groups: int = 1
    count: int = 1


LAYER_OPS = ("conv", "linear", "pool", "global-pool", "add")


@dataclass(frozen=True)
class Network:
    name: str
    layers: tuple[Layer, ...]
    image: int = 224
    batch_norm: bool = True
    """Whether a batch norm follows each convolution, which otherwise has a bias."""
    source: str = ""
    remarks: tuple[str, ...] = ()
