"""A model as groups of layers. Each gives its own rows, parameters, and cache or state, and the builder sums them."""

from collections.abc import Callable, Iterator

from roofline_gui.workloads.llm.groups.attention import Attention, Indexer, LatentAttention
from roofline_gui.workloads.llm.groups.encoder import CrossAttention, Encoder
from roofline_gui.workloads.llm.groups.ends import Embedding, Head
from roofline_gui.workloads.llm.groups.group import Group, Step, less, norms, residuals, total
from roofline_gui.workloads.llm.groups.mlp import Experts, Mlp, SharedExperts
from roofline_gui.workloads.llm.groups.recurrent import Recurrent
from roofline_gui.workloads.llm.passes import Pass
from roofline_gui.workloads.plan import Plan, times


class Stack:
    """The groups of a model, in the order in which a pass meets them."""

    def __init__(self, run: Pass) -> None:
        self.run, self.model = run, run.model
        self.encoder = [Encoder(run, "encoder_layers")] if run.model.encoder_layers else []
        self.embedding, self.layers, self.head = Embedding(run, "1"), list(self._layers()), Head(run, "1")
        self.groups: list[Group] = [*self.encoder, self.embedding, *self.layers, self.head]

    def _layers(self) -> Iterator[Group]:
        run, model = self.run, self.model
        if model.attention_layers:
            layers = "layers" if model.attention_layers == model.layers else "attention_layers"
            if model.sparse_keys:
                yield Indexer(run, layers if model.index_layers == model.attention_layers else "index_layers")
            yield (LatentAttention if model.kv_rank else Attention)(run, layers)
        if model.recurrence:
            yield Recurrent(run, "layers" if model.recurrent_layers == model.layers else "recurrent_layers")
        if model.encoder_layers:
            yield CrossAttention(run, "layers")
        if model.ffn:
            yield Mlp(run, "dense_layers" if model.experts else self._mlp_layers)
        if model.experts:
            yield Experts(run, "expert_layers")
        if model.shared_ffn:
            yield SharedExperts(run, "expert_layers")

    @property
    def _mlp_layers(self) -> str:
        return "mlp_layers" if self.model.mlp_layers else "layers"

    @property
    def blocks(self) -> int:
        """The parts of one layer whose outputs are added to its input."""
        model = self.model
        return 1 + (bool(model.ffn or model.experts) and not model.mlp_layers) + bool(model.encoder_layers)

    def define(self, plan: Plan) -> None:
        model = self.model
        if 0 < model.attention_layers < model.layers:
            rest = less("layers", *(name for name in ("recurrent_layers", "mlp_layers") if getattr(model, name)))
            plan.define("attention_layers", rest, "Layers with attention.")
            plan.refuse("attention_layers<1", "No layer is left for attention: {layers} layers are too few.")
        if model.experts:
            layers = less(self._mlp_layers, "dense_layers" * bool(model.dense_layers))
            plan.define("expert_layers", layers, "Layers with experts.")
        if model.dense_layers:
            plan.refuse("expert_layers<0", "There are fewer layers than the {dense_layers} dense ones.")
        for group in self.groups:
            group.define(plan)

    def steps(self) -> Iterator[Step]:
        for group in (*self.encoder, self.embedding):
            yield from group.steps()
        yield norms(self.run, times(str(self.model.norms), "layers"))
        for group in self.layers:
            yield from group.steps()
        yield residuals(self.run, times(str(self.blocks), "layers"))
        yield from self.head.steps()

    def sum(self, size: Callable[[Group], str]) -> str:
        return total(*map(size, self.groups))

    def average(self, size: Callable[[Group], str]) -> str:
        """Of a size of one layer, over the model's `layers`."""
        return total(*(group.averaged(size(group)) for group in self.layers))

    def local_cache_bits(self, length: str) -> str:
        """What the fullest device holds of one sequence's cache, at `length` tokens."""
        cache = self.sum(lambda group: group.cache(length, local=True))
        return cache and times(cache, "kv_bits")

    def local_state_bits(self) -> str:
        """Likewise of its state."""
        return self.sum(lambda group: group.state_bits(local=True))
