"""Continuous batching: `batch` users, each of whom sends a new request when the last one ends.

The rows are all that one request waits for, so they add up to its time. They are the model's own steps, repeated, and
nothing here knows what kinds of layer those have.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from roofline_gui.document.workloads import Better
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import renamed
from roofline_gui.workloads.llm.groups import Stack
from roofline_gui.workloads.llm.groups.group import total
from roofline_gui.workloads.llm.passes import Pass
from roofline_gui.workloads.llm.serving_options import has_two_pools, speculates
from roofline_gui.workloads.options import MODEL
from roofline_gui.workloads.plan import Figure, Lines, Plan

WriteStep = Callable[[Plan, str, str], None]
"""Takes a phase, and the formula for the tokens that each sequence brings to the step."""


@dataclass(frozen=True)
class Served:
    prefill_names: Mapping[str, str]
    """What the document calls the names that differ in the prefill."""

    def in_prefill(self, expression: str) -> str:
        return renamed(Formula("=" + expression), self.prefill_names).text[1:]


def write_rows(plan: Plan, write_step: WriteStep) -> Served:
    plan.refuse("output<2", "A request needs an output of 2 or more: prefill gives the first token.")
    plan.refuse("shared_prefix>=context", "shared_prefix must be less than the {context} tokens of a prompt.")
    plan.refuse("utilisation>1", "utilisation is a share of the capacity, at most 1.")
    plan.refuse(
        'IF(ISNUMBER(request_rate),request_rate<=0,request_rate<>"")',
        "request_rate must be a number above zero, or blank.",
    )
    _write_decode(plan, write_step)

    def write_prompts(prompts: Plan) -> None:
        if has_two_pools(plan.values):
            replicas = "ep/GCD(ep,tp)" if plan.values[MODEL].experts else "1"
            prompts.define("dp", replicas, "Replicas in the smallest group of the prefill pool.")
            prompts.define("batch", "dp", "Each replica reads one prompt at a time.")
        prompts.define("microbatch", 1, "Prompts arrive one at a time.")
        write_step(prompts, "prefill", Pass.of(plan.values, "prefill").brought)

    own = {key: f"prefill_{key}" for key in ("tp", "ep") if f"prefill_{key}" in plan.values}
    served = Served(plan.begin_with("prefill", write_prompts, own))
    if has_two_pools(plan.values):
        _write_transfer(plan, served)
    return served


def _write_decode(plan: Plan, write_step: WriteStep) -> None:
    plan.part = "decode"
    if not speculates(plan.values):
        plan.repeats = "output-1"
        write_step(plan, "decode", "1")
        return
    plan.refuse("acceptance>1", "acceptance is a chance, at most 1.")
    plan.refuse("draft_cost>1", "draft_cost is a share of a decode step, at most 1.")
    plan.refuse("MOD(draft_length,1)>0", "draft_length must be a whole number.")
    plan.define(
        "tokens_per_step",
        "IF(acceptance<1,(1-acceptance^(draft_length+1))/(1-acceptance),draft_length+1)",
        "The drafted tokens that are kept, and one of the model's own (Leviathan et al. 2023).",
    )
    plan.define("decode_steps", "MAX(1,(output-1)/tokens_per_step)", "In one request.")
    plan.repeats = "decode_steps"
    write_step(plan, "decode", "draft_length+1")

    def write_draft(draft: Plan) -> None:
        draft.repeats = "decode_steps*draft_length*draft_cost"
        write_step(draft, "decode", "1")

    plan.begin_with("draft", write_draft)


def _write_transfer(plan: Plan, served: Served) -> None:
    stack = Stack(Pass.of(plan.values, "prefill"))
    cache = total(stack.local_cache_bits(stack.run.brought), stack.local_state_bits())
    plan.part, plan.phase, plan.repeats = "transfer", "", "1"
    note = "One prompt's cache goes to the decode pool, all devices at once. The one with the most sets the time."
    plan.collective(
        "cache transfer", "send", f"MAX({cache},{served.in_prefill(cache)})/8", "2", "pool_distance", "1", note
    )


def write_speed(plan: Plan, served: Served, request: Lines) -> tuple[Lines, Lines]:
    """Returns the throughput for each device, and the devices needed."""
    passes, apart = served.in_prefill("passes"), has_two_pools(plan.values)
    steps, per_token = ("decode_steps", "*decode_steps/(output-1)") if speculates(plan.values) else ("output-1", "")

    def part(key: str, label: str, note: str, name: str, count: str) -> Lines:
        return plan.part_time(Figure(key, label, "ms", note), name, count, request)

    prompt = part("prefill_time", "Prefill of one prompt", "With no other work beside it.", "prefill", passes)
    step = part("decode_step_time", "Decode step", "For the whole batch, with no prompt in between.", "decode", steps)
    if speculates(plan.values):
        draft = part("draft_time", "Drafting for a step", "All of one step's drafted tokens.", "draft", steps)
        both = Figure("drafted_step_time", "Step with its drafting", "ms", "It gives tokens_per_step tokens.")
        step = plan.figure(both, lambda checking, drafting: f"{checking}+{drafting}", step, also=[draft])

    note = "Without queueing: one prompt's prefill, and " + (
        "its cache's transfer." if apart else "the step in progress."
    )
    first = Figure("time_to_first_token", "First token{} (no queue)", "ms", note, headline=True)
    note = "The wait for each token after the first" + ("." if apart else ", with the other users' prefills.")
    later = Figure("time_per_token", "Time per token", "ms", note, headline=True)
    note = "What tp × pp × dp devices finish with batch users."
    finished = Figure("requests_per_second", "Requests served", "requests/s", note, Better.HIGHER)
    if apart:
        sent = part("transfer_time", "Transfer of one cache", "From the prefill pool to the other.", "transfer", "1")
        plan.figure(first, lambda p, t: f"{p}+{t}", prompt, also=[sent])
        wait = plan.figure(later, lambda d: f"{d}{per_token}", step)
        requests = plan.figure(finished, lambda each: f"1000*batch/({each}*(output-1))", wait)
    else:
        plan.figure(first, lambda p, d: f"{p}+IF(replica_batch>1,{d},0)", prompt, also=[step])
        wait = plan.figure(later, lambda d, p: f"{d}{per_token}+({passes}-1)*{p}/(output-1)", step, also=[prompt])
        requests = plan.figure(finished, lambda time: f"1000*batch/{time}", request)

    sized = plan.values["request_rate"] is not None
    made = Figure("tokens_per_second", "Throughput", "tokens/s", "Tokens generated.", Better.HIGHER, not sized)
    rate = plan.figure(made, lambda each: f"{each}*output", requests)
    note = "After the first token: one over the time per token."
    speed = Figure("tokens_per_second_per_user", "Rate per user", "tokens/s", note, Better.HIGHER)
    plan.figure(speed, lambda time: f"1000/{time}", wait)
    note = f"The throughput divided by the number of devices{', those for prefill included' * apart}."
    share = Figure("tokens_per_second_per_device", "Rate per device", "tokens/s", note, Better.HIGHER)
    note = "For request_rate at the stated utilisation, in whole copies of this layout."
    needed = Figure("devices_needed", "Devices needed", None, note, headline=True)

    def copies(each: str) -> str:
        return f"devices*ROUNDUP(request_rate/utilisation/{each},0)"

    if not apart:
        each_device = plan.figure(share, lambda tokens: f"{tokens}/devices", rate)
        return each_device, plan.figure(needed, copies, requests, ["request_rate"])

    group, replicas = served.in_prefill("devices"), served.in_prefill("dp")
    note = "A group reads the next prompt while it sends the last one's cache."
    reading = plan.figure(
        Figure("prompts_per_second", "Prompts of one prefill group", "requests/s", note, Better.HIGHER),
        lambda p, t: f"1000*{replicas}/MAX({p}*stage_layers/layers,{t})",
        prompt,
        also=[sent],
    )
    note = "The ratio of the pools at which neither waits for the other."
    ratio = plan.figure(
        Figure("pool_ratio", "Prefill devices for each decode device", None, note),
        lambda made, read: f"{made}/devices/({read}/{group})",
        requests,
        also=[reading],
    )
    each_device = plan.figure(share, lambda tokens, more: f"{tokens}/devices/(1+{more})", rate, also=[ratio])
    readers = plan.figure(
        needed._replace(key="prefill_devices_needed", label="Devices for prefill", headline=False),
        lambda read: f"{group}*ROUNDUP(request_rate/utilisation/{read},0)",
        reading,
        ["request_rate"],
    )
    fleet = plan.figure(needed, lambda each, more: f"{copies(each)}+{more}", requests, ["request_rate"], [readers])
    return each_device, fleet


def write_costs(plan: Plan, each_device: Lines, fleet: Lines) -> None:
    note = "A rough estimate: devices at full load and rated power."
    energy = Figure("energy_per_million_tokens", "Energy per million tokens", "kJ", note)
    plan.figure(energy, lambda tokens: f"machine_power/{tokens}*1000", each_device, ["machine_power"])
    hourly = Figure("cost_per_hour", "Cost per hour", None, "The devices needed, at the price on the Machines sheet.")
    plan.figure(hourly, lambda devices: f"{devices}*machine_price", fleet, ["machine_price"])

    def per_million(tokens: str, devices: str) -> str:
        return f"machine_price/3600*1E6*IF(ISNUMBER(request_rate),{devices}/(request_rate*output),1/{tokens})"

    note = "For tokens generated: of the whole fleet where request_rate is given, and otherwise at full load."
    cost = Figure("cost_per_million_tokens", "Cost per million tokens", None, note, headline=True)
    plan.figure(cost, per_million, each_device, ["machine_price"], [fleet])
