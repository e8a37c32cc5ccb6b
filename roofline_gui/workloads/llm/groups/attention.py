"""Layers of attention: full or windowed, with a plain or a latent cache, and sparse by way of an indexer."""

from collections.abc import Iterator
from typing import NamedTuple

from roofline_gui.workloads.attention import Heads, attention_work, refuse_uneven_groups
from roofline_gui.workloads.llm.groups.group import (
    ON_EVERY_RANK,
    ONCE,
    Group,
    Step,
    Weights,
    in_stage,
    less,
    scaled,
    total,
)
from roofline_gui.workloads.llm.passes import Pass
from roofline_gui.workloads.plan import Plan, Work, term, times


class Reach(NamedTuple):
    """Layers whose queries meet equally many keys."""

    suffix: str
    keys: str
    layers: str
    window: str = ""
    """The most tokens that they keep, if there is a limit."""


def attention_steps(run: Pass, heads: Heads, suffix: str, layers: str) -> Iterator[Step]:
    for work in attention_work(heads, run.fused, suffix, run.phase == "decode"):
        named = work._replace(name=run.label + work.name)
        if run.fused:
            # It keeps no scores, so its backward pass always repeats one of the two forward products.
            step = scaled(named, layers, "2.5", "2")
        else:
            traffic = "1.5" if work.name.startswith("softmax") else "2"
            step = scaled(named, layers, "2", traffic, 'IF(recompute="none",1,2)')
        yield step._replace(is_attention=True)


def _tokens_read(run: Pass, keys: str, window: str = "") -> str:
    """The tokens whose keys one launch reads."""
    if run.prefixed:
        return f"(tokens+sequences*{f'MIN(shared_prefix,{window})' if window else 'shared_prefix'})"
    return {"decode": f"sequences*{keys}", "train": f"{run.tokens}*cp"}.get(run.phase, run.tokens)


def _keys(run: Pass) -> str:
    length = run.length
    if run.model.bidirectional:
        return length
    if run.phase == "decode":
        return f"({length}+cached)/2"
    return f'IF(causal="yes",({"shared_prefix+" * run.prefixed}{length}+1)/2,{length})'


def _keys_within(run: Pass, limit: str, chunked: bool = False) -> str:
    def pairs(length: str) -> str:
        """Twice the pairs of a query and a key in the first `length` tokens."""
        if chunked:
            return f"INT({term(length)}/{limit})*{limit}*({limit}+1)+MOD({length},{limit})*(MOD({length},{limit})+1)"
        return f"MIN({length},{limit})*(2*{term(length)}-MIN({length},{limit})+1)"

    unmasked = f"MIN(context,{limit})"
    if run.model.bidirectional:
        return unmasked
    if run.phase == "decode":
        return f"({pairs('cached')}-{term(pairs('context-1'))})/2/output"
    if run.prefixed:
        masked = f"({pairs('context')}-{term(pairs('shared_prefix'))})/2/(context-shared_prefix)"
    else:
        masked = f"{term(pairs('context'))}/2/context"
    return f'IF(causal="yes",{masked},{unmasked})'


class Attention(Group):
    part = "attention"

    def __init__(self, run: Pass, layers: str, keys: str = "keys") -> None:
        super().__init__(run, layers)
        model, windowed = self.model, ", chunked" if self.model.chunked else ", windowed"
        if model.sparse_keys:
            self._reaches = [Reach(", sparse", "picked_keys", layers)]
        elif not model.window_layers:
            self._reaches = [Reach("", keys, layers)]
        elif model.window_layers == model.attention_layers:
            self._reaches = [Reach(windowed, "window_keys", layers, "window")]
        else:
            full = Reach("", keys, less(layers, "window_layers"))
            self._reaches = [full, Reach(windowed, "window_keys", "window_layers", "window")]

    def define(self, plan: Plan) -> None:
        plan.refuse("MOD(heads,tp)>0", "tp = {tp} does not divide the {heads} attention heads.")
        plan.define("local_heads", "heads/tp", "Query heads on one device.")
        self._define_cache(plan)
        plan.define("keys", _keys(self.run), "Keys that a query meets, on average.")
        if self.model.window_layers:
            note = f"Keys that a query meets within its {'chunk' if self.model.chunked else 'sliding window'}"
            plan.define("window_keys", _keys_within(self.run, "window", self.model.chunked), f"{note}, on average.")
        if len(self._reaches) > 1:
            plan.refuse(f"window_layers>{self.layers}", "window_layers is more than the layers of attention.")
        if self.model.sparse_keys:
            note = "Keys that the indexer picks for a query, on average."
            plan.define("picked_keys", _keys_within(self.run, "sparse_keys"), note)

    def _define_cache(self, plan: Plan) -> None:
        note = "KV heads on one device. A head is never split between devices."
        plan.define("local_kv_heads", "kv_heads/MIN(tp,kv_heads)", note)
        refuse_uneven_groups(plan)
        plan.warn(
            "MOD(MAX(tp,kv_heads),MIN(tp,kv_heads))>0",
            "tp = {tp} splits the {kv_heads} KV heads unevenly, which most engines refuse.",
        )

    def steps(self) -> Iterator[Step]:
        yield from self._projections()
        key_dim, value_dim = self._dims()
        queries = f"{self.run.tokens}*local_heads"
        for suffix, keys, layers, window in self._reaches:
            stored, bits, is_one_vector = self._stored(_tokens_read(self.run, keys, window))
            cache = times(stored, key_dim, bits), times(stored, value_dim, bits)
            heads = Heads(queries, f"{queries}*{keys}", key_dim, value_dim, *cache, is_one_vector)
            yield from attention_steps(self.run, heads, suffix, layers)
        yield self.linear("output projection", f"local_heads*{self._value_dim}", "hidden")

    _value_dim = "head_dim"

    def _projections(self) -> Iterator[Step]:
        if self.model.gated_attention:
            yield self.linear("q projection", "hidden", "2*local_heads*head_dim", f"{ONCE} Half of it is a gate.")
        else:
            yield self.linear("q projection", "hidden", "local_heads*head_dim")
        note = f"{ONCE} The output goes to the KV cache." if self.run.caches else ONCE
        for name in ("k projection", "v projection"):
            step = self.linear(name, "hidden", "local_kv_heads*head_dim", note, output_bits=self.run.cache_bits)
            yield step.with_work(fused=True)

    def _dims(self) -> tuple[str, str]:
        """The sizes of a key and of a value, as the kernel meets them."""
        return "head_dim", "head_dim"

    def _stored(self, tokens: str) -> tuple[str, str, bool]:
        """The keys that `tokens` have, their width, and whether they are the values too."""
        return f"{tokens}*local_kv_heads", self.run.cache_bits, False

    def _matrices(self, heads: str, kv_heads: str) -> str:
        return f"2*hidden*({'1.5*' * self.model.gated_attention}{heads}+{kv_heads})*head_dim"

    def weights(self) -> Iterator[Weights]:
        whole, local = self._matrices("heads", "kv_heads"), self._matrices("local_heads", "local_kv_heads")
        yield Weights(self.part, times(self.layers, whole), times(self.layers, local))

    def vectors(self) -> str:
        sizes = {
            "qkv_bias": "(heads+2*kv_heads)*head_dim",
            "out_bias": "hidden",
            "qk_norm": "2*head_dim",
            "wide_qk_norm": "(heads+kv_heads)*head_dim",
            "sinks": "heads",
        }
        return total(*(size for name, size in sizes.items() if name in self.model.vectors))

    def _width(self, local: bool) -> str:
        """Elements that a token has in one layer's cache."""
        return f"2*{'local_' * local}kv_heads*head_dim"

    def cache(self, length: str, local: bool = False) -> str:
        layers = [in_stage(each.layers, local) for each in self._reaches]
        if local and len(layers) > 1:
            layers[1] = less(in_stage(self.layers), layers[0])
        kept = (f"MIN({length},{each.window})" if each.window else length for each in self._reaches)
        slots = map(times, layers, kept)
        return times(total(*slots), self._width(local))

    def cache_for_token(self) -> str:
        return times(self.layers, self._width(False))

    def _met(self, prefix: str = "") -> str:
        """Keys that a query meets in all the layers."""
        return total(*(times(each.layers, prefix + each.keys) for each in self._reaches))

    def _kept_inputs(self) -> str:
        return f"2*({'1.5*' * self.model.gated_attention}local_heads+local_kv_heads)*head_dim"

    def kept(self) -> str:
        scores = f'IF(recompute="none",local_heads*{term(self._met())}/{term(self.layers)},0)'
        return total(self._kept_inputs(), scores * (self.run.phase == "train" and not self.run.fused))

    def products(self, prefix: str) -> str:
        return times("heads", "+".join(self._dims()), self._met(prefix))

    def shared(self) -> str:
        return self._width(True)


class LatentAttention(Attention):
    """It caches one compressed vector for all heads, which every tp rank holds whole."""

    _value_dim = "value_dim"

    def _define_cache(self, plan: Plan) -> None:
        pass

    def _projections(self) -> Iterator[Step]:
        run, q_rank = self.run, self.model.q_rank
        if q_rank:
            yield self.linear("q compression", "hidden", "q_rank", ON_EVERY_RANK)
        yield self.linear("q projection", "q_rank" if q_rank else "hidden", "local_heads*(head_dim+rope_dim)")
        compression = self.linear("kv compression", "hidden", self.shared(), ON_EVERY_RANK, output_bits=run.cache_bits)
        yield compression.with_work(fused=bool(q_rank))
        absorbed = "Applied to the query and the output, so that the cache is never expanded."
        note, rows = absorbed if run.phase == "decode" else ONCE, _tokens_read(run, "") if run.prefixed else ""
        yield self.linear("kv expansion", "kv_rank", "local_heads*(head_dim+value_dim)", note, rows)

    def _dims(self) -> tuple[str, str]:
        return ("kv_rank+rope_dim", "kv_rank") if self.run.phase == "decode" else ("head_dim+rope_dim", "value_dim")

    def _stored(self, tokens: str) -> tuple[str, str, bool]:
        return (tokens, "kv_bits", True) if self.run.phase == "decode" else (f"{tokens}*local_heads", "act_bits", False)

    def _matrices(self, heads: str, kv_heads: str) -> str:
        width = f"{heads}*(head_dim+rope_dim)"
        query = f"q_rank*(hidden+{width})" if self.model.q_rank else f"hidden*{width}"
        return f"{query}+hidden*(kv_rank+rope_dim)+{heads}*(kv_rank*(head_dim+value_dim)+value_dim*hidden)"

    def vectors(self) -> str:
        return total(super().vectors(), "q_rank" * bool(self.model.q_rank), "kv_rank")

    def _width(self, local: bool) -> str:
        return "kv_rank+rope_dim"

    def _kept_inputs(self) -> str:
        return "2*local_heads*(head_dim+rope_dim+value_dim)"


class Indexer(Group):
    """It scores every key with small heads, so that attention meets only the best. Every tp rank runs all of it."""

    part = "attention"

    def define(self, plan: Plan) -> None:
        if self.layers == "index_layers":
            plan.refuse("index_layers>layers", "index_layers is more than the {layers} layers.")

    def steps(self) -> Iterator[Step]:
        run = self.run
        yield self.linear("indexer q projection", "q_rank", "index_heads*index_dim", ON_EVERY_RANK)
        yield self.linear("indexer k projection", "hidden", "index_dim+index_heads", ON_EVERY_RANK)
        moved = f"tokens*(index_heads*index_dim+2*keys)*act_bits+{_tokens_read(run, 'keys')}*index_dim*{run.cache_bits}"
        note = "Every key is read and scored. The scores are written, and read again to pick the best."
        kind = "attention_decode" if run.phase == "decode" else "attention_prefill"
        work = Work("indexer", "2*tokens*keys*index_heads*(index_dim+1)", moved, note, kind)
        yield scaled(work, self.layers, "2", "2")._replace(is_attention=True)

    def weights(self) -> Iterator[Weights]:
        matrices = times(self.layers, "q_rank*index_heads*index_dim+hidden*(index_dim+index_heads)")
        yield Weights(self.part, matrices, matrices)

    def vectors(self) -> str:
        return "2*index_dim"

    def cache(self, length: str, local: bool = False) -> str:
        return times(in_stage(self.layers, local), length, "index_dim")

    def kept(self) -> str:
        return "(index_heads+1)*index_dim"

    def products(self, prefix: str) -> str:
        return times(self.layers, f"{prefix}keys", "index_heads*(index_dim+1)")

    def shared(self) -> str:
        return "index_dim"
