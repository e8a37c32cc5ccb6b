"""The fused attention operators of ONNX and of ONNX Runtime."""

from typing import NamedTuple

from roofline_gui.formats.graphs.onnx_values import Node, Shape, Unknown
from roofline_gui.workloads import counts
from roofline_gui.workloads.graphs.sizes import Count, Size, smaller

TYPES = ("Attention", "MultiHeadAttention", "GroupQueryAttention")


class Attention(NamedTuple):
    shapes: list[Shape]
    """Of the result, and of the keys and values that are kept."""
    flops: Count
    is_decoding: bool


def attention(node: Node) -> Attention:
    if node.type == "Attention" and node.get("num_heads"):
        return _with_projection(node)
    heads = node.get("num_heads") or node.get("q_num_heads")
    kv_heads = node.get("kv_num_heads", heads)
    if node.has(1):
        q, k, v = (_by_head(node[at].shape, count) for at, count in enumerate((heads, kv_heads, kv_heads)))
    else:
        batch, length, width = node[0].shape
        depth = width // (heads + 2 * kv_heads)
        q, k, v = ((batch, count, length, depth) for count in (heads, kv_heads, kv_heads))
    past = {"Attention": 4, "MultiHeadAttention": 6, "GroupQueryAttention": 3}[node.type]
    before = node[past].shape[2] if node.has(past) else 0
    keys = before + k[2]
    if node.has(past):
        node.broadcast((node[past].shape[0], node[past].shape[3]), (k[0], k[3]))
    is_causal = node.type == "GroupQueryAttention" or node.get("is_causal") or node.get("unidirectional")
    window = node.get("local_window_size", -1)
    scores = _scores(q[2], before + q[2] if is_causal else keys, bool(is_causal), window if window > 0 else None)
    flops = counts.attention_flops(Count.of(q[0], q[1], scores), Count.of(q[3]), Count.of(v[3]))
    result = (*q[:3], v[3]) if len(node[0].shape) == 4 else (q[0], q[2], q[1] * v[3])
    return Attention([result, (*k[:2], keys, k[3]), (*v[:2], keys, v[3]), (*q[:3], keys)], flops, q[2] == 1)


def _by_head(shape: Shape, heads: int) -> Shape:
    if len(shape) == 4:
        return shape
    batch, length, width = shape
    return batch, heads, length, width // heads


def _scores(queries: Size, keys: Size, is_causal: bool, window: int | None = None) -> Size:
    """The queries are the last positions. Scores that a causal mask or a window hides are not counted."""

    def up_to(length: Size) -> Size:
        """Twice the scores of a whole sequence of that length."""
        seen = smaller(length, window) if window else length
        return seen * (2 * length - seen + 1)

    return (up_to(keys) - up_to(keys - queries)) // 2 if is_causal else queries * keys


def _with_projection(node: Node) -> Attention:
    """ONNX Runtime's, which makes its own queries, keys and values."""
    if node.has(4):
        raise Unknown("This form of attention is counted only without a cache.")
    (batch, length, hidden), width, heads = node[0].shape, node[1].shape[1], node.get("num_heads")
    key_width, _, value_width = node.get("qkv_hidden_sizes", [width // 3] * 3)
    scores = Count.of(batch, heads, _scores(length, length, bool(node.get("unidirectional"))))
    flops = counts.product_flops(Count.of(batch, length, width), Count.of(hidden))
    flops += counts.attention_flops(scores, Count.of(key_width // heads), Count.of(value_width // heads))
    return Attention([(batch, length, value_width), (2, batch, heads, length, key_width // heads)], flops, False)
