import struct

from roofline_gui.measure.system import Cache, from_processor_records, from_sysctl, from_sysfs


def linux(root, extra=()):
    """Two cores with two threads each: 0 and 2, 1 and 3."""
    files = {"proc/cpuinfo": "model name\t: Acme Z1\n", "proc/meminfo": "MemTotal:  4096 kB\nMemAvailable:  2048 kB\n"}
    for cpu in range(4):
        folder, pair = f"sys/devices/system/cpu/cpu{cpu}", f"{cpu % 2},{cpu % 2 + 2}"
        files[f"{folder}/topology/thread_siblings_list"] = pair
        caches = [("1", "Data", "48K", pair), ("1", "Instruction", "32K", pair), ("2", "Unified", "8192K", "0-3")]
        for index, cache in enumerate(caches):
            for name, text in zip(("level", "type", "size", "shared_cpu_list"), cache, strict=True):
                files[f"{folder}/cache/index{index}/{name}"] = text
    for name, text in (files | dict(extra)).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


def test_linux(tmp_path):
    system = from_sysfs(linux(tmp_path), {0, 1, 2, 3})
    assert (system.processor, system.cores, system.memory, system.free_memory) == ("Acme Z1", (0, 1), 2**22, 2**21)
    assert system.caches == (Cache(1, 49152, {0, 2}), Cache(1, 49152, {1, 3}), Cache(2, 2**23, {0, 1, 2, 3}))
    assert from_sysfs(tmp_path, {3}).cores == (3,)


def test_a_container_with_less_than_the_computer(tmp_path):
    limits = {"sys/fs/cgroup/job/cpu.max": "100000 100000", "sys/fs/cgroup/job/step/memory.max": "1000"}
    system = from_sysfs(linux(tmp_path, limits | {"proc/self/cgroup": "0::/job/step"}), {0, 1, 2, 3})
    assert (system.cores, system.free_memory) == ((0,), 1000)


def test_linux_that_says_nothing(tmp_path):
    assert from_sysfs(tmp_path, {0, 1})[1:] == ((0, 1), (), None, None)


def test_a_mac_with_two_kinds_of_core():
    lines = ["hw.memsize: 8589934592", "hw.nperflevels: 2", "machdep.cpu.brand_string: Apple M1"]
    for kind, (l1, l2) in enumerate([(131072, 12582912), (65536, 4194304)]):
        keys = {"physicalcpu": 4, "logicalcpu": 4, "l1dcachesize": l1, "l2cachesize": l2, "cpusperl2": 4}
        lines += [f"hw.perflevel{kind}.{key}: {value}" for key, value in keys.items()]
    system = from_sysctl("\n".join(lines))
    assert (system.processor, len(system.cores), system.memory) == ("Apple M1", 8, 2**33)
    assert [c for c in system.caches if 5 in c.cpus] == [Cache(1, 65536, {5}), Cache(2, 4194304, {4, 5, 6, 7})]


def test_windows_records():
    def record(mask, relation, level=0, size=0, kind=0):
        return struct.pack("<QII", mask, relation, 0) + struct.pack("<BBHII", level, 8, 64, size, kind) + bytes(4)

    records = record(0b11, 0) + record(0b11, 2, 1, 32768, 2) + record(0b11, 2, 1, 65536, 1) + record(0b1100, 0)
    assert from_processor_records(records + record(0b1111, 3)) == ((0, 2), (Cache(1, 32768, {0, 1}),))
