"""The functions of `roofline_gui`."""

from collections.abc import Callable, Mapping
from typing import Concatenate, TypeVar

from roofline_gui.api import arguments
from roofline_gui.api.arguments import Amount, FileName, MachineName, Number
from roofline_gui.api.document import RooflineDocument
from roofline_gui.api.refusals import P, refusing
from roofline_gui.api.shown import Study
from roofline_gui.formats.imported import ReadOptions
from roofline_gui.services import loading

S = TypeVar("S", bound=Study)


@refusing
def new(
    *,
    machine: MachineName | None = None,
    precision: str | None = None,
    peak: Amount | None = None,
    bandwidth: Amount | None = None,
) -> RooflineDocument:
    """A document with no rows. Until it has one, its workload is the Calculator's kernel."""
    named = arguments.optional(arguments.machine, "machine", machine)
    return RooflineDocument(loading.new(named, arguments.overrides(precision, peak, bandwidth)), defining=True)


@refusing
def open(
    path: FileName,
    *,
    machine: MachineName | None = None,
    precision: str | None = None,
    peak: Amount | None = None,
    bandwidth: Amount | None = None,
    parameters: Mapping[str, Number | str | bool] | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    columns: Mapping[str, str] | None = None,
    fold: bool = True,
    update_presets: bool = False,
) -> RooflineDocument:
    """Any file that the program reads: a kernel table, a profile, a machine, or a document.

    The file's measured times belong to `machine`. Without it, a profile goes on the machine that it names.
    `columns` says what a table's columns are, as in `{"time": "latency:us"}`.
    `update_presets` gives a saved document today's presets in place of its own copies of them.
    """
    options = ReadOptions(
        arguments.optional(arguments.text, "sheet", sheet),
        arguments.optional(arguments.whole_number, "header_row", header_row),
        arguments.by_name(arguments.text, "columns", columns),
        arguments.switch("fold", fold),
    )
    loaded = loading.open_file(
        arguments.path("path", path),
        options,
        arguments.optional(arguments.machine, "machine", machine),
        arguments.overrides(precision, peak, bandwidth),
        arguments.by_name(arguments.parameter, "parameters", parameters),
        arguments.switch("update_presets", update_presets),
    )
    return RooflineDocument(loaded)


@refusing
def build(
    kind: str,
    /,
    *,
    machine: MachineName | None = None,
    precision: str | None = None,
    peak: Amount | None = None,
    bandwidth: Amount | None = None,
    parameters: Mapping[str, Number | str | bool] | None = None,
    **keys: Number | str | bool | FileName | None,
) -> RooflineDocument:
    """Kernels from a shape, such as `gemm` or `llm`. `roofline build KIND --keys` explains the keys.

    `parameters` overrides those that the builder works out.
    """
    from roofline_gui.services import building

    named = arguments.optional(arguments.machine, "machine", machine)
    loaded = building.build(
        loading.new(named, arguments.overrides(precision, peak, bandwidth)),
        arguments.text("kind", kind),
        arguments.by_name(arguments.parameter_or_none, "keys", keys),
        arguments.by_name(arguments.parameter, "parameters", parameters),
    )
    return RooflineDocument(loaded)


@refusing
def from_torch(
    module: object,
    /,
    *inputs: object,
    machine: MachineName | None = None,
    precision: str | None = None,
    peak: Amount | None = None,
    bandwidth: Amount | None = None,
    backward: bool = False,
    fold: bool = True,
    keywords: Mapping[str, object] | None = None,
) -> RooflineDocument:
    """A row for each operator that a PyTorch module calls on `inputs` and `keywords`, with `backward` both ways.

    It runs on meta tensors, so the module may be on the meta device too. `fold=False` fuses no operators.
    """
    named = arguments.optional(arguments.machine, "machine", machine)
    overrides = arguments.overrides(precision, peak, bandwidth)
    switches = arguments.switch("backward", backward), arguments.switch("fold", fold)
    given = arguments.by_name(lambda _, value: value, "keywords", keywords)
    return RooflineDocument(loading.from_torch(module, inputs, given, *switches, named, overrides))


def _of_document_or_file(
    method: Callable[Concatenate[RooflineDocument, P], S],
) -> Callable[Concatenate[RooflineDocument | FileName, P], S]:
    def function(document: RooflineDocument | FileName, /, *args: P.args, **kwargs: P.kwargs) -> S:
        return method(document if isinstance(document, RooflineDocument) else open(document), *args, **kwargs)

    function.__name__ = function.__qualname__ = method.__name__
    function.__doc__ = f"`{method.__qualname__}`, of a document or a file. {method.__doc__}"
    return refusing(function)


compare = _of_document_or_file(RooflineDocument.compare)
sweep = _of_document_or_file(RooflineDocument.sweep)
search = _of_document_or_file(RooflineDocument.search)
diff = _of_document_or_file(RooflineDocument.diff)
