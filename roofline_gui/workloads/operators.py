"""Single operators: matrix multiplication, convolution, and those that work element by element."""

from roofline_gui.document import levers
from roofline_gui.document.workloads import Better
from roofline_gui.workloads import counts, spelled
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.counts import ACTIVATION_FLOPS as ACTIVATION_FLOPS
from roofline_gui.workloads.counts import NORM_FLOPS as NORM_FLOPS
from roofline_gui.workloads.counts import SOFTMAX_FLOPS as SOFTMAX_FLOPS
from roofline_gui.workloads.options import ACT_BITS, WEIGHT_BITS, Option, batch
from roofline_gui.workloads.plan import Plan, Work, sentence, times

_SIDE = (1, 16384)


def _misaligned(multiple: str) -> str:
    """A side of 1 makes a matrix-vector product, which is no work for tensor cores."""
    return f"OR({','.join(f'AND({side}>1,MOD({side},{multiple})>0)' for side in 'mnk')})"


def _write_gemm(plan: Plan) -> None:
    plan.define("alignment", "MAX(1,ROUND(128/act_bits,0))", "Elements in the 16 bytes that tensor cores load at once.")
    plan.define("tiles", "batch*ROUNDUP(m/tile_m,0)*ROUNDUP(n/tile_n,0)", "Tiles that cover the outputs.")
    plan.row(
        Work(
            'GEMM {IF(batch>1,batch&" of ","")}{m}×{n}×{k}',
            spelled.product_flops("batch*m*n", "k"),
            "batch*(k*n*weight_bits+(m*k+m*n)*act_bits)",
            "Activations m×k times weights k×n, each read once, and the m×n output written once.",
            "gemm",
        )
    )
    plan.warn(
        _misaligned("alignment"),
        "{m}×{n}×{k} misses the tensor cores' alignment: make each side a multiple of {alignment}, "
        "or best of {8*alignment} on an A100.",
    )
    plan.warn_of_other_precision("weight_bits", "act_bits")
    plan.time()
    words = [
        sentence(text) for text in ("Misses {alignment}", "Multiples of {alignment}", "Multiples of {8*alignment}")
    ]
    plan.fact(
        "alignment",
        "Alignment",
        f"IF({_misaligned('alignment')},{words[0]},IF({_misaligned('8*alignment')},{words[1]},{words[2]}))",
        None,
        "Tensor cores want sides in multiples of 16 bytes, and an A100 is at its best with 128.",
    )
    plan.fact(
        "tile_efficiency",
        "Tile efficiency",
        "100*batch*m*n/(tiles*tile_m*tile_n)",
        "%",
        "How full the tiles are. The time at best does not include this loss.",
        better=Better.HIGHER,
        headline=True,
    )
    waves = plan.fact(
        "waves",
        "Waves",
        'IF(machine_units>0,ROUNDUP(tiles/machine_units,0),"")',
        None,
        "Rounds of tiles, with one tile on each SM. Blank if the machine gives no SM count.",
        ["machine_units"],
    )
    plan.fact(
        "wave_efficiency",
        "Wave efficiency",
        f"100*tiles/({waves}*machine_units)",
        "%",
        "How busy the SMs are, as the last wave leaves some idle. The time at best leaves this out.",
        [waves],
        better=Better.HIGHER,
        headline=True,
    )


GEMM = Builder(
    "gemm",
    "Matrix multiplication (GEMM)",
    (
        Option(
            "m",
            "Rows of the activations and the output; 1 for a matrix-vector product.",
            4096,
            _SIDE,
            label="Rows (m)",
            knob=True,
            lever=levers.BATCH,
        ),
        Option("n", "Columns of the weights and the output.", 4096, _SIDE, label="Columns (n)", knob=True),
        Option(
            "k", "Columns of the activations, and rows of the weights.", 4096, _SIDE, label="Inner size (k)", knob=True
        ),
        batch("Independent products in one launch, each with its own operands."),
        ACT_BITS,
        WEIGHT_BITS,
        Option(
            "tile_m", "Rows in the tile that one SM works on.", 256, (16, 256), label="Tile rows", lever=levers.LARGER
        ),
        Option(
            "tile_n",
            "Columns in the tile that one SM works on.",
            128,
            (16, 256),
            label="Tile columns",
            lever=levers.LARGER,
        ),
    ),
    lambda _: "GEMM",
    _write_gemm,
)


def convolution(name: str, inputs: str, outputs: str, weights: str, positions: str, note: str) -> Work:
    """`inputs`, `outputs` and `positions`, at which the filters are applied, are for one image.

    No convolution has been timed, so its kind is the general one.
    """
    moved = f"batch*({inputs}+{outputs})*act_bits+{weights}*weight_bits"
    flops = spelled.convolution_flops(times("batch", positions), weights)
    return Work(name, flops, moved, note)


def _write_conv(plan: Plan) -> None:
    for side in ("height", "width"):
        plan.define(f"out_{side}", f"INT(({side}+2*padding-filter_{side})/stride)+1", f"The output's {side}.")
    plan.define("weights", "out_channels*in_channels/groups*filter_height*filter_width", "Weights in all the filters.")
    plan.refuse(
        "MOD(in_channels,groups)+MOD(out_channels,groups)>0",
        "groups = {groups} does not divide both {in_channels} and {out_channels} channels.",
    )
    plan.refuse("MIN(out_height,out_width)<1", "The filter is larger than the padded input.")
    plan.warn_of_other_precision("weight_bits", "act_bits")
    plan.row(
        convolution(
            "Conv {filter_height}×{filter_width}, {in_channels}→{out_channels}",
            "in_channels*height*width",
            "out_channels*out_height*out_width",
            "weights",
            "out_height*out_width",
            "Direct convolution with no bias: input and filters read once, output written once.",
        )
    )
    plan.time()


CONV = Builder(
    "conv",
    "2-D convolution",
    (
        batch("How many images are processed together."),
        Option("in_channels", "Channels of the input.", 64, (1, 2048), label="Input channels", knob=True),
        Option("out_channels", "Channels of the output.", 64, (1, 2048), label="Output channels", knob=True),
        Option("height", "The input's height.", 56, (1, 1024), label="Input height", knob=True),
        Option("width", "The input's width.", "=height", (1, 1024), label="Input width"),
        Option("filter_height", "The filter's height.", 3, (1, 11), label="Filter height", knob=True),
        Option("filter_width", "The filter's width.", "=filter_height", (1, 11), label="Filter width"),
        Option("stride", "How far the filter moves at each step.", 1, (1, 4), label="Stride"),
        Option(
            "padding", "Zeros added on every side.", "=INT(filter_height/2)", (0, 5), zero_allowed=True, label="Padding"
        ),
        Option(
            "groups",
            "Groups of channels; as many as the channels for a depthwise convolution.",
            1,
            (1, 64),
            label="Channel groups",
        ),
        ACT_BITS,
        WEIGHT_BITS,
    ),
    lambda _: "Convolution",
    _write_conv,
)

_ELEMENTWISE = {
    "add": (counts.ARITHMETIC, 3, "Two tensors read and one written."),
    "scale": (counts.ARITHMETIC, 2, "One tensor read and one written, as in a ReLU."),
    "activation": (counts.ACTIVATION, 2, "A GELU or SiLU: one tensor read and one written."),
    "softmax": (counts.SOFTMAX, 2, "One pass: read once and written once."),
    "norm": (counts.NORM, 2, "A layer or RMS norm in one pass: read once and written once."),
}


def elementwise(name: str, operation: str, elements: str) -> Work:
    (flops, kind), tensors, note = _ELEMENTWISE[operation]
    moved = times(str(tensors), elements, "act_bits")
    return Work(name, times(str(flops), elements), moved, f"{note} {flops} FLOP for each element.", kind)


def pooling(name: str, inputs: str, outputs: str, window: str) -> Work:
    note = "One operation for each element of each window; input read once, output written once."
    return Work(name, times("batch", outputs, window), f"batch*({inputs}+{outputs})*act_bits", note, "elementwise")


def _write_elementwise(plan: Plan) -> None:
    operation = plan.values["op"]
    if operation == "pool":
        plan.row(pooling("pool", "elements", "elements/stride^2", "window^2"))
    else:
        plan.row(elementwise(operation, operation, "batch*elements"))
    plan.time()


ELEMENTWISE = Builder(
    "elementwise",
    "Elementwise, softmax, norm, pooling",
    (
        Option(
            "op",
            "The operation that is applied to each element.",
            "add",
            choices=(*_ELEMENTWISE, "pool"),
            label="Operator",
        ),
        Option("elements", "Elements in one input tensor.", 2**24, (1024, 2**30), label="Elements", knob=True),
        batch("How many such tensors one launch handles."),
        Option(
            "window",
            "The side of the pooling window.",
            2,
            (1, 7),
            when=lambda values: values["op"] == "pool",
            label="Window",
        ),
        Option(
            "stride",
            "How far the pooling window moves at each step.",
            "=window",
            (1, 7),
            when=lambda values: values["op"] == "pool",
            label="Stride",
        ),
        ACT_BITS,
    ),
    lambda values: str(values["op"]).title(),
    _write_elementwise,
)
