"""The Summary lines of a language model: its size, its memory on one device, and its speed."""

from roofline_gui.document.workloads import Better
from roofline_gui.workloads.llm import offload, serving, training
from roofline_gui.workloads.llm.serving_options import has_two_pools
from roofline_gui.workloads.llm.sizes import dense_layers, head_dims, local_cache_bits, mlp_matrices, over_layers
from roofline_gui.workloads.plan import Figure, Lines, Plan, term, times
from roofline_gui.workloads.shapes import Transformer

_PEAK = "Calculator!$B$2"
"""Before derating, as MFU is defined."""


def write_summary(plan: Plan, model: Transformer, phase: str, served: serving.Served | None) -> None:
    total = "layer_params+table_params" + ("+expert_params" if model.experts else "")
    used = "layer_params" + ("+expert_params*active_experts/experts" if model.experts else "")
    parameters = plan.fact("parameters", "Parameters", total, None, "All the parameters of the language model.")
    plan.fact(
        "active_parameters",
        "Active parameters",
        f"{used}+table_params",
        None,
        "The parameters that one token uses, embeddings included.",
    )
    plan.fact("weight_bytes", "Weights", f"{parameters}*weight_bits/8", "B", "The size of one copy of the whole model.")
    _write_memory(plan, model, phase, served)
    _write_speed(plan, model, phase, used, served)


def _write_memory(plan: Plan, model: Transformer, phase: str, served: serving.Served | None) -> None:
    if phase == "train":
        plan.fact("kv_bytes", "KV cache", "0", "B", "Training keeps no KV cache.")
    else:
        width = "kv_rank+rope_dim" if model.kv_rank else "2*kv_heads*head_dim"
        slots = over_layers(model, "cached", "MIN(cached,window)")
        whole = times("batch", slots, width, "kv_bits/8")
        if served:
            own = over_layers(model, "cached-shared_prefix", "MIN(cached-shared_prefix,window)")
            whole = times(f"{slots}+{times('batch-1', own)}", width, "kv_bits/8")
        plan.fact("kv_bytes", "KV cache", whole, "B", "The size of one copy, for the whole batch at its last step.")
        per_token = times("layers", width, "kv_bits/8")
        plan.fact(
            "kv_bytes_per_token",
            "KV cache for one token",
            per_token,
            "B",
            "Each token adds this much, until a sliding window drops it.",
        )

    def part(key: str, label: str, bits: str, note: str = "What the fullest device holds.") -> str:
        return plan.fact(f"{key}_bytes_per_device", f"{label} per device", f"{term(bits)}/8/1E9", "GB", note)

    weights = (training.HELD_WEIGHTS if phase == "train" else "(1-offload)*local_params") + "*weight_bits"
    fixed = [part("weight", "Weights", weights)]
    if phase == "train":
        fixed.append(part("gradient", "Gradients", f"{training.HELD_GRADIENTS}*gradient_bits"))
        fixed.append(part("optimizer", "Optimiser state", "updated_params*optimizer_bits"))
        note = "Kept for the backward pass by the first stage, with sequence parallelism and no dropout."
        growing = part("activation", "Activations", _activation_bits(plan, model), note)
    else:
        cache = local_cache_bits(model, "cached-shared_prefix" if served else "cached")
        if served:
            fixed.append(part("prefix", "Shared prefix", f"{local_cache_bits(model, 'cached')}-{cache}"))
        growing = part("kv", "KV cache", f"replica_batch*{cache}")
    held, note = "+".join([*fixed, growing]), "The sum of the parts above."
    if served and has_two_pools(plan.values):
        reading = served.in_prefill(f"{weights}+{local_cache_bits(model, 'context')}")
        reading = part("prefill", "Prefill pool's memory", reading, "Its weights, and one prompt's cache.")
        held, note = f"MAX({held},{reading})", "That of the fuller pool."
    memory = plan.fact(
        "memory_per_device",
        "Memory per device",
        held,
        "GB",
        note,
        better=Better.LOWER,
        headline=True,
    )
    usable = plan.fact(
        "usable_memory",
        "Usable memory",
        'IF(machine_capacity>0,machine_capacity*(1-reserve),"")',
        "GB",
        "The device's memory minus the reserve. Blank if the machine gives no capacity.",
        ["machine_capacity"],
    )
    fits = f"{memory}<={usable}"
    if phase != "train":
        fits = f"AND({fits},{offload.write_host_bytes(plan)})"
    if phase != "train" and not has_two_pools(plan.values):
        offload.write_least_offload(plan, memory, usable)
    plan.fact(
        "fits",
        "Fits",
        fits,
        None,
        "Whether the memory per device is within the usable memory.",
        [usable],
        better=Better.HIGHER,
        headline=True,
    )
    plan.warn(
        f"AND(ISNUMBER({usable}),{memory}>N({usable}))",
        f"It does not fit: a device needs {{ROUND({memory},1)}} GB and has {{ROUND({usable},1)}} GB to use.",
    )
    room = f"MAX(0,{'-'.join([usable, *fixed])})/{growing}"
    if phase == "train":
        note = "With as many microbatches in flight as now. A larger batch only takes more of them."
        plan.fact(
            "max_microbatch",
            "Largest microbatch that fits",
            f"INT({room}*sequences)",
            None,
            note,
            [usable],
            better=Better.HIGHER,
        )
    else:
        most = f"dp*INT({room}*replica_batch)"
        plan.fact(
            "max_batch",
            "Largest batch that fits",
            most,
            None,
            "Counted over all devices together.",
            [usable],
            better=Better.HIGHER,
        )


def _activation_bits(plan: Plan, model: Transformer) -> str:
    """Each kernel's input is kept, as in Korthikanti et al. 2022, but for the masks of dropout."""
    if model.kv_rank:
        kept = ["4*hidden/tp", "2*local_heads*(head_dim+rope_dim+value_dim)"]
    else:
        kept = ["4*hidden/tp", "2*(local_heads+local_kv_heads)*head_dim"]
    matrices, share = mlp_matrices(model), f"*{dense_layers(model)}/layers" if model.experts else ""
    if model.ffn:
        kept.append(f"{matrices}*ffn/tp{share}")
    if model.experts:
        shared = f"+{matrices}*shared_ffn" if model.shared_ffn else ""
        kept.append(f"(active_experts*({matrices}*expert_ffn+hidden){shared})/tp*expert_layers/layers")
    if plan.values["attention"] == "standard":
        kept.append(f'IF(recompute="none",local_heads*{term(over_layers(model, "keys", "window_keys"))}/layers,0)')
    plan.define("layer_activations", "+".join(kept), "Elements that a layer keeps for one token, on one device.")
    plan.define(
        "layers_in_flight",
        "stage_layers*MIN(microbatches,pp+IF(interleave>1,(pp-1)/interleave,0))",
        "Forward passes through a layer that the first stage holds before its first backward pass.",
    )
    layers = 'IF(recompute="full",layers_in_flight*hidden/tp+layer_activations,layers_in_flight*layer_activations)'
    return f"tokens*({layers}+IF(pp=1,vocab/tp,0))*act_bits"


def _flops(model: Transformer, phase: str, used_parameters: str, prefix: str = "", read: str = "context") -> str:
    """What one step needs over all devices. `prefix` is before the names that are that step's own."""
    key_dim, value_dim = head_dims(model, phase)
    attention = times("heads", f"{key_dim}+{value_dim}", over_layers(model, f"{prefix}keys", f"{prefix}window_keys"))
    head = f"vocab*hidden/{read}" if phase == "prefill" else "vocab*hidden"
    tokens = "batch" if phase == "decode" else f"batch*{read}"
    return f"{6 if phase == 'train' else 2}*{tokens}*({used_parameters}+{head}+{attention})"


def _write_waits(plan: Plan, phase: str, step: Lines) -> None:
    first = Figure("time_to_first_token", "Time to first token", "ms", "The time for the whole batch.", headline=True)
    later = Figure(
        "time_per_token", "Time per token", "ms", "How long a user waits for each token after the first.", headline=True
    )
    if phase == "request":
        plan.part_time(first, "prefill", "1", step)
        plan.part_time(later, "decode", "output-1", step)
    elif phase != "train":
        plan.figure(first if phase == "prefill" else later, lambda time: time, step)


def _write_rates(plan: Plan, phase: str, step: Lines) -> Lines:
    tokens = {"decode": "batch", "request": "batch*output"}.get(phase, "batch*context")
    note = f"Tokens {'generated' if phase in ('decode', 'request') else 'read'}, in total."
    has_budget = plan.values.get("train_tokens") is not None
    total = Figure("tokens_per_second", "Throughput", "tokens/s", note, Better.HIGHER, headline=not has_budget)
    rate = plan.figure(total, lambda time: f"1000*{tokens}/{time}", step)
    each = "sequence" if phase == "train" else "user"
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


def _write_speed(
    plan: Plan, model: Transformer, phase: str, used_parameters: str, served: serving.Served | None
) -> None:
    whole_request = phase in ("request", "serve")
    step = plan.whole_time("step_time", "Request time" if whole_request else "Step time", phase == "train")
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
        read = term(serving.NEW_TOKENS) if served else "context"
        prompt = _flops(model, "prefill", used_parameters, "prefill_", read)
        token = _flops(model, "decode", used_parameters)
        flops = f"({prompt}+(output-1)*{token})"
    else:
        flops = _flops(model, phase, used_parameters)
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
