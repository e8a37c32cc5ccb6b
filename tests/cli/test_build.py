import pytest
from pytest import approx

from roofline_gui.workloads.catalog import BUILDERS


def test_gemm(cli):
    (kernel,) = cli("build", "gemm", "m=8192", "--machine", "v100-sxm2", "n=128", "k=8192", "--json").json["kernels"]
    assert (kernel["intensity"], kernel["bound"]) == (approx(124.12, abs=0.005), "memory")


def test_widths_follow_the_precision_flag(cli):
    report = cli("build", "gemm", "m=64", "n=64", "k=64", "--machine", "h100-sxm", "--precision", "fp32", "--json").json
    assert report["total"]["bytes"]["memory"] == approx(3 * 4 * 64 * 64)


def test_a_collectives_bytes_are_this_machines_split(cli):
    words = "build collective op=all-reduce bytes=1e9 devices=16 stride=1 --machine h100-sxm --json"
    (kernel,) = cli(*words.split()).json["kernels"]
    assert kernel["bytes"] == approx({"scaleup": 1.75e9, "scaleout": 0.125e9})


@pytest.mark.parametrize("phase", ["prefill", "decode", "train"])
def test_an_llm_takes_every_documented_key_and_gives_every_documented_fact(cli, phase):
    words = (
        f"build llm model=mixtral-8x7b phase={phase} batch=16 context=512 output=1 weight_bits=16 kv_bits=16 "
        "attention=fused tp=8 pp=2 dp=2 ep=2 microbatch=1 recompute=none --machine h100-sxm --json"
    )
    result = cli(*words.split())
    facts = result.json["facts"]
    assert (result.err, facts["fits"], facts["parameters"]) == ("", True, 46702792704)
    assert facts["step_time"] == approx(result.json["total"]["time"])
    rates = [f"tokens_per_second{each}" for each in ("", "_per_user", "_per_device")]
    assert all(facts[key] > 0 for key in ["active_parameters", "weight_bytes", "memory_per_device", *rates])
    assert facts["kv_bytes"] == (0 if phase == "train" else 16 * 512 * 131072)


def test_a_saved_workload_is_live(cli, tmp_path):
    path = tmp_path / "a.roofline"
    assert cli("build", "llm", "model=llama-2-7b", "-o", path).status == 0
    later = cli("analyze", path, "--set", "batch=64", "--json").json
    assert later["facts"] == cli("build", "llm", "model=llama-2-7b", "batch=64", "--json").json["facts"]
    assert later["facts"] == cli("build", "llm", "model=llama-2-7b", "--set", "batch=64", "--json").json["facts"]


def test_warnings(cli):
    assert "a multiple of 8" in cli("build", "gemm", "n=4095").err
    assert "does not fit" in cli("build", "llm", "model=llama-3-70b", "--machine", "h100-sxm").err
    assert "recompute=full has no effect" in cli("build", "llm", "recompute=full").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("llm tp=3", "tp = 3 does not divide the 32 attention heads"),
        ("llm --set tp=3", "tp = 3 does not divide"),
        ("llm model=llama-9", "'llama-9' is neither a model's file nor a preset. The presets are bert-base"),
        ("llm model=resnet-50", "not a language model"),
        ("llm phase=tune", "phase: 'tune' is none of decode, prefill, request, serve, forward, train"),
        ("llm batch", "NAME=VALUE, not 'batch'"),
        ("llm batch=", "batch= needs a value"),
        ("gemm m==1/0", "m: #DIV/0!"),
        ("fft", "invalid choice"),
    ],
)
def test_refusals(cli, words, message):
    result = cli("build", *words.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize("kind", BUILDERS)
def test_keys_are_explained(cli, kind):
    listed = [line.split()[0] for line in cli("build", kind, "--keys").out.splitlines() if line[2] != " "]
    assert listed == [option.key for option in BUILDERS[kind].options]


def test_a_zero_is_named_and_not_only_the_error_that_it_causes(cli):
    result = cli("build", "llm", "--set", "dp=0")
    assert result.status == 2
    assert "above zero: dp" in result.err
