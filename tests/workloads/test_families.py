"""Models of today's families, against Transformers' own counts and against hand calculations."""

import csv
import json

import numpy as np
import pytest
from pytest import approx

from roofline_gui.analysis.cards.figures import table_cards
from roofline_gui.analysis.cards.verdict import table_verdict
from roofline_gui.analysis.knobs import knobs_of
from roofline_gui.core.errors import RooflineError
from roofline_gui.document.machine_edits import set_precision
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.model_config import load_model
from roofline_gui.formats.models.reading import read_config
from roofline_gui.formats.writing import write_file
from roofline_gui.workloads.changing import change_workload
from tests import libreoffice
from tests.workloads.building import Row, added, built, changed

MATRIX_KINDS = ("gemm", "experts", "attention_prefill")


def llm(model, **values):
    return built("llm", model=model, **values)


@pytest.fixture
def family(samples):
    return lambda name: samples / "families" / f"{name}.json"


def test_every_family_has_the_size_and_the_work_that_transformers_counts(samples):
    with (samples / "EXPECTED_FAMILIES.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == len(list((samples / "families").glob("*.json")))
    for row in rows:
        name, model = row["file"], load_model("llm", str(path := samples / row["file"]))
        tokens = {} if model.patch else {"context": 448 if model.mel_bins else 512}
        facts = llm(path, **tokens).facts()
        whole = facts["parameters"] + facts.get("vision_parameters", 0)
        assert whole == approx(int(row["whole_parameters"]), rel=1e-4), name
        assert facts["parameters"] == approx(int(row["language_model_parameters"] or whole), rel=1e-4), name
        assert facts["active_parameters"] == approx(int(row["active_parameters"]), rel=1e-4), name
        assert facts["kv_bytes_per_token"] == int(row["kv_bytes_per_token"]), name
        assert facts["state_bytes"] == int(row["state_bytes_per_sequence"]), name
        assert facts["weight_bytes_per_device"] == approx(facts["weight_bytes"]), name
        # The table counts every score, whatever masks and windows hide.
        snapshot = llm(path, phase="forward", causal="no", window=512, **tokens)
        kernels, kinds = snapshot.kernels, snapshot.state.kernels["kind"].texts({})
        in_rows = np.sum((kernels.flops * kernels.count)[np.isin(kinds, MATRIX_KINDS)])
        assert in_rows == approx(int(row["matmul_flops_512"]), rel=0.02), name
        assert snapshot.facts()["model_flops"] == approx(int(row["matmul_flops_512"]), rel=0.002), name


@pytest.mark.parametrize("model", ["qwen3-next-80b-a3b", "nemotron-3-nano-30b-a3b", "deepseek-v3.2", "whisper-small"])
@pytest.mark.parametrize(
    "values",
    [
        {"phase": "request", "offload": 0.5, "offload_mode": "computed"},
        {"phase": "serve", "pools": "separate", "speculative": "yes", "prefill_tp": 1},
        {"phase": "train", "zero": 3, "dp": 2, "attention": "standard"},
    ],
    ids=["request", "serve", "train"],
)
def test_the_new_groups_run_in_every_phase(model, values):
    snapshot = llm(model, tp=2, batch=4, **values)
    facts = snapshot.facts()
    assert facts["status"] == "OK" and not snapshot.totals.left_out
    assert facts["expected_step_time"] >= facts["step_time_overlapped"] > 0 and facts["memory_per_device"] > 0


def test_a_state_is_read_and_written_at_every_step_and_does_not_grow(family):
    """48 layers, each with 4096 × 128 values, and 4 of each of 4352 channels."""
    snapshot = llm(family("mamba2-1b-fla"), batch=8, tp=2)
    scan = Row(snapshot, "mamba scan")
    assert (scan.count, scan.flops) == (48, approx(8 * 5 * 2048 * 128))
    assert scan.bytes == approx(8 * 2 * (2 * 2048 * 128 + 3 * 2048 + 2 * 128))
    assert Row(snapshot, "tp all-reduce").count == 48
    facts, longer = snapshot.facts(), changed(snapshot, context=100_000).facts()
    assert facts["state_bytes"] == 8 * 52_002_816 and facts["kv_bytes"] == 0
    each = 48 * 2 * (2048 * 128 + 4 * (2048 + 256))
    assert facts["state_bytes_per_device"] == approx(8 * each)
    assert facts["max_batch"] == (facts["usable_memory"] - facts["weight_bytes_per_device"]) // each
    assert (longer["step_time"], longer["memory_per_device"]) == (facts["step_time"], facts["memory_per_device"])


def test_a_served_state_is_sent_with_the_cache_and_kept_for_each_drafted_token():
    snapshot = llm("qwen3.5-27b", phase="serve", batch=2, context=1000, pools="separate", speculative="yes")
    assert snapshot.facts()["state_bytes_per_device"] == approx(2 * 5 * 79_429_632)
    assert np.nanmax([*Row(snapshot, "cache transfer").moved.values()]) == approx(1000 * 65_536 + 79_429_632)


def test_sparse_attention_reads_the_picked_keys_and_its_indexer_all_of_them():
    snapshot = llm("deepseek-v3.2", context=100_000)
    assert Row(snapshot, "attention, sparse").bytes == approx(2 * (2048 * 576 + 128 * (576 + 512)))
    assert Row(snapshot, "indexer").flops == approx(2 * 100_000 * 64 * 129)
    assert snapshot.facts()["kv_bytes"] == 100_000 * 85_888


def test_an_encoder_reads_the_context_once_and_its_decoder_starts_from_one_token(family):
    snapshot = llm(family("t5-small"), phase="request", context=300, output=11)
    encoder, cross = Row(snapshot, "encoder q projection, prefill"), Row(snapshot, "attention, cross")
    assert (encoder.flops, encoder.count) == (approx(2 * 300 * 512 * 512), 6)
    assert Row(snapshot, "q projection, prefill").flops == approx(2 * 512 * 512)
    assert (cross.bytes, cross.count) == (approx(2 * (2 * 300 * 512 + 2 * 512)), 60)
    facts = snapshot.facts()
    assert (facts["kv_bytes"], facts["state_bytes"]) == (11 * 12_288, 300 * 12_288)
    assert snapshot.totals.flops == approx(facts["model_flops"], rel=0.01)


def test_a_model_that_generates_nothing_runs_a_forward_pass():
    snapshot = llm("bert-base", batch=4)
    assert snapshot.state.workloads[0].choices["phase"] == "forward" and snapshot.named("context") == 512
    assert Row(snapshot, "attention").flops == approx(4 * 12 * 512**2 * (4 * 64 + 5))
    assert llm("bert-base", batch=4, phase="prefill").facts()["step_time"] == snapshot.facts()["step_time"]
    assert llm("bert-base", batch=4, phase="train").facts()["model_flops"] == approx(
        3 * snapshot.facts()["model_flops"]
    )
    with pytest.raises(RooflineError, match="generates no tokens, so it has no serve"):
        llm("vit-base", phase="serve")


def test_the_phase_and_the_widths_follow_another_model():
    state = change_workload(llm("llama-2-7b").state, 0, {"model": "bert-base"}, load_model).state
    assert state.workloads[0].choices["phase"] == "forward"
    state = change_workload(state, 0, {"model": "gpt-oss-20b-mxfp4"}, load_model).state
    assert state.workloads[0].choices["phase"] == "decode"
    assert evaluate(state).facts()["weight_bytes"] == approx(13.76e9, rel=0.002)


@pytest.mark.parametrize(
    ("model", "values", "reason"),
    [
        ("qwen3.5-27b", {"phase": "train", "cp": 2}, "cp must be 1"),
        ("qwen3.5-27b", {"layers": 1}, "No layer is left for attention"),
        ("qwen3.5-27b", {"tp": 8, "state_heads": 12}, "12 heads of the state"),
        ("whisper-small", {"pp": 2}, "pp must be 1"),
        ("whisper-small", {"phase": "serve", "shared_prefix": 2}, "shared_prefix must be 0"),
    ],
)
def test_what_cannot_be_counted_is_refused(model, values, reason):
    assert reason in llm(model, **values).facts()["status"]


def test_the_fullest_stage_has_whole_layers_of_each_kind():
    """Of Qwen3-Next's 48 layers every fourth attends, so a stage of 3 has at most 1 of those and 3 of the others."""
    facts = llm("qwen3-next-80b-a3b", pp=16, context=4096).facts()
    assert facts["kv_bytes_per_device"] == approx(4096 * 2 * 2 * 256 * 2)
    assert facts["state_bytes_per_device"] == approx(3 * (32 * 128 * 128 + 8192 * 4) * 2)
    assert "spread evenly" in facts["warnings"]
    # Every sixth of Gemma 3's 62 layers has no window, so a stage of 8 has 2 of those.
    facts = llm("gemma-3-27b", pp=8, context=65536).facts()
    assert facts["kv_bytes_per_device"] == approx((2 * 65536 + 6 * 1024) * 2 * 16 * 128 * 2)
    # Only the first 3 of DeepSeek-V3's layers are dense.
    assert llm("deepseek-v3", pp=16).named("local_expert_params") == approx(4 * 256 * 3 * 7168 * 2048)


def test_a_model_shows_the_knobs_and_the_rate_that_suit_it(family):
    def knobs(snapshot):
        return [each.label for each in knobs_of(snapshot.book, False)[0]]

    vit = llm("vit-base", batch=8)
    assert vit.facts()["images_per_second"] == approx(8 / vit.facts()["step_time"]) and "Patches" in knobs(vit)
    assert [card.unit for card in table_cards(vit, None) if "/s" in card.unit] == ["images/s"]
    assert "Context" not in knobs(llm(family("mamba2-1b-fla")))
    assert "leaves out the encoder" in llm("whisper-small").facts()["warnings"]


def test_experts_can_be_typed_over():
    """Mixtral has 32 layers of 8 experts, each of 3 × 4096 × 14336, and a router."""
    facts = llm("mixtral-8x7b", experts=16, active_experts=4, expert_ffn=7168).facts()
    assert facts["parameters"] == 46_702_792_704 + 32 * 8 * 4096
    assert facts["active_parameters"] == 12_879_925_248 + 32 * 8 * 4096


# Quantised checkpoints.


def test_an_fp8_70b_checkpoint_fits_an_h200_and_a_width_of_the_users_wins(samples):
    path = samples / "faults" / "cfg_fp8_checkpoint.json"
    snapshot = llm(path, machine="h200", context=8192)
    tables = 2 * 128_256 * 8192 + 161 * 8192
    assert snapshot.facts()["weight_bytes"] == approx(70_553_706_496 + tables) and snapshot.facts()["fits"] is True
    assert Row(snapshot, "up projection").bytes == approx(8192 * 28672, rel=0.001)
    assert Row(snapshot, "output head").bytes == approx(2 * 8192 * 128_256, rel=0.001)
    for other in (llm(path, weight_bits=8), llm(path, weight_format="fp8"), changed(snapshot, weight_bits=8)):
        assert other.facts()["weight_bytes"] == other.facts()["weight_bytes_per_device"] == approx(70_553_706_496)
    (width,) = [each for each in snapshot.state.workloads[0].parameters if each.key == "weight_bits"]
    assert width.lever.turned(snapshot.named("weight_bits")) == 4
    assert llm(path, phase="train").facts()["weight_bytes"] == 2 * 70_553_706_496


def test_gpt_oss_has_narrow_experts_which_are_offloaded_first():
    experts = 36 * 128 * (3 * 2880 * 2880 + 3 * 2880)
    size = experts * 4.25 / 8 + (116_829_156_672 - experts) * 2
    facts = llm("gpt-oss-120b-mxfp4").facts()
    assert facts["weight_bytes"] == approx(size) and facts["fits"] is True
    snapshot = llm("gpt-oss-120b-mxfp4", offload=0.5)
    assert snapshot.facts()["host_bytes_per_device"] == approx(size / 2)
    assert Row(snapshot, "weights from the host").moved["host"] == approx(size / 2 * 4 / 128)


def test_a_later_workload_leaves_its_published_widths_behind_with_its_model():
    state = added(built("gemm").state, "llm", model="deepseek-v3.2").state
    replaced, _ = change_workload(state, 1, {"model": "llama-2-7b"}, load_model)
    assert evaluate(replaced.state).facts()["llm_2_weight_bytes"] == 2 * 6_738_415_616 and not replaced.needed


def test_fp8_weights_with_scales_suit_the_fp8_peak():
    wide = llm("minimax-m2.5", tp=4)
    assert "Only the weights are FP8" in wide.facts()["warnings"]
    assert not evaluate(set_precision(wide.state, "fp8")).facts()["warnings"]


def test_a_preset_at_16_bits_points_to_its_real_size():
    assert "gpt-oss-120b-mxfp4" in table_verdict(llm("gpt-oss-120b"), None).warning
    assert "set weight_bits to 8" in (wide := llm("deepseek-v3")).facts()["warnings"]
    assert not table_verdict(changed(wide, weight_bits=8), None).warning


_INT4 = {"config_groups": {"all": {"weights": {"num_bits": 4, "group_size": 128}}}}
_MLX = {f"model.layers.{layer}.mlp.switch_mlp.down_proj": {"bits": 8, "group_size": 32} for layer in range(48)}


@pytest.mark.parametrize(
    ("stored", "widths"),
    [
        (
            {"quant_method": "gptq", "dynamic": {"lm_head": {}, "-:.*attn.*": {}, "+:.*shared_exp.*": {"bits": 8}}},
            (16, 16, 4 + 20 / 128, 8 + 24 / 128, 16),
        ),
        (
            {"quant_method": "auto-round", "extra_config": {".*self_attn.*": {"bits": 16}, "linear_attn": {"bits": 8}}},
            (16, 8 + 24 / 128, 4 + 20 / 128, 4 + 20 / 128, 16),
        ),
        (
            {"quant_method": "awq", "modules_to_not_convert": ["self_attn", "linear_attn", "model.layers.0."]},
            (16, 16, *[(16 + 47 * (4 + 20 / 128)) / 48] * 2, 16),
        ),
        ({"quant_method": "mlx", "bits": 4, "lm_head": False, **_MLX}, (4.5, 4.5, (2 * 4.5 + 9) / 3, 4.5, 16)),
        (
            {
                "quant_method": "compressed-tensors",
                "ignore": ["lm_head", "re:.*self_attn.*", r"re:.*mlp\.up_proj"],
                **_INT4,
            },
            (16, 4.125, 4.125, 4.125, 16),
        ),
    ],
)
def test_modules_that_a_checkpoint_treats_apart(family, stored, widths):
    table = json.loads(family("qwen3-next-80b-a3b").read_text("utf-8"))
    model = read_config(table | {"quantization_config": stored}, "model")
    parts = "attention", "recurrent", "expert", "shared", "head"
    assert [getattr(model, f"{part}_bits") for part in parts] == approx(widths)


def test_the_workbook_agrees_in_libreoffice(program, tmp_path):
    state = llm("deepseek-v3.2", tp=8, offload=0.5).state
    for model, phase in (("nemotron-3-nano-30b-a3b", "serve"), ("whisper-small", "train"), ("vit-base", "forward")):
        state = added(state, "llm", model=model, phase=phase).state
    write_file(snapshot := evaluate(state), path := tmp_path / "families.xlsx")
    edits = [{"batch": 3, "experts": 128}, {"weight_bits": 4}]
    rows = snapshot.book.parameters.defined
    jobs = [(path, {f"Parameters!B{rows[name] + 1}": value for name, value in each.items()}) for each in edits]
    for values, each in zip(libreoffice.recalculate(program("soffice"), tmp_path, *jobs), edits, strict=True):
        assert libreoffice.differences(values, changed(snapshot, **each)) == []


def test_a_vision_tower_takes_memory(family):
    assert llm(family("mistral-small-3.1-24b")).facts()["weight_bytes_per_device"] == approx(2 * 24_011_361_280)
    assert "Only the language model's work" in load_model("llm", str(family("qwen3-vl-8b"))).remarks[0]


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("classifier_head", "parameters", 154_421_248),
        ("text_config_defaults", "parameters", 6_738_939_904),
        ("qwen3_vl", "parameters", 187_190_272),
        ("window_minus1", "kv_bytes", 67_108_864),
        ("qwen3_moe_window", "kv_bytes", 24 * 1024 * 2 * 4 * 64 * 2),
    ],
)
def test_the_faults_of_configs(samples, name, key, value):
    assert llm(samples / "faults" / f"cfg_{name}.json", context=8192).facts()[key] == value


# Unknown families.


def test_an_unknown_family_is_read_as_the_nearest_only_when_that_is_agreed(tmp_path):
    sizes = {"hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32, "num_attention_heads": 32}
    (path := tmp_path / "config.json").write_text(
        json.dumps({"model_type": "novel", "vocab_size": 32000, "mixing_depth": 3, **sizes}), "utf-8"
    )
    with pytest.raises(RooflineError, match=r"(?s)nearest_family=yes it is read as llama.*not read: mixing_depth\."):
        llm(path)
    snapshot = llm(path, nearest_family="yes")
    assert snapshot.facts()["parameters"] == 6_738_415_616 and "not known" in snapshot.facts()["warnings"]
    assert "MLPs of three matrices" in snapshot.state.workloads[0].model.fields["remarks"][0]
    again = change_workload(snapshot.state, 0, {"phase": "prefill"}, load_model).state
    assert "not known" in evaluate(again).facts()["warnings"]
    with pytest.raises(RooflineError, match="nearest_family=yes"):
        change_workload(again, 0, {"model": str(path)}, load_model)
    path.write_text(json.dumps({"model_type": "novel", "vocab_size": 32000, "mamba_d_state": 16, **sizes}), "utf-8")
    with pytest.raises(RooflineError, match="Roofline understands"):
        llm(path, nearest_family="yes")
