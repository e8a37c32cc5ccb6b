"""One pass through a model, as its groups of layers see it."""

from dataclasses import dataclass

from roofline_gui.workloads.options import MODEL, Values
from roofline_gui.workloads.shapes import Transformer


def phase_of(values: Values) -> str:
    """The prefill of a model that generates nothing leaves no cache, so it is a forward pass."""
    phase: str = values["phase"]
    return "forward" if phase == "prefill" and MODEL in values and not values[MODEL].decodes else phase


def keeps_cache(values: Values) -> bool:
    return phase_of(values) not in ("forward", "train")


def is_as_published(values: Values) -> bool:
    """Whether the parts of the model start at the widths of a quantised checkpoint, which is not what is trained."""
    return bool(values[MODEL].quantisation) and values["weight_format"] == "auto" and values["phase"] != "train"


def reads_text_apart(model: Transformer) -> bool:
    """Whether the context goes to an encoder, and the decoder has tokens of its own."""
    return bool(model.encoder_layers) and not model.encoder_tokens


def own_length(model: Transformer) -> str:
    """The name of the tokens that its `layers` are given for a sequence."""
    return "decoder_tokens" if reads_text_apart(model) else "context"


@dataclass(frozen=True)
class Pass:
    model: Transformer
    phase: str
    """One of decode, prefill, forward and train."""
    fused: bool
    """Whether attention is one kernel."""
    prefixed: bool
    """Whether it is a prefill that follows a cached prefix."""
    published: bool
    label: str = ""
    """Before the names of its rows."""
    tokens: str = "tokens"
    """In one launch."""

    @classmethod
    def of(cls, values: Values, phase: str) -> "Pass":
        prefixed = phase == "prefill" and "shared_prefix" in values
        return cls(values[MODEL], phase, values["attention"] == "fused", prefixed, is_as_published(values))

    @property
    def length(self) -> str:
        return own_length(self.model)

    @property
    def brought(self) -> str:
        """The new tokens of one sequence, on all devices together."""
        return "1" if self.phase == "decode" else f"{self.length}-shared_prefix" if self.prefixed else self.length

    @property
    def caches(self) -> bool:
        return self.phase in ("decode", "prefill")

    @property
    def cache_bits(self) -> str:
        return "kv_bits" if self.caches else "act_bits"

    def bits(self, part: str) -> str:
        """The name of the width of one part's weights."""
        return f"{part}_weight_bits" if self.published else "weight_bits"
