"""Small ONNX models, written in ONNX's own text form."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


def model(text, opset=18, **weights):
    """A weight is an array, or a shape that is filled with FP32 ones."""
    made = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "com.microsoft": 1, "my": 1]> {text}')
    for name, value in weights.items():
        array = np.ones(value, np.float32) if isinstance(value, tuple) else np.asarray(value)
        made.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return made


def saved(folder, made, name="net.onnx"):
    onnx.save(made, path := folder / name)
    return path


def attention():
    """Four heads of 8, with the shapes worked out in the graph as PyTorch's exporter does."""
    made = model(
        """g (float[batch_size, tokens, 32] x) => (float[?, ?, ?] y) {
            q = MatMul(x, w)
            outer = Shape<end = 2>(x)
            by_head = Concat<axis = 0>(outer, heads)
            split = Reshape(q, by_head)
            a = Transpose<perm = [0, 2, 1, 3]>(split)
            b = Transpose<perm = [0, 2, 3, 1]>(split)
            scores = MatMul(a, b)
            place = Shape<start = 1, end = 2>(x)
            cut = Slice(table, zero, place)
            biased = Add(scores, cut)
            shares = Softmax(biased)
            mixed = MatMul(shares, a)
            back = Transpose<perm = [0, 2, 1, 3]>(mixed)
            flat = Reshape(back, rows)
            y = MatMul(flat, w)
        }""",
        w=(32, 32),
        table=(512,),
        heads=[4, -1],
        rows=[0, -1, 32],
        zero=[0],
    )
    for node in made.graph.node:
        module = "project" if node.output[0] in "qy" else "attend"
        node.name = f"/layers.0/{module}/{node.op_type}_{node.output[0]}"
    return made
