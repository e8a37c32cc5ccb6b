"""From a graph to a document, with what its user should know."""

from collections import Counter
from collections.abc import Iterable

from roofline_gui.core.display import counted, listed
from roofline_gui.core.machine import EXAMPLE_MACHINE
from roofline_gui.core.precision import fall_back, precision_label
from roofline_gui.document.machine_edits import pick_machine
from roofline_gui.formats.imported import Imported, Report
from roofline_gui.formats.presets import built_in
from roofline_gui.workloads.graphs import fusion
from roofline_gui.workloads.graphs.graph import BATCH, Graph
from roofline_gui.workloads.graphs.naming import NOT_COUNTED, plain
from roofline_gui.workloads.graphs.sheet import document_of

_FIRST_MACHINE = "h100-sxm"
"""For a model that the example machine has no peak for."""


def tally(types: Iterable[str]) -> str:
    """`Conv ×3 and Relu`."""
    return listed(f"{plain(name)[:80]} ×{n:,}".removesuffix(" ×1") for name, n in Counter(types).most_common())


def imported(graph: Graph, fuse: bool, report: Report) -> Imported:
    kernels = fusion.fused(graph) if fuse else []
    kernels = kernels or fusion.one_by_one(graph)
    state = document_of(graph, kernels)
    report.read.insert(0, f"{counted(len(graph.operators), 'operator')} in {counted(len(state.kernels), 'row')}.")
    if len(kernels) < len(graph.operators):
        folded = (
            "Reshapes, biases, batch norms and activations are folded into their neighbours, as runtimes fuse them."
        )
        report.read.append(folded)
    for (name, value, note), parameter in zip(graph.dimensions, state.workloads[0].parameters, strict=False):
        if name != BATCH:
            report.assumed.append(
                f"The file leaves {parameter.name} open: it is {value} unless you set it. {note}".strip()
            )
    if unknown := [each for each in graph.operators if each.flops is None]:
        report.skipped.append(
            f"Not counted, and so missing from every total: {tally(each.type for each in unknown)}. They are in the "
            f"group '{NOT_COUNTED}'. The first is {plain(unknown[0].name)[-120:]}. {unknown[0].note}"
        )
    if state.precision == "fp32":
        report.read.append("The model is in FP32. If its runtime uses TF32 on tensor cores, choose that precision.")
    used = (state.document_precision, *(each.lead.precision for each in kernels))
    lacking = next((each for each in used if each and not fall_back(each, EXAMPLE_MACHINE.peaks)), None)
    if lacking and (first := built_in(_FIRST_MACHINE)):
        state = pick_machine(state, first)
        report.read.append(
            f"The example machine has no {precision_label(lacking)} peak, so it starts on {state.scenario.name}."
        )
    return Imported(state, report)
