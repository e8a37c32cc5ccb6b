"""A whole language model on a cluster: its options, and how a step is spread over the devices.

A row is one launch on one device. Its count follows the step's critical path through the pipeline, so that the rows
add up to the step's time.
"""

from dataclasses import replace

from roofline_gui.core.units import MS
from roofline_gui.document import levers
from roofline_gui.workloads.attention import CAUSAL_HELP, KERNEL, PRECISION, refuse_uneven_groups
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.llm import offload, serving, training
from roofline_gui.workloads.llm.inference_questions import inference_questions
from roofline_gui.workloads.llm.layers import write_layers
from roofline_gui.workloads.llm.serving_options import LOAD, SERVING
from roofline_gui.workloads.llm.sizes import define_sizes
from roofline_gui.workloads.llm.summary import write_summary
from roofline_gui.workloads.llm.training import trains
from roofline_gui.workloads.llm.weight_formats import WEIGHT_BITS, WEIGHT_FORMAT
from roofline_gui.workloads.options import MODEL, Option, Values, batch, bits, context, switch
from roofline_gui.workloads.plan import Plan, times
from roofline_gui.workloads.shapes import Transformer

_MICROBATCH = {"decode": "=ROUNDUP(batch/dp/pp,0)", "prefill": "=IF(pp>1,1,ROUNDUP(batch/dp,0))"}
_MICROBATCH["request"] = _MICROBATCH["serve"] = _MICROBATCH["decode"]
_PASSES = {
    "decode": "MAX(1,microbatches*stage_layers/layers)",
    "prefill": "1+(microbatches-1)*stage_layers/layers",
    "train": training.PASSES,
}


def _define_schedule(plan: Plan, model: Transformer, phase: str, brought: str) -> None:
    plan.devices, plan.trades, plan.phase = "devices", levers.PARALLEL_TRADES, phase
    axes = ("tp", "cp", "pp", "dp") if phase == "train" else ("tp", "pp", "dp")
    plan.define("devices", "*".join(axes), f"All the devices in use. Neighbours are filled by {', then '.join(axes)}.")
    plan.define("replica_batch", "ROUNDUP(batch/dp,0)", "Sequences on the busiest replica.")
    plan.define(
        "microbatches", "ROUNDUP(replica_batch/microbatch,0)", "How many microbatches one replica runs in a step."
    )
    plan.define("sequences", "replica_batch/microbatches", "In one launch, on average.")
    plan.define("tokens", times("sequences", brought), "In one launch.")
    plan.define("stage_layers", "ROUNDUP(layers/pp,0)", "Layers in the largest pipeline stage.")
    if phase == "train":
        training.define_schedule(plan)
    plan.define(
        "passes",
        _PASSES[phase],
        "A step's critical path, in passes of one microbatch through the whole model. "
        "A token crosses every stage in turn, so it is never below 1.",
    )
    plan.refuse("MOD(tp,1)+MOD(pp,1)+MOD(dp,1)>0", "tp, pp and dp must be whole numbers.")
    plan.refuse("MOD(heads,tp)>0", "tp = {tp} does not divide the {heads} attention heads.")
    plan.refuse("pp>layers", "pp = {pp} is more than the {layers} layers.")
    plan.refuse("reserve>=1", "reserve is a share of the memory, below 1.")
    if not model.kv_rank:
        refuse_uneven_groups(plan)
        plan.warn(
            "MOD(MAX(tp,kv_heads),MIN(tp,kv_heads))>0",
            "tp = {tp} splits the {kv_heads} KV heads unevenly, which most engines refuse.",
        )
    plan.warn("dp>batch", "batch = {batch} counts the sequences of all {dp} replicas together, so some are idle.")
    if model.max_context:
        longest = "context" if phase == "train" else "context+output-1"
        plan.warn(f"{longest}>{model.max_context}", f"The model was made for at most {model.max_context:,} tokens.")
    plan.warn_of_other_precision("weight_bits", "act_bits")


def _write_links(plan: Plan, model: Transformer, learns: bool) -> None:
    activations = "tokens*hidden*act_bits/8"
    runs, ways = ("forward_runs+1", "2") if learns else ("1", "1")
    plan.collective(
        "tp all-reduce",
        "all-reduce",
        activations,
        "tp",
        "1",
        times("passes*layers", "1" if model.parallel else "2", runs),
        "Sums the partial outputs of attention and of the MLP. Sequence parallelism moves the same bytes.",
        "collective" if learns else "custom_collective",
    )
    if model.experts:
        plan.collective(
            "ep all-to-all",
            "all-to-all",
            "token_copies*tokens*hidden*(dispatch_bits+act_bits)/2/8*expert_tp/tp",
            "ep",
            "ep_stride",
            times("passes*expert_layers*2", runs),
            "Takes each token to its experts and back, with even routing. It goes to another node only once.",
        )
    plan.collective(
        "pp send",
        "send",
        f"{activations}/tp",
        "pp",
        "tp*cp" if learns else "tp",
        times(ways, f"IF(pp>1,passes*pp{'*interleave' if learns else ''}-1,0)"),
        "A microbatch goes to the next stage, each tp rank sending its share, over the slowest link between stages.",
    )
    if learns:
        width = "kv_rank+rope_dim" if model.kv_rank else "2*local_kv_heads*head_dim"
        training.write_links(plan, bool(model.experts), width)


def _write(plan: Plan) -> None:
    model, phase = plan.values[MODEL], plan.values["phase"]
    served = None
    if phase == "serve":
        served = serving.write_rows(plan, _write_step)
    elif phase == "request":
        plan.part, plan.repeats = "decode", "output-1"
        plan.refuse("output<2", "A request needs an output of 2 or more: prefill gives the first token.")
        _write_step(plan, "decode")
        plan.begin_with("prefill", _write_prompt)
    else:
        _write_step(plan, phase)
    write_summary(plan, model, phase, served)
    plan.questions = (training.questions if phase == "train" else inference_questions)(plan.values)


def _write_prompt(plan: Plan) -> None:
    plan.define("microbatch", _MICROBATCH["prefill"][1:], "The most prompts in one launch.")
    _write_step(plan, "prefill")


def _write_step(plan: Plan, phase: str, brought: str = "") -> None:
    """Each sequence brings `brought` tokens to the step: one, or its whole context, unless that is given."""
    model = plan.values[MODEL]
    _define_schedule(plan, model, phase, brought or {"decode": "1", "train": "context/cp"}.get(phase, "context"))
    define_sizes(plan, model, phase)
    write_layers(plan, model, phase)
    if phase == "train":
        training.write_optimiser(plan)
    else:
        offload.write_rows(plan)
    _write_links(plan, model, phase == "train")


def _serves(values: Values) -> bool:
    return not trains(values)


def _has_experts(values: Values) -> bool:
    return bool(values[MODEL].experts)


def _fewest_replicas(values: Values) -> float:
    """Enough to hold the devices that `ep` asks for."""
    ep, tp = values.get("ep"), values["tp"]
    return max(1.0, ep // tp) if isinstance(ep, float) and isinstance(tp, float) else 1.0


def _usual_output(values: Values) -> float:
    return 256 if values["phase"] in ("request", "serve") else 1


def _kv_heads(values: Values) -> float | str:
    model: Transformer = values[MODEL]
    return "=heads" if model.kv_heads == model.heads else model.kv_heads


def _head_dim(values: Values) -> float | str:
    model: Transformer = values[MODEL]
    return "=hidden/heads" if model.head_dim * model.heads == model.hidden and not model.kv_rank else model.head_dim


def _size(key: str, label: str, help: str) -> Option:
    def size(values: Values) -> float:
        return float(getattr(values[MODEL], key))

    return Option(key, help, size, when=lambda values: size(values) > 0, label=label, of_model=True)


LLM = Builder(
    "llm",
    "Language model",
    (
        Option(MODEL, "Choose a preset, or open a Hugging Face config.json.", "llama-3.1-8b", label="Model"),
        Option(
            "phase",
            "Decode makes a token, prefill reads a prompt, request does both, and serve does so for a stream of users.",
            "decode",
            choices=("decode", "prefill", "request", "serve", "train"),
            label="Phase",
        ),
        KERNEL,
        replace(
            batch("Sequences that run at the same time, on all devices together."),
            default=lambda values: 32 if values["phase"] == "serve" else 1,
        ),
        context("Tokens in each prompt, or in each training sequence."),
        Option(
            "output",
            "Tokens generated for each sequence. Decode shows the average step.",
            _usual_output,
            (1, 16384),
            when=_serves,
            label="Output tokens",
        ),
        *LOAD,
        training.BUDGET,
        WEIGHT_FORMAT,
        WEIGHT_BITS,
        bits("act_bits", "activation", 16),
        bits("kv_bits", "element of the KV cache", 16, when=_serves),
        PRECISION,
        Option(
            "tp",
            "How many devices split each layer between them.",
            1,
            (1, 64),
            label="Tensor parallel",
            knob=True,
            lever=levers.TENSOR_PARALLEL,
        ),
        Option(
            "pp",
            "How many stages the layers are divided into, each on its own devices.",
            1,
            (1, 32),
            label="Pipeline stages",
            knob=True,
        ),
        Option(
            "ep",
            "How many of the dp × tp devices divide the experts between them.",
            1,
            (1, 72),
            when=_has_experts,
            label="Expert parallel",
            knob=True,
        ),
        Option(
            "dp",
            "How many copies of the model share the batch (data parallelism).",
            _fewest_replicas,
            (1, 256),
            label="Replicas",
            knob=True,
        ),
        *SERVING,
        Option(
            "node_devices",
            "Devices that the fast link joins. A token is sent to each other node only once.",
            lambda values: values.get("domain", 8),
            (1, 72),
            when=_has_experts,
            label="Devices in a node",
        ),
        Option(
            "dispatch_bits",
            "Bits in each element of a token on its way to the experts. It comes back at act_bits.",
            "=act_bits",
            (2, 32),
            whole=False,
            maximum=128,
            when=_has_experts,
            label="Dispatch size in bits",
        ),
        Option(
            "microbatch",
            "The most sequences that one kernel handles at a time.",
            lambda values: 1 if trains(values) else _MICROBATCH[values["phase"]],
            (1, 64),
            label="Microbatch",
            lever=levers.LARGER,
        ),
        *training.OPTIONS,
        *offload.OPTIONS,
        switch(
            "causal",
            CAUSAL_HELP,
            lambda values: "yes" if values["attention"] == "fused" else "no",
            when=lambda values: values["phase"] != "decode",
            label="Causal mask",
        ),
        Option(
            "reserve",
            "The share of memory kept back for the runtime: 0.1 is 10%.",
            0.1,
            (0, 0.5),
            whole=False,
            zero_allowed=True,
            maximum=0.99,
            label="Memory reserve",
        ),
        Option(
            "measured_step",
            "A step time that you measured, in ms. It gives the achieved MFU.",
            None,
            whole=False,
            unit=MS,
            label="Measured step time",
        ),
        _size("layers", "Layers", "The number of transformer layers."),
        _size("hidden", "Hidden size", "The width of the model: elements for each token."),
        _size("heads", "Heads", "The number of query heads."),
        Option(
            "kv_heads",
            "The number of key and value heads.",
            _kv_heads,
            when=lambda values: not values[MODEL].kv_rank,
            label="KV heads",
            of_model=True,
        ),
        Option("head_dim", "The number of elements in each head.", _head_dim, label="Head size", of_model=True),
        _size("ffn", "MLP size", "The width of the MLP."),
        _size("vocab", "Vocabulary", "Tokens in the vocabulary."),
    ),
    lambda values: f"{values[MODEL].name} {values['phase']}",
    _write,
    offload.with_host_memory,
)
