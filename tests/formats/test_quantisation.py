"""The widths that a quantization_config gives. The formats' own are those of weight_formats.tsv."""

import json

import pytest
from pytest import approx

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.model_config import load_model

SIZES = {"model_type": "qwen3_moe", "hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
SIZES |= {"head_dim": 16, "num_hidden_layers": 4, "vocab_size": 100, "num_experts": 4, "num_experts_per_tok": 2}
SIZES |= {"mlp_only_layers": [0]}


def group(bits, kind="int", size=None, targets=("Linear",), **more):
    return {"targets": list(targets), "weights": {"num_bits": bits, "type": kind, "group_size": size, **more}}


def tensors(*groups, ignore=("lm_head",)):
    return {"quant_method": "compressed-tensors", "ignore": list(ignore), "config_groups": dict(enumerate(groups))}


def read(folder, **keys):
    (folder / "config.json").write_text(json.dumps(SIZES | keys), "utf-8")
    return load_model("llm", str(folder))


def widths(model):
    return model.attention_bits, model.mlp_bits, model.expert_bits, model.embedding_bits, model.head_bits


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ({"quant_method": "fp8", "weight_block_size": [128, 128]}, (*[8.001953125] * 3, 16, 16)),
        ({"quant_method": "fp8", "modules_to_not_convert": ["gate", "model.layers.1.self_attn"]}, (10, 8, 8, 16, 16)),
        ({"quant_method": "awq", "bits": 4, "group_size": 128}, (*[4.15625] * 3, 16, 16)),
        ({"quant_method": "gptq", "bits": 8, "group_size": -1, "lm_head": True}, (8, 8, 8, 16, 8)),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True}, (4.5, 4.5, 4.5, 16, 16)),
        ({"quant_method": "mxfp4"}, (16, 16, 4.25, 16, 16)),
        (tensors(group(4, size=128, symmetric=False)), (*[4.15625] * 3, 16, 16)),
        (tensors(group(4, "float", 16), ignore=["re:.*self_attn.*"]), (16, 4.5, 4.5, 16, 4.5)),
        (tensors(group(8), group(4, size=32, targets=["re:.*experts.*"])), (8, 8, 4.5, 16, 16)),
        ({"quant_algo": "NVFP4", "ignore": ["model.layers.0*", "*.o_proj"]}, (9.53125, 16, 4.5, 16, 16)),
        (
            {"quant_algo": "MIXED_PRECISION", "quantized_layers": {"layers.0.mlp": {"quant_algo": "FP8"}}},
            (16, 8, 16, 16, 16),
        ),
    ],
)
def test_each_part_has_its_width(tmp_path, stored, expected):
    assert widths(read(tmp_path, quantization_config=stored)) == approx(expected)


def test_the_kin_of_quantization_config(tmp_path):
    assert widths(read(tmp_path, quantization={"bits": 4, "group_size": 64})) == (4.5,) * 5
    (tmp_path / "hf_quant_config.json").write_text(
        '{"quantization": {"quant_algo": "FP8", "kv_cache_quant_algo": "FP8"}}', "utf-8"
    )
    model = read(tmp_path)
    assert widths(model) == (8, 8, 8, 16, 16) and "Set kv_bits" in model.remarks[-1]


def test_what_is_not_understood_is_said(tmp_path):
    model = read(tmp_path, quantization_config={"quant_method": "aqlm"})
    assert not model.quantisation and "(aqlm) in a way that is not understood" in model.remarks[-1]
    with pytest.raises(RooflineError, match="pattern that is not valid"):
        read(tmp_path, quantization_config=tensors(group(8), ignore=["re:("]))
