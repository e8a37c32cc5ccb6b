"""Attention, standard and fused, alone or as part of a language model."""

from typing import NamedTuple

from roofline_gui.core.precision import precision_label
from roofline_gui.document.workloads import Better
from roofline_gui.workloads import spelled
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.counts import SOFTMAX_FLOPS
from roofline_gui.workloads.options import ACT_BITS, Option, batch, bits, context, switch
from roofline_gui.workloads.plan import Plan, Work, times

KERNEL = Option(
    "attention",
    "Fused (FlashAttention) keeps its scores on the chip. Standard writes them to memory.",
    "fused",
    choices=("fused", "standard"),
    label="Attention kernel",
)
PRECISION = Option(
    "attention_precision",
    "With auto, attention runs at the document's precision, but at no fewer than 16 bits.",
    "auto",
    choices=("auto", "fp8"),
    label="Attention precision",
)
CAUSAL_HELP = "Whether the kernel skips the scores that a causal mask hides, which halves its work."
PREFILL_KEYS = 'IF(causal="yes",(context+1)/2,context)'
"""The keys that a query of the prompt meets, on average."""


class Heads(NamedTuple):
    """The sizes of one launch, as formulas."""

    queries: str
    """Tokens times query heads."""
    scores: str
    key_dim: str
    value_dim: str
    key_bits: str
    """Of all the keys that are read; likewise `value_bits`."""
    value_bits: str
    values_in_keys: bool = False
    """Whether one cached vector serves as both, so that a fused kernel reads it once."""


def own_precision(plan: Plan) -> str | None:
    """For the Precision cell of attention's rows."""
    chosen: str = plan.values.get(PRECISION.key, "auto")
    return None if chosen == "auto" else precision_label(chosen)


def attention_work(heads: Heads, fused: bool, suffix: str = "", decoding: bool = False) -> list[Work]:
    queries, scores, key_dim, value_dim, key_bits, value_bits, values_in_keys = heads
    if fused:
        dims = f"2*{key_dim}" if key_dim == value_dim else f"{key_dim}+{value_dim}"
        cache = (
            key_bits if values_in_keys else f"2*{key_bits}" if key_bits == value_bits else f"{key_bits}+{value_bits}"
        )
        flops = spelled.attention_flops(scores, key_dim, value_dim)
        note = "Q, K and V read once and O written once: a lower bound. Grouped heads share K and V."
        kind = "attention_decode" if decoding else "attention_prefill"
        return [Work(f"attention{suffix}", flops, f"{times(queries, dims, 'act_bits')}+{cache}", note, kind)]
    return [
        Work(
            f"QKᵀ{suffix}",
            spelled.product_flops(scores, key_dim),
            f"({times(queries, key_dim)}+{scores})*act_bits+{key_bits}",
            "Q and K read, and the scores written. Grouped heads share K.",
            "gemm",
        ),
        Work(
            f"softmax{suffix}",
            f"{SOFTMAX_FLOPS}*{scores}",
            f"2*{scores}*act_bits",
            f"The scores read and written, at {SOFTMAX_FLOPS} FLOP each.",
            "norm",
        ),
        Work(
            f"scores × V{suffix}",
            spelled.product_flops(scores, value_dim),
            f"({times(queries, value_dim)}+{scores})*act_bits+{value_bits}",
            "The scores and V read, and O written. Grouped heads share V.",
            "gemm",
        ),
    ]


def refuse_uneven_groups(plan: Plan) -> None:
    plan.refuse("MOD(heads,kv_heads)>0", "kv_heads = {kv_heads} does not divide the {heads} heads.")


def _write(plan: Plan) -> None:
    decoding = plan.values["phase"] == "decode"
    plan.define("queries", "batch*heads" if decoding else "batch*context*heads", "Query vectors, over all heads.")
    plan.define("scores", f"queries*{'context' if decoding else PREFILL_KEYS}", "Pairs of a query and a key.")
    refuse_uneven_groups(plan)
    plan.warn_of_other_precision("act_bits")
    cache = "batch*context*kv_heads*head_dim*kv_bits"
    heads = Heads("queries", "scores", "head_dim", "head_dim", cache, cache)
    for work in attention_work(heads, plan.values["attention"] == "fused", decoding=decoding):
        plan.row(work, precision=own_precision(plan))
    plan.time()
    plan.fact(
        "flops",
        "Work",
        plan.total("kernel_total_flops"),
        "GFLOP",
        "Added up over this workload's kernels.",
        better=Better.LOWER,
    )
    plan.fact(
        "bytes",
        "Memory traffic",
        plan.total("kernel_total_bytes"),
        "GB",
        "Added up over this workload's kernels.",
        better=Better.LOWER,
        headline=True,
    )


ATTENTION = Builder(
    "attention",
    "Attention",
    (
        KERNEL,
        Option(
            "phase",
            "Prefill handles every token of a prompt at once. Decode handles one new token.",
            "prefill",
            choices=("prefill", "decode"),
            label="Phase",
        ),
        batch("Sequences."),
        context("Tokens in each sequence."),
        Option("heads", "The number of query heads.", 32, (1, 128), label="Heads", knob=True),
        Option(
            "kv_heads",
            "The number of key and value heads: fewer for grouped-query attention, 1 for multi-query.",
            "=heads",
            (1, 128),
            label="KV heads",
            knob=True,
        ),
        Option("head_dim", "The number of elements in each head.", 128, (16, 256), label="Head size", knob=True),
        switch("causal", CAUSAL_HELP, when=lambda values: values["phase"] == "prefill", label="Causal mask"),
        ACT_BITS,
        bits("kv_bits", "key and value element", "=act_bits"),
        PRECISION,
    ),
    lambda values: f"{values['attention'].title()} attention",
    _write,
)
