"""The forward pass of a convolutional network, layer by layer."""

from roofline_gui.document.workloads import Better
from roofline_gui.workloads.builder import Builder
from roofline_gui.workloads.operators import convolution, elementwise, pooling
from roofline_gui.workloads.options import ACT_BITS, MODEL, WEIGHT_BITS, Option, batch
from roofline_gui.workloads.plan import Figure, Plan, Work, times
from roofline_gui.workloads.shapes import Layer, Network

_WITH_WEIGHTS = ("conv", "linear")


def _area(scale: int) -> str:
    return "image^2" if scale == 1 else f"side_{scale}^2"


def _weights(layer: Layer) -> str:
    inputs = f"{layer.inputs}/{layer.groups}" if layer.groups > 1 else str(layer.inputs)
    return times(str(layer.outputs), inputs, f"{layer.filter}^2" if layer.filter > 1 else "1")


def _work(layer: Layer) -> Work:
    inputs, positions = f"{layer.inputs}*{_area(layer.scale)}", _area(layer.scale * layer.stride)
    match layer.op:
        case "conv":
            note = (
                f"{layer.filter}×{layer.filter}, {layer.inputs}→{layer.outputs} channels, stride {layer.stride}. "
                "Each operand once; bias, batch norm and activation are folded in."
            )
            return convolution(layer.name, inputs, f"{layer.outputs}*{positions}", _weights(layer), positions, note)
        case "linear":
            note = f"{layer.inputs}→{layer.outputs} features, each operand once."
            work = convolution(layer.name, str(layer.inputs), str(layer.outputs), _weights(layer), "1", note)
            return work._replace(kind="gemm")
        case "pool":
            return pooling(layer.name, inputs, f"{layer.inputs}*{positions}", f"{layer.filter}^2")
        case "global-pool":
            return pooling(layer.name, inputs, str(layer.inputs), _area(layer.scale))
    return elementwise(layer.name, "add", f"batch*{inputs}")


def _write(plan: Plan) -> None:
    network: Network = plan.values[MODEL]
    scales = {scale for layer in network.layers for scale in (layer.scale, layer.scale * layer.stride)}
    for scale in sorted(scales - {1}):
        plan.define(f"side_{scale}", f"ROUNDUP(image/{scale},0)", f"The side of a feature map at 1/{scale} scale.")
    plan.warn_of_other_precision("weight_bits", "act_bits")
    parameters = 0
    for layer in network.layers:
        plan.part = "" if layer.op in _WITH_WEIGHTS else "pooling and sums"
        plan.row(_work(layer), str(layer.count))
        if layer.op in _WITH_WEIGHTS:
            vectors = 2 if layer.op == "conv" and network.batch_norm else 1
            parameters += layer.count * layer.outputs * (layer.inputs // layer.groups * layer.filter**2 + vectors)
    plan.fact("parameters", "Parameters", str(parameters), None, "Weights, biases and batch norms of the layers.")
    time = plan.whole_time()
    plan.fact(
        "multiply_adds",
        "Multiply-adds for one image",
        f"ROUND({plan.total('kernel_total_flops', part='')}*1E9/2/batch,0)",
        None,
        "Counted in convolutions and linear layers. Each multiply-add is 2 FLOP.",
        [time.best],
    )
    rate = Figure(
        "images_per_second", "Throughput", "images/s", "The rate of one device.", Better.HIGHER, headline=True
    )
    plan.figure(rate, lambda step: f"1000*batch/{step}", time)


CNN = Builder(
    "cnn",
    "Convolutional network",
    (
        Option(MODEL, "A preset, or a .toml file that lists the layers.", "resnet-50", label="Model"),
        batch("How many images are processed together."),
        Option(
            "image",
            "The side of the square input, in pixels.",
            lambda values: values[MODEL].image,
            (32, 1024),
            label="Image size",
            knob=True,
            of_model=True,
        ),
        ACT_BITS,
        WEIGHT_BITS,
    ),
    lambda values: str(values[MODEL].name),
    _write,
)
