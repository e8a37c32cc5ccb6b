"""A graph as a document: a row of formulas for each kernel, over a parameter for each open dimension."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from roofline_gui.core.precision import precision_label
from roofline_gui.document.book import Book
from roofline_gui.document.state import State
from roofline_gui.document.workloads import GRAPH, Better
from roofline_gui.formula.names import safe_name
from roofline_gui.workloads.graphs import naming, sizes
from roofline_gui.workloads.graphs.fusion import Kernel
from roofline_gui.workloads.graphs.graph import BATCH, Dimension, Fuses, Graph
from roofline_gui.workloads.graphs.sizes import Count, Factor, Size, Step
from roofline_gui.workloads.options import ACT_BITS, WEIGHT_BITS, Option, batch
from roofline_gui.workloads.plan import CHECK, Figure, Plan, Work, times

_MOST_NEEDS, _LONGEST_INLINE = 24, 60


class _GraphPlan(Plan):
    def _group_of(self, part: str) -> str:
        return part

    @property
    def _needed_groups(self) -> list[str]:
        return [each for each in self._groups if each != naming.NOT_COUNTED] or self._groups

    def blank(self, key: str) -> None:
        """Clear a cell of the last row."""
        self._rows[-1][key] = None


class _Names:
    """What formulas call the graph's dimensions, and the steps on the way from them to its sizes."""

    def __init__(self) -> None:
        self._taken = {CHECK, BATCH, ACT_BITS.key, WEIGHT_BITS.key, *map(str.lower, Book(State()).built_in_names)}
        self.given: dict[Factor, str] = {}

    def __call__(self, factor: Factor) -> str:
        if factor not in self.given:
            if isinstance(factor, Step):
                if len(formula := factor.text(self)) <= _LONGEST_INLINE and factor.function != "floor":
                    return formula
                first = min((*sizes.factors(factor.left), *sizes.factors(factor.right)), key=lambda each: each == BATCH)
                word = next(w for n in range(1, 10**6) if (w := f"{self(first)}_{n}").lower() not in self._taken)
            else:
                word = re.sub(r"\W+", "_", factor).strip("_")[:60] or "size"
            self.given[factor] = safe_name(word, self._taken)
            self._taken.add(self.given[factor].lower())
        return self.given[factor]


def main_precision(graph: Graph) -> str:
    """The floating-point format that most of its data has. The document's widths are that format's."""
    written, values = Counter[str](), graph.values
    for tensor in (tensor for each in graph.operators for tensor in each.writes):
        if tensor.element.precision and tensor.element.is_float:
            written[tensor.element.precision] += sizes.at(tensor.elements.size, values)
    return written.most_common(1)[0][0] if written else "fp32"


def document_of(graph: Graph, kernels: Sequence[Kernel]) -> State:
    names, precision = _Names(), main_precision(graph)
    options = [
        *(_option(each, BATCH if each.name == BATCH else names(each.name)) for each in graph.dimensions),
        ACT_BITS,
        WEIGHT_BITS,
    ]
    values = {each.key: each.default_for({"precision": precision}) for each in options}
    plan = _GraphPlan(options, values, naming.plain(graph.name)[:80] or "Model", GRAPH)
    if BATCH in graph.values:
        names.given[BATCH] = BATCH if graph.batch_name.lower() == BATCH else names(graph.batch_name)
        if names(BATCH) != BATCH:
            plan.define(names(BATCH), BATCH, "The model's own name for the batch.")
    follow = {names(name): size for name, size in graph.follow.items()}
    _write_rows(plan, kernels, names, precision)
    _write_checks(plan, graph, names)
    formulas = {name: sizes.text(size, names) for name, size in follow.items()}
    for step, name in list(names.given.items()):
        if isinstance(step, Step):
            plan.define(name, step.text(names), "A side of some of the model's tensors.")
    for name, formula in formulas.items():
        plan.define(name, formula, "One of the model's dimensions. It follows from the others, so change those.")
        plan.refuse(f"{name}<>{formula}", f"{name} must equal {formula}. Change that instead.")
    plan.warn_of_other_precision(WEIGHT_BITS.key, ACT_BITS.key)
    _warn_of_uncounted(plan, kernels)
    _write_facts(plan, graph, names)
    state = plan.state()
    (workload,) = state.workloads
    parameters = tuple(replace(each, shared=each.key == BATCH) for each in workload.parameters)
    return replace(state, precision=precision, workloads=(replace(workload, parameters=parameters),))


def _option(dimension: Dimension, key: str) -> Option:
    _, value, note = dimension
    if key == BATCH:
        return batch(note, value, max(1024, value))
    label = key.replace("_", " ").strip().capitalize()
    is_past = "past" in key.lower()
    slider = (max(1, value // 16), max(value * 16, 64))
    return Option(
        key,
        note or "A dimension that the model's file leaves open.",
        value,
        slider,
        zero_allowed=is_past,
        label=label,
        knob=True,
    )


def _write_rows(plan: _GraphPlan, kernels: Sequence[Kernel], names: _Names, main: str) -> None:
    """Calls that nothing tells apart, such as the steps of a recurrence, are one row with a count."""
    rows = Counter(
        (_work(kernel, names, main), group, kernel.lead.precision)
        for kernel, group in zip(kernels, naming.groups_of(kernels), strict=True)
    )
    for (work, group, precision), count in rows.items():
        plan.part = group
        own = precision_label(precision) if precision and precision != main else None
        plan.row(work._replace(flops=work.flops or "0", bits=work.bits or "0"), str(count), own)
        for key, formula in (("flops", work.flops), ("bytes.memory", work.bits)):
            if not formula:
                plan.blank(key)


def _work(kernel: Kernel, names: _Names, main: str) -> Work:
    """What is not known is empty."""
    moved: dict[str, Count] = {}
    for tensor in (*kernel.reads, *kernel.writes):
        width = WEIGHT_BITS.key if tensor.is_weight else ACT_BITS.key
        width = width if tensor.element.precision == main else str(tensor.element.bits)
        moved[width] = moved.get(width, Count()) + tensor.elements
    bits = "+".join(times(elements.text(names), width) for width, elements in moved.items())
    flops = "" if kernel.flops is None else kernel.flops.text(names)
    return Work(naming.name_of(kernel), flops, bits, naming.note_of(kernel, names), kernel.lead.kind)


def _may_vanish(side: Size) -> bool:
    ones = {each: 1 for each in sizes.factors(side) if isinstance(each, str)}
    return bool(ones) and sizes.at(side, ones) < 1


def _write_checks(plan: Plan, graph: Graph, names: _Names) -> None:
    results = (each.writes[0] for each in graph.operators if each.flops and each.fuses in (Fuses.HOST, Fuses.NEVER))
    shrinking = dict.fromkeys(side for each in results for side in each.shape if _may_vanish(side))
    if sides := [sizes.text(side, names) for side in shrinking][-_MOST_NEEDS:]:
        plan.refuse(f"MIN({','.join(sides)})<1", "The input is too small for this model.")
    needs = {(sizes.text(a, names), sizes.text(b, names)): operator for a, b, operator in reversed(graph.needs)}
    for (left, right), operator in list(reversed(needs.items()))[:_MOST_NEEDS]:
        where = naming.plain(operator).replace('"', "'")[-60:]
        message = f"The model cannot run at this size: {where} gets {{{left}}} where it needs {{{right}}}."
        plan.refuse(f"{left}<>{right}", message)


def _warn_of_uncounted(plan: Plan, kernels: Sequence[Kernel]) -> None:
    """Until the user has typed their work and data."""
    if types := Counter(naming.plain(each.lead.type).replace('"', "'")[:40] for each in kernels if each.flops is None):
        group = f'kernel_group,"{naming.NOT_COUNTED}"'
        missing = f'COUNTIF({group})-COUNTIFS({group},kernel_total_time,">=0")'
        named = ", ".join(name for name, _ in types.most_common(4)) + " and others" * (len(types) > 4)
        plan.warn(f"{missing}>0", f"The time leaves out {{{missing}}} of the rows, which are not counted: {named}.")


def _write_facts(plan: Plan, graph: Graph, names: _Names) -> None:
    plan.fact(
        "parameters", "Parameters", str(graph.parameters), None, "The elements of its weights and other constants."
    )
    # What is left out may be most of the work, so the figures say so wherever they are shown.
    part = " of the counted part" * any(each.flops is None for each in graph.operators)
    time = plan.whole_time(label=f"Time{part}")
    if BATCH in graph.values:
        label = f"Throughput{part}"
        rate = Figure("items_per_second", label, "items/s", "Items of the batch.", Better.HIGHER, headline=not part)
        plan.figure(rate, lambda step: f"1000*{names(BATCH)}/{step}", time)
    plan.fact("flops", "Work", plan.total("kernel_total_flops"), "GFLOP", "A multiply-add is 2 FLOP.", [time.best])
