import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roofline_gui.core.names import LONGEST, abridged, short_name


@pytest.mark.parametrize(
    "name",
    [
        "decode",
        "aten::addmm [141,512]x[512,512]",
        "void scale<float>(float *, int)",
        "attention scores (Q times K), summed over all heads of all layers of the draft model",
        "aten::_scaled_dot_product_flash_attention [1,32,4096,128] [1,8,4096,128] [1,8,4096,128]",
    ],
)
def test_ordinary_names_are_left_alone(name):
    assert short_name(name) == name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("void solver::detail::relax(double const *, double *, int, int, int, int)", "relax"),
        ("void ns::(anonymous namespace)::pool<float, (int)4>(float const *, float *, long)", "pool<float, 4>"),
        (
            "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, "
            "at::detail::Array<char*, 1> >(int, at::native::FillFunctor<float>, at::detail::Array<char*, 1>)",
            "vectorized_elementwise_kernel<…FillFunctor…>",
        ),
        ("gemm_" + "x" * 80 + "_stages_64x6_tn", "gemm_" + "x" * 38 + "…xxxxx_stages_64x6_tn"),
    ],
)
def test_long_signatures_keep_what_tells_them_apart(name, short):
    assert short_name(name) == short


@given(st.text("ab_:<>(), ", min_size=70, max_size=300))
def test_any_signature_fits(text):
    assert 0 < len(short_name("void f" + text)) <= LONGEST


@pytest.mark.parametrize("room", range(18, 60))
def test_abridged_names_differ_and_keep_their_numbers_whole(room):
    names = [f"aten::addmm [141,512]x[512,{n}]" for n in (512, 2048, 30522)]
    names += [
        f"ampere_fp16_s16816gemm_fp16_{tile}_ldg8_f2f_stages_32x3_{t}" for tile in ("256x128", "64x64") for t in "nt"
    ]
    short = [abridged(name, names, lambda text: len(text) <= room) for name in names]
    assert (len(set(short)), max(map(len, short)) <= room) == (len(names), True)
    for name, text in zip(names, short, strict=True):
        assert set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", name))


def test_a_short_name_is_not_cut_inside_a_number():
    assert short_name("a" * 40 + "123456" + "b" * 30 + "7890" + "c" * 18) == "a" * 40 + "…" + "c" * 18


def test_an_operator_of_a_model_keeps_the_number_of_its_layer():
    name, other = "encoder/layer.3/intermediate/dense/MatMul", "encoder/layer.3/output/dense/MatMul"
    short = abridged(name, [other], lambda text: len(text) <= 24)
    assert "3/intermediate" in short


def test_names_that_end_alike_keep_the_start_of_their_first_word():
    names = ["attention", "attention, backward", "activation", "activation, backward"]
    short = [abridged(name, names, lambda text: len(text) <= 14) for name in names]
    assert short == ["attention", "atten…backward", "activation", "activ…backward"]
