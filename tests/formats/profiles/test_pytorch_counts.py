"""Operators whose arguments differ by overload or library, fused kernels and collectives."""

import itertools
import json

import pytest

from roofline_gui.workloads.counts import visible_scores
from tests.formats.profiles.writers import kernel, operator, trace

BF16, FP8 = "c10::BFloat16", "c10::Float8_e4m3fn"
FLASH = "aten::_scaled_dot_product_flash_attention"
SHORT_ON_LONG = [1, 32, 128, 128], [1, 32, 8192, 128], [1, 32, 8192, 128]
BY_POSITION = [[1, 100, 8, 64]] * 3


def only_row(opened, *events):
    (row,) = opened(trace(*events)).rows
    return row


def test_visible_scores_equal_those_of_a_mask_written_out():
    for queries, keys, left, right in itertools.product((1, 3, 7), (1, 4, 7), (-1, 0, 2, 9), (-1, 0, 1)):
        for offset in (0, keys - queries):
            apart = [j - i - offset for i in range(queries) for j in range(keys)]
            seen = sum((left < 0 or d >= -left) and (right < 0 or d <= right) for d in apart)
            assert visible_scores(queries, keys, offset, left, right) == seen


@pytest.mark.parametrize(
    ("name", "inputs", "flops"),
    [
        (FLASH, (*SHORT_ON_LONG, "0.", "True", "False", "0.1"), 32 * (128 * 8192 - 127 * 64) * 517),
        (f"{FLASH}_for_cpu", (*SHORT_ON_LONG, "0.", "True", None, None), 32 * 129 * 64 * 517),
        (
            "flash_attn::_flash_attn_forward",
            (*[[1, 32768, 8, 256]] * 3, "0.", "0.0625", "True", "1023", "0"),
            271_908_360_192,
        ),
        (
            "aten::_flash_attention_forward",
            (*BY_POSITION, None, None, "100", "100", "0.", "True", "False"),
            8 * 5050 * 261,
        ),
        (
            "aten::_flash_attention_forward",
            (*BY_POSITION, None, None, "100", "100", "0.", "True", "False", "0.1", "0", "0"),
            8 * 100 * 261,
        ),
        (
            "aten::_flash_attention_forward",
            (*BY_POSITION, None, None, "100", "100", "0.", "True", "False", [1], [1], [1], "0.1", "0", "0", None, None),
            8 * 100 * 261,
        ),
        ("aten::_efficient_attention_forward", (*BY_POSITION, *[None] * 5, "0.", "1", "True", "0.1", None, "9"), None),
        ("aten::_efficient_attention_forward", (*BY_POSITION, *[None] * 5, "0.", "1"), 8 * 5050 * 261),
        (
            "flash_attn::_flash_attn_varlen_forward",
            (*[[200, 8, 64]] * 3, [3], [3], "100", "100", "0.", "0.1", "False", "-1", "-1"),
            2 * 8 * 100 * 100 * 261,
        ),
        (
            "flash_attn::_flash_attn_varlen_forward",
            (*[[150, 8, 64]] * 3, [3], [3], "100", "100", "0.", "0.1", "False", "-1", "-1"),
            None,
        ),
    ],
)
def test_attention_masks(opened, name, inputs, flops):
    assert only_row(opened, operator(name, 0, 9, *inputs, dtype=BF16))["flops"] == flops


@pytest.mark.parametrize("scale", [None, [1, 8]])
def test_quantised_flash_attention_has_its_causal_flag_after_the_scales(opened, scale):
    event = operator(FLASH, 0, 9, *[[1, 8, 100, 64]] * 3, *[scale] * 3, "0.", "True", "False", None, dtype=FP8)
    assert only_row(opened, event).of("flops", "bytes.memory", "precision") == (8 * 5050 * 261, 5 * 51_200, "FP8")


@pytest.mark.parametrize(
    ("name", "inputs", "dtype", "moved"),
    [
        ("aten::_scaled_mm_v2", ([4, 8], [8, 16], None, "[0]", "[0]", None, "[0]", "[0]", None, "15"), FP8, 160 + 128),
        ("aten::_scaled_mm", ([4, 8], [8, 16], None, "15", None, None, None, "False"), FP8, 160 + 128),
        ("aten::mm", ([4, 8], [8, 16], "6"), BF16, 320 + 256),
        ("aten::addmm", ([16], [4, 8], [8, 16], "6", "1", "1"), BF16, 32 + 320 + 256),
        ("aten::addmm", ([16], [4, 8], [8, 16], "6", "1"), BF16, 32 + 320 + 128),
        ("aten::addmm", ([16], [4, 8], [8, 16], "6", "1", [4, 16]), BF16, 32 + 320 + 128),
        ("_C::cutlass_scaled_mm", ([4, 16], [4, 8], [8, 16], None, None, None), FP8, 64 + 160),
    ],
)
def test_the_type_of_a_products_result(opened, name, inputs, dtype, moved):
    assert only_row(opened, operator(name, 0, 9, *inputs, dtype=dtype)).of("flops", "bytes.memory") == (1024, moved)


@pytest.mark.parametrize(
    ("name", "inputs", "blocks", "elements"),
    [
        ("triton_poi_fused_add_3", ([4, 100], [400], [4, 100], "400"), "XBLOCK=512", 1200),
        ("triton_red_fused_mean_0", ([4, 100], [100], [4], "4", "100"), "XBLOCK=2,R0_BLOCK=128", 504),
        ("triton_poi_fused_embedding_0", ([4], [50_000, 100], [4, 100], "7", "400"), "XBLOCK=512", 4 + 400 + 400),
        ("triton_poi_fused_embedding_0", ([4], [50_000, 100], [4, 100], "400", "512"), "XBLOCK=512", 4 + 400 + 400),
        ("triton_poi_fused_embedding_0", ([4], [50_000, 100], [4, 100]), None, None),
        ("triton_poi_fused_clone_1", ([4, 100], [100, 4], "4", "100"), "XBLOCK=32,YBLOCK=32", 800),
        ("triton_tem_fused_mm_1", ([4, 8], [8, 16], [4, 16]), "", None),
        ("_C::rms_norm", ([4, 100], [4, 100], [100], "1e-5"), None, 900),
        ("_C::fused_add_rms_norm", ([4, 100], [4, 100], [100], "1e-5"), None, 1700),
        ("_C::silu_and_mul", ([4, 100], [4, 200]), None, 1200),
        ("_C::rotary_embedding", ([4], [4, 512], [4, 64], "64", [9000, 32], "True"), None, 2 * 36 * 32 + 128 + 4),
        ("_C_cache_ops::reshape_and_cache_flash", (*[[8, 1, 64]] * 2, *[[900, 16, 1, 64]] * 2, [4]), None, 1024 + 4),
        ("vllm::moe_forward", ([4, 100], [4, 8]), None, None),
    ],
)
def test_fused_kernels_move_each_tensor_once(opened, name, inputs, blocks, elements):
    row = only_row(opened, operator(name, 0, 9, *inputs, dtype=BF16, kernel_kwargs=blocks), kernel("k", 2, 5))
    assert row["bytes.memory"] == (elements and 2 * elements)


@pytest.mark.parametrize(("name", "flops"), [("relu", 1), ("gelu", 5), ("silu_", 5), ("_softmax", 5)])
def test_an_element_costs_what_the_manual_gives_for_builders(opened, name, flops):
    assert only_row(opened, operator(f"aten::{name}", 0, 9, [4, 100]))["flops"] == pytest.approx(400 * flops)


def comms(name, given, received, group=8, **more):
    args = {"Collective name": name, "In msg nelems": given, "Out msg nelems": received, "Group size": group}
    return operator("record_param_comms", 0, 20, dtype=BF16, **args, **more)


@pytest.mark.parametrize(
    ("call", "figures"),
    [
        (("allreduce", 100, 100), ("all-reduce", 200, 8)),
        (("_allgather_base", 100, 800), ("all-gather", 1600, 8)),
        (("reduce_scatter_tensor_coalesced", 800, 100), ("reduce-scatter", 1600, 8)),
        (("all_to_allv", 800, 900), ("all-to-all", 1600, 8)),
        (("recv", 100, 100), ("send", 200, 2)),
        (("allreduce", 100, 100, None), (None, None, None)),
        (("barrier", 0, 0), (None, None, None)),
    ],
)
def test_collectives_that_torch_distributed_records(opened, call, figures):
    event = comms(*call)
    event[0]["args"]["dtype"] = "BFloat16"
    assert only_row(opened, event, kernel("ncclDevKernel", 5, 9)).of("operation", "payload", "devices") == figures


@pytest.mark.parametrize(("sizes", "devices"), [([8, 1, 8], 8), ([8, 4, 2], None)])
def test_an_all_reduce_with_no_group_takes_the_only_size_that_groups_have(opened, sizes, devices):
    events = operator("symm_mem::multimem_all_reduce_", 0, 20, [100], dtype=BF16), kernel("multimem", 5, 9)
    header = {"distributedInfo": {"pg_config": [{"pg_size": size} for size in sizes]}}
    result = opened(json.dumps(header | json.loads(trace(*events))))
    assert result.rows[0].of("operation", "payload", "devices") == ("all-reduce", 200, devices)
    assert "do not record their group" in result.warnings
