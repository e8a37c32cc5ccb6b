"""What training adds to a step: sharded state, split sequences, the optimiser, and a whole run over a token budget.

Nothing here depends on what kinds of layer a model has: `write_links` is given the width of what `cp` exchanges.
"""

from collections.abc import Iterator
from typing import NamedTuple

from roofline_gui.document import levers
from roofline_gui.document.searches import AT_MOST, Aim, Condition, SearchSetup, Varied
from roofline_gui.workloads.options import MODEL, Option, Values, bits, switch
from roofline_gui.workloads.plan import Figure, Lines, Plan, Work, term, times

_ADAM_FLOPS = 12
_REPLICAS = ",".join(map(str, sorted({size << power for size in (1, 3) for power in range(12)})))

PASSES = (
    "MAX(microbatches*stage_layers+(layers-stage_layers)*chunk_share,"
    "layers+(microbatches-1)*stage_layers*chunk_share)/layers"
)
"""With fewer microbatches than stages the second term holds: interleaving cannot shorten one microbatch's way."""


def trains(values: Values) -> bool:
    return bool(values["phase"] == "train")


BUDGET = Option(
    "train_tokens",
    "Tokens in the whole run, such as 15T. It gives the days and the cost.",
    None,
    whole=False,
    when=trains,
    label="Tokens to train on",
)

OPTIONS = (
    switch("shard_optimizer", "Yes is another way to ask for ZeRO stage 1.", when=trains, label="Sharded optimiser"),
    Option(
        "zero",
        "What the replicas share out: 1 the optimiser's state, 2 the gradients too, 3 (FSDP) the weights too.",
        lambda values: '=IF(shard_optimizer="yes",1,0)' if values["shard_optimizer"] == "yes" else 0,
        (0, 3),
        zero_allowed=True,
        maximum=3,
        when=trains,
        label="ZeRO stage",
    ),
    Option(
        "cp",
        "How many devices split each sequence between them.",
        1,
        (1, 64),
        when=trains,
        label="Context parallel",
        knob=True,
    ),
    Option(
        "recompute",
        "What the backward pass recomputes to save memory. Selective means attention's scores.",
        "none",
        choices=("none", "selective", "full"),
        live=True,
        when=trains,
        label="Recomputation",
        lever=levers.LESS_RECOMPUTATION,
    ),
    Option("interleave", "Virtual pipeline stages on each device.", 1, (1, 8), when=trains, label="Virtual stages"),
    bits("gradient_bits", "gradient", 16, when=trains),
    Option(
        "optimizer_bits",
        "Bits of state for each parameter: 96 for Adam with FP32 weights.",
        96,
        when=trains,
        label="Optimiser state in bits",
        lever=levers.NARROWER,
    ),
    # Kernels ran 19% slower beside a collective in Lee et al. 2025, arXiv:2507.03114.
    Option(
        "hidden_share",
        "How much of its time a collective saves by running behind other kernels, which it slows.",
        0.8,
        (0, 1),
        whole=False,
        zero_allowed=True,
        maximum=1,
        when=trains,
        label="Hidden share of traffic",
    ),
)


class _Copies(NamedTuple):
    """Parameters of one device that the same other devices have too."""

    suffix: str
    params: str
    devices: str
    stride: str


def _copies(has_experts: bool) -> Iterator[_Copies]:
    yield _Copies("", "local_params-local_expert_params" if has_experts else "local_params", "dp*cp", "tp*pp")
    if has_experts:
        yield _Copies(", experts", "local_expert_params", "dp*cp/ep_replicas", "tp*pp*ep_replicas")


def define_schedule(plan: Plan) -> None:
    plan.define(
        "chunk_share",
        "ROUNDUP(stage_layers/interleave,0)/stage_layers",
        "The largest virtual stage's share of a stage.",
    )
    plan.refuse("OR(MOD(zero,1)>0,zero>3)", "zero must be 0, 1, 2 or 3.")
    plan.refuse("MOD(cp,1)+MOD(interleave,1)>0", "cp and interleave must be whole numbers.")
    plan.refuse("cp>context", "cp = {cp} is more than the {context} tokens of a sequence.")
    plan.refuse("AND(pp>1,interleave>stage_layers)", "interleave is more than the {stage_layers} layers of a stage.")
    plan.refuse("hidden_share>1", "hidden_share is a share, at most 1.")
    plan.refuse(
        'IF(ISNUMBER(train_tokens),train_tokens<=0,train_tokens<>"")',
        "train_tokens must be a number above zero, or blank.",
    )


def define_state(plan: Plan, has_experts: bool, table: str) -> None:
    """It follows `local_params`. `table` is the parameters of the embedding."""
    plan.define("zero_stage", 'MAX(zero,IF(shard_optimizer="yes",1,0))', "The ZeRO stage in use.")
    shard = "+".join(f"{term(each.params)}/({each.devices})" for each in _copies(has_experts))
    plan.define(
        "updated_params", f"IF(zero_stage>0,{shard},local_params)", "Parameters whose optimiser state one device holds."
    )
    plan.define(
        "sharded_params",
        f"MIN(local_params,updated_params+2*local_params/stage_layers+{table}/tp)",
        "What a device holds of sharded weights or gradients: its share, two whole layers and an embedding table.",
    )
    plan.define("forward_runs", 'IF(recompute="full",2,1)', "How often a layer's forward pass runs.")
    plan.define(
        "head_runs",
        "IF(stage_layers*pp>layers,1,microbatches/passes)",
        "Output heads in a pass of the critical path. Unless the last stage has fewer layers, its head sets the pace.",
    )


HELD_WEIGHTS = "IF(zero_stage=3,sharded_params,local_params)"
HELD_GRADIENTS = "IF(zero_stage>=2,sharded_params,local_params)"


def write_optimiser(plan: Plan) -> None:
    note = f"Adam, at {_ADAM_FLOPS} FLOP each: gradient read, state read and written, weight written."
    moved = "updated_params*(gradient_bits+2*optimizer_bits+weight_bits)"
    plan.row(Work("optimiser", f"{_ADAM_FLOPS}*updated_params", moved, note, "elementwise"))


def write_links(plan: Plan, has_experts: bool, shared_width: str) -> None:
    """`shared_width` is the elements of a token that the rest of its sequence needs, in one layer of one device."""
    size = times("tokens*cp", shared_width or "0", "act_bits/8")
    note = "Each cp rank gets the whole sequence's keys and values, for the forward pass and again for the backward."
    plan.collective("cp all-gather", "all-gather", size, "cp", "tp", "passes*layers*2", note)
    note = "Their gradients go back to the ranks that own the tokens."
    plan.collective("cp reduce-scatter", "reduce-scatter", size, "cp", "tp", "passes*layers", note)
    for copies in _copies(has_experts):
        _write_exchanges(plan, copies)


def _write_exchanges(plan: Plan, copies: _Copies) -> None:
    def write(operation: str, used: str, size: str, count: str, hidden: str, note: str) -> None:
        name, payload = f"dp {operation}{copies.suffix}", times(copies.params, size)
        group = f"IF({used},{copies.devices},1)", copies.stride
        plan.collective(name, operation, payload, *group, times(count, hidden), note, hidden=True)
        note = "The part of the row above that other kernels do not hide."
        plan.collective(f"{name}, exposed", operation, payload, *group, times(count, f"1-{hidden}"), note)

    once = "hidden_share/microbatches"
    note = "The gradients, once in a step, so only the last microbatch can hide it. ZeRO 1 moves the same bytes."
    write("all-reduce", "zero_stage<2", "gradient_bits/8", "1", once, note)
    note = "From ZeRO 2 on: each layer's gradients, after every microbatch."
    write("reduce-scatter", "zero_stage>=2", "gradient_bits/8/stage_layers", "passes*layers", "hidden_share", note)
    note = "Each layer's weights: once in a step with ZeRO 2, and with ZeRO 3 for both passes of every microbatch."
    count, hidden = "IF(zero_stage=3,2*passes*layers,stage_layers)", f"IF(zero_stage=3,hidden_share,{once})"
    write("all-gather", "zero_stage>=2", "weight_bits/8/stage_layers", count, hidden, note)


def write_budget(plan: Plan, rate: Lines) -> None:
    """`rate` is in tokens a second."""
    plan.warn(
        "N(train_tokens)/(batch*context)>1E7",
        "That is {ROUND(N(train_tokens)/(batch*context)/1E6,0)} million steps. "
        "Long runs take millions of tokens in each: try a batch of {ROUNDUP(2^22/context,0)}.",
    )
    note = "For train_tokens, on Parameters. Checkpoints, evaluations and restarts come on top."
    time = Figure("train_time", "Training time", "days", note, headline=True)
    days = plan.figure(time, lambda tokens: f"train_tokens/{tokens}/86400", rate, ["train_tokens"])
    used = Figure("device_hours", "Device-hours", None, "The training time in hours, times the devices.")
    hours = plan.figure(used, lambda each: f"24*{each}*devices", days)
    note = "It uses the price per hour on the Machines sheet."
    cost = Figure("train_cost", "Training cost", None, note, headline=True)
    plan.figure(cost, lambda each: f"{each}*machine_price", hours, ["machine_price"])


def questions(values: Values) -> tuple[SearchSetup, ...]:
    """The batch is a target and never varied, since it changes what is learned. ZeRO 0 never beats ZeRO 1."""
    model = values[MODEL]
    vary = (
        Varied("tp", "1,2,4,8"),
        Varied("cp", "1,4" if model.experts else "1,2,4,8"),
        Varied("pp", "1,2,4,8,16"),
        *[Varied("ep", "1,8,32,64")] * bool(model.experts),
        Varied("dp", _REPLICAS),
        Varied("zero", "1,3" if model.experts else "1,2,3"),
        Varied("microbatch", "1,2,4"),
        Varied("interleave", "1,2,4" if model.layers % 5 else "1,2,5"),
        Varied("recompute", "none,full" if values["attention"] == "fused" else "none,selective,full"),
    )
    fastest = SearchSetup(
        vary,
        (Condition("devices", AT_MOST),),
        Aim("expected_step_time", False),
        x=Aim("devices", False),
        y=Aim("expected_step_time", False),
        title="The fastest layout on a number of devices",
        targets=("batch", "context", "train_tokens"),
        shown=("expected_train_time", "expected_train_cost", "expected_mfu", "memory_per_device"),
    )
    return (fastest,)
