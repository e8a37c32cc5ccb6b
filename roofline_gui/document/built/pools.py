"""The pools of devices that a document's workloads run on, for energy and cost.

Devices on Summary counts the largest. While it does, each workload is charged for its own pool, and the other rows for
the largest. Any other number there is the user's word that all rows run on that many.
"""

from collections.abc import Callable
from dataclasses import replace

from roofline_gui.core.kernels import Texts
from roofline_gui.core.workload import Pool
from roofline_gui.document.built.labels import in_groups, quoted_criterion
from roofline_gui.document.state import State
from roofline_gui.formula.parse import Call, Formula, Name
from roofline_gui.formula.values import Value


def _pools(state: State) -> dict[str | None, list[str]]:
    """The labels of the groups in each pool, by the name of the parameter that counts it. None is one device.

    Empty unless there are several.
    """
    found: dict[str | None, list[str]] = {}
    seen: set[str] = set()
    defined = {name.lower() for name in state.parameters["name"].texts({}).tolist()} if state.workloads else set()
    for workload in state.workloads:
        labels = [label for label in workload.groups.values() if label.lower() not in seen]
        seen.update(label.lower() for label in labels)
        name = workload.name_of(workload.devices)
        if labels and (name.lower() in defined if name else workload.devices is None):
            found.setdefault(name, []).extend(labels)
    return found if len(found) > 1 else {}


def separate_pools(state: State, named: Callable[[str], Value], devices: float, groups: Texts) -> list[Pool]:
    """Empty where all rows run on `devices`, the number on Summary. `groups` has each row's."""
    pools = _pools(state)
    sizes = [size for name in pools if isinstance(size := named(name) if name else 1.0, float)]
    if not sizes or len(sizes) < len(pools) or not 0 < min(sizes) < max(sizes) == devices:
        return []
    return [Pool(in_groups(groups, labels), size) for labels, size in zip(pools.values(), sizes, strict=True)]


def device_time_formula(state: State, devices: str, column: Callable[[str], str], links: bool) -> str:
    """The time at best times the devices that it takes, as `separate_pools` and the core work it out.

    `column` gives the reference to a column of Kernels by its key, and `links` says whether it has links' times.
    """
    together, pools = f"workload_time*{devices}", _pools(state)
    if not pools:
        return together
    sizes, largest = [name or "1" for name in pools], "workload_devices"

    def sums(key: str) -> list[str]:
        """For each pool, and last for the other rows."""
        summed, groups = column(f"result.{key}"), column("group")
        own = [
            "+".join(f"SUMIF({groups},{quoted_criterion(each)},{summed})" for each in pool) for pool in pools.values()
        ]
        return [*own, f"SUM({summed})-({'+'.join(own)})"]

    spared = (f"({time})*({largest}-{size})" for time, size in zip(sums("total_time"), sizes, strict=False))
    apart = f"workload_time_serial*{largest}-{'-'.join(spared)}"
    if links:
        times = zip(sums("local_time"), sums("link_time"), [*sizes, largest], strict=True)
        overlapped = "+".join(f"MAX({local},{link})*{size}" for local, link, size in times)
        apart = f"(1-N(workload_overlap))*({apart})+N(workload_overlap)*({overlapped})"
    listed = ",".join(sizes)
    differ = f"AND(COUNT({listed})={len(sizes)},MIN({listed})>0,MIN({listed})<{devices},MAX({listed})={devices})"
    return f"IF(IFERROR({differ},FALSE),{apart},{together})"


def _counts(state: State) -> list[str]:
    return list(dict.fromkeys(name for each in state.workloads if (name := each.name_of(each.devices))))


def follows_pools(state: State) -> bool:
    """Whether Devices on Summary is blank, or still what builders put there."""
    cell, names = state.workload.get("devices"), {name.lower() for name in _counts(state)}
    if not isinstance(cell, Formula):
        return cell is None
    return all(
        part.text.lower() in names
        if isinstance(part, Name)
        else part.function == "MAX"
        if isinstance(part, Call)
        else part in ("=", ",", ")")
        for part in cell.parsed.parts
    )


def with_largest_pool(state: State) -> State:
    """With Devices on Summary counting the largest pool, or blank where no workload has one."""
    names, others = _counts(state), {key: cell for key, cell in state.workload.items() if key != "devices"}
    if not names:
        return replace(state, workload=others)
    largest = Formula(f"=MAX({','.join(names)})" if len(names) > 1 else f"={names[0]}")
    return replace(state, workload={**state.workload, "devices": largest})
