"""What comes before and after the layers: the embedding, and the head."""

from collections.abc import Iterator

from roofline_gui.workloads.llm.groups.group import ONCE, OTHER, Group, Step, Weights, along_tokens, norm_size, total
from roofline_gui.workloads.plan import Work, term
from roofline_gui.workloads.shapes import Transformer

_TOTAL = "table_params"


def embedding_table(model: Transformer) -> str:
    return "patch*hidden" if model.patch else "vocab*hidden"


def _outputs(model: Transformer) -> str:
    return {"vocabulary": "vocab", "none": ""}.get(model.head, "labels")


def head_matrices(model: Transformer) -> str:
    return total(_outputs(model) and f"{_outputs(model)}*hidden", "hidden*hidden" * model.head_dense)


class Embedding(Group):
    part = "embedding"

    def steps(self) -> Iterator[Step]:
        if self.model.patch:
            yield self.linear("patch embedding", "patch", "hidden/tp")._replace(runs="1")
        else:
            moved = f"tokens*hidden/tp*({self.run.bits(self.part)}+act_bits)"
            yield Step(
                Work("embedding", "0", moved, "Only the tokens' own rows are read.", "elementwise"), None, "1", "1"
            )

    def weights(self) -> Iterator[Weights]:
        model, table = self.model, embedding_table(self.model)
        yield Weights(self.part, table, f"{table}/tp", _TOTAL)
        sizes = "positions*hidden" * bool(model.positions), "other_params" * bool(model.other_params)
        small = total(*sizes, norm_size(self.run))
        yield Weights(OTHER, small, f"IF(pp=1,{small},0)/tp", _TOTAL)

    def products(self, prefix: str) -> str:
        return embedding_table(self.model) * bool(self.model.patch)


class Head(Group):
    part = "head"

    @property
    def _is_tied(self) -> bool:
        return self.model.tied and self.model.head == "vocabulary"

    @property
    def stored_as(self) -> str:
        """The part whose width its matrix has."""
        return "embedding" if self._is_tied else self.part if _outputs(self.model) else OTHER

    @property
    def _scores_every_token(self) -> bool:
        return self.model.head in ("vocabulary", "token-labels") and self.run.phase != "prefill"

    def steps(self) -> Iterator[Step]:
        trains, outputs = self.run.phase == "train", _outputs(self.model)
        rows, launches = "tokens" if self._scores_every_token else "sequences", "head_runs" if trains else "1"
        note = "Logits for the last token of each prompt only." if self.run.phase == "prefill" else ONCE
        if self.model.head_dense:
            dense = self.linear("head projection", "hidden", "hidden/tp", rows=rows, part=OTHER)
            yield dense._replace(launches=launches, runs="1")
        if outputs:
            head = self.linear("output head", "hidden", f"{outputs}/tp", note, rows, part=self.stored_as)
            yield head._replace(launches=launches, runs="1")
        if outputs and trains:
            yield Step(along_tokens("loss", "softmax", f"{rows}*{outputs}/tp"), None, launches, "1")

    def weights(self) -> Iterator[Weights]:
        """With a pipeline, the fullest device is the first stage's, which has no head."""
        matrices = [(self.part, f"{outputs}*hidden")] if (outputs := _outputs(self.model)) and not self._is_tied else []
        for part, matrix in matrices + [(OTHER, "hidden*hidden")] * self.model.head_dense:
            yield Weights(part, matrix, f"IF(pp=1,{matrix},0)/tp", _TOTAL)

    def kept(self) -> str:
        return f"{outputs}/tp" if (outputs := _outputs(self.model)) and self._scores_every_token else ""

    def products(self, prefix: str) -> str:
        matrices = head_matrices(self.model)
        return matrices if self._scores_every_token or not matrices else f"{term(matrices)}/{term(self.run.brought)}"
