import numpy as np
import pytest

from roofline_gui.core import EXAMPLE_MACHINE, Kernels, Kind, evaluate, explain, format_quantity
from roofline_gui.core.display_columns import format_quantities


def test_a_column_of_figures():
    texts = format_quantities(np.array([1234e6, 999.6e6, np.nan, 0, 12.0] * 300), Kind.BYTES).expanded()
    assert texts == ["1.23 GB", "1.00 GB", "", "0 B", "12.0 B"] * 300


@pytest.mark.parametrize("kind", [Kind.WORK, Kind.TIME, Kind.SHARE, Kind.NUMBER])
def test_a_column_reads_as_its_figures_do_one_by_one(kind):
    random = np.random.default_rng(1)
    edges = [1, np.nextafter(1, 0), 1.005, 1.125, 2.5, 9.99, 9.994, 9.995, 9.9951, 9.99999, -1]
    digits = np.concatenate([random.uniform(1, 10, 300), random.uniform(1, 10, 100).round(3), edges])
    values = np.append(np.outer(10.0 ** np.arange(-32, 33), digits), [0, np.inf, np.nan, 5e-324, 1e308])
    assert format_quantities(values, kind).expanded() == [format_quantity(value, kind) for value in values.tolist()]


def test_rows_that_are_explained_together_have_the_same_problem():
    random = np.random.default_rng(1)

    def column(*choices):
        return np.array(choices, object)[random.integers(0, len(choices), 3000)]

    kernels = Kernels.of(
        column(1e9, 1e9, 0, None, -1),
        {role: column(1e9, 0, None, None) for role in ("memory", "l2", "host")},
        precision=column("", "", "fp64", "fp32", "fp8", "fp7"),
        operation=column("", "", "all_reduce"),
        payload=column(1e9, None),
        devices=column(8, 64, None),
        undercounted=column(False, True),
    )
    results, rows = evaluate(kernels, EXAMPLE_MACHINE), np.arange(3000)
    examples, places = explain.alike(results, rows)
    problems = [explain.problem(results, row) for row in rows]
    assert len(set(problems)) > 8
    assert [problems[example] for example in examples[places]] == problems
