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


def kind_by_name(name: str) -> str | None:
    lowered = name[:_LONGEST].lower()
    return next((kind for kind, pattern in _KINDS if re.search(pattern, lowered)), None)
