"""The kernels of scientific codes: STREAM triad, a stencil, and a sparse matrix-vector product."""

from roofline_gui.document import levers
from roofline_gui.document.workloads import Better
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.options import Option, switch
from roofline_gui.workloads.plan import Figure, Lines, Plan, Work

_BITS = Option(
    "value_bits",
    "Bits in each value: 64 runs at the FP64 peak, and 32 at FP32.",
    64,
    maximum=64,
    label="Value size in bits",
    lever=levers.NARROWER,
)
_WRITE_ALLOCATE = switch(
    "write_allocate",
    "Whether a store first reads its cache line, as on most CPUs without streaming stores.",
    label="Write-allocate",
)


def _accesses(arrays: int) -> str:
    """For each element, where one of the arrays is written."""
    return f'IF(write_allocate="yes",{arrays + 1},{arrays})'


def _row(plan: Plan, work: Work) -> Lines:
    plan.refuse("AND(value_bits<>32,value_bits<>64)", "value_bits is neither 32 nor 64.")
    plan.row(work, precision="FP{value_bits}")
    return plan.whole_time()


def _write_stream(plan: Plan) -> None:
    note = "a = b + s·c, with arrays far larger than the caches: two read and one written."
    time = _row(plan, Work("STREAM triad", "2*elements", f"{_accesses(3)}*elements*value_bits", note, "elementwise"))
    note = "As STREAM counts it, without the bytes of write-allocate."
    rate = Figure("stream_bandwidth", "Reported rate", "GB/s", note, Better.HIGHER, headline=True)
    plan.figure(rate, lambda each: f"3*elements*value_bits/8/{each}/1E6", time)


def _write_stencil(plan: Plan) -> None:
    plan.define("points", "2*dimensions*radius+1", "Points in the star-shaped stencil.")
    plan.define("updates", "side^dimensions", "Grid points in one sweep.")
    note = (
        "One Jacobi sweep with a constant coefficient for each point. Neighbours come from cache, "
        "so each value is read once and written once."
    )
    work = Work("{points}-point stencil", "(2*points-1)*updates", f"{_accesses(2)}*updates*value_bits", note)
    rate = Figure(
        "updates_per_second", "Updates", "per second", "Grid points updated in a second.", Better.HIGHER, headline=True
    )
    plan.figure(rate, lambda time: f"1000*updates/{time}", _row(plan, work))


def _write_spmv(plan: Plan) -> None:
    plan.define("nonzeros", "matrix_rows*row_nonzeros", "Nonzeros in the whole matrix.")
    moved = f"nonzeros*(value_bits+index_bits)+(matrix_rows+1)*index_bits+{_accesses(2)}*matrix_rows*value_bits"
    note = "y = A·x for a square matrix in CSR. x is read once, which takes perfect caching; y is written once."
    _row(plan, Work("SpMV", "2*nonzeros", moved, note))


STREAM = Builder(
    "stream",
    "STREAM triad",
    (
        Option("elements", "Elements in each array.", 1e8, (1e6, 1e10), label="Elements", knob=True),
        _BITS,
        _WRITE_ALLOCATE,
    ),
    lambda _: "STREAM",
    _write_stream,
)

STENCIL = Builder(
    "stencil",
    "Stencil",
    (
        Option("side", "Grid points along each dimension.", 512, (16, 4096), label="Grid size", knob=True),
        Option("dimensions", "How many dimensions the grid has.", 3, (1, 3), maximum=6, label="Dimensions", knob=True),
        Option("radius", "How many neighbours a point reads in each direction.", 1, (1, 8), label="Radius", knob=True),
        _BITS,
        _WRITE_ALLOCATE,
    ),
    lambda _: "Stencil",
    _write_stencil,
)

SPMV = Builder(
    "spmv",
    "Sparse matrix-vector product",
    (
        Option(
            "matrix_rows",
            "Rows of the matrix, which has as many columns.",
            1e7,
            (1e4, 1e9),
            label="Matrix rows",
            knob=True,
        ),
        Option(
            "row_nonzeros",
            "Nonzeros in a row, on average.",
            27,
            (1, 256),
            whole=False,
            label="Nonzeros in a row",
            knob=True,
        ),
        _BITS,
        Option(
            "index_bits",
            "Bits in each index.",
            32,
            (16, 64),
            maximum=64,
            label="Index size in bits",
            lever=levers.NARROWER_INDICES,
        ),
        _WRITE_ALLOCATE,
    ),
    lambda _: "SpMV",
    _write_spmv,
)
