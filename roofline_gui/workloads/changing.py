"""Building a document's workload again with other options: another model, another phase."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.document.book import Book
from roofline_gui.document.built.labels import free_name
from roofline_gui.document.built.places import Places
from roofline_gui.document.built.replacing import Replaced, replace_workload
from roofline_gui.document.cells import Cell, Quantity
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.state import State
from roofline_gui.document.workloads import Role
from roofline_gui.formula.parse import Formula
from roofline_gui.formula.rewrite import renamed
from roofline_gui.workloads.builder import Request, agreed_model, build, group_name, machine_values, refuse_unknown_keys
from roofline_gui.workloads.catalog import BUILDERS
from roofline_gui.workloads.options import MODEL, Option, Values
from roofline_gui.workloads.saved_models import restored

LoadModel = Callable[[str, str], Any]


class Changed(NamedTuple):
    replaced: Replaced
    remarks: list[str]

    @property
    def state(self) -> State:
        return self.replaced.state


class Reopened:
    """One of a document's workloads, with its options as they now stand.

    `texts` are what has been typed for some of them; an empty one asks for the default. Of the others, those that
    are at their defaults follow them, as `layers` follows the model, and the rest keep their values. A formula reads
    as it would on the Parameters sheet.
    """

    def __init__(self, state: State, index: int, load_model: LoadModel) -> None:
        self.state, self.index, self._load_model = state, index, load_model
        self.workload = workload = state.workloads[index]
        if workload.kind not in BUILDERS:
            raise RooflineError(f"{workload.name} was built by '{workload.kind}', which this Roofline does not have.")
        self.builder = BUILDERS[workload.kind]
        self._choices = {
            each.key: each.read(workload.choices.get(each.key, _plain_default(each)))
            for each in self.builder.options
            if each.is_choice
        }
        book = Book(state)
        self._of_machine = machine_values(book)
        rows = Places(book, workload).parameters
        self._cells = {key: book.parameters.table["value"][row] for key, row in rows.items()}
        self._inputs = {each.key for each in workload.parameters if each.role is not Role.DERIVED}
        self._names = {each.key: each.name for each in workload.parameters}

    def name_of(self, key: str) -> str:
        """What formulas call a parameter, or will once the workload has it."""
        return self._names.get(key, self.workload.prefix + key)

    def as_it_stands(self) -> tuple[Values, Collection[str]]:
        """The choices and the inputs' cells, which can be told without the model, and the keys of the latter."""
        inputs = {key: cell for key, cell in self._cells.items() if key in self._inputs}
        return {**self._choices, **inputs}, inputs.keys()

    def values(self, texts: Mapping[str, str]) -> tuple[Values, Collection[str]]:
        """Each option that applies, with formulas as the document spells them, and the keys of those that are set."""
        values, own = self._read(texts)
        return {key: own[key] if key in own else self._in_document(value) for key, value in values.items()}, own.keys()

    def changed(self, texts: Mapping[str, str], keep_edits: bool = True) -> Changed:
        values, own = self._read(texts)
        request = Request(self.builder, values | dict.fromkeys(own), (), ())
        replaced = replace_workload(self.state, self.index, self._built(request), own, keep_edits)
        state = replaced.state
        after = state.workloads[self.index]
        state = self.builder.equip(state, after)
        for key, cell in own.items():
            if key not in self._cells or cell != self._cells[key]:
                state = set_parameter(state, after.name_of(key) or key, cell)
        dropped = [
            f"{self.name_of(option.key)} = {option.written(self._cells[option.key])}"
            for option in self._set(values)
            if not after.name_of(option.key)
        ]
        return Changed(replaced._replace(state=state, lost=dropped + replaced.lost), self._remarks(texts, values, own))

    def _in_document(self, cell: Cell) -> Cell:
        if not isinstance(cell, Formula):
            return cell
        return renamed(cell, self._names | {option.key: self.name_of(option.key) for option in self.builder.options})

    def _model(self, texts: Mapping[str, str]) -> Any:
        if text := texts.get(MODEL, "").strip():
            return agreed_model(self._load_model, self.builder.kind, text, texts)
        if self.workload.model is None:
            raise RooflineError(
                "Choose the model again. The Roofline that saved this workload kept no copy of it, and it is no preset."
            )
        return restored(self.workload.model, self.builder.kind)

    def _before(self, values: Values) -> Values:
        """The options as they stand. `values` stand in for a deleted parameter, and for a model that is not known."""
        always = {each.key: values[each.key] for each in self.builder.options if each.key in values and not each.when}
        before = {**self._of_machine, **always, **self._choices}
        before |= {key: _number(cell) for key, cell in self._cells.items() if key in self._inputs}
        return before | ({MODEL: self._old_model(values)} if MODEL in values else {})

    def _old_model(self, values: Values) -> Any:
        try:
            return self._model({})
        except RooflineError:
            return values[MODEL]

    def _is_set(self, option: Option, before: Values) -> bool:
        """Whether its cell holds a value that the user chose."""
        if option.key not in self._cells:
            return False
        if option.of_model and (self.workload.model is None or option.key not in self._inputs):
            return False
        return self._cells[option.key] != self._in_document(option.default_for(before))

    def _set(self, values: Values) -> list[Option]:
        before = self._before(values)
        return [
            option for option in self.builder.options if option.key in self._inputs and self._is_set(option, before)
        ]

    def _read(self, texts: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, Cell]]:
        """The value of each option that applies, and among them the parameters that are not at their defaults."""
        refuse_unknown_keys(self.builder, texts)
        values = dict(self._of_machine)
        own: dict[str, Cell] = {}
        for option in self.builder.options:
            key, text = option.key, texts.get(option.key, "").strip()
            if key == MODEL:
                values[key] = self._model(texts)
                continue
            if option.when and not option.when(values):
                continue
            values[key] = option.read(text) if text else option.default_for(values)
            if option.is_choice:
                is_usual = callable(option.default) and self._choices[key] == option.default_for(self._before(values))
                values[key] = values[key] if key in texts or is_usual else self._choices[key]
            elif text or (option.shared and key in texts):
                own[key] = values[key]
            elif (
                key not in texts
                and key in self._cells
                and (option.shared or self._is_set(option, self._before(values)))
            ):
                own[key] = self._cells[key]
                values[key] = _number(own[key])
        return values, own

    def _built(self, request: Request) -> State:
        """Under its old name where the user chose that, and otherwise under the one that its options now give it."""
        workload, before = self.workload, dict(self._before(request.values))
        is_known = MODEL not in before or workload.model is not None
        if not is_known:
            before[MODEL] = replace(before[MODEL], name="")
        usual, wanted = group_name(request._replace(values=before)), group_name(request)
        is_usual = re.fullmatch(rf"{'' if is_known else '.*'}{re.escape(usual)}( \d+)?", workload.name)
        name = wanted if is_usual and wanted != usual else workload.name
        built = build(request, name)
        free = free_name(self.state, name, built.workloads[0].groups, [workload.name, *workload.groups.values()])
        return built if free == name else build(request, free)

    def _remarks(self, texts: Mapping[str, str], values: Values, own: Mapping[str, Cell]) -> list[str]:
        before, remarks = self._before(values), list[str]()
        others = [each for index, each in enumerate(self.state.workloads) if index != self.index]
        theirs = {parameter.name.lower() for each in others for parameter in each.parameters}
        if texts.get(MODEL):
            remarks += values[MODEL].remarks
            if self.workload.model is None:
                remarks.append(
                    "The old model is unknown, so your edits to its formulas and sizes cannot be found or kept."
                )
        for option in self.builder.options:
            key, name = option.key, self.name_of(option.key)
            if key not in values and (text := texts.get(key, "").strip()):
                remarks.append(f"{key}={text} has no effect on this workload.")
            if key not in own or key not in self._cells:
                continue
            usual = option.default_for(values)
            if own[key] != self._cells[key]:
                remarks += [f"This changes {name} for the whole document."] * (name.lower() in theirs)
            elif key not in texts and usual not in (own[key], option.default_for(before)):
                kept, other = option.written(own[key]), option.written(self._in_document(usual))
                remarks.append(f"{name} stays {kept}, as you set it. Clear it to get {other}.")
        return remarks


def _plain_default(choice: Option) -> str:
    return choice.default if isinstance(choice.default, str) else choice.choices[0]


def _number(cell: Cell) -> Cell:
    return cell.value if isinstance(cell, Quantity) else cell


def change_workload(
    state: State, index: int, texts: Mapping[str, str], load_model: LoadModel, keep_edits: bool = True
) -> Changed:
    """`state` with one of its workloads built again. Without `keep_edits`, cells that were typed over are rewritten."""
    return Reopened(state, index, load_model).changed(texts, keep_edits)
