"""A trace's collectives: what each one is, its payload and its number of devices."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from roofline_gui.core.collectives import find_operation
from roofline_gui.formats.profiles.pytorch_inputs import Inputs, Uncountable, whole_number

RECORDED = "record_param_comms"
"""The operator in which torch.distributed describes each of its calls."""
RECORDED_KEYS = ("Collective name", "In msg nelems", "Out msg nelems", "Group size", "Global rank stride", "dtype")

ALL_REDUCES = {
    "vllm::all_reduce": 0,
    "_C_custom_ar::all_reduce": 1,
    "sgl_kernel::all_reduce": 1,
    **{f"symm_mem::{name}": 0 for name in ("multimem_all_reduce_", "one_shot_all_reduce", "two_shot_all_reduce_")},
}
"""Operators that go round torch.distributed, and so record no group. With each is the place of its tensor."""

_SIZES = {1: "Byte Char Bool Float8", 2: "Half BFloat16 Short", 4: "Float Int", 8: "Double Long"}
_BYTES = {name: size for size, names in _SIZES.items() for name in names.split()}
_SAME_LOAD = {"alltoallv": "all-to-all", "reduce": "broadcast", "recv": "send"}


class Collective(NamedTuple):
    operation: str
    payload: int
    """The whole buffer: what an all-gather ends with, and a reduce-scatter starts with."""
    devices: int | None = None
    stride: int | None = None


def recorded(args: Mapping[str, Any]) -> tuple[str, Collective]:
    """With its name in the trace, less what says only how its tensors were passed."""
    name, *numbers, stride, dtype = (args.get(key) for key in RECORDED_KEYS)
    word = re.sub("_|base|into|tensor|coalesced", "", str(name).lower())
    operation, size = _SAME_LOAD.get(word) or find_operation(word), _BYTES.get(str(dtype).split("_")[0])
    given, received, devices = (whole_number(n) or 0 for n in numbers)
    if not (operation and size and (given or received) and devices > 1):
        raise Uncountable("The trace does not give this collective's operation, size and group.")
    elements = max(given, received) if operation != "all-to-all" else given
    if operation == "send":
        return word, Collective(operation, elements * size, 2)
    apart = stride if type(stride) is int and 1 < stride < 2**20 else None
    return word if word in _SAME_LOAD else operation, Collective(operation, elements * size, devices, apart)


def all_reduce(name: str, inputs: Inputs) -> Collective:
    return Collective("all-reduce", inputs.tensor(ALL_REDUCES[name]).bytes)


def only_group_size(distributed: Any) -> int | None:
    """From a trace's `distributedInfo`: the size of its groups of several devices, if they all have the same."""
    groups = distributed.get("pg_config") if isinstance(distributed, dict) else None
    listed = [group.get("pg_size") for group in groups if isinstance(group, dict)] if isinstance(groups, list) else []
    sizes = {size for size in listed if type(size) is int and 1 < size < 2**20}
    return sizes.pop() if len(sizes) == 1 else None
