"""Collectives on a mesh, a torus and a switch that reduces, against hand calculations."""

from dataclasses import replace

import pytest
from pytest import approx

import roofline_gui as roofline
from roofline_gui.core import explain
from roofline_gui.core.errors import RooflineError
from roofline_gui.core.kernels import Kernels
from roofline_gui.core.roofline import evaluate
from roofline_gui.formats import machine_toml
from roofline_gui.formats.machine_files import find_machine

SMALL = 'format = 1\nname = "Small"\n{}\n[tiers]\nmemory = "5 GB/s"\n'


def one_gb(machine, operation, devices, **columns):
    machine = find_machine(machine) if isinstance(machine, str) else machine
    columns = {"operation": operation, "payload": 1e9, "devices": devices, **columns}
    return evaluate(Kernels.of([None], [None], **{key: [value] for key, value in columns.items()}), machine)


@pytest.mark.parametrize(
    ("machine", "operation", "devices", "seconds"),
    [
        ("mi300x", "all-reduce", 2, 1 / 64),  # 15.6 ms, on one link of 64 GB/s.
        ("mi300x", "all-reduce", 4, 1.5 / (3 * 64)),
        ("mi300x", "all-reduce", 8, 1.75 / (7 * 64)),
        ("mi300x", "send", 8, 1 / 64),
        ("gaudi-3", "all-gather", 2, 0.5 / 75),
        ("h200", "all-reduce", 2, 1 / 450),
        ("tpu-v5p", "all-reduce", 2, 1 / 100),  # Six links of 100 GB/s.
        ("tpu-v5p", "all-reduce", 8, 1.75 / 300),  # In a 2x2x2 block each chip has three neighbours.
        ("tpu-v5p", "all-gather", 64, 63 / 64 / 600),  # A 4x4x4 cube wraps round.
        ("tpu-v5e", "all-reduce", 4, 1.5 / 100),  # Two of four links of 50 GB/s.
        ("trainium2", "all-gather", 16, 15 / 16 / 512),
        ("h100-sxm", "broadcast", 16, 1 / 8 / 50),  # Eight adapters share it.
    ],
)
def test_a_group_uses_the_links_that_reach_it(machine, operation, devices, seconds):
    assert one_gb(machine, operation, devices).time[0] == approx(seconds)


def test_a_stride_thins_the_group_and_the_bytes_stay_what_is_sent():
    results = one_gb("mi300x", "all-reduce", 2, stride=4)
    assert (results.time[0], results.moved["scaleup"][0]) == approx((1 / 64, 1e9))


def test_a_machine_with_no_topology_has_all_its_links_and_an_unknown_one_is_named():
    mi300x = find_machine("mi300x")
    assert one_gb(replace(mi300x, topology=""), "all-reduce", 2).time[0] == approx(1 / 448)
    assert "topology" in explain.problem(one_gb(replace(mi300x, topology="star"), "all-reduce", 2), 0)


def test_the_topology_is_typed_on_machines_and_kept_in_a_machine_file():
    document = roofline.build("collective", op="all-reduce", bytes="1 GB", devices=2, machine="mi300x")
    cell = "Machines!" + document.loaded.snapshot.book.machines.address("topology").local
    assert (document[cell], document["workload_time"]) == ("full mesh", approx(15.625))
    document[cell] = "Switch"
    assert document["workload_time"] == approx(1000 / 448)
    with pytest.raises(RooflineError, match="full mesh"):
        document[cell] = "star"
    machine = machine_toml.parse(SMALL.format('topology = "3d Torus"'), "small").machine
    assert machine.topology == "3D torus" and machine_toml.parse(machine_toml.dumps(machine), "small")[0] == machine
    for line in ('topology = "star"', "topology = 3"):
        with pytest.raises(RooflineError, match="topology"):
            machine_toml.parse(SMALL.format(line), "small")


def test_the_mesh_puts_two_mi300x_behind_two_h200():
    keys = {"model": "llama-3-70b", "phase": "request", "tp": 2, "batch": 64, "context": 1024, "output": 256}
    keys |= {"precision": "fp8", "weight_bits": 8, "kv_bits": 16}

    def seconds(machine):
        return roofline.build("llm", machine=machine, **keys)["workload_time"] / 1000

    mi300x = find_machine("mi300x")
    as_a_switch, h200, mesh = map(seconds, (replace(mi300x, topology="switch"), "h200", mi300x))
    assert as_a_switch < h200 < mesh
    # Each token has 160 all-reduces of 8,192 16-bit values, on one link in place of seven.
    assert mesh - as_a_switch == approx(64 * 1280 * 160 * 16384 * (1 / 64e9 - 1 / 448e9), rel=0.02)


def test_a_4_bit_qwen3_at_32k_fits_an_rtx_4090_no_worse_than_an_l4():
    keys = {"model": "qwen3-30b-a3b", "weight_bits": 4, "context": 32768}
    rtx, l4 = (roofline.build("llm", machine=id, **keys).loaded.snapshot.facts() for id in ("rtx-4090", "l4"))
    assert rtx["fits"] is True and rtx["usable_memory"] / l4["usable_memory"] == approx(24564 / 23034)


@pytest.mark.parametrize(
    ("machine", "operation", "share_of_roof", "remark"),
    [
        ("h200", "all-reduce", 1.06, explain.ABOVE_RING),
        ("h200", "all-reduce", 1.6, explain.ABOVE_ROOF),  # The switch gains at most (14/8) / (9/8) = 1.56 times.
        ("h200", "all-gather", 1.06, explain.ABOVE_ROOF),
        ("a100-80gb-sxm", "all-reduce", 1.06, explain.ABOVE_ROOF),
    ],
)
def test_a_reducing_switch_is_blamed_only_for_what_it_can_do(machine, operation, share_of_roof, remark):
    results = one_gb(machine, operation, 8, measured_time=one_gb(machine, operation, 8).time[0] / share_of_roof)
    assert [text for text, _ in explain.remarks(results)] == [remark]


def test_published_logs(cli, samples):
    broadcast = roofline.open(samples / "profiles" / "nccl_old_broadcast_16xa100.log").loaded.snapshot.results
    assert broadcast.share_of_roof[-1] == approx(33554432 / 8 / 25e9 / 1251.3e-6, rel=0.01)
    assert not broadcast.above_roof.any()
    run = cli("analyze", samples / "faults" / "nccl_nvls_above_roof.log")
    assert explain.ABOVE_RING in run.err and explain.ABOVE_ROOF not in run.err + run.out
