"""Trees are written out with every bracket, and compared with Excel's documented order of operators."""

import pytest

from roofline_gui.formula.parse import Formula
from roofline_gui.formula.tree import ArrayConstant, Binary, Constant, Function, Invocation, Unary, tree_of, walk


def written(node):
    match node:
        case Constant(value):
            return repr(value) if isinstance(value, str) else str(value).removesuffix(".0")
        case ArrayConstant(rows):
            return str([[written(Constant(value)) for value in row] for row in rows]).replace("'", "")
        case Unary(operator, operand):
            return f"({operator} {written(operand)})"
        case Binary(operator, left, right):
            return f"({written(left)}{operator}{written(right)})"
        case Function(name, arguments):
            return f"{name}[{' '.join(map(written, arguments))}]"
        case Invocation(callee, arguments):
            return f"{written(callee)}[{' '.join(map(written, arguments))}]"
    return str(node)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("=1+2*3^4&5=6", "(((1+(2*(3^4)))&5)=6)"),
        ("=-2^2", "((- 2)^2)"),
        ("=2^-3^2", "((2^(- 3))^2)"),
        ("=2*-3+4", "((2*(- 3))+4)"),
        ("=8/4/2-1-1", "((((8/4)/2)-1)-1)"),
        ("=-5%^2", "((% (- 5))^2)"),
        ("= ( 1 + n ) * -A1:INDEX( B:B , 2 )", "((1+n)*(- (A1:INDEX[B:B 2])))"),
        ('=if(true,,"a""b")', "IF[True None 'a\"b']"),
        ("=SUM((A1,B2),A1:B2  B1:C3,PI(),)", "SUM[(A1,B2) (A1:B2 B1:C3) PI[] None]"),
        ("={1,-2;TRUE,#N/A}", "[[1, -2], [True, #N/A]]"),
        ("=_xlfn.LAMBDA(x,x)(2)", "LAMBDA[x x][2]"),
        ("=Kernels!#REF!+1", "(#REF!+1)"),
        ("={1,2;3}", "#NAME?"),
        ("={A1}", "#NAME?"),
        ("=1+", "#NAME?"),
    ],
)
def test_operators_group_as_in_excel(text, tree):
    assert written(tree_of(Formula(text))) == tree


def test_walk_meets_the_leaves_from_left_to_right():
    leaves = [str(node) for node in walk(tree_of(Formula("=a+MAX(B2,-c_)*d"))) if isinstance(node, tuple)]
    assert leaves == ["a", "B2", "c_", "d"]
