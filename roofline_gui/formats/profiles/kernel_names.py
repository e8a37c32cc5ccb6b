"""A GPU kernel's kind, where its name gives it away."""

import re

_KINDS = (
    (None, r"implicit_?gemm|conv(?!ert)|fprop|dgrad|wgrad|combine|reduce"),
    ("attention_decode", r"paged_attention|(batch|single)decode|flash_fwd_splitkv"),
    ("attention_prefill", r"flash_(fwd|bwd)_kernel|flashattn(fwd|bwd)|fmha|(batch|single)prefill"),
    ("experts", r"fused_moe"),
    ("gemm", r"gemm|gemv|nvjet|matmul"),
    ("norm", r"(layer|rms|batch|group)_?norm"),
    ("activation", r"gelu|silu|relu|sigmoid"),
    ("elementwise", r"elementwise_kernel"),
)
"""The first that matches counts. Convolutions and reductions have no kind, though their names may hold another's."""
_LONGEST = 1000
API_CALL = r"(?:(?:__)?hip|cuda|cu)[A-Z]\w+"
"""A call to the driver, which profilers list among the kernels."""
_COMMUNICATION = re.compile(
    r"[nr]ccl|msccl|nvshmem|deep_ep|multimem|cross_device_reduce|all_?(reduce|gather|to_?all)|reduce_?scatter"
)


def communicates(name: str) -> bool:
    """torch.compile names a kernel after the operators near it, and a product that also sends data is still work."""
    lowered = name[:_LONGEST].lower()
    return bool(_COMMUNICATION.search(lowered)) and not re.search(r"^triton_|gemm|matmul", lowered)


def kind_by_name(name: str) -> str | None:
    lowered = name[:_LONGEST].lower()
    return next((kind for kind, pattern in _KINDS if re.search(pattern, lowered)), None)
