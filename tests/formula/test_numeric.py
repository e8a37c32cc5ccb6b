"""Expected values are worked by hand, or are the examples of Excel's documentation."""

import itertools

import numpy as np
import pytest

from roofline_gui.formula.numeric import BAD_NUMBER, DIV_ZERO, FUNCTIONS, OPERATORS, number_text, order, orders

OPERATIONS = OPERATORS | FUNCTIONS


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("FLOOR", (0.3, 0.1), 0.3),
        ("FLOOR", (-4.2, -2), -4),
        ("FLOOR", (-2.5, 2), -4),
        ("FLOOR", (2.5, -2), BAD_NUMBER),
        ("FLOOR", (2.5, 0), DIV_ZERO),
        ("CEILING", (2.1, 0.3), 2.1),
        ("CEILING", (-2.5, -2), -4),
        ("CEILING", (-2.5, 2), -2),
        ("CEILING", (0.234, 0.01), 0.24),
        ("CEILING", (1e-20, 1), 1),
        ("CEILING", (29.000000000000004, 1), 29),
        ("CEILING", (3, 0), 0),
        ("INT", (2.9999999999999996,), 3),
        ("INT", (0.999999999999999,), 0),
        ("INT", (1e14 + 0.75,), 1e14),
        ("INT", (-8.9,), -9),
        ("LOG", (1000, 10), 3),
        ("LOG", (1000,), 3),
        ("LOG", (2**29, 2), 29),
        ("LOG", (8, 1), DIV_ZERO),
        ("LOG", (8, 0), BAD_NUMBER),
        ("ROUND", (1.005, 2), 1.01),
        ("ROUND", (-1.475, 2), -1.48),
        ("ROUND", (626.3, -3), 1000),
        ("ROUND", (1e300, 100), 1e300),
        ("ROUNDUP", (0.1 + 0.2, 1), 0.3),
        ("ROUNDUP", (-3.14159, 1), -3.2),
        ("ROUNDDOWN", (4.35, 2), 4.35),
        ("TRUNC", (-8.9,), -8),
        ("MROUND", (1.3, 0.2), 1.4),
        ("MROUND", (5, -2), BAD_NUMBER),
        ("MOD", (-3, 2), 1),
        ("MOD", (0.3, 0.1), 0),
        ("MOD", (1e15 + 1, 1e6), 1),
        ("MOD", (3, 0), DIV_ZERO),
        ("QUOTIENT", (-10, 3), -3),
        ("SQRT", (-1,), BAD_NUMBER),
        ("-", (0.1 + 0.2, 0.3), 0),
        ("-", (1e15 + 1, 1e15), 1),
        ("/", (0, 0), DIV_ZERO),
        ("*", (1e200, 1e200), BAD_NUMBER),
        ("^", (0, 0), BAD_NUMBER),
        ("^", (0, -1), DIV_ZERO),
        ("^", (-8, 1 / 3), -2),
        ("^", (-8, 0.5), BAD_NUMBER),
    ],
)
def test_results(name, arguments, expected):
    assert OPERATIONS[name](*map(float, arguments)) == expected


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_number_and_an_array_give_the_same(name):
    operation = OPERATIONS[name]
    samples = [0.0, 1.0, -1.0, 2.0, 0.1, 0.3, 0.1 + 0.2, -0.3, -2.5, 10.0, 1e15 + 1, 1e308, 1e-300]
    cases = list(itertools.product(samples, repeat=len(operation.defaults)))
    results, by_zero = operation.over(*np.array(cases).T)
    errors = np.where(np.broadcast_to(by_zero, len(cases)), DIV_ZERO, BAD_NUMBER)
    assert np.where(np.isfinite(results), results, errors).tolist() == [operation(*case) for case in cases]


def test_numbers_are_compared_to_15_digits():
    a, b = [0.1 + 0.2, 1.00000000000001, -1.0, 0.0], [0.3, 1.0, 1.0, 1e-300]
    assert list(map(order, a, b)) == orders(np.array(a), np.array(b)).tolist() == [0, 1, -1, -1]
    assert orders(0.1 + 0.2, 0.3) == 0


def test_numbers_as_text():
    numbers = [0.1 + 0.2, -1200.0, 1 / 3, 1e19, 1e20, 1.5e-7, 1.23456789012345e-7, 123456789012345678.0]
    texts = "0.3 -1200 0.333333333333333 10000000000000000000 1E+20 0.00000015 1.23456789012345E-07 123456789012346000"
    assert list(map(number_text, numbers)) == texts.split()
