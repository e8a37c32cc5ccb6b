"""What the operating system says of this computer: its processor, cores, caches and memory."""

import math
import os
import platform
import re
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Cache(NamedTuple):
    level: int
    size: int
    """Of one instance, in bytes."""
    cpus: frozenset[int]
    """The logical processors that share it."""


class System(NamedTuple):
    processor: str
    cores: tuple[int, ...]
    """One logical processor of each core that this process may use."""
    caches: tuple[Cache, ...]
    """Every instance of a data cache. Empty where the system does not say."""
    memory: int | None
    free_memory: int | None


def this_system() -> System:
    with suppress(OSError, ValueError, LookupError, subprocess.SubprocessError):
        if sys.platform == "darwin":
            return from_sysctl(subprocess.check_output(["/usr/sbin/sysctl", "hw", "machdep.cpu"], encoding="utf-8"))
        if sys.platform == "win32":
            return _windows()
        if sys.platform == "linux":
            return from_sysfs(Path("/"), os.sched_getaffinity(0))
    return System(platform.machine() or "This computer", tuple(range(os.cpu_count() or 1)), (), None, None)


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace", encoding="utf-8").strip()
    return ""


def _cpu_list(text: str) -> frozenset[int]:
    """`0-3,8`."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", text)
    return frozenset(cpu for low, high in spans for cpu in range(int(low), int(high or low) + 1))


def from_sysfs(root: Path, allowed: set[int]) -> System:
    cores: dict[frozenset[int], int] = {}
    caches = set()
    for cpu in sorted(allowed):
        folder = root / f"sys/devices/system/cpu/cpu{cpu}"
        cores.setdefault(_cpu_list(_text(folder / "topology/thread_siblings_list") or str(cpu)), cpu)
        for index in folder.glob("cache/index*"):
            size = re.fullmatch(r"([1-9]\d*)([KMG]?)", _text(index / "size"))
            if size and _text(index / "type") != "Instruction":
                sharing = _cpu_list(_text(index / "shared_cpu_list") or str(cpu))
                scale = 1024 ** " KMG".index(size[2] or " ")
                caches.add(Cache(int(_text(index / "level")), int(size[1]) * scale, sharing))
    kib = dict(re.findall(r"^(\w+):\s+(\d+) kB", _text(root / "proc/meminfo"), re.M))
    memory, free = (int(kib[key]) * 1024 if key in kib else None for key in ("MemTotal", "MemAvailable"))

    # A container or a batch job may be given less than the computer has.
    usable = list(cores.values())
    own = re.search(r"^0::/(.*)", _text(root / "proc/self/cgroup"), re.M)
    group = Path(own[1] if own else "")
    for folder in (root / "sys/fs/cgroup" / part for part in (group, *group.parents)):
        if quota := re.fullmatch(r"(\d+) (\d+)", _text(folder / "cpu.max")):
            usable = usable[: math.ceil(int(quota[1]) / int(quota[2]))]
        if (limit := _text(folder / "memory.max")).isdigit():
            free = min(int(limit), free or int(limit))
    name = re.search(r"^model name\s*: (.+)", _text(root / "proc/cpuinfo"), re.M)
    processor = name[1] if name else f"{platform.machine()} processor"
    return System(processor, tuple(usable), tuple(sorted(caches, key=lambda c: (c.level, min(c.cpus)))), memory, free)


def from_sysctl(text: str) -> System:
    """macOS does not number its cores, so they are numbered here, the fastest kind first."""
    values = dict(re.findall(r"^([\w.]+): (.*)", text, re.M))
    kinds = [f"hw.perflevel{kind}" for kind in range(int(values.get("hw.nperflevels", 0)))] or ["hw"]
    caches, first = list[Cache](), 0
    for kind in kinds:
        count = int(values[f"{kind}.physicalcpu"])
        threads = int(values[f"{kind}.logicalcpu"]) // count
        for level, key, usual in ((1, "l1dcachesize", 1), (2, "l2cachesize", 1), (3, "l3cachesize", count)):
            size = int(values.get(f"{kind}.{key}", 0))
            sharing = max(1, int(values.get(f"{kind}.cpusperl{level}", usual * threads)) // threads)
            starts = range(first, first + count, sharing) if size else ()
            caches += [Cache(level, size, frozenset(range(s, min(s + sharing, first + count)))) for s in starts]
        first += count
    name = values.get("machdep.cpu.brand_string", "This Mac")
    return System(name, tuple(range(first)), tuple(caches), int(values["hw.memsize"]), None)


def from_processor_records(records: bytes) -> tuple[tuple[int, ...], tuple[Cache, ...]]:
    """The cores and caches in what `GetLogicalProcessorInformation` gives on 64-bit Windows."""
    core, cache, instruction = 0, 2, 1
    cores, caches = [], []
    for mask, relation, level, size, kind in struct.iter_unpack("<QI4xB3xII4x", records):
        cpus = frozenset(cpu for cpu in range(64) if mask >> cpu & 1)
        if relation == core:
            cores.append(min(cpus))
        elif relation == cache and kind != instruction:
            caches.append(Cache(level, size, cpus))
    return tuple(cores), tuple(caches)


if sys.platform == "win32":

    def _windows() -> System:
        import ctypes
        import winreg

        kernel, length = ctypes.windll.kernel32, ctypes.c_ulong(2**16)
        records, status = ctypes.create_string_buffer(length.value), ctypes.create_string_buffer(b"\x40", 64)
        if sys.maxsize < 2**32 or not kernel.GetLogicalProcessorInformation(records, ctypes.byref(length)):
            raise OSError("no processor information")
        kernel.GlobalMemoryStatusEx(status)
        memory, free = struct.unpack_from("<8xQQ", status.raw)
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"HARDWARE\DESCRIPTION\System\CentralProcessor\0") as key:
            name = winreg.QueryValueEx(key, "ProcessorNameString")[0]
        return System(name, *from_processor_records(records.raw[: length.value]), memory or None, free or None)
