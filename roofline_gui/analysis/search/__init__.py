"""The best values of several inputs, on each of several machines, under some conditions."""

from roofline_gui.analysis.search.data import Axis, Limit, Miss, Outcome, Point, Search
from roofline_gui.analysis.search.inputs import MAX_CANDIDATES, Input, find_input, search_inputs
from roofline_gui.analysis.search.problem import Problem, read_condition, read_problem
from roofline_gui.analysis.search.results import find_result, search_results
from roofline_gui.analysis.search.running import search, searching
from roofline_gui.analysis.search.setups import usual_setups, with_point, with_setup, with_winners

__all__ = [
    "MAX_CANDIDATES",
    "Axis",
    "Input",
    "Limit",
    "Miss",
    "Outcome",
    "Point",
    "Problem",
    "Search",
    "find_input",
    "find_result",
    "read_condition",
    "read_problem",
    "search",
    "search_inputs",
    "search_results",
    "searching",
    "usual_setups",
    "with_point",
    "with_setup",
    "with_winners",
]
