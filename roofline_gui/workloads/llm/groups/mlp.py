"""MLPs: one for every token, or experts among which a router chooses."""

from collections.abc import Iterator

from roofline_gui.workloads.llm.groups.group import ON_EVERY_RANK, ONCE, OTHER, Group, Step, Weights, scaled, total
from roofline_gui.workloads.operators import ACTIVATION_FLOPS, elementwise
from roofline_gui.workloads.plan import Plan, times
from roofline_gui.workloads.shapes import Transformer


def expert_width(model: Transformer) -> str:
    """The elements of a token that goes to the routed experts."""
    return "expert_latent" if model.expert_latent else "hidden"


class Mlp(Group):
    part = "mlp"
    _label, _width = "", "ffn"

    @property
    def _matrices(self) -> str:
        return "3" if self.model.gated else "2"

    def steps(self) -> Iterator[Step]:
        return self._steps("hidden", f"{self._width}/tp", ONCE, self.run.tokens)

    def _steps(self, outer: str, width: str, note: str, rows: str, copies: str = "1") -> Iterator[Step]:
        label = self._label
        for index, name in enumerate(("gate", "up") if self.model.gated else ("up",)):
            yield self.linear(f"{label}{name} projection", outer, width, note, rows, copies).with_work(fused=index > 0)
        activation = elementwise(f"{self.run.label}{label}activation", "activation", f"{rows}*{width}")
        if self.model.gated:
            activation = activation._replace(
                bits=f"3*{rows}*{width}*act_bits",
                note=f"Gate and up read, and their product written. {ACTIVATION_FLOPS} FLOP for each element.",
            )
        yield scaled(activation, self.layers, "2", "1.5")
        yield self.linear(f"{label}down projection", width, outer, note, rows, copies)

    def _parameters(self, outer: str = "hidden") -> str:
        biases = total(times("2" if self.model.gated else "1", self._width), outer)
        return total(f"{self._matrices}*{outer}*{self._width}", biases * ("mlp_bias" in self.model.vectors))

    def weights(self) -> Iterator[Weights]:
        whole = times(self.layers, self._parameters())
        yield Weights(self.part, whole, f"{whole}/tp")

    def kept(self) -> str:
        return f"{self._matrices}*{self._width}/tp"


class SharedExperts(Mlp):
    part = "shared"
    _label, _width = "shared expert ", "shared_ffn"


class Experts(Mlp):
    part = "expert"
    _label, _width = "expert ", "expert_ffn"

    def define(self, plan: Plan) -> None:
        plan.define("ep_replicas", "GCD(ep,dp)", "Replicas that pool their experts. The rest of ep comes out of tp.")
        plan.define("expert_tp", "tp*ep_replicas/ep", "Devices that share one expert.")
        pooled = "MAX(tokens,tokens*ep_replicas*batch/(replica_batch*dp))"
        plan.define("pooled_tokens", pooled, "Tokens of those replicas together.")
        plan.define("local_experts", "ROUNDUP(experts/ep,0)", "Experts of a layer on the fullest device.")
        plan.define("routed", "MAX(1,pooled_tokens*active_experts*local_experts/experts)", "Tokens that reach them.")
        plan.define(
            "experts_hit",
            "MAX(1,local_experts*(1-(1-active_experts/experts)^MIN(pooled_tokens,40*experts/active_experts)))",
            "Experts on one device that get a token on average, with even routing. Only their weights are read.",
        )
        between = "cp*pp" if "cp" in plan.values else "pp"
        stride = f"IF(ep_replicas=1,1,{between})*expert_tp"
        plan.define("ep_stride", stride, "The distance between the ranks that share experts.")
        plan.define("ep_nodes", "ROUNDUP(ep/MAX(1,INT(node_devices/ep_stride)),0)", "The nodes that those ranks span.")
        plan.define(
            "token_copies",
            "IF(ep_nodes>1,ep_nodes*(1-(1-1/ep_nodes)^active_experts),active_experts)",
            "Copies of a token that are sent: one to each expert, or across nodes one to each node that holds any of "
            "them.",
        )
        plan.warn(
            "AND(N(machine_domain)>0,N(machine_domain)<>node_devices,ep>1,"
            "ep*ep_stride>MIN(node_devices,N(machine_domain)))",
            "node_devices is {node_devices}, but this machine joins {machine_domain} devices: check it.",
        )
        plan.refuse("active_experts>experts", "active_experts is more than the {experts} experts.")
        plan.refuse(
            "OR(MOD(ep,1)>0,ep>experts)", "ep = {ep} must be a whole number, and at most the {experts} experts."
        )
        plan.refuse(
            "MOD(tp*dp,ep)>0", "ep = {ep} does not divide tp × dp = {tp*dp}, the devices that hold the experts."
        )

    def steps(self) -> Iterator[Step]:
        yield self.linear("router", "hidden", "experts", part=OTHER)
        if self.model.expert_latent:
            yield self.linear("latent down projection", "hidden", "expert_latent", ON_EVERY_RANK, part=OTHER)
        note = "Only experts that get a token are read. Uneven routing reads fewer, and can be faster than this."
        routed = self._steps(expert_width(self.model), "expert_ffn/expert_tp", note, "routed", "experts_hit")
        # Engines run a layer's routed experts in one call, and they are timed as one.
        yield from (step.with_work(kind="experts", fused=index > 0) for index, step in enumerate(routed))
        if self.model.expert_latent:
            yield self.linear("latent up projection", "expert_latent", "hidden", ON_EVERY_RANK, part=OTHER)

    def weights(self) -> Iterator[Weights]:
        router = times("experts", "hidden+1" if "router_bias" in self.model.vectors else "hidden")
        whole = times(self.layers, total(router, "2*hidden*expert_latent" * bool(self.model.expert_latent)))
        yield Weights(OTHER, whole, whole)
        routed = times(self.layers, "experts", self._parameters(expert_width(self.model)))
        yield Weights(self.part, routed, "expert_params*local_experts/experts/expert_tp", "expert_params")

    def kept(self) -> str:
        return f"active_experts*({self._matrices}*expert_ffn+{expert_width(self.model)})/tp"
