"""Documents for the workbook tests: rows for each edge case of the model, and machines that lack things."""

from dataclasses import replace

from roofline_gui.core.machine import EXAMPLE_MACHINE, Machine, Source, Tier
from roofline_gui.document.cells import Quantity
from roofline_gui.document.machine_edits import set_figures
from roofline_gui.document.state import Fact, MachineTag, Parameter, Scenario, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.formula.parse import Formula

MEM, L1, L2, UP, OUT, HOST, DISK = (
    f"bytes.{role}" for role in ("memory", "l1", "l2", "scaleup", "scaleout", "host", "disk")
)


def table(rows):
    keys = dict.fromkeys(key for row in rows for key in row)
    cells = {key: [row.get(key) for row in rows] for key in keys}
    return Table.of({key: [float(c) if isinstance(c, int) else c for c in column] for key, column in cells.items()})


def collective(name, operation, devices, stride=None, payload=1, **others):
    return {"name": name, "operation": operation, "payload": payload, "devices": devices, "stride": stride, **others}


PLAIN_ROWS = [
    {"name": "decode", "flops": 66, MEM: 11, "time": 4.5},
    {"name": "batch 64", "flops": 4224, MEM: 11, "time": 5.25, "count": 3},
    {"name": "copy", "flops": 0, MEM: 2.5, "time": 0.8},
]

EDGE_ROWS = [
    *PLAIN_ROWS,
    {"name": "tie", "flops": 3300, MEM: 11},
    {"name": "no bytes moved", "flops": 50, MEM: 0, "time": 1},
    {"name": "tiny", "flops": 1e-9, MEM: 4e-9, "time": 0.002, "count": 1e6},
    {"name": "huge", "flops": 3e14, MEM: 2e9, "count": 0.5},
    {"name": "negative", "flops": -1, MEM: 11, "time": 1},
    {"name": "negative time", "flops": 1, MEM: 11, "time": -1},
    {"name": "negative count", "flops": 1, MEM: 11, "count": -2},
    {"name": "unreadable", "flops": "lots", MEM: 11, "time": 2},
    {"name": "error", "flops": Formula("=1/0"), MEM: 11},
    {"name": "error in time", "flops": 1, MEM: 11, "time": Formula("=NA()")},
    {"name": "error in count", "flops": 1, MEM: 11, "count": Formula("=NA()")},
    {"name": "error in precision", "flops": 1, MEM: 11, "precision": Formula("=NA()")},
    {"name": "blank by formula", "flops": Formula('=""'), MEM: 11},
    {"name": "count 0", "flops": 66, MEM: 11, "count": 0, "time": 1},
    {"name": "count 0 alone", "count": 0},
    {"name": "all zeros", "flops": 0, MEM: 0, "time": 0.1},
    {},
    {"name": "only a name"},
    {"group": "only a group"},
    {"flops": 5, MEM: 1},
    {"name": "no FLOPs", MEM: 11, "time": 2, "count": 2},
    {"name": "no bytes", "flops": 66, "time": 2},
    {"name": "measured in no time", "flops": 66, MEM: 11, "time": 0},
    {"name": "above its roof", "flops": 66, MEM: 11, "time": 0.5},
    {"name": "intensity", "intensity.memory": 6, "performance": 12},
    {"name": "high intensity", "intensity.memory": 5000, "intensity.l2": 2},
    {"name": "zero intensity", "intensity.memory": 0, "performance": 0},
    {"name": "cache intensity", "intensity.l2": 3, "performance": 1},
    {"name": "intensity and FLOPs", "flops": 10, "intensity.memory": 4, "time": 1},
    {"name": "intensity and counts", "flops": 10, MEM: 1, "intensity.memory": 4, "performance": 3},
    {"name": "cache binds", "flops": 66, MEM: 1, L2: 90, L1: 100},
    {"name": "only cache", "flops": 66, L2: 9},
    {"name": "only a link", "flops": 1, UP: 2},
    {"name": "two links", "flops": 1, MEM: 0, UP: 2, OUT: 2},
    {"name": "host", "flops": 0, MEM: 1, HOST: 1},
    {"name": "zero on a link", "flops": 1, MEM: 1, HOST: 0},
    {"name": "disk", "flops": 1, MEM: 1, DISK: 1},
    {"name": "undercounted", "flops": 1, MEM: 1, "undercounted": "yes"},
    *(
        {"name": precision, "flops": 9000, MEM: 1, "precision": precision}
        for precision in ("FP64", "FP64 tensor", "FP32", "TF32", "FP16", "bf16", "FP8", "FP4", "INT8", "INT4")
    ),
    {"name": "other spelling", "flops": 9000, MEM: 1, "precision": "float16"},
    {"name": "copy in FP64", "flops": 0, MEM: 1, "precision": "FP64"},
    {"name": "no precision", "flops": 1, MEM: 1, "precision": "FP7"},
    {"name": "wildcard", "flops": 1, MEM: 1, "precision": "FP*"},
    *(
        collective(f"{operation} {devices}/{stride}", operation, devices, stride, count=2)
        for operation in ("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast", "send")
        for devices, stride in ((8, None), (8, 8), (20, 2), (3, 1))
    ),
    collective("one device", "all-reduce", 1),
    collective("with its own bytes", "all-reduce", 16, flops=3, time=9, **{MEM: 2, UP: 1}),
    collective("measured", "AllReduce", 2, time=9),
    collective("no payload", "all-reduce", 8, payload=None),
    collective("nothing sent", "all-reduce", 8, payload=0),
    collective("half a device", "all-reduce", 2.5),
    collective("stride 0", "all-reduce", 8, 0),
    collective("no operation", "gossip", 8),
]

FULL = Machine(
    id="full",
    name="Everything",
    peaks={"fp64": 34e12, "fp64_tensor": 67e12, "fp32": 67e12, "tf32": 494e12, "bf16": 989e12, "fp8": 1979e12},
    tiers={
        "memory": Tier("HBM3", 3.35e12),
        "l1": Tier("L1", 30e12),
        "l2": Tier("L2", 5.5e12),
        "host": Tier("PCIe 5", 64e9),
        "scaleup": Tier("NVLink", 450e9),
        "scaleout": Tier("InfiniBand", 50e9),
        "disk": Tier("NVMe", 7e9),
    },
    domain=8,
    power=700,
    price=2.5,
    capacity=80e9,
    ceilings={"no FMA": 17e12},
    bandwidth_ceilings={"copy": 2.9e12},
    sources={
        "peak.bf16": Source("vendor", "A data sheet", "dense"),
        "bandwidth.l2": Source("measured", "A blog", estimate=True),
    },
)


def _variant(id, without=(), **changes):
    tiers = {role: tier for role, tier in FULL.tiers.items() if role not in without}
    return replace(FULL, id=id, name=id, tiers=tiers, **changes)


MACHINES = {
    "full": Scenario(FULL),
    "example": Scenario(EXAMPLE_MACHINE),
    "no links": Scenario(_variant("cpu", ("host", "scaleup", "scaleout", "disk"), peaks={"fp64": 2e10}, kind="cpu")),
    "host only": Scenario(_variant("card", ("scaleup", "scaleout", "l1"), peaks={"fp16": 1e14, "int8": 2e14})),
    "no scale-up": Scenario(_variant("node", ("scaleup", "l1", "l2"))),
    "no domain": Scenario(_variant("unknown reach", domain=None)),
    "mesh": Scenario(_variant("mesh", topology="full mesh")),
    "torus": Scenario(_variant("torus", domain=64, topology="full mesh"), {"topology": "3D torus"}),
    "derated": Scenario(
        _variant("derated", latency=5e-6, sustained_compute=0.7, sustained_bandwidth=0.85),
        {"bytes_factor": 0.5, "precision": "FP8"},
    ),
    "faulty": Scenario(
        _variant("faulty"), {"peak.fp8": "fast", "peak.fp32": 0.0, "bandwidth.scaleout": -1.0, "bandwidth.l2": "?"}
    ),
    "no bandwidth": Scenario(_variant("cleared"), {"bandwidth.memory": None}),
    "faulty factor": Scenario(_variant("unscaled"), {"bytes_factor": "half"}),
    "faulty derating": Scenario(_variant("slow"), {"sustained_compute": 0.0, "latency": -1.0}),
}


def edge_cases(*names):
    """The first machine is the active one."""
    machines = tuple(MACHINES[name] for name in names)
    return State(
        kernels=table(EDGE_ROWS),
        machines=machines,
        precision="bf16",
        measured_on=MachineTag(machines[0].base.id, machines[0].name),
        calculator={"flops": 66.0, MEM: 11.0, "time": 4.5, L2: 30.0},
        workload={"overlap": 0.4, "devices": 8.0},
    ).with_roles_listed()


def with_formulas():
    """Parameters, formulas of every kind, quantities, columns of the user's own and settings."""
    rows = [
        {"name": "decode", "flops": Formula("=66*batch"), MEM: 11, "time": Quantity(4.5, "4500 µs")},
        {"name": "fixed", "flops": Quantity(4224.0, "4.224 TFLOP"), MEM: Formula("=C2*2"), "count": Formula("=layers")},
        {"name": "third", "flops": 0.1 + 0.2, MEM: 1 / 3, "precision": "FP8", "group": "mlp"},
    ]
    for number, row in enumerate(rows, 2):
        row |= {"own.Owner": f"team {number}", "own.Twice": Formula(f"=K{number}*2")}
    state = State(
        kernels=table(rows),
        parameters=table_of([Parameter("batch", 1.0, "Sequences", 1.0, 512.0), Parameter("layers", Formula("=2^5"))]),
        summary=table_of([Fact("Tokens", Formula("=batch/workload_time*1000"), "1/s", None, "tokens_per_second")]),
        free={
            (1, 6): Formula("=sum(b4:b5)"),
            (2, 6): Formula("=SUM(B2:B3*B4:B5)"),
            (3, 6): Formula('=IFS(B4>1,"many",TRUE,"few")'),
            (4, 6): Formula("=SUM(kernel_time)/MAX(Kernels!B2:B9)"),
            (5, 6): "a note",
        },
        calculator={"flops": Formula("=66*batch"), MEM: Quantity(11.0, "11000 MB")},
        machines=(Scenario(FULL, kept=True), Scenario(EXAMPLE_MACHINE, kept=True)),
        baseline=1,
        measured_on=MachineTag("full", "Everything"),
        settings={"compare": {"sweep": {"vary": "batch", "values": "1:64"}}, "chart": {"labels": False}},
    ).with_roles_listed()
    state = set_figures(state, 0, {"bandwidth.memory": Quantity(3.0, "3000 GB/s"), "price": Formula("=layers/8")})
    return set_figures(state, 1, {"peak.bf16": Formula("=C11*1.5"), "name": "Faster"})


AWKWARD_NAMES = [
    *("=cmd()", "+1", "-1", "@SUM(A1)", "'quoted", "'=both", "<b>", "<r>run</r>", "a & b", '"x", y', "007", "1e5"),
    *("TRUE", "#N/A", "Total", " padded ", "two\nlines", "\ttab", "bell\x07", "not\ufffe", "_x000D_"),
    *("µ→𝛑", "{=1}", "_x0041_x0042_", "long" * 9000),
]


def named(names):
    return State(kernels=table([{"name": name, "flops": 66, MEM: 11, "group": name[:9]} for name in names]))
