"""One collective."""

from roofline_gui.core.collectives import OPERATIONS
from roofline_gui.core.units import BYTE
from roofline_gui.document.workloads import Better
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.options import Option
from roofline_gui.workloads.plan import Figure, Plan


def _write(plan: Plan) -> None:
    operation = plan.values["op"]
    plan.devices = "devices"
    note = "Each machine splits it over its own links. The best case has no latency, and no arithmetic."
    plan.collective(operation, operation, "bytes", "devices", "stride", "1", note)
    note = "What nccl-tests calls algbw."
    rate = Figure("algorithm_bandwidth", "Payload per second", "GB/s", note, Better.HIGHER, headline=True)
    plan.figure(rate, lambda time: f'IF({time}>0,bytes/{time}/1E6,"")', plan.whole_time())


COLLECTIVE = Builder(
    "collective",
    "Collective",
    (
        Option(
            "op",
            "Which collective operation the devices carry out.",
            OPERATIONS[0],
            choices=OPERATIONS,
            label="Operation",
        ),
        Option(
            "bytes",
            "The size of the whole buffer, in bytes.",
            1e9,
            (1e3, 1e10),
            whole=False,
            unit=BYTE,
            label="Buffer size",
            knob=True,
        ),
        Option("devices", "How many devices take part.", 8, (1, 1024), label="Devices", knob=True),
        Option(
            "stride",
            "How far apart their ranks are: 1 for neighbours, 8 for one device in each node of 8.",
            1,
            (1, 64),
            label="Rank stride",
        ),
    ),
    lambda values: str(values["op"]).capitalize(),
    _write,
)
