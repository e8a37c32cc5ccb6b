"""The parameters of a vision tower with its projector. They take memory, though its work is not counted."""

from collections.abc import Callable

from roofline_gui.formats.models.config import Config


def _blocks(layers: int, hidden: int, ffn: int, gated: bool = False, biased: bool = True) -> int:
    vectors = (9 * hidden + ffn if not gated else 7 * hidden + 2 * ffn) if biased else 2 * hidden
    return layers * (4 * hidden**2 + (3 if gated else 2) * hidden * ffn + vectors)


def _mlp(inputs: int, middle: int, outputs: int) -> int:
    return (inputs + 1) * middle + (middle + 1) * outputs


def _qwen(kind: str) -> Callable[[Config, int], int]:
    def count(vision: Config, text: int) -> int:
        hidden = vision.size("embed_dim", default=1280) if kind == "2" else vision.size("hidden_size")
        ffn = hidden * vision.size("mlp_ratio", default=4) if kind == "2" else vision.size("intermediate_size")
        merged, patch = hidden * vision.size("spatial_merge_size", default=2) ** 2, 16 if kind == "3" else 14
        stem = 3 * vision.size("temporal_patch_size", default=2) * vision.size("patch_size", default=patch) ** 2
        tower = _blocks(vision.size("depth", default=27 if kind == "3" else 32), hidden, ffn, gated=kind == "2.5")
        tower += stem * hidden + _mlp(merged, merged, text) + hidden * (1 if kind == "2.5" else 2)
        if kind == "3":
            tower += (vision.size("num_position_embeddings", default=2304) + 1) * hidden
            tower += len(vision.items("deepstack_visual_indexes") or []) * (_mlp(merged, merged, text) + 2 * merged)
        return tower

    return count


def _pixtral(vision: Config, text: int, merges: bool = False) -> int:
    hidden, patch = vision.size("hidden_size", default=1024), vision.size("patch_size", default=16)
    sizes = vision.size("num_hidden_layers", default=24), hidden, vision.size("intermediate_size", default=4096)
    tower = _blocks(*sizes, gated=True, biased=False) + (3 * patch**2 + 1) * hidden
    return tower + (hidden + text) * text + (4 * hidden + 1) * hidden * merges


def _kimi(vision: Config, text: int) -> int:
    def size(key: str, default: int) -> int:
        return vision.size(f"vt_{key}", f"init_{key}", key, default=default)

    hidden, (down, across) = size("hidden_size", 1152), vision.area("merge_kernel_size", 2)
    stem = 3 * size("patch_size", 14) ** 2 + size("pos_emb_height", 64) * size("pos_emb_width", 64) + 5
    merged = hidden * down * across
    tower = _blocks(size("num_hidden_layers", 27), hidden, size("intermediate_size", 4304))
    return tower + stem * hidden + _mlp(merged, merged, text)


def _plain(vision: Config) -> tuple[int, int]:
    """The parameters of a tower such as CLIP's or SigLIP's, and its width."""
    hidden, patch = vision.size("hidden_size", default=768), vision.size("patch_size", default=16) or 1
    sizes = (
        vision.size("num_hidden_layers", "depth", default=12),
        hidden,
        vision.size("intermediate_size", default=4 * hidden),
    )
    stem = 3 * patch**2 + (vision.area("image_size", 224)[0] // patch) ** 2 + 3
    return _blocks(*sizes) + stem * hidden, hidden


def _gemma3(vision: Config, text: int) -> int:
    tower, hidden = _plain(vision)
    return tower + hidden * (text + 1)


def _llama4(vision: Config, text: int) -> int:
    tower, hidden = _plain(vision)
    middle = vision.size("projector_output_dim", default=4096)
    adapter = (vision.size("intermediate_size", default=5632) + middle) * middle
    return tower + 3 * hidden + adapter + vision.size("vision_output_dim", default=middle) * text


def _llava(vision: Config, text: int) -> int:
    if vision.table.get("model_type") == "pixtral":
        return _pixtral(vision, text)
    tower, hidden = _plain(vision)
    return tower + _mlp(hidden, text, text)


_TOWERS: dict[str, Callable[[Config, int], int]] = {
    "qwen2_vl": _qwen("2"),
    "qwen2_5_vl": _qwen("2.5"),
    **dict.fromkeys(("qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe"), _qwen("3")),
    "mistral3": lambda vision, text: _pixtral(vision, text, merges=True),
    "kimi_k25": _kimi,
    "gemma3": _gemma3,
    "llama4": _llama4,
    "llava": _llava,
}


def vision_tower(outer: Config, text: int) -> tuple[int, str]:
    """Its parameters, and a sentence on them. `text` is the language model's width."""
    vision, count = outer.inner("vision_config"), _TOWERS.get(str(outer.table.get("model_type")))
    if not vision.table or not (count or "hidden_size" in vision.table):
        return 0, "Only the language model is counted: the file gives no sizes of a vision tower that can be read."
    parameters = (count or _llava)(vision, text)
    size = f"{'' if count else 'estimated '}{parameters / 1e6:,.0f} million"
    return parameters, f"Only the language model's work is counted. The vision tower's {size} parameters take memory."
