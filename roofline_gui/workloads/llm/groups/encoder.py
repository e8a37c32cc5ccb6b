"""The encoder of an encoder-decoder, and the attention through which the decoder reads it."""

from collections.abc import Iterator
from dataclasses import replace

from roofline_gui.workloads.attention import Heads
from roofline_gui.workloads.llm.groups.attention import Attention, attention_steps
from roofline_gui.workloads.llm.groups.group import (
    ONCE,
    OTHER,
    Exchange,
    Group,
    Step,
    Weights,
    norm_size,
    norms,
    residuals,
    total,
)
from roofline_gui.workloads.llm.groups.mlp import Mlp
from roofline_gui.workloads.llm.passes import Pass, reads_text_apart
from roofline_gui.workloads.plan import Plan, Work, term, times

ENCODED = "encoded"
"""The name of the encoder's tokens in one launch."""
_TOTAL = "encoder_params"


class Encoder(Group):
    """It runs once for a sequence, before the first token is decoded."""

    def __init__(self, run: Pass, layers: str) -> None:
        phase = "train" if run.phase == "train" else "forward"
        super().__init__(replace(run, phase=phase, prefixed=False, label="encoder ", tokens=ENCODED), layers)
        self._outer = run
        self._inner = Attention(self.run, layers, "encoder_tokens"), Mlp(self.run, layers)

    def define(self, plan: Plan) -> None:
        if reads_text_apart(self.model):
            plan.define("encoder_tokens", "context", "Tokens that the encoder reads for a sequence.")
        plan.define(ENCODED, "sequences*encoder_tokens", "The encoder's tokens in one launch.")
        plan.refuse("pp>1", "pp must be 1: pipeline stages are not counted for a model with an encoder and a decoder.")
        if self._outer.phase == "train":
            plan.refuse("cp>1", "cp must be 1: split sequences are not counted for an encoder and a decoder.")
        if "shared_prefix" in plan.values:
            plan.refuse("shared_prefix>0", "shared_prefix must be 0: the decoder's tokens depend on the whole input.")

    def steps(self) -> Iterator[Step]:
        if self._outer.phase == "decode":
            return
        if self.model.mel_bins:
            note = "A filter of width 3, as a matrix product."
            for name, inputs, rows in (("1", "3*mel_bins", f"2*{ENCODED}"), ("2", "3*hidden", ENCODED)):
                yield self.linear(f"convolution {name}", inputs, "hidden", note, rows)._replace(launches="1", runs="1")
        else:
            moved = f"{ENCODED}*hidden/tp*({self.run.bits('embedding')}+act_bits)"
            work = Work("encoder embedding", "0", moved, "Only the tokens' own rows are read.", "elementwise")
            yield Step(work, None, "1", "1")
        yield norms(self.run, f"2*{self.layers}")
        for group in self._inner:
            yield from group.steps()
        yield residuals(self.run, f"2*{self.layers}")

    def weights(self) -> Iterator[Weights]:
        yield from (each._replace(total=_TOTAL) for group in self._inner for each in group.weights())
        norm = norm_size(self.run)
        small = total(times(self.layers, total(f"2*{norm}", self._inner[0].vectors())), norm)
        small = total(small, "(3*mel_bins+3*hidden+2)*hidden" * bool(self.model.mel_bins))
        yield Weights(OTHER, small, small, _TOTAL)

    def exchanges(self) -> Iterator[Exchange]:
        if self._outer.phase != "decode":
            note = "Sums the partial outputs of the encoder's attention and MLP."
            yield Exchange("encoder tp all-reduce", f"{ENCODED}*hidden", f"2*{self.layers}", note)

    def _for_decoded(self, size: str) -> str:
        """A size of each of the encoder's tokens, for each of the decoder's."""
        return f"{times(size, 'encoder_tokens')}/{term(self._outer.brought)}"

    def kept(self) -> str:
        return self._for_decoded(total("4*hidden/tp", *(group.kept() for group in self._inner)))

    def products(self, prefix: str) -> str:
        if self._outer.phase == "decode":
            return ""
        first_convolution_again = "3*mel_bins*hidden" * bool(self.model.mel_bins)
        return self._for_decoded(total(_TOTAL, first_convolution_again, self._inner[0].products("")))


class CrossAttention(Group):
    """Its keys and values are made once from the encoder's output, and are the sequence's state."""

    part = "attention"

    def steps(self) -> Iterator[Step]:
        run = self.run
        yield self.linear("cross q projection", "hidden", "local_heads*head_dim")
        if run.phase != "decode":
            outputs = "2*local_kv_heads*head_dim"
            yield self.linear("cross kv projection", "hidden", outputs, ONCE, ENCODED, output_bits=run.cache_bits)
        cache = f"{ENCODED}*local_kv_heads*head_dim*{run.cache_bits}"
        heads = Heads("tokens*local_heads", "tokens*local_heads*encoder_tokens", "head_dim", "head_dim", cache, cache)
        yield from attention_steps(run, heads, ", cross", self.layers)
        yield self.linear("cross output projection", "local_heads*head_dim", "hidden")

    def weights(self) -> Iterator[Weights]:
        def pair(heads: str) -> tuple[str, str]:
            return f"{self.layers}*2*hidden*{heads}*head_dim", f"{self.layers}*2*hidden*local_{heads}*head_dim"

        yield Weights(self.part, *pair("heads"))
        yield Weights(self.part, *pair("kv_heads"), _TOTAL)

    def vectors(self) -> str:
        return Attention(self.run, self.layers).vectors()

    def state_bits(self, local: bool = False) -> str:
        return f"{self.layers}*encoder_tokens*2*{'local_' * local}kv_heads*head_dim*kv_bits"

    def kept(self) -> str:
        inputs = f"2*(local_heads+local_kv_heads*encoder_tokens/{self.run.length})*head_dim"
        keeps_scores = self.run.phase == "train" and not self.run.fused
        return total(inputs, 'IF(recompute="none",local_heads*encoder_tokens,0)' * keeps_scores)

    def products(self, prefix: str) -> str:
        return f"{self.layers}*heads*2*head_dim*encoder_tokens"
