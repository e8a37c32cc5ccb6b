"""The document that `open`, `build` and `new` return."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NoReturn, Self

from roofline_gui.api import arguments
from roofline_gui.api.arguments import Amount, FileName, MachineName, Number
from roofline_gui.api.refusals import refusing
from roofline_gui.api.shown import Shown, Study
from roofline_gui.core.display import exact
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.units import MS
from roofline_gui.document.cells import entry_text
from roofline_gui.document.edits import type_into
from roofline_gui.document.history import edits
from roofline_gui.document.machine_edits import pick_machine, pick_measured_machine
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.formula.values import CellError
from roofline_gui.services.analyzing import analyze
from roofline_gui.services.editing import address_of, with_kernel
from roofline_gui.services.findings import Findings
from roofline_gui.services.loading import Loaded, open_file

if TYPE_CHECKING:
    from roofline_gui.api.calibration import CalibratedMachine
    from roofline_gui.api.report import WrittenReport

_LONGEST_TIMING_S = 3600


class RooflineDocument(Shown):
    """Kernels, parameters and a machine, with their results.

    A method that changes the document returns it, and one that is refused changes nothing.
    """

    def __init__(self, loaded: Loaded, defining: bool = False) -> None:
        super().__init__(analyze(loaded))
        self.loaded, self._defining = loaded, defining

    def _become(self, loaded: Loaded) -> Self:
        self.findings, self.loaded = analyze(loaded), loaded
        return self

    @property
    @refusing
    def parameters(self) -> dict[str, float | str | bool | None]:
        """Each parameter's value. One whose formula fails is None."""
        snapshot = self.loaded.snapshot
        values = {name: snapshot.named(name) for name in snapshot.book.parameters.defined}
        return {name: None if isinstance(value, CellError) else value for name, value in values.items()}

    def __iter__(self) -> NoReturn:
        """Without this, a loop would ask for `doc[0]`."""
        raise RooflineError("A document is not a list. Look in its parameters, its results() or its to_pandas().")

    def __contains__(self, name: str) -> bool:
        """Whether `name` is a parameter, a built-in name or a cell."""
        try:
            address_of(self.loaded.snapshot.book, arguments.text("A cell's name", name))
        except RooflineError:
            return False
        return True

    @refusing
    def __getitem__(self, name: str) -> float | str | bool | None:
        """The value of a parameter, a built-in name or a cell such as `Kernels!B2`, in the unit that its sheet has."""
        snapshot = self.loaded.snapshot
        address = address_of(snapshot.book, arguments.text("A cell's name", name))
        if isinstance(value := snapshot.value(address), CellError):
            raise RooflineError(f"{name}: {snapshot.fault(address)}")
        return value

    @refusing
    def __setitem__(self, name: str, value: Number | str | None) -> None:
        """Type into a cell: a number in the unit that its sheet has, text, or `=FORMULA`. None clears it."""
        book = self.loaded.snapshot.book
        address = address_of(book, arguments.text("A cell's name", name))
        cell = arguments.parameter_or_none(name, value)
        typed = cell if isinstance(cell, str) else entry_text(cell, book.spec(address))
        self._become(self.loaded.checked(self.loaded.changed(type_into(self.loaded.state, address, typed))))

    @refusing
    def set(self, /, **parameters: Number | bool | FileName | None) -> Self:
        """Give parameters a number, text or `=FORMULA`. A builder's other keys, such as `phase`, rebuild its rows.

        None gives a builder's key its default.
        In a document from `new`, this also defines parameters. Any other refuses an unknown name as a likely slip.
        """
        from roofline_gui.services.building import with_values

        values = arguments.by_name(arguments.parameter_or_none, "parameters", parameters)
        return self._become(with_values(self.loaded, values, self._defining))

    @refusing
    def use(
        self,
        machine: MachineName | None = None,
        *,
        precision: str | None = None,
        peak: Amount | None = None,
        bandwidth: Amount | None = None,
        measured_here: bool = False,
    ) -> Self:
        """Go to another machine, or change the precision or the two main roofs.

        Measured times stay with the machine that they belong to, unless `measured_here` says that it is this one.
        """
        named = [] if machine is None else [arguments.machine("machine", machine)]
        pick = pick_measured_machine if arguments.switch("measured_here", measured_here) else pick_machine
        loaded = self.loaded.with_presets_updated(named)
        state = pick(loaded.state, named[0].machine if named else loaded.state.scenario.base)
        return self._become(loaded.changed(arguments.overrides(precision, peak, bandwidth).applied(state), *named))

    @refusing
    def add_kernel(
        self,
        name: str,
        *,
        flops: Amount,
        bytes: Amount | Mapping[str, Amount],
        time: Amount | None = None,
        count: Amount | None = None,
        precision: str | None = None,
        group: str | None = None,
        kind: str | None = None,
    ) -> Self:
        """Add a row. The figures are those of one launch, in FLOP, bytes and seconds, and `time` is a measured one.

        A figure may also be text with a unit, or `=FORMULA` over the parameters. `bytes` may be a dict by tier.
        `kind`, such as `gemm`, chooses the figures for its expected time.
        """
        state = self.loaded.state
        cells = arguments.kernel_cells(state.roles, name, flops, bytes, count, precision, group, kind)
        return self._become(self.loaded.changed(with_kernel(state, {**cells, "time": arguments.measured_time(time)})))

    @refusing
    def time(
        self,
        name: str,
        function: Callable[[], object],
        *,
        flops: Amount,
        bytes: Amount | Mapping[str, Amount],
        count: Amount | None = None,
        precision: str | None = None,
        group: str | None = None,
        seconds: Number = 0.5,
        kind: str | None = None,
    ) -> Self:
        """Warm `function` up, call it for about `seconds`, and add a row with the median time of one call.

        The time is taken as that of the document's machine, and a warning says so unless its roofs were measured.
        """
        from roofline_gui.services.timing import with_timed_kernel

        cells = arguments.kernel_cells(self.loaded.state.roles, name, flops, bytes, count, precision, group, kind)
        if not callable(function):
            raise arguments.wrong("function", "something to call, such as lambda: a @ b", function)
        if not 0 < (budget := arguments.number("seconds", seconds)) <= _LONGEST_TIMING_S:
            raise arguments.wrong("seconds", f"above zero and at most {_LONGEST_TIMING_S}", seconds)
        return self._become(with_timed_kernel(self.loaded, cells, function, budget))

    @refusing
    def calibrate(self, *, step: Amount | None = None, name: str | None = None) -> "CalibratedMachine":
        """The document's machine, with its expected times fitted to the measured rows.

        With `step`, the measured time of the whole workload, they are scaled to that. The document does not change.
        """
        from roofline_gui.api.calibration import CalibratedMachine
        from roofline_gui.services.calibrating import calibrate

        seconds = None if step is None else arguments.amount("step", step, MS, zero_allowed=False) * MS.scale
        inputs = self.loaded.inputs
        title = (arguments.optional(arguments.text, "name", name) or "").strip()
        origin = inputs[0].path.name if inputs else ""
        return CalibratedMachine(calibrate(self.loaded.snapshot, seconds, title, origin), inputs)

    @refusing
    def compare(
        self,
        machines: MachineName | Iterable[MachineName] = (),
        *,
        what_if: str | Iterable[str] = (),
        rank: bool = False,
        sensitivity: Number | None = None,
        precision: str | None = None,
        peak: Amount | None = None,
        bandwidth: Amount | None = None,
    ) -> Study:
        """The workload on `machines`, of which the first is the baseline; or with none, on the document's own.

        The keywords are the flags of `roofline compare`. The document does not change.
        """
        from roofline_gui.services.comparing import compare_machines

        findings = compare_machines(
            *self._on_machines(machines, precision, peak, bandwidth),
            arguments.several(arguments.text, "what_if", what_if),
            arguments.switch("rank", rank),
            arguments.optional(arguments.number, "sensitivity", sensitivity),
        )
        return Study(findings)

    @refusing
    def sweep(
        self,
        vary: str | None = None,
        values: str | Iterable[Number] = "",
        *,
        machines: MachineName | Iterable[MachineName] = (),
        show: str | Iterable[str] | None = None,
        seek: Amount | None = None,
        kernel: str | None = None,
        largest: bool = False,
        plot: bool = False,
        precision: str | None = None,
        peak: Amount | None = None,
        bandwidth: Amount | None = None,
    ) -> Study:
        """The workload at each of `values` of a parameter or a cell: numbers, or a range such as `"1:1024"`.

        The keywords are the flags of `roofline sweep`. The document does not change.
        """
        from roofline_gui.services.sweeping import SweepRequest, sweep_workload

        shown = arguments.several(arguments.text, "show", show)
        request = SweepRequest(
            arguments.optional(arguments.text, "vary", vary),
            values if isinstance(values, str) else arguments.several(arguments.number, "values", values),
            next(iter(shown), None),
            seek if seek is None or isinstance(seek, str) else f"{exact(arguments.number('seek', seek))} s",
            arguments.optional(arguments.text, "kernel", kernel),
            arguments.switch("largest", largest),
            shown[1:],
            arguments.switch("plot", plot),
        )
        if request.vary is None and request.values:
            raise RooflineError("Say which parameter or cell takes these values.")
        return Study(sweep_workload(*self._on_machines(machines, precision, peak, bandwidth), request))

    @refusing
    def search(
        self,
        vary: Mapping[str, str | Iterable[Number | str]] | None = None,
        *,
        machines: MachineName | Iterable[MachineName] = (),
        where: str | Iterable[str] = (),
        maximize: str | None = None,
        minimize: str | None = None,
        prices: Mapping[str, Number | str] | None = None,
        x: str | None = None,
        y: str | None = None,
        show: str | Iterable[str] = (),
        precision: str | None = None,
        peak: Amount | None = None,
        bandwidth: Amount | None = None,
    ) -> "SearchStudy":
        """The best values of the inputs in `vary`, such as `{"tp": [1, 2, 4], "batch": "1:512"}`, on each machine.

        The keywords are the flags of `roofline search`. The document does not change.
        """
        from roofline_gui.services.searching import SearchRequest, search_workload

        def values(name: str, given: object) -> str | list[float | str]:
            return given if isinstance(given, str) else arguments.several(arguments.parameter, name, given)

        names = {"maximize": maximize, "minimize": minimize, "x": x, "y": y}
        request = SearchRequest(
            list(arguments.by_name(values, "vary", vary).items()),
            arguments.several(arguments.text, "where", where),
            show=arguments.several(arguments.text, "show", show),
            **{key: arguments.optional(arguments.text, key, name) for key, name in names.items()},
        )
        loaded, columns = self._on_machines(machines, precision, peak, bandwidth)
        return SearchStudy(*search_workload(_priced(loaded, prices), columns, request))

    @refusing
    def report(
        self,
        *paths: FileName,
        title: str | None = None,
        note: str | None = None,
        about: str | None = None,
        machines: MachineName | Iterable[MachineName] = (),
        prices: Mapping[str, Number | str] | None = None,
        precision: str | None = None,
        peak: Amount | None = None,
        bandwidth: Amount | None = None,
    ) -> "WrittenReport":
        """Write the report to each of `paths`, as .pdf, .html or .md. What it returns prints as Markdown.

        The keywords are the flags of `roofline report`. The document does not change.
        """
        from roofline_gui.api.report import write_reports

        given = {"title": title, "note": note, "about": about}
        texts = {key: arguments.text(key, text) for key, text in given.items() if text is not None}
        loaded, columns = self._on_machines(machines, precision, peak, bandwidth)
        targets = [arguments.path("path", each) for each in paths]
        return write_reports(_priced(loaded, prices), bool(columns), texts, targets)

    @refusing
    def diff(
        self,
        after: "RooflineDocument | FileName | None" = None,
        *,
        pair: Mapping[str, str] | None = None,
        pair_alike: bool = False,
        run: str | None = None,
    ) -> "DiffStudy":
        """What has changed from this document to `after`; or without that, from its earlier `run` to its table.

        `pair` gives, by a kernel's earlier name, its later one. The document does not change.
        """
        from roofline_gui.services import diffing

        loaded = self.loaded if after is None else diffing.joined(self.loaded, _loaded("after", after))
        loaded = diffing.compared_with(loaded, arguments.optional(arguments.text, "run", run))
        pairs = arguments.by_name(arguments.text, "pair", pair)
        return DiffStudy(diffing.with_pairs(loaded, pairs, arguments.switch("pair_alike", pair_alike)))

    @property
    def runs(self) -> list[str]:
        """The names of the earlier runs, the oldest first."""
        return [run.name for run in self.loaded.state.earlier_runs]

    @refusing
    def keep_run(self, name: str | None = None) -> Self:
        """Keep the table as it stands as an earlier run, to compare later changes with."""
        from roofline_gui.services.diffing import named

        loaded, title = named(self.loaded), arguments.optional(arguments.text, "name", name)
        loaded = loaded if title is None else loaded.changed(edits.rename_run(loaded.state, None, title))
        return self._become(loaded.changed(edits.keep(loaded.snapshot)))

    @refusing
    def rename_run(self, name: str, new_name: str) -> Self:
        """Give an earlier run another name."""
        state, title = self.loaded.state, arguments.text("new_name", new_name)
        index = edits.earlier_called(state, arguments.text("name", name))
        return self._become(self.loaded.changed(edits.rename_run(state, index, title)))

    @refusing
    def remove_run(self, name: str) -> Self:
        """Take an earlier run out of the document."""
        index = edits.earlier_called(self.loaded.state, arguments.text("name", name))
        return self._become(self.loaded.changed(edits.remove_run(self.loaded.state, index)))

    def _on_machines(self, machines: object, *figures: object) -> tuple[Loaded, list[int]]:
        named = arguments.several(arguments.machine, "machines", machines)
        return self.loaded.on_machines(named, arguments.overrides(*figures))


def _priced(loaded: Loaded, prices: object) -> Loaded:
    from roofline_gui.services.searching import with_prices

    amounts = arguments.by_name(arguments.parameter, "prices", prices)
    return with_prices(loaded, {key: each if isinstance(each, str) else exact(each) for key, each in amounts.items()})


def _loaded(name: str, given: object) -> Loaded:
    if isinstance(given, RooflineDocument):
        return given.loaded
    return open_file(arguments.path(name, given), ReadOptions(), None, arguments.overrides(None, None, None), {})


class DiffStudy(Study):
    """Two runs side by side. Saved as a document or a workbook, it holds both."""

    def __init__(self, loaded: Loaded) -> None:
        from roofline_gui.services.diffing import diff_findings

        super().__init__(diff_findings(loaded))
        self._loaded = loaded

    @property
    def document(self) -> RooflineDocument:
        """A new document, with the later run in its table and the others as its earlier runs."""
        return RooflineDocument(self._loaded)

    @refusing
    def regression(self, percent: Number) -> str | None:
        """A sentence where the total time has grown by more than `percent`, and otherwise None."""
        from roofline_gui.services.diffing import regression

        return regression(self._loaded, arguments.number("percent", percent))


class SearchStudy(Study):
    """What a search found. Saved as a document or a workbook, it has the best values typed in."""

    def __init__(self, findings: Findings, best: Loaded | None) -> None:
        super().__init__(findings)
        self._best = best

    @property
    @refusing
    def best(self) -> RooflineDocument | None:
        """A new document, on the best machine and at the best values. None where nothing qualifies."""
        return RooflineDocument(self._best) if self._best else None
