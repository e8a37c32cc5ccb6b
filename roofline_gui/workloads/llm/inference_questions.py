"""The usual searches for a language model that is served or run. The user types only the targets and the prices."""

from dataclasses import replace

from roofline_gui.document.searches import AT_LEAST, AT_MOST, Aim, Condition, SearchSetup, Varied
from roofline_gui.workloads.llm.passes import phase_of
from roofline_gui.workloads.llm.serving_options import has_two_pools, is_served, speculates
from roofline_gui.workloads.options import MODEL, Values

_FIRST_TOKEN = "expected_time_to_first_token"
_EACH_USER = "expected_tokens_per_second_per_user"
_EACH_DEVICE = "expected_tokens_per_second_per_device"
_DEVICES = "expected_devices_needed"
_TOKEN_COST = "expected_cost_per_million_tokens"
_GROUPS = "1,2,4,8,16,32,72"
_WIDE_BATCHES = ",".join(map(str, sorted({size << power for size in (1, 3) for power in range(14)})))
"""Two to each doubling, since a batch that many replicas share runs into thousands."""


def _layouts(values: Values) -> tuple[Varied, ...]:
    """Replicas are varied only where they share experts: otherwise more of them only make a larger copy."""
    experts = bool(values[MODEL].experts)
    more = [Varied("prefill_tp", "1,2,4,8")] * has_two_pools(values)
    more += [Varied("draft_length", "1,2,4,6")] * speculates(values)
    if experts:
        groups = Varied("ep", _GROUPS), Varied("dp", _GROUPS)
        return Varied("tp", "1,2,4,8"), *groups, Varied("batch", _WIDE_BATCHES), *more
    return Varied("tp", "1,2,4,8,16"), Varied("batch", _WIDE_BATCHES if more else "1:1024:1"), *more


def inference_questions(values: Values) -> tuple[SearchSetup, ...]:
    first, speed = Condition(_FIRST_TOKEN, AT_MOST), Condition(_EACH_USER, AT_LEAST)
    whole = Condition("expected_step_time", AT_MOST)
    where = {"prefill": (first,), "decode": (speed,), "forward": (whole,)}.get(phase_of(values), (first, speed))
    most = SearchSetup(
        _layouts(values),
        where,
        Aim(_EACH_DEVICE, True),
        x=Aim(where[-1].result, where[-1] is speed),
        y=Aim(_EACH_DEVICE, True),
        title="The most tokens from each device",
        shown=("memory_per_device",),
    )
    cheapest = replace(most, goal=Aim(_TOKEN_COST, False), title="The cheapest tokens")
    if not is_served(values):
        return most, cheapest
    fleet = replace(
        most, targets=("request_rate", "context", "output"), shown=(_DEVICES, _TOKEN_COST, "memory_per_device")
    )
    sized = (
        replace(fleet, goal=Aim("expected_cost_per_hour", False), title="The cheapest fleet for a request rate"),
        replace(fleet, goal=Aim(_DEVICES, False), title="The fewest devices for a request rate"),
    )
    return *sized, most
