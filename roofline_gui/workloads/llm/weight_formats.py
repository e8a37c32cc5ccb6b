"""The named formats of a model's weights, and the bits that each takes for a weight, with its scales."""

from dataclasses import replace

from roofline_gui.workloads.llm.passes import is_as_published
from roofline_gui.workloads.options import MODEL, Option, Values, bits
from roofline_gui.workloads.plan import Plan

_PLAIN = {"bf16": 16, "fp16": 16, "fp32": 32, "fp8": 8, "int8": 8}

_BLOCKS = {
    "mxfp8": 8 * 33 / 32,
    "mxfp4": 8 * 17 / 32,
    "nvfp4": 8 * 36 / 64,
    "awq": 4 + (16 + 4) / 128,
    "gptq": 4 + (16 + 4) / 128,
    "q4_0": 8 * 18 / 32,
    "q4_1": 8 * 20 / 32,
    "q5_0": 8 * 22 / 32,
    "q5_1": 8 * 24 / 32,
    "q1_0": 8 * 18 / 128,
    "tq1_0": 8 * 54 / 256,
    "tq2_0": 8 * 66 / 256,
}
"""From the bytes of a block, in llama.cpp's gguf/constants.py. AWQ and GPTQ have a scale and a zero for 128 weights."""

_MIXES = {
    "q2_k_s": 2.9697,
    "q2_k": 3.1593,
    "q3_k_s": 3.6429,
    "q3_k_m": 3.9960,
    "q3_k_l": 4.2979,
    "q4_k_s": 4.6672,
    "q4_k_m": 4.8944,
    "q5_k_s": 5.5704,
    "q5_k_m": 5.7036,
    "q6_k": 6.5633,
    "q8_0": 8.5008,
    "iq1_s": 2.0042,
    "iq1_m": 2.1460,
    "iq2_xxs": 2.3824,
    "iq2_xs": 2.5882,
    "iq2_s": 2.7403,
    "iq2_m": 2.9294,
    "iq3_xxs": 3.2548,
    "iq3_xs": 3.4977,
    "iq3_s": 3.6606,
    "iq3_m": 3.7628,
    "iq4_xs": 4.4597,
    "iq4_nl": 4.6818,
}
"""GGUF files mix types of tensor. These are whole files of Llama-3.1-8B, from llama.cpp's tools/quantize/README.md."""

BITS: dict[str, float] = {**_PLAIN, **_BLOCKS, **_MIXES}


def _usual_bits(values: Values) -> float | str:
    return "=published_bits" if is_as_published(values) else BITS.get(values["weight_format"], 16)


WEIGHT_FORMAT = Option(
    "weight_format",
    "It fills in the weights' size, below. With auto they are as published, or 16 bits if not quantised.",
    "auto",
    choices=("auto", *BITS),
    label="Weight format",
)
WEIGHT_BITS = replace(bits("weight_bits", "weight"), default=_usual_bits, knob=True)

_COMPUTED_IN = {"fp8": "FP8", "nvfp4": "FP4"}
"""The formats that engines usually compute in too."""


def warn_of_wide_arithmetic(plan: Plan) -> None:
    """At the 16-bit peak a prompt takes twice as long, and nothing else would look wrong."""
    published = is_as_published(plan.values)
    chosen = "fp8" * plan.values[MODEL].quantisation.endswith("fp8") if published else plan.values["weight_format"]
    if narrow := _COMPUTED_IN.get(chosen):
        plan.warn(
            f"AND(weight_bits={'published_bits' if published else BITS[chosen]},"
            'OR(machine_precision="BF16",machine_precision="FP16"))',
            f"Only the weights are {narrow}. To compute in it too, change the precision to {narrow}.",
        )
