import random

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from pytest import approx

import roofline_gui as roofline
from roofline_gui.core.errors import RooflineError, UnexpectedError
from roofline_gui.formats.reading import read_file
from tests import libreoffice
from tests.formats.graphs.models import LIGHT, attention, model, saved


def rows(document):
    return document.results()["kernels"]


def figures(row):
    return row["flops"], row["bytes"]["memory"]


def matrix_flops(document):
    return sum(row["flops"] * row["count"] for row in rows(document) if row["kind"] in ("gemm", "general"))


@pytest.mark.parametrize(
    ("name", "multiply_adds", "parameters"),
    # The multiply-adds are onnx-tool 1.0.1's, less its biases. The parameters are those that torchvision publishes.
    [
        ("resnet50", 4_089_184_256, 25_557_032),
        ("vgg19", 19_632_062_464, 143_667_240),
        ("squeezenet", 349_151_936, 1_235_496),
    ],
)
def test_the_networks_in_the_wheel_have_their_published_counts_at_any_batch(cli, name, multiply_adds, parameters):
    found = cli("analyze", LIGHT / f"light_{name}.onnx", "--set", "batch=8", "--json").json
    matrices = [row for row in found["kernels"] if row["kind"] in ("gemm", "general")]
    assert sum(row["flops"] for row in matrices) == approx(2 * 8 * multiply_adds, rel=1e-12)
    assert found["facts"]["parameters"] == parameters
    assert found["facts"]["expected_items_per_second"] > 0 and not found["warnings"]


def test_open_dimensions_stay_right_through_reshapes(tmp_path):
    document = roofline.open(saved(tmp_path, attention()), machine="h100-sxm")
    assert "tokens open" in document.results()["warnings"][0]
    for batch, tokens in ((1, 1), (3, 37), (8, 512)):
        document.set(batch=batch, tokens=tokens)
        assert matrix_flops(document) == approx(2 * batch * tokens * 32 * (2 * 32 + 2 * tokens))
    assert {row["group"] for row in rows(document)} == {"layers.project", "layers.attend"}
    assert document.loaded.state.kernels["flops"][0].text == "=2*batch_size*tokens*32*32/1E9"
    assert matrix_flops(document.set(batch_size=2, tokens=1)) == approx(2 * 2 * 32 * 66)
    with pytest.raises(RooflineError, match=r"cannot run at this size: .*Add_biased gets 513 where it needs 512"):
        document.set(tokens=513)


def test_the_exported_workbook_follows_its_dimensions(tmp_path, program):
    document = roofline.open(saved(tmp_path, attention()), machine="h100-sxm")
    document.save(tmp_path / "net.xlsx")
    changes = {"Parameters!B2": 3, "Parameters!B3": 37}
    (values,) = libreoffice.recalculate(program("soffice"), tmp_path, (tmp_path / "net.xlsx", changes))
    assert not libreoffice.differences(values, document.set(batch=3, tokens=37).loaded.snapshot)


@pytest.mark.parametrize(
    "body",
    [
        "y = Conv<strides = [2, 3], pads = [1, 0, 2, 1], dilations = [2, 1]>(x, w)",
        'a = Conv<strides = [2, 2], auto_pad = "SAME_UPPER">(x, w) '
        "y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(a)",
        "y = MaxPool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1>(x)",
        "y = ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1], output_padding = [1, 0]>(x, w)",
        "y = Slice(x, starts, ends, axes, steps)",
        'a = Pad(x, pads) y = Resize(a, "", scales)',
        "a, y = Split<axis = 3, num_outputs = 2>(x)",
        "a = Concat<axis = 2>(x, x) b = Flatten<axis = 3>(a) y = Transpose(b)",
    ],
)
def test_shapes_equal_those_of_the_reference_runtime(tmp_path, body):
    constants = {"starts": [1, -2], "ends": [-1, -(2**62)], "axes": [2, 3], "steps": [2, -3]}
    constants |= {"pads": [0, 0, 1, 2, 0, 0, 3, 0], "scales": np.array([1, 1, 1.5, 2], np.float32)}
    made = model(f"g (float[n, 2, height, width] x) => (y) {{ {body} z = Neg(y) }}", w=(2, 2, 3, 3), **constants)
    document = roofline.open(saved(tmp_path, made), fold=False)
    for batch, height, width in ((1, 8, 8), (2, 9, 13), (3, 14, 11)):
        (result,) = ReferenceEvaluator(made).run(["y"], {"x": np.ones((batch, 2, height, width), np.float32)})
        assert rows(document.set(batch=batch, height=height, width=width))[-1]["flops"] == approx(result.size)


BLOCK = """g (float[1, 3, 8, 8] x) => (float[1, 10] y) {
    a = Conv<pads = [1, 1, 1, 1]>(x, w)
    b = BatchNormalization(a, v, v, v, v)
    c = Relu(b)
    d = Reshape(c, shape)
    y = Gemm<transB = 1>(d, u)
}"""
BLOCK_WEIGHTS = {"w": (4, 3, 3, 3), "v": (4,), "shape": [1, 256], "u": (10, 256)}


def test_fusion_has_a_switch_and_a_fixed_batch_becomes_a_knob(tmp_path):
    path = saved(tmp_path, model(BLOCK, **BLOCK_WEIGHTS))
    convolution, linear = rows(roofline.open(path, parameters={"batch": 5}))
    assert convolution["name"] == "a Conv + BatchNorm + Relu"
    assert figures(convolution) == approx((2 * 5 * 64 * 108, 4 * (5 * 192 + 108 + 5 * 256)))
    assert figures(linear) == approx((2 * 5 * 2560, 4 * (5 * 256 + 2560 + 50)))
    apart = rows(roofline.open(path, fold=False))
    assert [row["kind"] for row in apart] == ["general", "norm", "activation", "elementwise", "gemm"]
    assert figures(apart[2]) == approx((256, 2 * 4 * 256))


def test_an_image_smaller_than_the_filter_is_refused(tmp_path):
    made = model("g (float[n, 2, side, side] x) => (y) { y = Conv(x, w) }", w=(2, 2, 5, 5))
    with pytest.raises(RooflineError, match="too small"):
        roofline.open(saved(tmp_path, made)).set(side=2)


def test_a_first_axis_that_is_no_batch_stays_fixed(tmp_path):
    made = model("g (float[6, 4] x) => (y) { t = Transpose(x) y = MatMul(x, t) }")
    assert "batch" not in roofline.open(path := saved(tmp_path, made)).parameters
    assert any("no batch" in line for line in read_file(path).report.read)


def test_a_result_that_two_operators_read_is_written(tmp_path):
    made = model("g (float[1, 8] x) => (y) { a = MatMul(x, w) b = Relu(a) c = MatMul(b, w) y = Add(a, c) }", w=(8, 8))
    assert [row["name"] for row in rows(roofline.open(saved(tmp_path, made)))] == [
        "a MatMul",
        "b Relu",
        "c MatMul",
        "y Add",
    ]


NARROW = {"w": np.ones((64, 32), np.int8), "s": np.float32(0.5), "z": np.int8(0)}


@pytest.mark.parametrize(
    ("signature", "body", "weights", "precision", "moved"),
    [
        ("int8", "y = MatMulInteger(x, w)", NARROW, "int8", 4 * 64 + 2048 + 4 * 4 * 32),
        ("int8", "y = QLinearMatMul(x, s, z, w, s, z, s, z)", NARROW, "int8", 4 * 64 + 2048 + 4 * 32),
        (
            "int8",
            "a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) c = MatMul(a, b) y = QuantizeLinear(c, s, z)",
            NARROW,
            "int8",
            4 * 64 + 2048 + 4 * 32,
        ),
        ("float", "b = DequantizeLinear(w, s, z) y = MatMul(x, b)", NARROW, "fp32", 4 * 4 * 96 + 2048),
        (
            "float16",
            "y = com.microsoft.MatMulNBits<K = 64, N = 32, bits = 4, block_size = 32>(x, w, s)",
            {"w": np.ones((32, 2, 16), np.uint8), "s": np.ones(64, np.float16)},
            "fp16",
            2 * 4 * 96 + 1024 + 2 * 64,
        ),
    ],
)
def test_quantised_products(tmp_path, signature, body, weights, precision, moved):
    made = model(f"g ({signature}[4, 64] x) => (y) {{ {body} }}", **weights)
    found = roofline.open(saved(tmp_path, made), machine="h100-sxm").results()
    (row,) = found["kernels"]
    assert (row["precision"], *figures(row)) == (precision, approx(2 * 4 * 64 * 32), approx(moved))
    assert found["facts"]["parameters"] == 2048


def test_fused_attention_with_a_cache(tmp_path):
    made = model(
        """g (float16[batch, seq, 32] q, float16[batch, seq, 16] k, float16[batch, 2, past, 8] cache, int32[batch] n)
        => (y) {
            y, a, b = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>(q, k, k, cache, cache, n)
        }"""
    )
    document = roofline.open(saved(tmp_path, made))
    assert document["seq"] == 1
    (row,) = rows(document.set(batch=2, seq=3, past=10))
    assert row["flops"] == approx(2 * 4 * (11 + 12 + 13) * (4 * 8 + 5))


def test_a_dimension_that_follows_from_others_is_no_knob(tmp_path):
    made = model(
        "g (float[n, a] x, float[n, b] z, float[n, both] m) => (y) { c = Concat<axis = 1>(x, z) y = Add(c, m) }"
    )
    document = roofline.open(saved(tmp_path, made)).set(a=5, b=7)
    assert (document["both"], rows(document)[-1]["flops"]) == (12, approx(12))


def test_an_unknown_operator_is_listed_and_the_rest_is_counted(tmp_path):
    made = model("g (float[n, 8] x) => (y) <float[n, 8] a> { a = my.Relu(x) y = MatMul(a, w) }", w=(8, 8))
    made.graph.node[0].name = '=SUM({1})"'
    found = roofline.open(saved(tmp_path, made), parameters={"batch": 2}).results()
    unknown, product = found["kernels"]
    assert (unknown["name"], unknown["group"], unknown["flops"]) == ('=SUM((1))" Relu', "not counted", None)
    assert product["flops"] == approx(256) and "missing from every total: Relu" in found["warnings"][0]
    assert found["facts"]["time"] == approx(product["time"], rel=1e-9, abs=0)
    assert "leaves out 1 of the rows, which are not counted: Relu." in found["facts"]["warnings"]


def test_a_bf16_model_with_a_step_in_fp32_starts_on_a_machine_that_runs_both(tmp_path):
    made = model("g (bfloat16[n, 64] x, float[n, 2] s) => (y, z) { y = Relu(x) z = Softmax(s) }")
    found = roofline.open(saved(tmp_path, made)).results()
    assert all(each["time"] > 0 for each in found["kernels"]) and found["warnings"] == []


def test_a_folder_with_one_model_opens_as_that_model(tmp_path):
    saved(tmp_path, model("g (float[n, 8] x) => (y) { y = MatMul(x, w) }", w=(8, 4)))
    assert rows(roofline.open(tmp_path))[0]["flops"] == approx(64)


def test_weights_in_other_files_are_not_needed(tmp_path):
    made = model("g (float[n, 8] x) => (y) { a = MatMul(x, w) y = Add(a, b) }", w=(8, 4), b=(4,))
    onnx.save(made, tmp_path / "net.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    (tmp_path / "weights").unlink()
    assert figures(*rows(roofline.open(tmp_path / "net.onnx"))) == approx((64, 4 * (8 + 32 + 4)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[: len(data) // 2], "not a whole ONNX model"),
        (lambda data: b"<html>Sign in</html>", "not a whole ONNX model"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda data: data.replace(b"scores", b"scorez", 1), "which nothing makes"),
    ],
)
def test_a_damaged_file_gets_one_message(cli, tmp_path, change, words):
    (path := tmp_path / "net.onnx").write_bytes(change(attention().SerializeToString()))
    done = cli("analyze", path)
    assert done.status == 2 and words in done.err and len(done.err.splitlines()) == 1


def test_changed_bytes_never_crash_the_reader(tmp_path):
    made = attention()
    for weight in made.graph.initializer[:2]:
        weight.raw_data = b""
    whole, chance = made.SerializeToString(), random.Random(1)
    for _ in range(25):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        (path := tmp_path / "net.onnx").write_bytes(data)
        try:
            assert rows(roofline.open(path))
        except RooflineError as error:
            assert not isinstance(error, UnexpectedError)
