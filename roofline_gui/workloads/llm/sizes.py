"""The named sizes of a language model's weights: their sums, their widths, and one device's share of them."""

from collections.abc import Callable, Iterable

from roofline_gui.workloads.llm import offload, training
from roofline_gui.workloads.llm.groups import Stack
from roofline_gui.workloads.llm.groups.encoder import ENCODED
from roofline_gui.workloads.llm.groups.ends import embedding_table, head_matrices
from roofline_gui.workloads.llm.groups.group import OTHER, Weights, in_stage, norm_size, total
from roofline_gui.workloads.plan import Plan, term, times
from roofline_gui.workloads.shapes import WEIGHT_PARTS

_LAYERS, _EXPERTS, _ENCODER, _TABLES = "layer_params", "expert_params", "encoder_params", "table_params"
_VISION = "vision_params"
_TOTALS = {
    _EXPERTS: "Parameters in the routed experts.",
    _LAYERS: "Parameters in all the layers{}.",
    _ENCODER: "Parameters that work on the encoder's tokens.",
    _TABLES: "Parameters in the embedding, the output head, and the last norm.",
}


def define_sizes(plan: Plan, stack: Stack) -> None:
    run, model = stack.run, stack.model
    if run.caches:
        plan.define("cached", f"{run.length}+output-1", "Tokens in a sequence's cache at the last step.")
    stack.define(plan)
    vectors = total(times(str(model.norms), norm_size(run)), stack.average(lambda group: group.vectors()))
    plan.define("vector_params", vectors, "Parameters of the norms and attention's biases in one layer.")
    weights = _weights(stack)
    for name, note in _TOTALS.items():
        if sizes := [each.whole for each in weights if each.total == name]:
            plan.define(name, total(*sizes), note.format(", but for routed experts" * bool(model.experts)))
    if model.experts:
        (routed,) = (each.local for each in weights if each.total == _EXPERTS)
        note = "Parameters in the routed experts of the fullest device."
        share = f"{in_stage('expert_layers')}/MAX(1,expert_layers)"
        plan.define("local_expert_params", f"{routed}*{share}", note)
    note = "Parameters on the fullest device, which has the largest stage and an embedding table."
    plan.define("local_params", _local(weights, lambda each: each.local), note)
    if run.published:
        _define_widths(plan, stack, weights)
    if run.phase == "train":
        training.define_state(plan, bool(model.experts), embedding_table(model))
    else:
        offload.define_shares(plan, held(stack))


def _weights(stack: Stack) -> list[Weights]:
    weights = [each for group in stack.groups for each in group.weights()]
    weights.append(Weights(OTHER, "layers*vector_params", "layers*vector_params"))
    return weights + [Weights(OTHER, _VISION, f"{_VISION}/tp", _VISION)] * bool(stack.model.vision_params)


def _local(weights: list[Weights], size: Callable[[Weights], str]) -> str:
    """The sum of a size over what the fullest device holds."""
    staged = total(*(size(each) for each in weights if each.total == _LAYERS))
    experts = (size(each._replace(local="local_expert_params")) for each in weights if each.total == _EXPERTS)
    rest = (size(each) for each in weights if each.total not in (_LAYERS, _EXPERTS))
    return total(f"{term(staged)}*stage_layers/layers", *rest, *experts)


def all_parameters(stack: Stack, experts: str = _EXPERTS) -> str:
    """Without a vision tower's."""
    model = stack.model
    return total(_LAYERS, _TABLES, experts * bool(model.experts), _ENCODER * bool(model.encoder_layers))


def _define_widths(plan: Plan, stack: Stack, weights: list[Weights]) -> None:
    run, model = stack.run, stack.model
    stored = {each.part: f"{getattr(model, f'{each.part}_bits', 16):.10g}" for each in weights}
    size = total(*(times(each.whole, stored[each.part]) for each in weights))
    note = "Bits in the checkpoint's average weight. With any other weight_bits, every weight has that width."
    whole = total(all_parameters(stack), _VISION * bool(model.vision_params))
    plan.define("published_bits", f"IFERROR(({size})/({whole}),16)", note)
    for part, bits in stored.items():
        note = f"Bits in each weight of {WEIGHT_PARTS.get(part, 'the norms, routers and the rest')}."
        plan.define(run.bits(part), f"IF(weight_bits=published_bits,{bits},weight_bits)", note)
    narrowest = run.bits(min(stored, key=lambda part: float(stored[part])))
    plan.define("format_bits", f"INT({narrowest})", "Bits in the narrowest weights, without their scales.")
    size = _local(weights, lambda each: times(each.local, run.bits(each.part)))
    plan.define("local_weight_size", size, "Bits in the weights of the fullest device.")


def held(stack: Stack) -> offload.Held:
    run, model = stack.run, stack.model
    encodes = bool(model.encoder_layers) and run.phase != "decode"
    read = [_LAYERS, *[_ENCODER] * encodes]
    tokens, experts = ENCODED if encodes else "tokens", "1" * bool(model.experts)
    if not run.published:
        return offload.Held("local_params", total(*read, head_matrices(model)), experts, "weight_bits", tokens)

    def sized(weights: Iterable[Weights]) -> str:
        return total(*(times(each.whole, run.bits(each.part)) for each in weights))

    head = head_matrices(model) and times(head_matrices(model), run.bits(stack.head.stored_as))
    size = total(sized(each for each in _weights(stack) if each.total in read), head)
    return offload.Held("local_weight_size", size, experts and run.bits("expert"), "1", tokens)
