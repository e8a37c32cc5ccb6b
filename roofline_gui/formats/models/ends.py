"""What families have before and after their layers: positions, patches, encoders, and the head that a class adds."""

from roofline_gui.formats.models.config import Config, Draft, Part, within_limit

_GENERATORS = ("", "ForCausalLM", "LMHeadModel", "ForConditionalGeneration", "WithLMHeadModel")
_CLASSIFIERS = {
    "ForSequenceClassification": "sequence-labels",
    "ForImageClassification": "sequence-labels",
    "ForTokenClassification": "token-labels",
    "ForQuestionAnswering": "token-labels",
}


def positions(*keys: str, more: int = 0) -> Part:
    return lambda config, draft: draft.set(positions=config.size(*keys) + more)


def head_bias(_: Config, draft: Draft) -> None:
    draft.add_other(draft.fields["vocab"] * (draft.task in _GENERATORS))


def _classifier(config: Config, draft: Draft) -> None:
    named = len(config.inner("id2label").table) * (draft.task != "ForQuestionAnswering")
    draft.set(head=_CLASSIFIERS[draft.task], labels=config.size("num_labels", default=0) or named or 2)


def decoder_head(config: Config, draft: Draft) -> None:
    if draft.task in _CLASSIFIERS:
        _classifier(config, draft)
        draft.remarks.append("It is a classifier: its head scores its labels, and it generates no tokens.")
    elif draft.task == "Model":
        # With a tied head the checkpoint has all that generating needs.
        if not draft.fields["tied"] or draft.fields.get("bidirectional"):
            draft.set(head="none")
            draft.remarks.append("Its class has no head, so it generates no tokens.")
    elif draft.task not in _GENERATORS:
        draft.remarks.append(f"Its class ends in {draft.task:.60}, and is counted as a plain language model.")


def encoder_head(*with_matrix: str) -> Part:
    """The classes `with_matrix` have a square matrix before their head, as all masked language models do."""

    def read(config: Config, draft: Draft) -> None:
        task = draft.task or "Model"
        if config.flag("is_decoder"):
            raise config.not_understood("is_decoder")
        if task in ("ForMaskedLM", "ForPreTraining") and draft.fields["vocab"]:
            draft.set(head_dense=True)
            draft.add_other(draft.fields["vocab"] + draft.hidden * (3 if "norm_bias" in draft.fields["vectors"] else 1))
            draft.add_other((draft.hidden + 3) * draft.hidden * (task == "ForPreTraining"))
            return
        if task in _CLASSIFIERS:
            _classifier(config, draft)
        elif task == "Model":
            draft.set(head="none")
        else:
            raise config.not_understood(f"the head {task:.60}")
        draft.set(head_dense=task in with_matrix)
        draft.add_other(draft.fields.get("labels", 0) + draft.hidden * (task in with_matrix))

    return read


def token_types(config: Config, draft: Draft) -> None:
    if (kind := config.value("position_embedding_type")[1]) not in (None, "absolute"):
        raise config.not_understood(f"{kind!s:.60} positions")
    draft.add_other(config.size("type_vocab_size", default=2) * draft.hidden)


def patches(config: Config, draft: Draft) -> None:
    (height, width), (down, across) = config.area("image_size", 224), config.area("patch_size", 16)
    tokens = (height // down) * (width // across) + 1
    draft.set(patch=config.size("num_channels", default=3) * down * across, positions=tokens, max_context=tokens)
    draft.add_other(2 * draft.hidden)


def _with_decoder(config: Config, draft: Draft, layers: int) -> None:
    """The layers that were read so far become the encoder's."""
    if draft.task not in (*_GENERATORS, "Model") or draft.task == "ForCausalLM":
        raise config.not_understood(f"the head {draft.task:.60}")
    draft.set(encoder_layers=draft.layers, norms=3)
    draft.mixers, draft.mlps = draft.mixers[:1] * within_limit(layers), draft.mlps[:1] * layers
    config.flag("is_encoder_decoder")


def t5(config: Config, draft: Draft) -> None:
    draft.set(gated=str(config.value("feed_forward_proj")[1]).startswith("gated"), max_context=0)
    relative = config.size("relative_attention_num_buckets", default=32) * draft.fields["heads"]
    if draft.task == "EncoderModel":
        config.flag("is_encoder_decoder")
        draft.set(bidirectional=True, head="none", other_params=relative)
    else:
        _with_decoder(config, draft, config.size("num_decoder_layers", default=0) or draft.layers)
        draft.add_other(2 * relative)


def _like_the_encoder(config: Config, draft: Draft) -> None:
    for key, field in (("decoder_attention_heads", "heads"), ("decoder_ffn_dim", "ffn")):
        if config.size(key, default=draft.fields[field]) != draft.fields[field]:
            raise config.not_understood(f"a {key} unlike the encoder's")
    _with_decoder(config, draft, config.size("decoder_layers"))


def bart(config: Config, draft: Draft) -> None:
    _like_the_encoder(config, draft)
    draft.set(positions=config.size("max_position_embeddings") + 2)
    draft.add_other(draft.fields["positions"] * draft.hidden)


def whisper(config: Config, draft: Draft) -> None:
    _like_the_encoder(config, draft)
    heard, written = config.size("max_source_positions"), config.size("max_target_positions")
    draft.set(encoder_tokens=heard, mel_bins=config.size("num_mel_bins"), positions=written, max_context=written)
    # Its keys have no bias.
    draft.add_other(max(0, heard - draft.fields["encoder_layers"] - 2 * draft.layers) * draft.hidden)
