import csv
from dataclasses import replace

import pytest

from roofline_gui.core.collectives import domain_size
from roofline_gui.core.errors import RooflineError
from roofline_gui.formats import presets
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.presets import load_presets, match_device, own_folder, save_preset

SMALL = 'format = 1\nname = "Small"\n[peaks]\nfp32 = "20 GFLOP/s"\n[tiers]\nmemory = "5 GB/s"\n'


def own_file(name, text):
    own_folder().mkdir(exist_ok=True)
    (own_folder() / name).write_text(text, "utf-8")


def test_every_preset_loads_with_a_source_for_each_figure():
    loaded = load_presets()
    assert (len(loaded.machines), loaded.problems) == (67, ())
    for machine in loaded.machines:
        assert machine.ridge_point() > 0 and machine.note and machine.vendor, machine.id
        defaults = {"latency", "sustained_compute", "sustained_bandwidth"}
        for key in [*(machine.figures().keys() - defaults), *(f"achieved.{key}" for key in machine.achieved)]:
            assert machine.sources[key].reference, (machine.id, key)


def sourced_devices(folder):
    """The figures of each device in the two tables. A driver's total stands in place of the advertised capacity."""
    scales = {"TFLOP/s": 1e12, "TOP/s": 1e12, "GB/s": 1e9, "GB": 1e9, "GiB": 2**30, "MiB": 2**20}
    keys = {"scaleup_size": "domain", "capacity.memory": "capacity", "capacity.driver": "capacity", "tdp": "power"}
    rows = [row for name in ("hardware.csv", "additions.csv") for row in csv.DictReader(read_lines(folder / name))]
    devices = {}
    for row in sorted(rows, key=lambda row: row["quantity"] == "capacity.driver"):
        if row["unit"] != "text" and row["quantity"] not in ("capacity.l2", "bw.scaleup_peer"):
            key = keys.get(row["quantity"], row["quantity"].replace("bw.", "bandwidth."))
            devices.setdefault(row["device"], {})[key] = float(row["value"]) * scales.get(row["unit"], 1)
    return devices


def read_lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def test_presets_hold_the_sourced_table_and_little_else(samples):
    unmatched = sourced_devices(samples.parent / "hardware")
    del unmatched["H100 PCIe"]["domain"], unmatched["MI100"]["domain"]  # Both need an optional bridge.
    unmatched["RTX PRO 6000 Blackwell Workstation"]["capacity"] = unmatched["RTX PRO 6000 Blackwell Server"]["capacity"]
    added = {("alveo-u280", "peak.int8"), ("h20", "domain"), ("h800-sxm", "domain"), ("a800-80gb-sxm", "domain")}
    added |= {("h800-sxm", "peak.fp32"), ("h800-sxm", "peak.tf32")}
    for machine in load_presets().machines:
        figures = {key: v for key, v in replace(machine, expected={}).figures().items() if key in machine.sources}
        figures = {key: v for key, v in figures.items() if (machine.id, key) not in added}
        for key, rate in machine.achieved.items():
            figures["achieved.bw_memory" if key == "bandwidth.memory" else "achieved.bf16_matmul"] = rate
        device = next(name for name in unmatched if figures == pytest.approx(unmatched[name], rel=1e-12))
        assert device.split()[0] in machine.name
        del unmatched[device]
    assert set(unmatched) == {"H800 PCIe", "RTX PRO 6000 Blackwell Max-Q"}  # Neither has a memory bandwidth.


@pytest.mark.parametrize(
    ("id", "precision", "ridge"), [("h100-sxm", "bf16", 295), ("h100-sxm", "fp8", 591), ("v100-sxm2", "fp16", 139)]
)
def test_published_ridges(id, precision, ridge):
    assert round(find_machine(id).ridge_point(precision)) == ridge


def test_links_are_one_way_and_per_device():
    h100 = find_machine("h100-sxm")
    assert (h100.label("scaleup"), h100.bandwidth("scaleup"), domain_size(h100)) == ("NVLink", 450e9, 8)
    assert (h100.label("scaleout"), h100.bandwidth("scaleout")) == ("InfiniBand", 50e9)


def test_the_fpga_peak_is_an_estimate_with_its_arithmetic():
    fpga = find_machine("alveo-u280")
    assert fpga.peaks == {"int8": pytest.approx(8496 * 2 * 2 * 300e6)}
    assert fpga.sources["peak.int8"].estimate and "8496 DSP slices x 2" in fpga.sources["peak.int8"].note


def test_weak_figures_are_estimates_and_the_vendors_are_not():
    assert all(source.estimate for source in find_machine("cs-4").sources.values())
    assert find_machine("dgx-spark").sources["peak.bf16"].estimate
    assert not find_machine("mi300x").sources["peak.bf16"].estimate


def test_sustained_figures_replace_only_those_that_were_published():
    machine = find_machine("mi300x+sustained")
    assert (machine.peaks["bf16"], machine.bandwidth("memory")) == (668.4e12, 3866e9)
    assert (machine.peaks["fp8"], machine.bandwidth("scaleup")) == (2614.9e12, 448e9)
    assert machine.name.endswith("sustained BF16 and memory")
    assert machine.sources["peak.bf16"].basis == "measured" and "1307.4 TFLOP/s" in machine.sources["peak.bf16"].note
    with pytest.raises(RooflineError, match="no published sustained figure"):
        find_machine("t4+sustained")


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("NVIDIA H100 80GB HBM3", "h100-sxm"),
        ("NVIDIA H100 PCIe", "h100-pcie"),
        ("NVIDIA A100-SXM4-80GB (0)", "a100-80gb-sxm"),
        ("A100-SXM4-40GB", "a100-40gb-sxm"),
        ("Tesla V100-SXM2-16GB", "v100-sxm2"),
        ("AMD Instinct MI300X", "mi300x"),
        ("NVIDIA H200", "h200"),
        ("NVIDIA H20", "h20"),
        ("NVIDIA H800", "h800-sxm"),
        ("NVIDIA H100 NVL", "h100-nvl"),
        ("Tesla P100-PCIE-16GB", "p100-pcie"),
        ("Intel(R) Xeon(R) Platinum 8480+", "xeon-8480"),
        ("TPU v5 lite", "tpu-v5e"),
    ],
)
def test_names_that_profilers_print(name, id):
    assert match_device(name).id == id


@pytest.mark.parametrize(
    "name",
    [
        "NVIDIA H800 PCIe",
        "NVIDIA H100",
        "Intel(R) Data Center GPU Max 1550",
        "NVIDIA H200 NVL",
        "NVIDIA H20-3e",
        "NVIDIA A10G",
        "NVIDIA L40",
        "Tesla V100-PCIE-32GB",
        "NVIDIA A100-PCIE-40GB",
        "NVIDIA A100-SXM4-80GB MIG 1g.10gb",
        "NVIDIA GeForce RTX 4090 D",
        "AMD Instinct MI250X",
        "AMD Instinct MI250X/MI250",
        "AMD Instinct MI300A",
        "TPU7x",
        "NVIDIA",
        "",
    ],
)
def test_a_near_miss_is_no_match(name):
    assert match_device(name) is None


def test_a_smaller_board_keeps_its_own_capacity():
    assert match_device("Tesla V100-SXM2-16GB").capacity == 16384 * 2**20
    assert match_device("Tesla V100-SXM2-32GB") == find_machine("v100-sxm2")
    assert match_device("NVIDIA GH200 480GB").capacity == 97871 * 2**20


def test_a_broken_preset_is_named_and_skipped():
    own_file("good.toml", SMALL)
    own_file("bad.toml", SMALL.replace("5 GB/s", "5 GFLOP"))
    (own_folder() / "folder.toml").mkdir()
    loaded = load_presets()
    assert [machine.id for machine in loaded.own] == ["good"] and len(loaded.machines) == 68
    assert "bad.toml: tiers.memory" in loaded.problems[0] and "folder.toml" in loaded.problems[1]
    assert match_device("NVIDIA H200").id == "h200"


def test_an_own_preset_can_name_a_device_and_never_hides_a_built_in_one():
    own_file("h100-sxm.toml", SMALL.replace("[peaks]", 'known_as = ["NVIDIA H800"]\n[peaks]'))
    assert find_machine("h100-sxm").name == "NVIDIA H100 SXM"
    assert match_device("NVIDIA H800") == find_machine("my-h100-sxm")


def test_a_saved_preset_is_found_by_its_id():
    saved = save_preset(replace(find_machine("h200").with_figures({"price": 3.5}), name="Rack 7 / <row> B"))
    assert saved.id == "rack-7-row-b" and find_machine("rack-7-row-b") == saved
    assert (saved.price, saved.peaks["fp8"], saved.name) == (3.5, 1978.9e12, "Rack 7 / <row> B")


def test_finding_a_preset_reads_one_file(monkeypatch):
    read, real = [], presets.read_text
    monkeypatch.setattr(presets, "read_text", lambda path: read.append(path.name) or real(path))
    assert find_machine("TPU-v5e").bandwidth("memory") == 819e9
    assert read == ["tpu-v5e.toml"]


@pytest.mark.parametrize(("typed", "meant"), [("h100", "h100-sxm"), ("mi30x", "mi300x"), ("H100 SXM", "h100-sxm")])
def test_a_typo_gets_a_suggestion(typed, meant):
    with pytest.raises(RooflineError, match=f"Did you mean .*{meant}"):
        find_machine(typed)
