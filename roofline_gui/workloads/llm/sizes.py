"""The named sizes of a language model: its parts, their parameters, and one device's share of them."""

from roofline_gui.workloads.attention import PREFILL_KEYS
from roofline_gui.workloads.llm import offload, training
from roofline_gui.workloads.plan import Plan, term, times
from roofline_gui.workloads.shapes import Transformer


def define_sizes(plan: Plan, model: Transformer, phase: str) -> None:
    plan.define("local_heads", "heads/tp", "Query heads on one device.")
    if model.kv_rank:
        _define_latent(plan, model)
    else:
        plan.define(
            "local_kv_heads",
            "kv_heads/MIN(tp,kv_heads)",
            "KV heads on one device. A head is never split between devices.",
        )
    _define_reach(plan, model, phase)
    if model.experts:
        _define_experts(plan, model)
    _define_parameters(plan, model)
    if phase == "train":
        training.define_state(plan, bool(model.experts))
    else:
        offload.define_shares(plan, bool(model.experts))


def dense_layers(model: Transformer) -> str:
    """The formula for the layers that have a plain MLP."""
    return "dense_layers" if model.experts else "layers"


def mlp_matrices(model: Transformer) -> str:
    return "3" if model.gated else "2"


def head_dims(model: Transformer, phase: str) -> tuple[str, str]:
    """The sizes of a key and of a value, as attention meets them."""
    if not model.kv_rank:
        return "head_dim", "head_dim"
    return ("kv_rank+rope_dim", "kv_rank") if phase == "decode" else ("head_dim+rope_dim", "value_dim")


def over_layers(model: Transformer, full: str, windowed: str) -> str:
    """The sum over all layers of something that is smaller in those with a window."""
    if not model.window_layers:
        return times("layers", full)
    if model.window_layers == model.layers:
        return times("layers", windowed)
    return f"{times('layers-window_layers', full)}+{times('window_layers', windowed)}"


def local_cache_bits(model: Transformer, length: str) -> str:
    """What the fullest device holds of one sequence's cache, at `length` tokens."""
    slots = over_layers(model, length, f"MIN({length},window)")
    width = "kv_rank+rope_dim" if model.kv_rank else "2*local_kv_heads*head_dim"
    return times(slots, "stage_layers/layers", width, "kv_bits")


def _define_latent(plan: Plan, model: Transformer) -> None:
    if model.q_rank:
        plan.define("q_rank", model.q_rank, "The size of the compressed query.")
    plan.define("kv_rank", model.kv_rank, "The size of the cached latent vector, which every tp rank holds whole.")
    plan.define("rope_dim", model.rope_dim, "The rotary part of a query or key, beside head_dim. It is cached too.")
    plan.define("value_dim", model.value_dim, "The size of a value head.")


def _define_reach(plan: Plan, model: Transformer, phase: str) -> None:
    if phase != "train":
        plan.define("cached", "context+output-1", "Tokens in a sequence's cache at the last step.")
    keys = "(context+cached)/2" if phase == "decode" else PREFILL_KEYS
    after_prefix = phase == "prefill" and "shared_prefix" in plan.values
    if after_prefix:
        keys = 'IF(causal="yes",(shared_prefix+context+1)/2,context)'
    plan.define("keys", keys, "Keys that a query meets, on average.")
    if not model.window_layers:
        return
    kind = "chunk" if model.chunked else "sliding window"
    plan.define("window", model.window, f"Tokens in the {kind}.")
    if model.window_layers < model.layers:
        plan.define("window_layers", f"ROUND(layers*{model.window_layers}/{model.layers},0)", f"Layers with a {kind}.")

    def pairs(length: str) -> str:
        """Twice the pairs of a query and a key in the first `length` tokens."""
        if model.chunked:
            return f"INT({term(length)}/window)*window*(window+1)+MOD({length},window)*(MOD({length},window)+1)"
        return f"MIN({length},window)*(2*{term(length)}-MIN({length},window)+1)"

    if phase == "decode":
        keys = f"({pairs('cached')}-{term(pairs('context-1'))})/2/output"
    elif after_prefix:
        masked = f"({pairs('context')}-{term(pairs('shared_prefix'))})/2/(context-shared_prefix)"
        keys = f'IF(causal="yes",{masked},MIN(context,window))'
    else:
        keys = f'IF(causal="yes",{term(pairs("context"))}/2/context,MIN(context,window))'
    plan.define("window_keys", keys, f"Keys that a query meets within its {kind}, on average.")


def _define_experts(plan: Plan, model: Transformer) -> None:
    plan.define("experts", model.experts, "Routed experts in a layer.")
    plan.define("active_experts", model.active_experts, "Experts that each token goes to.")
    plan.define("expert_ffn", model.expert_ffn, "The width of one expert.")
    if model.shared_ffn:
        plan.define("shared_ffn", model.shared_ffn, "The width of the shared experts, which every token goes to.")
    if model.dense_layers:
        plan.define("dense_layers", model.dense_layers, "Layers with a plain MLP.")
        plan.refuse("dense_layers>layers", "There are fewer layers than the {dense_layers} dense ones.")
    plan.define("expert_layers", "layers-dense_layers" if model.dense_layers else "layers", "Layers with experts.")
    plan.define("ep_replicas", "GCD(ep,dp)", "Replicas that pool their experts. The rest of ep comes out of tp.")
    plan.define("expert_tp", "tp*ep_replicas/ep", "Devices that share one expert.")
    plan.define(
        "pooled_tokens", "MAX(tokens,tokens*ep_replicas*batch/(replica_batch*dp))", "Tokens of those replicas together."
    )
    plan.define("local_experts", "ROUNDUP(experts/ep,0)", "Experts of a layer on the fullest device.")
    plan.define("routed", "MAX(1,pooled_tokens*active_experts*local_experts/experts)", "Tokens that reach them.")
    plan.define(
        "experts_hit",
        "MAX(1,local_experts*(1-(1-active_experts/experts)^MIN(pooled_tokens,40*experts/active_experts)))",
        "Experts on one device that get a token on average, with even routing. Only their weights are read.",
    )
    between = "cp*pp" if "cp" in plan.values else "pp"
    plan.define(
        "ep_stride", f"IF(ep_replicas=1,1,{between})*expert_tp", "The distance between the ranks that share experts."
    )
    plan.define("ep_nodes", "ROUNDUP(ep/MAX(1,INT(node_devices/ep_stride)),0)", "The nodes that those ranks span.")
    plan.define(
        "token_copies",
        "IF(ep_nodes>1,ep_nodes*(1-(1-1/ep_nodes)^active_experts),active_experts)",
        "Copies of a token that are sent: one to each expert, or across nodes one to each node that holds any of them.",
    )
    plan.warn(
        "AND(N(machine_domain)>0,N(machine_domain)<>node_devices,ep>1,ep*ep_stride>MIN(node_devices,N(machine_domain)))",
        "node_devices is {node_devices}, but this machine joins {machine_domain} devices: check it.",
    )
    plan.refuse("active_experts>experts", "active_experts is more than the {experts} experts.")
    plan.refuse("OR(MOD(ep,1)>0,ep>experts)", "ep = {ep} must be a whole number, and at most the {experts} experts.")
    plan.refuse("MOD(tp*dp,ep)>0", "ep = {ep} does not divide tp × dp = {tp*dp}, the devices that hold the experts.")


def _attention_matrices(model: Transformer, heads: str, kv_heads: str) -> str:
    if not model.kv_rank:
        return f"2*hidden*({heads}+{kv_heads})*head_dim"
    width = f"{heads}*(head_dim+rope_dim)"
    query = f"q_rank*(hidden+{width})" if model.q_rank else f"hidden*{width}"
    return f"{query}+hidden*(kv_rank+rope_dim)+{heads}*(kv_rank*(head_dim+value_dim)+value_dim*hidden)"


def _mlp(model: Transformer, width: str) -> str:
    biases = f"+{times('2' if model.gated else '1', width)}+hidden" if "mlp_bias" in model.vectors else ""
    return f"{mlp_matrices(model)}*hidden*{width}{biases}"


def _define_parameters(plan: Plan, model: Transformer) -> None:
    norm = "2*hidden" if "norm_bias" in model.vectors else "hidden"
    vectors = {
        "qkv_bias": "(heads+2*kv_heads)*head_dim",
        "out_bias": "hidden",
        "qk_norm": "2*head_dim",
        "sinks": "heads",
    }
    small = [times(str(model.norms), norm), *(size for name, size in vectors.items() if name in model.vectors)]
    small += [name for name in ("q_rank", "kv_rank") if getattr(model, name)]
    plan.define("vector_params", "+".join(small), "Parameters of the norms and attention's biases in one layer.")

    split, whole = [], []
    if model.ffn:
        split.append(times(dense_layers(model), _mlp(model, "ffn")))
    if model.shared_ffn:
        split.append(times("expert_layers", _mlp(model, "shared_ffn")))
    if model.experts:
        whole.append(times("expert_layers*experts", "hidden+1" if "router_bias" in model.vectors else "hidden"))
        plan.define(
            "expert_params",
            times("expert_layers*experts", _mlp(model, "expert_ffn")),
            "Parameters in the routed experts.",
        )

    def layers(heads: str, kv_heads: str, share: str) -> str:
        attention = f"layers*({_attention_matrices(model, heads, kv_heads)}+vector_params)"
        return "+".join([attention, *(each + share for each in split), *whole])

    but = ", but for routed experts" if model.experts else ""
    plan.define("layer_params", layers("heads", "kv_heads", ""), f"Parameters in all the layers{but}.")
    tables = "vocab*hidden" if model.tied else "2*vocab*hidden"
    tables += f"+{model.positions}*hidden" if model.positions else ""
    head = "which is also the output head" if model.tied else "the output head"
    plan.define("table_params", f"{tables}+{norm}", f"Parameters in the embedding, {head}, and the last norm.")
    local = f"({layers('local_heads', 'local_kv_heads', '/tp')})*stage_layers/layers"
    local += "+IF(pp=1,table_params,vocab*hidden)/tp"
    if model.experts:
        share = "expert_params*local_experts/experts/expert_tp*stage_layers/layers"
        plan.define("local_expert_params", share, "Parameters in the routed experts of the fullest device.")
        local += "+local_expert_params"
    plan.define(
        "local_params", local, "Parameters on the fullest device, which has the largest stage and an embedding table."
    )
