"""The usual levers. Builders give them to their options, and advice to a user's own parameters by their names."""

from roofline_gui.document.workloads import Grows, Lever, Trade, Turn

_NARROWING = ("quantisation", "KV-cache compression")

LARGER = Lever(Turn.DOUBLE)
BATCH = Lever(Turn.DOUBLE, grows=Grows.WORK, means=("batch",))
TENSOR_PARALLEL = Lever(Turn.DOUBLE, grows=Grows.DEVICES)
NARROWER = Lever(Turn.HALVE, 4.0, means=_NARROWING)
NARROWER_STORED = Lever(Turn.HALVE, 4.0, means=_NARROWING, stored=True)
NARROWER_GRADIENTS = Lever(Turn.HALVE, 8.0, means=("a narrower gradient type",))
NARROWER_INDICES = Lever(Turn.HALVE, 32.0)
LESS_RECOMPUTATION = Lever(Turn.SWITCH, switches={"full": "selective", "selective": "none"})

PARALLEL_TRADES = (Trade("more_tp", "tp", "dp"), Trade("more_dp", "dp", "tp", limit="batch"))
