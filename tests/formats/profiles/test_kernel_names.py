import pytest

from roofline_gui.formats.profiles.kernel_names import kind_by_name
from roofline_gui.formats.profiles.pytorch_operators import Operators


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("ampere_sgemm_128x64_nn", "gemm"),
        ("ampere_fp16_s16816gemm_fp16_128x128_ldg8_relu_f2f_tn", "gemm"),
        ("sm80_xmma_fprop_implicit_gemm_f16f16", None),
        ("flash_fwd_kernel<Flash_fwd_kernel_traits<64, 128>>", "attention_prefill"),
        ("flash_fwd_splitkv_combine_kernel", None),
        ("vllm::paged_attention_v1_kernel", "attention_decode"),
        ("vectorized_layer_norm_kernel<float>", "norm"),
        ("vectorized_elementwise_kernel<4, GeluCUDAKernelImpl>", "activation"),
        ("vectorized_elementwise_kernel<4, CUDAFunctor_add<float>>", "elementwise"),
        ("sigma_gpp_gpu", None),
    ],
)
def test_a_kernel_s_name(name, kind):
    assert kind_by_name(name) == kind


@pytest.mark.parametrize(
    ("name", "dims", "kind"),
    [
        ("mm", [[4, 8], [8, 2]], "gemm"),
        ("_scaled_dot_product_flash_attention", [[1, 2, 9, 8]] * 3, "attention_prefill"),
        ("_scaled_dot_product_flash_attention", [[1, 2, 1, 8], [1, 2, 9, 8], [1, 2, 9, 8]], "attention_decode"),
        ("native_layer_norm", [[4, 8]], "norm"),
        ("silu_", [[4, 8]], "activation"),
        ("add", [[4, 8], [4, 8]], "elementwise"),
        ("sum", [[4, 8]], None),
    ],
)
def test_an_operator(name, dims, kind):
    operators = Operators()
    operators.number(f"aten::{name}", {"Input Dims": dims, "Input type": ["float"] * len(dims)})
    assert (operators.all[0].kernel_kind, operators.all[0].flops > 0) == (kind, True)
