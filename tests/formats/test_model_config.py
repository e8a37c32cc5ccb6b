import csv
import json
from dataclasses import replace

import pytest
from pytest import approx

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.model_config import load_model, model_presets
from roofline_gui.workloads.shapes import WEIGHT_PARTS
from tests.workloads.building import built

SMALL = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_attention_heads": 4,
    "num_hidden_layers": 4,
    "vocab_size": 100,
}


@pytest.fixture
def config(tmp_path):
    def write(table=SMALL, encoding="utf-8", **changes):
        path = tmp_path / "config.json"
        path.write_text(json.dumps(table | changes, indent=1), encoding, newline="\r\n")
        return str(path)

    return write


def test_every_sample_has_its_published_size_and_its_preset_the_same_shape(samples):
    with (samples / "EXPECTED_MODELS.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == len(list((samples / "models").glob("*.json")))
    for row in rows:
        path = samples / row["file"]
        facts = built("llm", model=path, context=100, batch=3).facts()
        assert facts["parameters"] == int(row["total_parameters"]), path.name
        assert facts["active_parameters"] == int(row["active_parameters"]), path.name
        assert facts["kv_bytes"] == 300 * 2 * int(row["kv_elements_per_token"]), path.name
        assert facts["kv_bytes_per_token"] == 2 * int(row["kv_elements_per_token"]), path.name
        # These presets are the language model alone, at 16 bits.
        plain = {"quantisation": "", "vision_params": 0} | {f"{part}_bits": 16 for part in WEIGHT_PARTS}
        read, preset = (
            replace(load_model("llm", each), name="", source="", remarks=(), **plain) for each in (str(path), path.stem)
        )
        if row["vision_parameters_not_in_total"]:
            assert facts["vision_parameters"] == int(row["vision_parameters_not_in_total"])
        assert read == preset


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("llama-2-7b", 6_738_415_616),
        ("gpt2", 124_439_808),
        ("llama-3.1-405b", 405_853_388_800),
        ("gpt-3-175b", 174_615_846_912),
    ],
)
def test_presets_have_their_size(model, parameters):
    """The first two are their checkpoints' sizes. Transformers 5.27.1 counted the others from the same shapes."""
    assert built("llm", model=model).facts()["parameters"] == parameters


def test_every_preset_names_its_source():
    assert all(load_model(kind, id).source for kind in ("llm", "cnn") for id in model_presets(kind))


def shape(model_type, hidden, ffn, heads, kv_heads, layers, vocab, **more):
    sizes = {"hidden_size": hidden, "intermediate_size": ffn, "num_attention_heads": heads, "vocab_size": vocab}
    sizes |= {"num_key_value_heads": kv_heads, "num_hidden_layers": layers}
    return {"model_type": model_type} | {key: size for key, size in sizes.items() if size} | more


LATENT = {"kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}
LATENT |= {"first_k_dense_replace": 1}
FAMILIES = {
    "OPT-125M": (shape("opt", 768, 0, 12, 0, 12, 50272, ffn_dim=3072, max_position_embeddings=2048), 125_239_296),
    "Pythia-160M": (shape("gpt_neox", 768, 3072, 12, 0, 12, 50304), 162_322_944),
    "Falcon-40B": (
        shape("falcon", 8192, 0, 128, 0, 60, 65024, num_kv_heads=8, multi_query=True, new_decoder_architecture=True),
        41_303_293_952,
    ),
    "Falcon-RW-1B": (
        shape("falcon", 2048, 0, 32, 0, 24, 50304, multi_query=False, parallel_attn=False, bias=True),
        1_311_625_216,
    ),
    "DeepSeek-V2-Lite": (
        shape("deepseek_v2", 2048, 10944, 16, 16, 27, 102400, **LATENT, q_lora_rank=None, moe_intermediate_size=1408)
        | {"n_routed_experts": 64, "n_shared_experts": 2, "num_experts_per_tok": 6},
        15_706_484_224,
    ),
    # Transformers keeps the routers' biases as buffers; they are in the checkpoint, and count here.
    "Kimi-K2": (
        shape("kimi_k2", 7168, 18432, 64, 64, 61, 163840, **LATENT, q_lora_rank=1536, moe_intermediate_size=2048)
        | {"n_routed_experts": 384, "n_shared_experts": 1, "num_experts_per_tok": 8},
        1_026_408_209_408 + 60 * 384,
    ),
    # The shared expert's gate, one vector in each layer, is left out here.
    "Qwen1.5-MoE-A2.7B": (
        shape("qwen2_moe", 2048, 5632, 16, 16, 24, 151936, num_experts=60, num_experts_per_tok=4),
        14_315_784_192 - 24 * 2048,
    ),
    "Qwen3-0.6B": (shape("qwen3", 1024, 3072, 16, 8, 28, 151936, head_dim=128, tie_word_embeddings=True), 596_049_920),
    "Qwen3 with dense layers among its experts": (
        shape("qwen3_moe", 1024, 3072, 16, 8, 8, 1000, head_dim=128, decoder_sparse_step=2, mlp_only_layers=[1])
        | {"num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 256},
        118_483_968,
    ),
    "Gemma-7B": (shape("gemma", 3072, 24576, 16, 16, 28, 256000, head_dim=256), 8_537_680_896),
    "Gemma-3-4B": (shape("gemma3_text", 2560, 10240, 0, 0, 34, 0, sliding_window=1024), 3_880_263_168),
    "Llama-4-Maverick": (
        shape("llama4_text", 5120, 8192, 40, 8, 48, 202048, head_dim=128, intermediate_size_mlp=16384)
        | {"interleave_moe_layer_step": 2, "num_local_experts": 128, "num_experts_per_tok": 1},
        400_711_848_960,
    ),
}
"""The parameters that Transformers 5.27.1 allocates for each configuration (Kimi K2 as deepseek_v3)."""


@pytest.mark.parametrize("name", FAMILIES)
def test_other_families(config, name):
    table, parameters = FAMILIES[name]
    assert built("llm", model=config(table)).facts()["parameters"] == parameters


GRANITE = shape("granitemoehybrid", 1536, 512, 12, 4, 40, 32000, num_local_experts=64, num_experts_per_tok=6)
GRANITE |= {
    "mamba_n_heads": 48,
    "mamba_d_state": 128,
    "layer_types": (["mamba"] * 5 + ["attention"] + ["mamba"] * 4) * 4,
}
WHISPER = {"model_type": "whisper", "d_model": 1280, "encoder_layers": 32, "decoder_layers": 4, "vocab_size": 51866}
WHISPER |= {"encoder_attention_heads": 20, "encoder_ffn_dim": 5120, "num_mel_bins": 128}
SMALL_BERT = shape("bert", 384, 1536, 12, 0, 6, 30522, max_position_embeddings=512)


@pytest.mark.parametrize(
    ("table", "parameters"),
    [
        (GRANITE, 6_883_200_576),
        (WHISPER, 808_878_080),
        (SMALL_BERT | {"architectures": ["BertModel"]}, 22_713_216),
        (SMALL_BERT | {"architectures": ["BertForTokenClassification"]}, 22_566_146),
        (shape("mamba", 768, 0, 0, 0, 32, 50280), 159_308_544),
        (shape("olmoe", 2048, 2048, 16, 16, 16, 50304, num_experts=64, num_experts_per_tok=8), 13_361_612_800),
    ],
)
def test_further_sizes_and_heads(config, table, parameters):
    """Counted by Transformers 5.27.1."""
    assert built("llm", model=config(table)).facts()["parameters"] == approx(parameters, rel=2e-5)


def test_a_size_that_a_known_family_does_not_read_is_named(config):
    assert load_model("llm", config(memory_bank_size=64)).remarks == (
        "The file has sizes that are not counted: memory_bank_size.",
    )


@pytest.mark.parametrize(
    ("model_type", "more", "parameters"),
    [
        ("llama", {}, 998_805_504),
        ("mistral", {}, 898_142_208),
        ("gemma", {}, 969_183_232),
        ("gemma2", {}, 868_552_704),
        ("mixtral", {"num_local_experts": 4, "num_experts_per_tok": 2}, 2_106_167_296),
        ("gpt_oss", {"num_local_experts": 4, "num_experts_per_tok": 2}, 2_022_637_712),
        ("qwen3_moe", {"num_experts": 4, "num_experts_per_tok": 2}, 629_773_312),
    ],
)
def test_a_text_config_leaves_out_what_its_family_has_by_default(config, model_type, more, parameters):
    """Counted by Transformers 5.27.1."""
    outer = {"model_type": "llava", "text_config": shape(model_type, 4096, 8192, 32, 0, 4, 40000, **more)}
    assert built("llm", model=config(outer)).facts()["parameters"] == parameters


def test_a_plain_file_without_kv_heads_has_one_for_each_head_and_says_so(config):
    model = load_model("llm", config(model_type="mistral"))
    assert model.kv_heads == model.heads
    assert "no num_key_value_heads" in model.remarks[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_however_it_was_saved(config, tmp_path, encoding):
    plain = load_model("llm", config())
    assert load_model("llm", config(encoding=encoding, hidden_size=64.0, vocab_size="100", head_dim=None)) == plain
    assert load_model("llm", str(tmp_path)) == plain


@pytest.mark.parametrize(
    ("changes", "window_layers"),
    [
        ({"model_type": "mistral", "sliding_window": 8}, 4),
        ({"model_type": "mistral", "sliding_window": None}, 0),
        ({"model_type": "phi3", "sliding_window": 99, "max_position_embeddings": 50}, 0),
        ({"model_type": "qwen2", "sliding_window": 8, "use_sliding_window": False, "max_window_layers": 1}, 0),
        ({"model_type": "qwen2", "sliding_window": 8, "use_sliding_window": True, "max_window_layers": 1}, 3),
        ({"model_type": "gemma2", "sliding_window": 8}, 2),
        ({"model_type": "gemma2", "layer_types": ["sliding_attention"] + ["full_attention"] * 3}, 1),
    ],
)
def test_windows(config, changes, window_layers):
    assert load_model("llm", config(**changes)).window_layers == window_layers


def test_what_is_assumed_or_left_out_is_said(config):
    inner = {key: value for key, value in SMALL.items() if key != "vocab_size"} | {"model_type": "gemma3_text"}
    outer = {"model_type": "gemma3", "text_config": inner, "quantization_config": {"quant_method": "awq"}}
    said = " ".join(load_model("llm", config(outer)).remarks)
    assert all(words in said for words in ("Only the language model", "vocab_size = 262208", "quantised (awq)"))


def test_signs_in_a_files_name_do_not_upset_the_summary(config, tmp_path):
    (tmp_path / "config.json").with_name(name := "=a~(b){c}.json").write_text(json.dumps(SMALL), "utf-8")
    snapshot = built("llm", model=tmp_path / name)
    assert snapshot.facts()["step_time"] == approx(snapshot.totals.time)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "rwkv", "architectures": ["RwkvForCausalLM"]}, "RwkvForCausalLM, model_type rwkv"),
        ({"architectures": ["DeciLMForCausalLM"]}, "DeciLMForCausalLM"),
        ({"text_config": SMALL | {"model_type": "zamba"}}, "model_type zamba"),
        ({"num_local_experts": 8}, "llama with num_local_experts"),
        ({"layer_types": ["linear_attention"] * 4}, "linear_attention"),
        ({"routed_expert_hidden_size": 32}, "llama with routed_expert_hidden_size"),
        (WHISPER | {"decoder_layers": 10**9}, "may have from 1 to 10,000"),
        ({"model_type": None}, "no model_type"),
        ({"vocab_size": None}, "no vocab_size"),
        ({"hidden_size": "wide"}, "hidden_size must be a whole number"),
        ({"hidden_size": float("nan")}, "hidden_size must be a whole number"),
        ({"num_hidden_layers": 0}, "num_hidden_layers must be a whole number"),
        ({"num_key_value_heads": 0}, "kv_heads must be given"),
        ({"num_attention_heads": 5}, "no head_dim"),
        ({"tie_word_embeddings": "no"}, "true or false"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(config, changes, message):
    with pytest.raises(RooflineError, match=f"config.json: .*{message}"):
        load_model("llm", config(**changes))


@pytest.mark.parametrize(
    ("kind", "name", "text", "message"),
    [
        ("llm", "a.json", '{"model_type": "llama",', "not valid JSON.*line 1"),
        ("llm", "a.json", "[]", "no object"),
        ("llm", "a.json", "[" * 100_000, "not valid JSON"),
        ("llm", "a.toml", "format = 2", "format = 1, and has 2"),
        ("llm", "a.toml", 'format = 1\nkind = "llm"\nname = "x"\nlayer = 3', "'layer' is not a known key"),
        ("llm", "a.toml", 'format = 1\nkind = "llm"\nname = "x"', "lacks layers"),
        ("cnn", "a.toml", 'format = 1\nkind = "cnn"\nlayers = [{name = "a", op = "conv", inputs = 3}]', "1: outputs"),
        ("cnn", "a.json", "{}", "from a .toml file"),
    ],
    ids=range(8),
)
def test_damaged_files(tmp_path, kind, name, text, message):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(RooflineError, match=f"{name}: .*{message}"):
        load_model(kind, str(tmp_path / name))


def test_a_network_of_the_users_own(tmp_path):
    (path := tmp_path / "tiny.toml").write_text(
        'format = 1\nkind = "cnn"\nname = "Tiny"\nimage = 32\nbatch_norm = false\nlayers = [\n'
        '{name = "depthwise", op = "conv", inputs = 8, outputs = 8, filter = 3, groups = 8, stride = 2, count = 2},\n'
        '{name = "head", op = "linear", inputs = 2048, outputs = 10}]',
        "utf-8",
    )
    facts = built("cnn", model=path).facts()
    assert (facts["parameters"], facts["multiply_adds"]) == (2 * 80 + 20490, 2 * 72 * 256 + 20480)
