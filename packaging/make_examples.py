"""Writes presets/examples/*.roofline. Run it after changing a builder or the figures of a preset that they use."""

from dataclasses import replace

from roofline_gui.analysis.search import usual_setups, with_setup
from roofline_gui.core.machine import MEMORY, Machine, Tier
from roofline_gui.document.edits import set_parameter
from roofline_gui.document.machine_edits import add_machine, set_precision
from roofline_gui.document.state import Parameter, Scenario, State, table_of
from roofline_gui.document.table import Table
from roofline_gui.formats import native
from roofline_gui.formats.files import bundled_folder
from roofline_gui.formats.machine_files import find_machine
from roofline_gui.formats.model_config import load_model
from roofline_gui.formula.parse import Formula
from roofline_gui.workloads.builder import add_workload, read_request
from roofline_gui.workloads.catalog import BUILDERS


def on(machine: str) -> State:
    return State(machines=(Scenario(find_machine(machine)),))


def plus(state: State, kind: str, group: str | None = None, share: bool = True, **values: object) -> State:
    texts = {key: str(value) for key, value in values.items()}
    return add_workload(state, read_request(BUILDERS[kind], texts, state, load_model, share), group).state


def following(state: State, prefix: str, *names: str) -> State:
    """With some of a second workload's parameters tied to the first's."""
    for name in names:
        state = set_parameter(state, prefix + name, Formula(f"={name}"))
    return state


def about(state: State, text: str, colour_by_group: bool = False) -> State:
    state = state.with_setting("about", text)
    return state.with_setting("chart", {"colour_by": "group"}) if colour_by_group else state


def typed(keys: tuple[str, ...], *rows: tuple[str | float | None, ...]) -> Table:
    columns = zip(keys, zip(*rows, strict=True), strict=True)
    return Table.of({key: [Formula(c) if str(c)[0] == "=" else c for c in cells] for key, cells in columns})


def decode_batch() -> State:
    state = plus(on("h100-sxm"), "llm", "Small batch", model="llama-3.1-8b", batch=1)
    state = plus(state, "llm", "Large batch", share=False, model="llama-3.1-8b", batch=64)
    state = following(state, "llm_2_", "context", "weight_bits", "kv_bits")
    return about(
        state,
        "Llama-3.1-8B decoding at batch 1 and at batch 64. One sequence reads every weight for 2 FLOP each, so it "
        "uses under 2% of the peak. Drag a Batch knob: the projections climb the slope, while attention "
        "stays put, because each sequence has its own KV cache. Summary has the MFU and tokens per second of each.",
        colour_by_group=True,
    )


def cluster_training() -> State:
    sizes = {"batch": 256, "context": 8192, "tp": 8, "pp": 4, "dp": 8}
    state = plus(on("h100-sxm"), "llm", model="llama-3-70b", phase="train", shard_optimizer="yes", **sizes)
    return about(
        state,
        "A training step of Llama-3-70B on 256 H100s. The tp all-reduce stays on NVLink, while pp and dp cross "
        "InfiniBand. Set Tensor parallel to 16 to push it out of the node, or lower Batch to grow the pipeline "
        "bubble. Summary has the memory, the MFU at best, and the overlap to try.",
    )


def flash_attention() -> State:
    state = plus(on("a100-80gb-sxm"), "attention", attention="standard", batch=8, context=4096)
    state = plus(state, "attention", "FlashAttention", attention="fused")
    state = following(state, "attention_2_", "heads", "kv_heads", "head_dim", "causal", "act_bits", "kv_bits")
    return about(
        state,
        "The same attention twice. The standard kernels write and read the scores, and stay memory-bound at any "
        "length. The fused one keeps them on the chip. Drag the Context knob: its intensity keeps growing. "
        "Summary has the bytes and the time of each.",
        colour_by_group=True,
    )


def v100_gemm() -> State:
    state = on("v100-sxm2")
    shapes = {
        "Linear layer": (512, 4096, 1024),
        "Matrix-vector": (1, 4096, 1024),
        "Thin": (8192, 128, 8192),
        "Square": (8192, 8192, 8192),
    }
    for group, (m, n, k) in shapes.items():
        state = plus(state, "gemm", group, m=m, n=n, k=k)
    return about(
        state,
        "Four FP16 shapes from NVIDIA's performance guides, around a V100's ridge of 139 FLOP/B. On Parameters, drag "
        "m, the linear layer's batch, to find where it turns memory-bound. Set n to 4095 and see Summary for the "
        "alignment warning and the tile and wave efficiency.",
    )


def resnet_50() -> State:
    return about(
        plus(on("a100-80gb-sxm"), "cnn", model="resnet-50"),
        "ResNet-50's forward pass, with equal layers as counts. Drag the Batch knob: the late layers, which are "
        "mostly weights, move far to the right, and the early ones, which are mostly activations, hardly move.",
    )


def teaching_machine() -> State:
    machine = Machine(
        "Teaching machine", {"fp64": 20e9}, {MEMORY: Tier("DRAM", 5e9)}, "teaching", kind="cpu", note="No real product."
    )
    state = State(
        machines=(Scenario(machine),),
        calculator={"flops": 2.0, "bytes.memory": 1.0},
        parameters=table_of([Parameter("reuse", 2.0, "FLOP that the first kernel does with each byte.", 0.25, 64.0)]),
        kernels=typed(
            ("name", "flops", "bytes.memory", "note"),
            ("Little reuse", 10.0, "=10/reuse", "10 GFLOP, at the intensity in reuse."),
            ("Much reuse", 10.0, 1.0, "The same work at 10 FLOP/B."),
        ),
    )
    return about(
        state,
        "20 GFLOP/s over 5 GB/s puts the ridge at 4 FLOP/B. At intensity 2 a kernel can reach 10 GFLOP/s; at 10, the "
        "whole peak. On Parameters, drag reuse across the ridge. Then double the peak or the bandwidth on Calculator, "
        "and see which kernel gains.",
    )


def cpu_caches() -> State:
    def blocked(side: str) -> str:
        return f"=8*(2*n^3/{side}+2*n^2)/1E9"

    work, triad = "=2*elements/1E9", "=24*elements/1E9"
    note = "a = b + s·c in FP64, repeated over arrays that fit in this level. Bytes cross every level above it too."
    kernels = typed(
        ("name", "flops", "bytes.l1", "bytes.l2", "bytes.memory", "note"),
        ("Triad in L1", work, triad, None, None, note),
        ("Triad in L2", work, triad, triad, None, note),
        ("Triad in memory", work, triad, triad, triad, note),
        (
            "Plain matmul",
            "=2*n^3/1E9",
            *[blocked("1")] * 3,
            "FP64. Both operands of each multiply-add come from memory.",
        ),
        (
            "Blocked matmul",
            "=2*n^3/1E9",
            *map(blocked, ("register_block", "inner_block", "outer_block")),
            "FP64. A block of side b in one level cuts the traffic from the next to 1/b.",
        ),
    )
    parameters = [
        Parameter("register_block", 4.0, "The side of the block that is held in registers.", 1.0, 16.0),
        Parameter("inner_block", 32.0, "The side of the block that is held in L1.", 1.0, 48.0),
        Parameter("outer_block", 256.0, "The side of the block that is held in L2.", 1.0, 512.0),
        Parameter("n", 4096.0, "The side of the matrices.", 512.0, 16384.0),
        Parameter("elements", 1e9, "Elements that the triad updates in all.", 1e6, 1e10),
    ]
    return about(
        replace(on("a64fx"), kernels=kernels, parameters=table_of(parameters)),
        "An A64FX has a slope for L1, L2 and memory, and a kernel has a dot for each level that it uses. On "
        "Parameters, lower each block size in turn until that level binds the blocked matmul.",
    )


def on_four_gpus() -> State:
    state = on("h100-sxm")
    state = replace(state, machines=(replace(state.scenario, kept=True),))
    for machine in ("h200", "b200", "mi300x"):
        state = add_machine(state, find_machine(machine))
    return state


def serving_fleet() -> State:
    load = {"request_rate": "2000/min", "context": 2000, "output": 500, "batch": 48, "tp": 4}
    state = set_precision(on_four_gpus(), "fp8")
    state = plus(state, "llm", model="llama-3-70b", phase="serve", weight_bits=8, kv_bits=8, **load)
    cheapest = usual_setups(state)[0]
    targets = (replace(each, limit=limit) for each, limit in zip(cheapest.where, ("500 ms", "30"), strict=True))
    return about(
        with_setup(state, replace(cheapest, where=tuple(targets))),
        "Llama-3-70B in FP8, for 2,000 requests a minute of 2,000 tokens in and 500 out. Type your prices to see "
        "the cheapest fleet. On the chart, more users on each replica get more from a device, and each waits longer.",
    )


def training_layout() -> State:
    run = {"batch": 2048, "context": 8192, "train_tokens": "15T", "tp": 8, "pp": 4, "dp": 32, "zero": 1}
    state = plus(on("h100-sxm"), "llm", model="llama-3-70b", phase="train", **run)
    fastest = usual_setups(state)[0]
    return about(
        with_setup(state, replace(fastest, where=(replace(fastest.where[0], limit="1024"),))),
        "Llama-3-70B on 1,024 H100s, over 15 trillion tokens. Type your price for the cost, and click Use.",
    )


def desk_model() -> State:
    return about(
        plus(on("rtx-4090"), "llm", model="qwen3-30b-a3b", weight_format="q4_k_m", context=4096),
        "Qwen3-30B-A3B in Q4_K_M fits in an RTX 4090, and is quick because each token reads only 8 of its 128 "
        "experts. Drag the Context knob to see how long a conversation can be before it no longer fits.",
    )


def four_gpus() -> State:
    return about(
        plus(on_four_gpus(), "llm", model="llama-3-70b", batch=16, context=4096, tp=4),
        "Llama-3-70B decoding on four of each GPU. Compare ranks them: at this batch the order is that of memory "
        "bandwidth, so the H200 beats the H100 with the same peak. Drag the Batch knob, or set Weight size to "
        "8. Pick each machine in the toolbar, and Summary says whether the batch fits in it.",
    )


EXAMPLES = {
    make.__name__.replace("_", "-"): make
    for make in (
        decode_batch,
        cluster_training,
        flash_attention,
        v100_gemm,
        resnet_50,
        teaching_machine,
        cpu_caches,
        four_gpus,
        serving_fleet,
        training_layout,
        desk_model,
    )
}

if __name__ == "__main__":
    for name, make in EXAMPLES.items():
        native.write(make(), bundled_folder("examples") / f"{name}{native.SUFFIX}")
