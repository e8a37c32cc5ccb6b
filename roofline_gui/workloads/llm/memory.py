"""The Summary lines of a language model's memory: its cache and state, and what the fullest device holds."""

from roofline_gui.document.workloads import Better
from roofline_gui.workloads.llm import offload, training
from roofline_gui.workloads.llm.groups import Stack
from roofline_gui.workloads.llm.groups.group import total
from roofline_gui.workloads.llm.serving import Served
from roofline_gui.workloads.llm.serving_options import has_two_pools, speculates
from roofline_gui.workloads.llm.sizes import held
from roofline_gui.workloads.plan import Plan, term, times

_OWN_TOKENS = "cached-shared_prefix"


def write_memory(plan: Plan, stack: Stack, served: Served | None) -> None:
    _write_sequences(plan, stack, bool(served))
    run, trains = stack.run, stack.run.phase == "train"

    def part(key: str, label: str, bits: str, note: str = "What the fullest device holds.") -> str:
        return plan.fact(f"{key}_bytes_per_device", f"{label} per device", f"{term(bits)}/8/1E9", "GB", note)

    weights = f"{training.HELD_WEIGHTS}*weight_bits" if trains else f"(1-offload)*{held(stack).bits}"
    fixed, state = [part("weight", "Weights", weights)], stack.local_state_bits()
    if trains:
        fixed.append(part("gradient", "Gradients", f"{training.HELD_GRADIENTS}*gradient_bits"))
        fixed.append(part("optimizer", "Optimiser state", "updated_params*optimizer_bits"))
        note = "Kept for the backward pass by the first stage, with sequence parallelism and no dropout."
        growing = [part("activation", "Activations", _training_bits(plan, stack), note)]
    elif not run.caches:
        note = "Those of one layer, and the head's output."
        growing = [part("activation", "Activations", _forward_bits(stack), note)]
    else:
        cache = stack.local_cache_bits(_OWN_TOKENS if served else "cached")
        if served:
            prefix = cache and f"{stack.local_cache_bits('cached')}-{cache}"
            fixed.append(part("prefix", "Shared prefix", total(prefix, state and f"IF(shared_prefix>0,{state},0)")))
        growing = [part("kv", "KV cache", f"replica_batch*{cache or 0}")]
        if state and speculates(plan.values) and stack.model.recurrence:
            note = "With a state for each drafted token, to go back to."
            growing.append(part("state", "State", f"replica_batch*(draft_length+1)*{state}", note))
        elif state:
            growing.append(part("state", "State", f"replica_batch*{state}"))
    needed, note = total(*fixed, *growing), "The sum of the parts above."
    if served and has_two_pools(plan.values):
        reading = served.in_prefill(total(weights, stack.local_cache_bits(run.length), state))
        reading = part("prefill", "Prefill pool's memory", reading, "Its weights, and one prompt's cache.")
        needed, note = f"MAX({needed},{reading})", "That of the fuller pool."
    memory = plan.fact("memory_per_device", "Memory per device", needed, "GB", note, better=Better.LOWER, headline=True)
    usable = _write_fit(plan, stack, memory)
    room = f"MAX(0,{'-'.join([usable, *fixed])})/{term(total(*growing))}"
    if trains:
        key, label, most = "max_microbatch", "Largest microbatch that fits", f"INT({room}*sequences)"
        note = "With as many microbatches in flight as now. A larger batch only takes more of them."
    else:
        most = f"dp*INT({room}*{'replica_batch' if run.caches else 'sequences'})"
        key, label, note = "max_batch", "Largest batch that fits", "Counted over all devices together."
    plan.fact(key, label, most, None, note, [usable], better=Better.HIGHER)


def _write_sequences(plan: Plan, stack: Stack, is_served: bool) -> None:
    def in_bytes(elements: str) -> str:
        return times(elements, "kv_bits/8") if elements and stack.run.caches else "0"

    def cache(length: str) -> str:
        return stack.sum(lambda group: group.cache(length))

    if stack.run.phase == "train":
        plan.fact("kv_bytes", "KV cache", "0", "B", "Training keeps no KV cache.")
    else:
        if whole := cache("cached"):
            whole = total(whole, times("batch-1", cache(_OWN_TOKENS))) if is_served else times("batch", whole)
        note = "The size of one copy, for the whole batch at its last step."
        plan.fact("kv_bytes", "KV cache", in_bytes(whole), "B", note)
        per_token = in_bytes(stack.sum(lambda group: group.cache_for_token()))
        note = "Each token adds this much, until a sliding window drops it."
        plan.fact("kv_bytes_per_token", "KV cache for one token", per_token, "B", note)
    state = stack.sum(lambda group: group.state_bits())
    note = "For the whole batch: what recurrent layers keep, or the keys and values of an encoder's output."
    plan.fact("state_bytes", "State", f"{times('batch', state)}/8" if state and stack.run.caches else "0", "B", note)


def _write_fit(plan: Plan, stack: Stack, memory: str) -> str:
    """Returns the address of the usable memory."""
    usable = plan.fact(
        "usable_memory",
        "Usable memory",
        'IF(machine_capacity>0,machine_capacity*(1-reserve),"")',
        "GB",
        "The device's memory minus the reserve. Blank if the machine gives no capacity.",
        ["machine_capacity"],
    )
    fits = f"{memory}<={usable}"
    if stack.run.phase != "train":
        fits = f"AND({fits},{offload.write_host_bytes(plan, held(stack))})"
        if not has_two_pools(plan.values):
            offload.write_least_offload(plan, held(stack), memory, usable)
    note = "Whether the memory per device is within the usable memory."
    plan.fact("fits", "Fits", fits, None, note, [usable], better=Better.HIGHER, headline=True)
    plan.warn(
        f"AND(ISNUMBER({usable}),{memory}>N({usable}))",
        f"It does not fit: a device needs {{ROUND({memory},1)}} GB and has {{ROUND({usable},1)}} GB to use.",
    )
    return usable


def _kept(stack: Stack) -> str:
    """Each kernel's input is kept, as in Korthikanti et al. 2022, but for the masks of dropout."""
    return total(f"{2 * stack.blocks}*hidden/tp", stack.average(lambda group: group.kept()))


def _training_bits(plan: Plan, stack: Stack) -> str:
    encoder = (group.averaged(group.kept()) for group in stack.encoder)
    note = "Elements that a layer keeps for one token, on one device."
    plan.define("layer_activations", total(_kept(stack), *encoder), note)
    plan.define(
        "layers_in_flight",
        "stage_layers*MIN(microbatches,pp+IF(interleave>1,(pp-1)/interleave,0))",
        "Forward passes through a layer that the first stage holds before its first backward pass.",
    )
    inputs = total("layers_in_flight", *(f"encoder_layers*encoder_tokens/{stack.run.length}" for _ in stack.encoder))
    layers = f'IF(recompute="full",{term(inputs)}*hidden/tp+layer_activations,layers_in_flight*layer_activations)'
    logits = stack.head.kept()
    return f"tokens*({total(layers, logits and f'IF(pp=1,{logits},0)')})*act_bits"


def _forward_bits(stack: Stack) -> str:
    scores = "2*local_heads*keys" * bool(stack.model.attention_layers and not stack.run.fused)
    layer = total(_kept(stack), scores, *(group.kept() for group in stack.encoder))
    return times("tokens", total(layer, stack.head.kept()), "act_bits")
