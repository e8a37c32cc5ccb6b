"""What `phase=serve` asks for, beside the options of a request."""

from roofline_gui.document import levers
from roofline_gui.workloads.options import MODEL, Option, Values


def is_served(values: Values) -> bool:
    return bool(values["phase"] == "serve")


def speculates(values: Values) -> bool:
    return values.get("speculative") == "yes"


def has_two_pools(values: Values) -> bool:
    return values.get("pools") == "separate"


LOAD = (
    Option(
        "request_rate",
        "The load to size a fleet for, such as 5 or 2000/min. It may stay blank.",
        None,
        (0.1, 10000),
        whole=False,
        when=is_served,
        label="Requests/s",
        knob=True,
    ),
)

SERVING = (
    Option(
        "utilisation",
        "How much of the fleet's capacity that load may take: 0.8 is 80%. The rest keeps queues short.",
        0.8,
        (0.1, 1),
        whole=False,
        maximum=1,
        when=is_served,
        label="Utilisation",
    ),
    Option(
        "shared_prefix",
        "Tokens at the start of every prompt that are the same, and already in the cache.",
        0,
        (0, 32768),
        zero_allowed=True,
        when=is_served,
        label="Shared prefix",
    ),
    Option(
        "speculative",
        "Whether a small model drafts tokens, which one step of this model then checks together.",
        "no",
        choices=("no", "yes"),
        when=is_served,
        label="Speculative decoding",
    ),
    Option(
        "draft_length",
        "Tokens drafted for each step.",
        4,
        (1, 8),
        when=speculates,
        label="Draft length",
        lever=levers.LARGER,
    ),
    Option(
        "acceptance",
        "The chance that a drafted token is kept, if those before it were: 0.7 is 70%.",
        0.7,
        (0, 1),
        whole=False,
        zero_allowed=True,
        maximum=1,
        when=speculates,
        label="Acceptance",
    ),
    Option(
        "draft_cost",
        "The time to draft one token, as a share of a plain decode step of this model.",
        0.05,
        (0, 0.5),
        whole=False,
        zero_allowed=True,
        maximum=1,
        when=speculates,
        label="Draft's cost",
    ),
    Option(
        "pools",
        "With separate, other devices read the prompts, and send each one's cache to those that decode.",
        "shared",
        choices=("shared", "separate"),
        when=is_served,
        label="Prefill and decode pools",
    ),
    Option(
        "prefill_tp",
        "How many devices split each layer in the prefill pool.",
        "=tp",
        (1, 64),
        when=has_two_pools,
        label="Prefill tensor parallel",
    ),
    Option(
        "prefill_ep",
        "How many devices divide the experts in the prefill pool.",
        "=ep",
        (1, 72),
        when=lambda values: has_two_pools(values) and bool(values[MODEL].experts),
        label="Prefill expert parallel",
    ),
    Option(
        "pool_distance",
        "How many ranks apart the pools are. The cache crosses the network, unless one node holds both.",
        1024,
        (1, 1024),
        when=has_two_pools,
        label="Distance between pools",
    ),
)
