"""A whole language model on a cluster: its options, and how a step is spread over the devices.

A row is one launch on one device. Its count follows the step's critical path through the pipeline, so that the rows
add up to the step's time.
"""

from dataclasses import replace

from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import MS
from roofline_gui.document import levers
from roofline_gui.workloads.attention import CAUSAL_HELP, KERNEL, PRECISION, own_precision
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.llm import offload, serving, training
from roofline_gui.workloads.llm.groups import Stack
from roofline_gui.workloads.llm.groups.group import Step
from roofline_gui.workloads.llm.groups.mlp import expert_width
from roofline_gui.workloads.llm.inference_questions import inference_questions
from roofline_gui.workloads.llm.model_options import SIZES
from roofline_gui.workloads.llm.passes import Pass, keeps_cache, phase_of, reads_text_apart
from roofline_gui.workloads.llm.serving_options import LOAD, SERVING
from roofline_gui.workloads.llm.sizes import define_sizes
from roofline_gui.workloads.llm.summary import write_summary
from roofline_gui.workloads.llm.training import trains
from roofline_gui.workloads.llm.weight_formats import WEIGHT_BITS, WEIGHT_FORMAT, warn_of_wide_arithmetic
from roofline_gui.workloads.options import MODEL, NEAREST_FAMILY, Option, Values, batch, bits, context, switch
from roofline_gui.workloads.plan import Plan, Work, times
from roofline_gui.workloads.shapes import Transformer

_MICROBATCH = {"decode": "=ROUNDUP(batch/dp/pp,0)", "prefill": "=IF(pp>1,1,ROUNDUP(batch/dp,0))"}
_MICROBATCH["request"] = _MICROBATCH["serve"] = _MICROBATCH["decode"]
_MICROBATCH["forward"] = _MICROBATCH["prefill"]
_PASSES = {
    "decode": "MAX(1,microbatches*stage_layers/layers)",
    **dict.fromkeys(("prefill", "forward"), "1+(microbatches-1)*stage_layers/layers"),
    "train": training.PASSES,
}


def _define_schedule(plan: Plan, phase: str, brought: str) -> None:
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
    plan.refuse("pp>layers", "pp = {pp} is more than the {layers} layers.")
    plan.refuse("reserve>=1", "reserve is a share of the memory, below 1.")
    plan.warn("dp>batch", "batch = {batch} counts the sequences of all {dp} replicas together, so some are idle.")


def _warn_of_model(plan: Plan, stack: Stack) -> None:
    run, model = stack.run, stack.model
    if model.max_context:
        longest = f"{run.length}+output-1" if run.caches else run.length
        longest = f"MAX(context,{longest})" if reads_text_apart(model) else longest
        plan.warn(f"{longest}>{model.max_context}", f"The model was made for at most {model.max_context:,} tokens.")
    if model.read_as:
        plan.warn("TRUE", "The model's family is not known: it is counted as the nearest one that is.")
    if model.recurrence and model.recurrent_layers < model.layers:
        uneven = (
            "Its kinds of layer are taken to be spread evenly over the stages. A stage with more needs more memory."
        )
        plan.warn("pp>1", uneven)
    if model.encoder_layers and plan.values["phase"] == "decode":
        plan.warn("TRUE", "Decode leaves out the encoder, which runs once for each input. The phase request has both.")
    if model.narrower and run.phase != "train":
        plan.warn("weight_bits=16", model.narrower.translate({34: "'", 123: "(", 125: ")"}))
    plan.warn_of_other_precision("format_bits" if run.published else "weight_bits", "act_bits")
    warn_of_wide_arithmetic(plan)


def _write_layers(plan: Plan, stack: Stack) -> None:
    steps, learns = list(stack.steps()), stack.run.phase == "train"

    def write(step: Step, work: Work, runs: str) -> None:
        kept = "1" if step.is_attention else offload.on_device(plan, work, bool(stack.model.experts))
        plan.row(work, times("passes", step.launches, runs, kept), own_precision(plan) if step.is_attention else None)

    for step in steps:
        write(step, step.forward, step.runs if learns else "1")
    for step in reversed(steps * learns):
        if step.backward:
            write(step, step.backward._replace(name=f"{step.forward.name}, backward"), "1")


def _write_links(plan: Plan, stack: Stack) -> None:
    model, learns = stack.model, stack.run.phase == "train"
    activations = "tokens*hidden*act_bits/8"
    runs, ways = ("forward_runs+1", "2") if learns else ("1", "1")

    def all_reduce(name: str, elements: str, launches: str, note: str) -> None:
        kind = "collective" if learns else "custom_collective"
        plan.collective(
            name, "all-reduce", f"{elements}*act_bits/8", "tp", "1", times("passes", launches, runs), note, kind
        )

    note = "Sums the partial outputs of attention and of the MLP. Sequence parallelism moves the same bytes."
    all_reduce("tp all-reduce", "tokens*hidden", times("layers", "1" if model.parallel else str(stack.blocks)), note)
    for group in stack.groups:
        for exchange in group.exchanges():
            all_reduce(*exchange)
    if model.experts:
        plan.collective(
            "ep all-to-all",
            "all-to-all",
            f"token_copies*tokens*{expert_width(model)}*(dispatch_bits+act_bits)/2/8*expert_tp/tp",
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
        training.write_links(plan, bool(model.experts), stack.average(lambda group: group.shared()))


def _restyle_knobs(plan: Plan, model: Transformer, phase: str) -> None:
    if model.encoder_layers:
        plan.restyle("pp", knob=False)
    if model.patch:
        note = "Tokens in each image: its patches, and one for the class. Another number means another size of image."
        plan.restyle("context", label="Patches", help=note, slider=(2, 4 * model.positions))
    elif model.encoder_tokens:
        note = "Tokens that the decoder starts from. The encoder always reads encoder_tokens."
        plan.restyle("context", label="Prompt tokens", help=note, slider=(1, model.max_context or 448))
    elif model.bidirectional and model.max_context > 16:
        plan.restyle("context", slider=(16, model.max_context))
    elif phase == "decode" and not model.attention_layers:
        plan.restyle("context", help="It changes nothing here: the state is as large at any length.", knob=False)


def _write(plan: Plan) -> None:
    model, phase = plan.values[MODEL], phase_of(plan.values)
    if not model.decodes and phase not in ("forward", "train"):
        raise RooflineError(f"phase: {model.name} generates no tokens, so it has no {phase}. Choose forward or train.")
    _restyle_knobs(plan, model, phase)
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
    write_summary(plan, phase, served)
    plan.questions = (training.questions if phase == "train" else inference_questions)(plan.values)


def _write_prompt(plan: Plan) -> None:
    plan.define("microbatch", _MICROBATCH["prefill"][1:], "The most prompts in one launch.")
    _write_step(plan, "prefill")


def _write_step(plan: Plan, phase: str, brought: str = "") -> None:
    """Each sequence brings `brought` tokens to the step: one, or its whole context, unless that is given."""
    stack = Stack(run := Pass.of(plan.values, phase))
    _define_schedule(plan, phase, brought or (f"{run.length}/cp" if phase == "train" else run.brought))
    define_sizes(plan, stack)
    _warn_of_model(plan, stack)
    _write_layers(plan, stack)
    if phase == "train":
        training.write_optimiser(plan)
    else:
        offload.write_rows(plan)
    _write_links(plan, stack)


def _attends(values: Values) -> bool:
    return bool(values[MODEL].attention_layers)


def _is_masked(values: Values) -> bool:
    return _attends(values) and not values[MODEL].bidirectional


def _recurs(values: Values) -> bool:
    return bool(values[MODEL].recurrence)


def _has_experts(values: Values) -> bool:
    return bool(values[MODEL].experts)


def _fewest_replicas(values: Values) -> float:
    """Enough to hold the devices that `ep` asks for."""
    ep, tp = values.get("ep"), values["tp"]
    return max(1.0, ep // tp) if isinstance(ep, float) and isinstance(tp, float) else 1.0


def _usual_output(values: Values) -> float:
    return 256 if values["phase"] in ("request", "serve") else 1


def _usual_context(values: Values) -> float:
    model: Transformer = values[MODEL]
    if model.patch:
        return model.positions
    if model.encoder_tokens:
        # Whisper starts from four tokens that name the language and the task.
        return 4 if keeps_cache(values) else model.max_context or 448
    return min(512, model.max_context or 512) if model.bidirectional or model.encoder_layers else 2048


LLM = Builder(
    "llm",
    "Language model",
    (
        Option(MODEL, "Choose a preset, or open a Hugging Face config.json.", "llama-3.1-8b", label="Model"),
        NEAREST_FAMILY,
        Option(
            "phase",
            "Decode makes a token, prefill reads a prompt, request does both, and serve does so for a stream of users. "
            "Forward is one pass that keeps no cache.",
            lambda values: "decode" if values[MODEL].decodes else "forward",
            choices=("decode", "prefill", "request", "serve", "forward", "train"),
            label="Phase",
        ),
        KERNEL,
        replace(
            batch("Sequences that run at the same time, on all devices together."),
            default=lambda values: 32 if values["phase"] == "serve" else 1,
        ),
        replace(context("Tokens in each prompt, or in each training sequence."), default=_usual_context),
        Option(
            "output",
            "Tokens generated for each sequence. Decode shows the average step.",
            _usual_output,
            (1, 16384),
            when=keeps_cache,
            label="Output tokens",
        ),
        Option(
            "decoder_tokens",
            "Tokens that the decoder is given. The context goes to the encoder.",
            lambda values: 1 if keeps_cache(values) else "=context",
            (1, 4096),
            when=lambda values: reads_text_apart(values[MODEL]),
            label="Decoder tokens",
        ),
        *LOAD,
        training.BUDGET,
        WEIGHT_FORMAT,
        WEIGHT_BITS,
        bits("act_bits", "activation", 16),
        bits("kv_bits", "element of the KV cache", 16, when=lambda values: keeps_cache(values) and _attends(values)),
        bits("state_bits", "recurrent state", 16, when=lambda values: keeps_cache(values) and _recurs(values)),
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
            lambda values: "yes" if values["attention"] == "fused" and _is_masked(values) else "no",
            when=lambda values: values["phase"] != "decode" and _is_masked(values),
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
        *SIZES,
    ),
    lambda values: f"{values[MODEL].name} {values['phase']}",
    _write,
    offload.with_host_memory,
)
