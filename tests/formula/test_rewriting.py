import pytest

from roofline_gui.formula import typing_aids
from roofline_gui.formula.names import name_fault, safe_names
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import rehomed, renamed, shifted


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("=A1+$A1+A$1+$A$1", "=B3+$A3+B$1+$A$1"),
        ("=SUM(Kernels!B2:C4, A:A, 2:3)", "=SUM(Kernels!C4:D6, B:B, 4:5)"),
        ('="µ A1 é"&a1&LOG10(batch)', '="µ A1 é"&B3&LOG10(batch)'),
    ],
)
def test_a_copy_shifts_relative_references_only(before, after):
    assert shifted(Formula(before), 2, 1).text == after


def test_a_reference_shifted_off_the_sheet_is_lost():
    assert shifted(Formula("=A1+B5"), -1, 0).text == "=#REF!+B4"


def test_moving_to_another_sheet_keeps_the_meaning():
    assert rehomed(Formula("=F2+Machines!C5"), "Calculator", "Machines").text == "=Calculator!F2+C5"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('=Batch*2&"batch"', '=size*2&"batch"'),
        ("=LET(batch, batch+1, batch*2)+batch", "=LET(batch, size+1, batch*2)+size"),
        ("=LET(a, batch, batch, a, batch)", "=LET(a, size, batch, a, batch)"),
        ("=LET(size, 2, size*batch)", "=LET(size_, 2, size_*size)"),
        ("=LET(f, LAMBDA(batch, batch), batch)", "=LET(f, LAMBDA(batch, batch), size)"),
    ],
)
def test_renaming_respects_the_scope_of_let(before, after):
    assert renamed(Formula(before), {"batch": "size"}).text == after


@pytest.mark.parametrize(
    "name", ["FP16", "bf16", "HBM3", "L2", "R", "c", "R1C1", "2x", "my name", "a-b", "TRUE", "x" * 256]
)
def test_names_that_excel_refuses(name):
    assert name_fault(name)


@pytest.mark.parametrize(
    ("name", "safe"), [("c1_flops", "_c1_flops"), ("R2_bytes", "_R2_bytes"), ("rc3x", "_rc3x"), ("m01", "m01_")]
)
def test_names_that_only_older_files_may_hold(name, safe):
    assert name_fault(name)
    assert safe_names([name, "batch"]) == {name: safe}
    assert safe_names([name, safe.upper()]) == {name: safe + "_"}


@pytest.mark.parametrize(
    "name",
    ["x0", "rc_x", "r_1", "m01x", "layer01", "batch", "fp16_peak", "_x", "größe", "a.b", "gemm_2_m", "ABCD1", "m"],
)
def test_names_that_excel_accepts(name):
    assert name_fault(name) is None


def test_f4_goes_round_as_in_excel():
    text, cursor, seen = "=1+Kernels!B2*3", 13, []
    for _ in range(4):
        text, cursor = typing_aids.with_dollars_cycled(text, cursor)
        seen.append(text)
    assert seen == ["=1+Kernels!$B$2*3", "=1+Kernels!B$2*3", "=1+Kernels!$B2*3", "=1+Kernels!B2*3"]


@pytest.mark.parametrize(
    ("text", "expects"), [("=", True), ("=SUM(", True), ("=1+ ", True), ("=B2", False), ('="a+', False), ("1+", False)]
)
def test_when_a_click_inserts_a_reference(text, expects):
    assert typing_aids.expects_reference(text, len(text)) is expects


def test_brackets_left_open_are_closed():
    assert typing_aids.with_brackets_closed('=SUM(LEN("("),(1') == '=SUM(LEN("("),(1))'
