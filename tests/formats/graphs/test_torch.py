import pytest
from pytest import approx

import roofline_gui as roofline
from roofline_gui.core.errors import RooflineError

torch = pytest.importorskip("torch", reason="PyTorch is optional, and is not installed")
nn = torch.nn


def rows(document, *kinds):
    return [row for row in document.results()["kernels"] if not kinds or row["kind"] in kinds]


def flops(document, *kinds):
    return sum(row["flops"] * row["count"] for row in rows(document, *kinds))


def network():
    layers = nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.ConvTranspose2d(8, 4, 2, 2), nn.MaxPool2d(2)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(196, 10))


@pytest.mark.parametrize("backward", [False, True])
def test_flops_equal_pytorchs_own_counter_at_any_batch(backward):
    from torch.utils.flop_counter import FlopCounterMode

    module = network()
    document = roofline.from_torch(module, torch.ones(1, 3, 16, 16), backward=backward, machine="h100-sxm")
    assert all(each.grad is None for each in module.parameters()) and module[1].num_batches_tracked == 0
    for batch in (1, 6):
        with FlopCounterMode(display=False) as counter:
            result = module(torch.ones(batch, 3, 16, 16))
            if backward:
                result.sum().backward()
        assert flops(document.set(batch=batch), "gemm", "general") == approx(counter.get_total_flops())
    assert ["training mode" in each for each in document.results()["warnings"]] == [True] * (not backward)


def test_fusion_has_a_switch():
    module, image = network().eval(), torch.ones(2, 3, 16, 16)
    first = rows(roofline.from_torch(module, image))[0]
    assert first["name"].endswith("batch_norm + relu")
    assert first["bytes"]["memory"] == approx(4 * (2 * 768 + 216 + 2 * 8 * 49))
    assert [row["kind"] for row in rows(roofline.from_torch(module, image, fold=False))[:3]] == [
        "general",
        "norm",
        "activation",
    ]


def test_a_module_too_large_to_load():
    module = nn.Linear(2**20, 2**20, bias=False, device="meta", dtype=torch.bfloat16)
    (row,) = rows(roofline.from_torch(module, torch.empty(4, 2**20, device="meta", dtype=torch.bfloat16)))
    assert (row["precision"], row["flops"], row["bytes"]["memory"]) == ("bf16", approx(2**43), approx(2**41 + 2**24))


class Attention(nn.Module):
    def forward(self, x, mask):
        is_causal = bool(mask.to(x.device).all())
        return nn.functional.scaled_dot_product_attention(x, x, x, is_causal=is_causal)


def test_attention_stays_fused_and_a_mask_keeps_its_values():
    x = torch.ones(2, 4, 10, 8, dtype=torch.float16, requires_grad=True)
    for mask, scores in ((torch.ones(2, 10, dtype=torch.long), 55), (torch.zeros(2, 10, dtype=torch.long), 100)):
        document = roofline.from_torch(Attention(), x, keywords={"mask": mask}, backward=True)
        forward, backward = rows(document, "attention_prefill")
        assert (forward["flops"], backward["flops"]) == approx((8 * scores * (4 * 8 + 5), 8 * scores * (10 * 8 + 5)))
        assert forward["precision"] == "fp16"


def test_an_unknown_operator_is_listed():
    class Spectrum(nn.Module):
        def forward(self, x):
            return torch.fft.rfft(x)

    assert (
        "missing from every total: fft_r2c"
        in roofline.from_torch(Spectrum(), torch.ones(2, 8)).results()["warnings"][0]
    )


def test_refusals_say_why():
    with pytest.raises(RooflineError, match="Linear could not be run on these inputs"):
        roofline.from_torch(nn.Linear(4, 4), torch.ones(2, 5))
    with pytest.raises(RooflineError, match=r"needs a torch\.nn\.Module"):
        roofline.from_torch("model.pt")
