"""The widths at which a quantised checkpoint stores each part of a model, scales included.

A file names the modules that it treats apart. So each matrix of each layer is asked for under the names that families
give it, and a part gets the average of its matrices.
"""

import fnmatch
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.models.config import DENSE, EXPERTS, RECURRENT, Config, Draft
from roofline_gui.workloads.shapes import WEIGHT_PARTS, Transformer

_PLAIN = 16.0
_LISTS = ("modules_to_not_convert", "ignore", "ignored_layers", "exclude_modules", "exclude", "llm_int8_skip_modules")
_ALGORITHMS = {"NVFP4": 4.5, "MXFP4": 4.25, "MXFP8": 8.25, "FP8": 8.0, "INT8": 8.0, "W8A8": 8.0}
_ALGORITHMS |= dict.fromkeys(("W4A16", "W4A8", "INT4"), 4 + 16 / 128)
"""By a part of Model Optimizer's name for them. The first that is found holds."""
_ROOT = re.compile(r"^((language_model|model|backbone|transformer)\.)+")
_ROOTS = ("", "model.", "language_model.model.", "model.language_model.", "backbone.")
_HEAD, _EMBEDDING = ["lm_head"], ["embed_tokens"]


class Modules:
    """Those that a list names: by a part of their name, a wildcard or a regular expression."""

    def __init__(self, names: Sequence[Any]) -> None:
        patterns = [each[3:] for each in map(str, names) if each.startswith("re:")]
        plain = {_ROOT.sub("", each).strip(".") for each in map(str, names) if not each.startswith("re:")}
        wild = {each for each in plain if "*" in each}
        self._names = plain - wild
        patterns += [fnmatch.translate(each + end) for each in wild for end in ("", ".*")]
        try:
            self._pattern = re.compile("|".join(f"(?:{each})" for each in patterns)) if patterns else None
        except re.error as error:
            raise RooflineError(f"quantization_config has a pattern that is not valid: {error.msg}.") from None

    def __call__(self, aliases: Sequence[str]) -> bool:
        for name in aliases:
            words = name.split(".")
            spans = (".".join(words[start:end]) for end in range(len(words) + 1) for start in range(end))
            if not self._names.isdisjoint(spans):
                return True
        return bool(self._pattern and any(self._pattern.match(root + name) for name in aliases for root in _ROOTS))


class Scheme(NamedTuple):
    bits: float
    applies: Callable[[Sequence[str]], bool] = lambda aliases: aliases not in (_HEAD, _EMBEDDING)


def _group(config: Config, default: int = 0) -> int:
    """The weights that share a scale, or 0 where a whole row does."""
    return 0 if config.table.get("group_size") == -1 else config.size("group_size", default=default)


def _grouped(bits: int, group: int, beside: int) -> float:
    return bits + (beside / group if group else 0)


def _algorithm(name: Any) -> float | None:
    return next((bits for part, bits in _ALGORITHMS.items() if part in str(name).upper()), None)


def _config_groups(stored: Config, has_head: bool) -> Iterator[Scheme]:
    groups = stored.inner("config_groups")
    for group in map(groups.inner, groups.table):
        weights, targets = group.inner("weights"), group.items("targets") or ["Linear"]
        if not weights.table:
            continue
        bits, size = weights.size("num_bits"), _group(weights)
        scale = 8 if weights.table.get("type") == "float" and size <= 32 else 16
        width = _grouped(bits, size, scale + bits * (not weights.flag("symmetric", True)))
        if "Linear" not in targets:
            yield Scheme(width, Modules(targets))
        else:
            yield Scheme(width, lambda aliases: aliases != _EMBEDDING) if has_head else Scheme(width)


def _by_width(widths: Mapping[str, float]) -> list[Scheme]:
    return [Scheme(bits, Modules([n for n in widths if widths[n] == bits])) for bits in sorted(set(widths.values()))]


def _integers(stored: Config) -> float:
    """With a scale and a zero for each group."""
    bits = stored.size("bits", "w_bit") if stored.value("bits", "w_bit")[1] is not None else 4
    return float(bits) if bits >= _PLAIN else _grouped(bits, _group(stored, 128), 16 + bits)


def _exceptions(stored: Config) -> Iterator[Scheme]:
    """GPTQModel's patterns, of which those with a minus are left alone, and AutoRound's list of modules."""
    patterns, listed = stored.inner("dynamic"), stored.inner("extra_config")

    def width(among: Config, name: str) -> float:
        return _integers(Config(among.inner(name).table, stored.table))

    for name, changes in patterns.table.items():
        if not name.startswith("-:") and not (isinstance(changes, dict) and changes):
            continue
        modules = Modules(["re:" + name.removeprefix("-:").removeprefix("+:")])
        yield Scheme(_PLAIN if name.startswith("-:") else width(patterns, name), modules)
    yield from _by_width(
        {"re:" * bool(re.search(r"\.\*|\\", name)) + name: width(listed, name) for name in listed.table}
    )


def _mlx(stored: Config) -> float:
    beside = 32 if stored.table.get("mode", "affine") == "affine" else 8
    return _grouped(stored.size("bits"), _group(stored, 64), beside)


def _schemes(stored: Config, method: str) -> list[Scheme]:
    """Empty where the method is not known. The first scheme that applies to a matrix holds."""
    if listed := stored.inner("quantized_layers").table:
        return _by_width({name: _algorithm(each) or _PLAIN for name, each in listed.items()})
    if stored.table.get("config_groups"):
        schemes = _config_groups(stored, method == "compressed-tensors")
        return sorted(schemes, key=lambda each: not isinstance(each.applies, Modules))
    if bits := _algorithm(stored.table.get("quant_algo")):
        return [Scheme(bits)]
    match method:
        case "fp8" | "fbgemm_fp8" | "eetq":
            down, across = stored.area("weight_block_size", 0) if stored.table.get("weight_block_size") else (0, 0)
            return [Scheme(_grouped(8, down * across, 8 if stored.table.get("scale_fmt") == "ue8m0" else 32))]
        case "mxfp4":
            return [Scheme(_ALGORITHMS["MXFP4"], Modules(["experts"]))]
        case "awq" | "gptq" | "auto-round":
            whole = _integers(stored)
            return [*_exceptions(stored), Scheme(whole), *[Scheme(whole, Modules(_HEAD))] * stored.flag("lm_head")]
        case "bitsandbytes" if stored.flag("load_in_4bit") or stored.flag("_load_in_4bit"):
            return [Scheme(4 + 8 / 64 + 32 / (64 * 256) if stored.flag("bnb_4bit_use_double_quant") else 4 + 32 / 64)]
        case "bitsandbytes":
            return [Scheme(8)]
        case "mlx":
            apart = {name: each for name, each in stored.table.items() if "." in name or name in _HEAD}
            own = {
                name: _PLAIN if each is False else _mlx(Config(stored.inner(name).table, {"bits": stored.size("bits")}))
                for name, each in apart.items()
                if each is not True
            }
            return [*_by_width(own), Scheme(_mlx(stored), bool)]
        case "quark":
            kind = str(stored.inner("global_quant_config").inner("weight").table.get("dtype"))
            return [Scheme(bits)] if (bits := _algorithm("MXFP4" if kind == "fp4" else kind)) else []
    return []


def _attention(model: Transformer) -> dict[str, int]:
    """The size of each matrix, by its name."""
    hidden, heads = model.hidden, model.heads
    if not model.kv_rank:
        query, key = hidden * heads * model.head_dim, hidden * model.kv_heads * model.head_dim
        return {"q_proj": query * (1 + model.gated_attention), "k_proj": key, "v_proj": key, "o_proj": query}
    query = heads * (model.head_dim + model.rope_dim)
    return {
        **({"q_a_proj": hidden * model.q_rank, "q_b_proj": model.q_rank * query} if model.q_rank else {}),
        "q_proj": hidden * query * (not model.q_rank),
        "kv_a_proj_with_mqa": hidden * (model.kv_rank + model.rope_dim),
        "kv_b_proj": model.kv_rank * heads * (model.head_dim + model.value_dim),
        "o_proj": heads * model.value_dim * hidden,
        "indexer.wq_b": model.q_rank * model.index_heads * model.index_dim,
    }


def _matrices(model: Transformer, draft: Draft, method: str) -> Iterator[tuple[str, list[str], int]]:
    """The part, the names and the size of each, in proportion to the others of that part."""
    values, keys = model.state_heads * model.state_head_dim, model.state_groups * model.state_dim
    mlp = {"gate_proj w1": model.gated, "up_proj w3": 1, "down_proj w2": 1}
    mixers, into, out = ("linear_attn", "mamba", "mixer"), "in_proj in_proj_qkvz in_proj_qkv", "out_proj"
    if model.recurrence == "kimi-delta":
        mixers, into, out = ("self_attn", "linear_attn", "mixer"), "q_proj", "o_proj"
    owners = ("mlp", "block_sparse_moe", "feed_forward", "mixer")
    granite = ["shared_mlp"] * (model.recurrence == "mamba2" and not model.mlp_layers)
    blocks: dict[str, tuple[Sequence[str], Mapping[str, int]]] = {
        "attention": (("self_attn", "mixer"), _attention(model)),
        "recurrent": (mixers, {into: 2 * (values + keys), out: values}),
        "mlp": (("mlp", "feed_forward", "mixer", *granite), mlp),
        "expert": (["mlp.switch_mlp"] if method == "mlx" else [f"{each}.experts.0" for each in owners], mlp),
        "shared": ([f"{each}.shared_expert{s}" for each in owners for s in ("", "s")] + granite, mlp),
    }
    for layer, (mixer, kind) in enumerate(zip(draft.mixers, draft.mlps, strict=True)):
        parts = ["recurrent" if mixer == RECURRENT else "attention"] * bool(mixer) + ["mlp"] * (kind == DENSE)
        for part in parts + ["expert", "shared"][: 1 + bool(model.shared_ffn)] * (kind == EXPERTS):
            places, matrices = blocks[part]
            for names, size in matrices.items():
                yield part, [f"layers.{layer}.{place}.{name}" for place in places for name in names.split()], size
    yield "embedding", _EMBEDDING, 1
    if not model.tied and model.head == "vocabulary":
        yield "head", _HEAD, 1


def _computes_in_fp8(stored: Config) -> bool:
    groups = stored.inner("config_groups")
    inputs = [groups.inner(name).inner("input_activations").table for name in groups.table]
    kinds = {(str(each.get("type")), str(each.get("num_bits"))) for each in inputs}
    return kinds == {("float", "8")} or stored.table.get("quant_algo") == "FP8"


def quantised(model: Transformer, draft: Draft, table: Mapping[str, Any]) -> Transformer:
    """With the widths that `table`, a quantization_config, gives its parts, and a remark on them."""
    stored = Config(table)
    unnamed = "bitsandbytes" if table.get("load_in_4bit") or table.get("load_in_8bit") else "unnamed"
    method = str(table.get("quant_method") or table.get("quant_algo") or unnamed).lower()[:40]
    schemes, kept = _schemes(stored, method), Modules([name for key in _LISTS for name in stored.items(key) or []])
    sizes, bits = Counter[str](), dict.fromkeys(WEIGHT_PARTS, 0.0)
    for part, aliases, size in _matrices(model, draft, method) if schemes else ():
        width = next((each.bits for each in schemes if each.applies(aliases)), _PLAIN)
        sizes[part] += size
        bits[part] += size * (_PLAIN if width == _PLAIN or kept(aliases) else width)
    widths = {part: round(bits[part] / size, 8) for part, size in sizes.items() if bits[part] != size * _PLAIN}
    if not widths:
        remark = f"The weights are quantised ({method}) in a way that is not understood: set weight_bits yourself."
        return replace(model, remarks=(*model.remarks, remark))
    method += " fp8" * (_computes_in_fp8(stored) and not method.endswith("fp8"))
    listed = ", ".join(f"{WEIGHT_PARTS[part]} at {width:.3g} bits" for part, width in widths.items())
    remarks = [
        f"The checkpoint is quantised ({method}): {listed}, and the rest at 16. "
        "A weight_format or weight_bits of yours holds for every weight instead, and training starts at 16 bits."
    ]
    if table.get("kv_cache_scheme") or table.get("kv_cache_quant_algo"):
        remarks.append("It has scales for a quantised KV cache. Set kv_bits if your engine uses them.")
    fields: dict[str, Any] = {f"{part}_bits": width for part, width in widths.items()}
    return replace(model, quantisation=method, remarks=(*model.remarks, *remarks), **fields)
