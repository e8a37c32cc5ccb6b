"""Which operators a runtime runs as one kernel, and what that kernel reads and writes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roofline_gui.workloads.counts import NORM
from roofline_gui.workloads.graphs.graph import QUANTISE, Fuses, Graph, Operator, Tensor
from roofline_gui.workloads.graphs.sizes import Count

_LONGEST_EPILOGUE = 16
_LONGEST_CHAIN = 40


class Kernel(NamedTuple):
    lead: Operator
    """The one that it is named after."""
    others: tuple[Operator, ...]
    reads: tuple[Tensor, ...]
    writes: tuple[Tensor, ...]
    flops: Count | None


def one_by_one(graph: Graph) -> list[Kernel]:
    return [Kernel(each, (), _distinct(each.reads), each.writes, each.flops) for each in graph.operators]


def fused(graph: Graph) -> list[Kernel]:
    return list(_Fusion(*_without_views(graph)).kernels())


def _distinct(tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    return tuple({(each.id, each.start, each.elements.size): each for each in tensors}.values())


def _without_views(graph: Graph) -> tuple[list[Operator], set[str]]:
    """The other operators, which read what the views were views of, and the graph's outputs likewise."""
    needed, gone = set(graph.outputs), set[int]()  # What something other than a host reads, and what needs no kernel.
    for index, each in reversed(list(enumerate(graph.operators))):
        is_needed = any(tensor.id in needed for tensor in each.writes)
        if each.fuses is Fuses.OPERAND and (not is_needed or each.reads[0].is_weight):
            gone.add(index)
        if each.fuses is Fuses.VIEW and (_keeps_width(each) or each.writes[0].id not in graph.outputs):
            gone.add(index)
        if is_needed if index in gone else each.fuses is not Fuses.HOST:
            needed.update(tensor.id for tensor in each.reads)
    sources: dict[str, tuple[Tensor, ...]] = {}  # What is read in place of a tensor, and then any scales.
    kept = []
    for index, each in enumerate(graph.operators):
        found = [sources.get(tensor.id, (tensor,)) for tensor in each.reads]
        reads = [source[0]._replace(shape=tensor.shape) for source, tensor in zip(found, each.reads, strict=True)]
        now = each._replace(reads=(*reads, *(scale for source in found for scale in source[1:])))
        if index in gone or (_narrows(each) and now.reads[0].element == now.writes[0].element):
            sources[each.writes[0].id] = now.reads
        elif _is_scale(now) and each.writes[0].id not in graph.outputs:
            sources[each.writes[0].id] = (each.writes[0]._replace(is_weight=True),)
        elif each.fuses is Fuses.HOST and all(map(_is_narrower, reads[:2], each.reads)):
            widest = max((tensor.element for tensor in reads[:2]), key=lambda element: element.bits)
            kept.append(now._replace(precision=widest.precision or each.precision))
        else:
            kept.append(now)
    return kept, {sources[id][0].id if id in sources else id for id in graph.outputs}


def _is_narrower(tensor: Tensor, than: Tensor) -> bool:
    return tensor.element.bits < than.element.bits


def _keeps_width(view: Operator) -> bool:
    return not _is_narrower(view.reads[0], view.writes[0])


def _is_scale(operator: Operator) -> bool:
    """Whether it only scales a vector of weights by a number, as dynamic quantisation does before each product."""
    is_small = operator.type == "Mul" and operator.fuses is Fuses.POINTWISE and len(operator.writes[0].shape) <= 1
    return is_small and all(each.is_weight or each.elements.size == 1 for each in operator.reads)


def _narrows(operator: Operator) -> bool:
    """Whether it quantises, which any kernel can do as it writes."""
    return operator.type == QUANTISE and operator.fuses is Fuses.POINTWISE


class _Fusion:
    def __init__(self, operators: list[Operator], outputs: set[str]) -> None:
        self._operators, self._outputs = operators, outputs
        self._readers: dict[str, list[int]] = defaultdict(list)
        for index, each in enumerate(operators):
            for tensor in each.reads:
                self._readers[tensor.id].append(index)

    def kernels(self) -> Iterator[Kernel]:
        """An operator joins only the last of the kernels that it reads from, so that no two wait for each other."""
        groups: list[list[int]] = []
        makers: dict[str, int] = {}
        taken: set[int] = set()
        for index, each in enumerate(self._operators):
            if index in taken:
                continue
            last = max((makers[tensor.id] for tensor in each.reads if tensor.id in makers), default=None)
            members = self._with_epilogue(index) if each.fuses in (Fuses.HOST, Fuses.NEVER) and each.flops else [index]
            if last is None or not self._may_join(each, groups[last]):
                last = len(groups)
                groups.append([])
            groups[last] += members
            taken.update(members)
            makers |= {tensor.id: last for member in members for tensor in self._operators[member].writes}
        return map(self._kernel, groups)

    def _escaping(self, members: Sequence[int]) -> list[Tensor]:
        """What they write that is needed after them. A side result that nothing reads is not written."""
        written = [tensor for each in members for tensor in self._operators[each].writes]
        needed = [t for t in written if t.id in self._outputs or not set(self._readers[t.id]) <= set(members)]
        return needed or list(self._operators[members[-1]].writes[:1])

    def _with_epilogue(self, host: int) -> list[int]:
        """The longest run of pointwise operators on its result alone that leaves one tensor to write."""
        members, best = [host], [host]
        inside = {tensor.id: tensor.elements.size for tensor in self._operators[host].writes[:1]}
        while len(members) < _LONGEST_EPILOGUE:
            waiting = sorted({reader for id in inside for reader in self._readers[id]} - set(members))
            for index in waiting:
                each = self._operators[index]
                is_local = all(t.id in inside or t.is_weight or t.elements.size == 1 for t in each.reads)
                suits = each.fuses is Fuses.POINTWISE if self._operators[host].fuses is Fuses.HOST else _narrows(each)
                if suits and is_local and each.writes[0].elements.size in inside.values():
                    break
            else:
                break
            members.append(index)
            inside[each.writes[0].id] = each.writes[0].elements.size
            best = list(members) if len(self._escaping(members)) == 1 else best
        return best

    def _may_join(self, operator: Operator, members: Sequence[int]) -> bool:
        chain = [self._operators[each] for each in members]
        kinds = {each.fuses for each in (operator, *chain)}
        if len(members) >= _LONGEST_CHAIN or not kinds <= {Fuses.POINTWISE, Fuses.ROWWISE}:
            return False
        inside = {tensor.id for each in chain for tensor in each.writes}
        spans = {tensor.elements.size for each in chain for tensor in (*each.reads[:1], *each.writes[:1])}
        if operator.fuses is Fuses.ROWWISE:
            return operator.reads[0].id in inside
        return operator.writes[0].elements.size in spans

    def _kernel(self, members: Sequence[int]) -> Kernel:
        chain = [self._operators[each] for each in members]
        if chain[0].flops is None:
            return Kernel(chain[0], (), _distinct(chain[0].reads), chain[0].writes, None)
        lead = next((each for each in chain if each.fuses is Fuses.ROWWISE), chain[0])
        # A bias, a batch norm and an activation cost a host nothing worth counting.
        counted = chain[:1] if lead.fuses is Fuses.HOST else chain
        inside = {tensor.id for each in chain for tensor in each.writes}
        reads = _distinct([tensor for each in counted for tensor in each.reads if tensor.id not in inside])
        flops = sum((each.flops or Count() for each in counted), Count())
        others = tuple(each for each in chain if each is not lead)
        precision = lead.precision or next((each.precision for each in chain if each.precision), None)
        kind = NORM.kind if lead.fuses is Fuses.ROWWISE and others else lead.kind
        return Kernel(
            lead._replace(precision=precision, kind=kind), others, reads, tuple(self._escaping(members)), flops
        )
