"""The Summary lines of a language model: its size and its speed."""

from roofline_gui.document.workloads import Better
from roofline_gui.workloads.llm import serving, training
from roofline_gui.workloads.llm.groups import Stack
from roofline_gui.workloads.llm.groups.group import total
from roofline_gui.workloads.llm.memory import write_memory
from roofline_gui.workloads.llm.passes import Pass
from roofline_gui.workloads.llm.sizes import all_parameters
from roofline_gui.workloads.options import MODEL
from roofline_gui.workloads.plan import Figure, Lines, Plan, times

_PEAK = "Calculator!$B$2"
"""Before derating, as MFU is defined."""
_ACTIVE_EXPERTS = "expert_params*active_experts/experts"


def write_summary(plan: Plan, phase: str, served: serving.Served | None) -> None:
    stack = Stack(Pass.of(plan.values, "decode" if phase in ("request", "serve") else phase))
    note = "All the parameters of the language model."
    parameters = plan.fact("parameters", "Parameters", all_parameters(stack), None, note)
    note = "The parameters that one token uses, embeddings included."
    plan.fact("active_parameters", "Active parameters", all_parameters(stack, _ACTIVE_EXPERTS), None, note)
    if stack.model.vision_params:
        note = "They come on top of the parameters above, and count in the memory. Their work is left out."
        parameters += "+" + plan.fact("vision_parameters", "Vision tower's parameters", "vision_params", None, note)
    size = times(parameters, "weight_bits/8")
    plan.fact("weight_bytes", "Weights", size, "B", "The size of one copy of the whole model.")
    write_memory(plan, stack, served)
    _write_speed(plan, phase, served)


def _flops(plan: Plan, phase: str, prefix: str = "") -> str:
    """What one step needs over all devices. `prefix` is before the names that are that step's own."""
    stack = Stack(Pass.of(plan.values, phase))
    experts, products = _ACTIVE_EXPERTS * bool(stack.model.experts), stack.sum(lambda group: group.products(prefix))
    return times("6" if phase == "train" else "2", "batch", stack.run.brought, total("layer_params", experts, products))


def _write_waits(plan: Plan, phase: str, step: Lines) -> None:
    first = Figure("time_to_first_token", "Time to first token", "ms", "The time for the whole batch.", headline=True)
    later = Figure(
        "time_per_token", "Time per token", "ms", "How long a user waits for each token after the first.", headline=True
    )
    if phase == "request":
        plan.part_time(first, "prefill", "1", step)
        plan.part_time(later, "decode", "output-1", step)
    elif phase in ("prefill", "decode"):
        plan.figure(first if phase == "prefill" else later, lambda time: time, step)


def _write_rates(plan: Plan, phase: str, step: Lines) -> Lines:
    model = plan.values[MODEL]
    read = "encoder_tokens" if phase != "train" and model.encoder_layers else "context"
    tokens = {"decode": "batch", "request": "batch*output"}.get(phase, f"batch*{read}")
    note = f"Tokens {'generated' if phase in ('decode', 'request') else 'read'}, in total."
    has_budget = plan.values.get("train_tokens") is not None
    counts_inputs = not (model.decodes or has_budget)
    leads = not (has_budget or counts_inputs)
    whole = Figure("tokens_per_second", "Throughput", "tokens/s", note, Better.HIGHER, headline=leads)
    if counts_inputs:
        inputs = "images" if model.patch else "sequences"
        figure = Figure(f"{inputs}_per_second", "Throughput", f"{inputs}/s", "In total.", Better.HIGHER, headline=True)
        plan.figure(figure, lambda time: f"1000*batch/{time}", step)
        whole = whole._replace(label="Throughput in tokens")
    rate = plan.figure(whole, lambda time: f"1000*{tokens}/{time}", step)
    each = "sequence" if phase in ("train", "forward") else "user"
    label, note = f"Rate per {each}", f"The throughput divided by the number of {each}s."
    if phase == "request":
        label, note = (
            "Rate per user{}, with prefill",
            "It counts the wait for the first token, unlike time per token.",
        )
    per_user = Figure("tokens_per_second_per_user", label, "tokens/s", note, Better.HIGHER, phase == "decode")
    plan.figure(per_user, lambda all_users: f"{all_users}/batch", rate)
    note = "The throughput divided by the number of devices."
    per_device = Figure("tokens_per_second_per_device", "Rate per device", "tokens/s", note, Better.HIGHER)
    plan.figure(per_device, lambda all_devices: f"{all_devices}/devices", rate)
    return rate


def _write_speed(plan: Plan, phase: str, served: serving.Served | None) -> None:
    whole_request = phase in ("request", "serve")
    step = plan.whole_time("step_time", "Request time" if whole_request else "Step time", phase in ("train", "forward"))
    if served:
        each_device, fleet = serving.write_speed(plan, served, step)
    else:
        _write_waits(plan, phase, step)
        rate = _write_rates(plan, phase, step)
    if phase == "train":
        training.write_budget(plan, rate)
    plan.fact(
        "pipeline_bubble",
        "Pipeline bubble",
        "100*MAX(0,1-microbatches*stage_layers/(passes*layers))",
        "%",
        "The time in which the largest stage waits. The rows' counts include it; MFU counts it as idle.",
        better=Better.LOWER,
    )

    if whole_request:
        flops = f"({_flops(plan, 'prefill', 'prefill_')}+(output-1)*{_flops(plan, 'decode')})"
    else:
        flops = _flops(plan, phase)
    work = plan.fact(
        "model_flops",
        "Model FLOPs in a step",
        f"{flops}/1E9",
        "GFLOP",
        "Over all devices, without recomputation. Scores that the rows skip are not counted.",
    )
    note = "Model FLOPs as a share of what the devices' full peak could do in the step, waits included."
    mfu = Figure("mfu", "MFU", "%", note, Better.HIGHER, headline=phase == "train")
    if served:
        each_token = f"{work}/(batch*output)"
        plan.figure(mfu, lambda tokens: f"100*{each_token}*{tokens}/(1000*{_PEAK})", each_device, [_PEAK])
    else:
        plan.figure(mfu, lambda time: f"100*{work}/({time}*devices*{_PEAK})", step, [_PEAK])
    plan.fact(
        "achieved_mfu",
        "Achieved MFU",
        f'IF(MIN(measured_step,{_PEAK})>0,100*{work}/(measured_step*devices*{_PEAK}),"")',
        "%",
        "Type a step time that was measured on this machine into measured_step, on Parameters.",
        ["measured_step", _PEAK],
        better=Better.HIGHER,
    )
    if served:
        serving.write_costs(plan, each_device, fleet)
        return
    note = "A rough estimate: all devices at rated power."
    energy = Figure("energy_per_million_tokens", "Energy per million tokens", "kJ", note)
    plan.figure(energy, lambda tokens: f"devices*machine_power/{tokens}*1000", rate, ["machine_power"])
    note, generates = "It uses the price per hour on the Machines sheet.", phase in ("decode", "request")
    cost = Figure("cost_per_million_tokens", "Cost per million tokens", None, note, headline=generates)
    plan.figure(cost, lambda tokens: f"devices*machine_price/3600/{tokens}*1E6", rate, ["machine_price"])
