"""`roofline calc`: one kernel. It uses the core alone unless a file is to be written, so that it starts quickly."""

import argparse
import math
from dataclasses import replace

from roofline_gui.analysis.advice.data import advice_json, advice_lines
from roofline_gui.analysis.advice.kernel import advise_results
from roofline_gui.cli import options
from roofline_gui.cli.output import show, show_json, tell, warn
from roofline_gui.core import EXAMPLE_MACHINE, Kernels, Machine, Results, evaluate, explain, totals
from roofline_gui.core.display import fixed, format_quantity, percent
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.precision import fall_back
from roofline_gui.core.roofline import INVALID
from roofline_gui.core.units import GB, GFLOP, MS, TB_S, TFLOP_S, Kind
from roofline_gui.core.workload import expected_words
from roofline_gui.formats.plain_text import aligned, machine_line

_UNITS = {"peak": TFLOP_S, "bandwidth": TB_S, "gflops": GFLOP, "gbytes": GB, "time": MS}
_EXAMPLE_KERNEL = "66", "11"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gflops", metavar="X", help="the kernel's work: GFLOP, or with a unit")
    parser.add_argument("--gbytes", metavar="X", help="the data that it moves: GB, or with a unit")
    parser.add_argument("--time", metavar="X", help="its measured time: ms, or with a unit")
    options.add_machine_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.gflops is None and args.gbytes is None:
        args.gflops, args.gbytes = _EXAMPLE_KERNEL
    elif args.gflops is None or args.gbytes is None:
        return _invalid(f"{'--gflops' if args.gflops is None else '--gbytes'} is missing.")
    try:
        typed = {
            flag: options.positive_flag(f"--{flag}", text, unit)
            for flag, unit in _UNITS.items()
            if (text := getattr(args, flag)) is not None
        }
    except RooflineError as error:
        return _invalid(str(error))
    base = {flag: value * _UNITS[flag].scale for flag, value in typed.items()}
    kernel = Kernels.of(base["gflops"], base["gbytes"], name="Your kernel", measured_time=base.get("time"))
    precision = evaluate(kernel, machine := _machine(args), args.precision).precision
    keys = {"peak": f"peak.{fall_back(precision, machine.peaks) or precision}", "bandwidth": "bandwidth.memory"}
    machine = machine.with_figures({key: base[flag] for flag, key in keys.items() if flag in base})
    results = evaluate(kernel, machine, precision)
    if problem := explain.problem(results, 0):
        return _invalid(problem)
    if args.outputs:
        _write(args, typed, _json(results))
    warn(text for text, _ in explain.remarks(results))
    if args.json:
        show_json(_json(results))
    else:
        show(machine_line(machine, precision), _table(results), "\n".join(advice_lines(advise_results(results))))
    return 0


def _invalid(cause: str) -> int:
    tell(f"{INVALID}: {cause}")
    return 2


def _machine(args: argparse.Namespace) -> Machine:
    if not args.machine:
        return EXAMPLE_MACHINE
    from roofline_gui.formats.machine_files import find_machine

    return find_machine(args.machine, warn)


def _table(results: Results) -> str:
    kernel = results.kernels
    rows = [
        ("Kernel work", format_quantity(kernel.flops[0], Kind.WORK, digits=4)),
        ("Data moved", format_quantity(kernel.bytes["memory"][0], Kind.BYTES, digits=4)),
        ("Ridge point", f"{fixed(results.machine.ridge_point(results.precision))} FLOP/B"),
        ("Operational intensity", f"{fixed(results.intensity[0])} FLOP/B"),
        ("Attainable", format_quantity(results.attainable[0], Kind.RATE, digits=4)),
        ("Share of peak", percent(results.share_of_peak[0])),
        ("Bottleneck", results.verdict[0]),
        ("Best-case time", format_quantity(results.time[0], Kind.TIME)),
    ]
    if not math.isnan(results.expected_time[0]):
        rows.append(("Expected time", expected_words(totals(results))))
    if not math.isnan(results.achieved[0]):
        rows.append(("Achieved", format_quantity(results.achieved[0], Kind.RATE, digits=4)))
        rows.append(("Share of roof", percent(results.share_of_roof[0])))
    if not math.isnan(results.measured_over_expected[0]):
        rows.append(("Measured / expected", fixed(results.measured_over_expected[0])))
    return aligned(rows, left=(0, 1))


def _json(results: Results) -> dict[str, object]:
    from roofline_gui.formats.json_report import finite, kernels_json, machine_json

    ridge = finite(results.machine.ridge_point(results.precision))
    extras = {"ridge": ridge, "machine": machine_json(results.machine), "advice": advice_json(advise_results(results))}
    return kernels_json(results, lambda _: None)[0] | extras


def _write(args: argparse.Namespace, typed: dict[str, float], report: dict[str, object]) -> None:
    from roofline_gui.api.functions import new
    from roofline_gui.api.shown import Study
    from roofline_gui.cli.documents import machine_keywords, write_outputs
    from roofline_gui.services.analyzing import analyze

    keys = {"gflops": "flops", "gbytes": "bytes.memory", "time": "time"}
    loaded = new(**machine_keywords(args)).loaded
    kernel = {key: typed[flag] for flag, key in keys.items() if flag in typed}
    findings = analyze(loaded.changed(replace(loaded.state, calculator=kernel)))
    write_outputs(args, Study(replace(findings, report=lambda _: report)))
