"""The kernels of a language model's forward and backward passes, on one device."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from roofline_gui.workloads.attention import Heads, attention_work, own_precision
from roofline_gui.workloads.llm.offload import on_device
from roofline_gui.workloads.llm.sizes import dense_layers, head_dims
from roofline_gui.workloads.operators import ACTIVATION_FLOPS, elementwise
from roofline_gui.workloads.plan import Plan, Work, times
from roofline_gui.workloads.shapes import Transformer

_ONCE = "The weights and the input are read once, and the output is written once."


class Step(NamedTuple):
    forward: Work
    backward: Work | None
    launches: str
    """In one pass through the model."""
    runs: str = "forward_runs"
    """How often training runs the forward kernel."""
    is_attention: bool = False

    def with_work(self, **changes: Any) -> "Step":
        """With fields changed in both directions."""
        backward = self.backward and self.backward._replace(**changes)
        return self._replace(forward=self.forward._replace(**changes), backward=backward)


def write_layers(plan: Plan, model: Transformer, phase: str) -> None:
    steps = list(_steps(model, phase, plan.values["attention"] == "fused", "shared_prefix" in plan.values))

    def write(step: Step, work: Work, runs: str) -> None:
        kept = "1" if step.is_attention else on_device(plan, work, bool(model.experts))
        plan.row(work, times("passes", step.launches, runs, kept), own_precision(plan) if step.is_attention else None)

    for step in steps:
        write(step, step.forward, step.runs if phase == "train" else "1")
    if phase == "train":
        for step in reversed(steps):
            if step.backward:
                write(step, step.backward._replace(name=f"{step.forward.name}, backward"), "1")


def _linear(
    name: str,
    inputs: str,
    outputs: str,
    launches: str = "layers",
    note: str = _ONCE,
    rows: str = "tokens",
    copies: str = "1",
    output_bits: str = "act_bits",
) -> Step:
    """`rows` vectors go through `copies` matrices between them."""
    flops, weights = times(rows, inputs, outputs), times(copies, inputs, outputs)
    if output_bits == "act_bits":
        activations = f"{rows}*({inputs}+{outputs})*act_bits"
    else:
        activations = f"{rows}*({times(inputs, 'act_bits')}+{times(outputs, output_bits)})"
    backward = Work(
        name,
        f"4*{flops}",
        f"{weights}*(weight_bits+gradient_bits)+2*{activations}",
        "Two products of the forward one's size: the input's gradient and the weights'.",
        "gemm",
    )
    return Step(Work(name, f"2*{flops}", f"{weights}*weight_bits+{activations}", note, "gemm"), backward, launches)


def _scaled(work: Work, launches: str, flops: str, traffic: str, runs: str = "forward_runs") -> Step:
    """A kernel whose backward pass is a multiple of its forward one."""
    note = f"Taken as {flops}× the FLOPs and {traffic}× the bytes of the forward kernel."
    backward = work._replace(flops=times(flops, work.flops), bits=times(traffic, work.bits), note=note)
    return Step(work, backward, launches, runs)


def _along_tokens(name: str, operation: str, elements: str) -> Work:
    work = elementwise(name, operation, elements)
    return work._replace(note=f"{work.note} The tp ranks share it out.")


def _steps(model: Transformer, phase: str, fused: bool, prefixed: bool) -> Iterator[Step]:
    lookup = Work("embedding", "0", "tokens*hidden/tp*(weight_bits+act_bits)", "Only the tokens' own rows are read.")
    yield Step(lookup._replace(kind="elementwise"), None, "1", "1")
    yield _scaled(_along_tokens("norm", "norm", "tokens*hidden/tp"), times(str(model.norms), "layers"), "2", "1.5")
    cache_bits = "act_bits" if phase == "train" else "kv_bits"
    if model.kv_rank:
        yield from _latent_projections(model, phase, cache_bits, prefixed)
    else:
        yield from _projections(model, phase, cache_bits)
    yield from (step._replace(is_attention=True) for step in _attention(model, phase, fused, cache_bits, prefixed))
    yield _linear("output projection", "local_heads*value_dim" if model.kv_rank else "local_heads*head_dim", "hidden")
    if model.ffn:
        yield from _mlp(model, "", "ffn/tp", dense_layers(model))
    if model.experts:
        yield _linear("router", "hidden", "experts", "expert_layers")
        note = "Only experts that get a token are read. Uneven routing reads fewer, and can be faster than this."
        routed = _mlp(model, "expert ", "expert_ffn/expert_tp", "expert_layers", note, "routed", "experts_hit")
        # Engines run a layer's routed experts in one call, and they are timed as one.
        yield from (step.with_work(kind="experts", fused=index > 0) for index, step in enumerate(routed))
    if model.shared_ffn:
        yield from _mlp(model, "shared expert ", "shared_ffn/tp", "expert_layers")
    yield _scaled(_along_tokens("residual add", "add", "tokens*hidden/tp"), "2*layers", "1", "1").with_work(fused=True)
    if phase == "prefill":
        note = "Logits for the last token of each prompt only."
        yield _linear("output head", "hidden", "vocab/tp", "1", note, rows="sequences")
    else:
        yield _linear("output head", "hidden", "vocab/tp", "head_runs" if phase == "train" else "1")._replace(runs="1")
    if phase == "train":
        yield Step(_along_tokens("loss", "softmax", "tokens*vocab/tp"), None, "head_runs", "1")


def _projections(model: Transformer, phase: str, cache_bits: str) -> Iterator[Step]:
    yield _linear("q projection", "hidden", "local_heads*head_dim")
    note = _ONCE if phase == "train" else f"{_ONCE} The output goes to the KV cache."
    for name in ("k projection", "v projection"):
        yield _linear(name, "hidden", "local_kv_heads*head_dim", note=note, output_bits=cache_bits).with_work(
            fused=True
        )


def _latent_projections(model: Transformer, phase: str, cache_bits: str, prefixed: bool) -> Iterator[Step]:
    whole = f"{_ONCE} Every tp rank does all of it."
    if model.q_rank:
        yield _linear("q compression", "hidden", "q_rank", note=whole)
    yield _linear("q projection", "q_rank" if model.q_rank else "hidden", "local_heads*(head_dim+rope_dim)")
    compression = _linear("kv compression", "hidden", "kv_rank+rope_dim", note=whole, output_bits=cache_bits)
    yield compression.with_work(fused=bool(model.q_rank))
    note = "Applied to the query and the output, so that the cache is never expanded." if phase == "decode" else _ONCE
    rows = "(tokens+sequences*shared_prefix)" if prefixed and phase == "prefill" else "tokens"
    yield _linear("kv expansion", "kv_rank", "local_heads*(head_dim+value_dim)", note=note, rows=rows)


def _attention(model: Transformer, phase: str, fused: bool, cache_bits: str, prefixed: bool) -> Iterator[Step]:
    reaches = []
    if model.window_layers < model.layers:
        reaches.append(("", "keys", "layers-window_layers" if model.window_layers else "layers"))
    if model.window_layers:
        suffix = ", chunked" if model.chunked else ", windowed"
        reaches.append((suffix, "window_keys", "window_layers" if reaches else "layers"))
    key_dim, value_dim = head_dims(model, phase)
    absorbed = bool(model.kv_rank) and phase == "decode"
    for suffix, keys, layers in reaches:
        read = {"decode": f"sequences*{keys}", "train": "tokens*cp"}.get(phase, "tokens")
        if prefixed and phase == "prefill":
            read = f"(tokens+sequences*{'MIN(shared_prefix,window)' if suffix else 'shared_prefix'})"
        if absorbed:
            stored, width = read, cache_bits
        elif model.kv_rank:
            stored, width = f"{read}*local_heads", "act_bits"
        else:
            stored, width = f"{read}*local_kv_heads", cache_bits
        cache = times(stored, key_dim, width), times(stored, value_dim, width)
        heads = Heads("tokens*local_heads", f"tokens*local_heads*{keys}", key_dim, value_dim, *cache, absorbed)
        for work in attention_work(heads, fused, suffix, phase == "decode"):
            if fused:
                # It keeps no scores, so its backward pass always repeats one of the two forward products.
                yield _scaled(work, layers, "2.5", "2")
            else:
                traffic = "1.5" if work.name.startswith("softmax") else "2"
                yield _scaled(work, layers, "2", traffic, 'IF(recompute="none",1,2)')


def _mlp(
    model: Transformer, prefix: str, width: str, layers: str, note: str = _ONCE, rows: str = "tokens", copies: str = "1"
) -> Iterator[Step]:
    for index, name in enumerate(("gate", "up") if model.gated else ("up",)):
        step = _linear(f"{prefix}{name} projection", "hidden", width, layers, note, rows, copies)
        yield step.with_work(fused=index > 0)
    activation = elementwise(f"{prefix}activation", "activation", f"{rows}*{width}")
    if model.gated:
        activation = activation._replace(
            bits=f"3*{rows}*{width}*act_bits",
            note=f"Gate and up read, and their product written. {ACTIVATION_FLOPS} FLOP for each element.",
        )
    yield _scaled(activation, layers, "2", "1.5")
    yield _linear(f"{prefix}down projection", width, "hidden", layers, note, rows, copies)
