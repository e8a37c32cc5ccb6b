"""A document's workload on several machines."""

from collections.abc import Sequence

from roofline_gui.analysis.comparison import Outcome, compare
from roofline_gui.analysis.grids import Grid, comparison_rows, ranking_grid, scenario_headers, sensitivity_grid
from roofline_gui.analysis.measures import Reading
from roofline_gui.analysis.ranking import ranking
from roofline_gui.analysis.scenarios import WhatIf, add_what_if
from roofline_gui.analysis.sensitivity import Sensitivity, sensitivity
from roofline_gui.analysis.steps import finish
from roofline_gui.chart.overlay import Overlay
from roofline_gui.core.display import counted
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.cells import show
from roofline_gui.document.recalculation import Recalculator
from roofline_gui.formats.json_report import Json, finite, machine_json, total_json
from roofline_gui.formats.plain_text import TextTable, one_line
from roofline_gui.services.findings import Findings, Records, Section
from roofline_gui.services.loading import Loaded

WHAT_IFS = {what_if.flag: what_if for what_if in WhatIf}


def compare_machines(
    loaded: Loaded, columns: Sequence[int], what_ifs: Sequence[str], rank: bool, raised_percent: float | None
) -> Findings:
    """Of the machines in `columns`, or with none, of all the document's."""
    state, shown, recalculator = loaded.state, list(columns), Recalculator()
    for name in what_ifs:
        if name not in WHAT_IFS:
            raise RooflineError(f"There is no what-if called '{name}'. Choose from {', '.join(WHAT_IFS)}.")
        shown += [len(state.machines)] if shown else []
        state = add_what_if(recalculator.evaluate(state), state.baseline, WHAT_IFS[name])
    snapshot = recalculator.evaluate(state)
    comparison = compare(snapshot, shown)
    outcomes, warnings = comparison.outcomes, [*loaded.history, *comparison.all_notes]
    report: Json = {"scenarios": [_outcome_json(outcome) for outcome in outcomes]}
    flips = (
        one_line(f"On {outcome.machine.name} the verdict flips in {counted(int(flipped.sum()), 'row')}.")
        for outcome, flipped in zip(outcomes, comparison.flips, strict=True)
        if flipped.any()
    )
    grid = Grid.of(["", *scenario_headers(comparison)], list(comparison_rows(comparison)))
    sections: list[Section] = [_table(grid), "\n".join(flips)]
    if rank:
        from roofline_gui.formats.presets import load_presets

        presets = load_presets()
        ranked = finish(ranking(snapshot, presets.machines))
        for key, places in (("ranking", ranked.places), ("expected_ranking", ranked.by_expected)):
            report[key] = [{"rank": place.rank, **_outcome_json(place.outcome)} for place in places]
        sections.append(_table(ranking_grid(ranked)))
        warnings += [*presets.problems, *(f"Ranking: {note}" for note in ranked.notes if note not in warnings)]
        outcomes = tuple(place.outcome for place in ranked.shown)
    if raised_percent is not None:
        gains = sensitivity(snapshot, raised_percent, state.baseline)
        report["sensitivity"] = _sensitivity_json(gains)
        sections.append(_table(sensitivity_grid(gains)))
    overlay = Overlay(comparison.columns)
    return Findings.of(snapshot, loaded.inputs, warnings, report, sections, _records(outcomes), overlay)


def _table(grid: Grid) -> TextTable:
    return TextTable.of(grid.texts(), grid.left)


def _outcome_json(outcome: Outcome) -> Json:
    return {
        "machine": machine_json(outcome.machine),
        "total": total_json(outcome.totals),
        "speedup": finite(outcome.speedup),
        "expected_speedup": finite(outcome.expected_speedup),
        "precision": outcome.setup.precision,
        "bytes_factor": finite(outcome.setup.bytes_factor),
        "ridge": finite(outcome.ridge),
        "attainable": finite(outcome.totals.attainable),
        "share_of_time": dict(outcome.shares),
        "cannot_run": outcome.totals.cannot_run,
        "facts": dict(outcome.facts),
        "values": {name: finite(v) if isinstance(v, float) else show(v) for name, v in outcome.values.items()},
    }


def _sensitivity_json(gains: Sensitivity) -> list[Json]:
    return [
        {
            "roof": gain.key,
            "speedup": gain.speedup,
            "expected_speedup": finite(gain.expected_speedup),
            "limit": finite(gain.limit_figure),
            "most": finite(gain.most),
        }
        for gain in gains.gains
    ]


def _records(outcomes: Sequence[Outcome]) -> Records:
    headers = ["Machine", "Time at best (s)", "With full overlap (s)", "Speed-up", "Attainable (FLOP/s)"]
    headers += ["Ridge (FLOP/B)", "Energy, rough (J)", "Cost", "Rows left out", "Notes"]
    headers += ["Expected time (s)", "Likely from (s)", "Likely up to (s)", "Expected speed-up", "Currency"]
    headers += list(outcomes[0].values) if outcomes else []

    def record(outcome: Outcome) -> list[Reading]:
        t = outcome.totals
        figures = (t.time, t.time_overlapped, outcome.speedup, t.attainable, outcome.ridge, t.energy, t.cost)
        likely = (t.expected_time, *t.expected_range, outcome.expected_speedup)
        own = (outcome.machine.currency, *(v if isinstance(v, float) else show(v) for v in outcome.values.values()))
        return [outcome.machine.name, *figures, float(t.left_out), " ".join(outcome.notes), *likely, *own]

    return [headers, *map(record, outcomes)]
