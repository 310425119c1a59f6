"""The networks that are written out here give their libraries' results."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from pardus import synthetic
from pardus.errors import PardusError
from pardus.networks import hub, runtime
from pardus.networks.convnext import ANIMALS, ConvNext
from pardus.networks.detr import Detr
from pardus.networks.dino import TAPS, WIDTH, Dino
from pardus.networks.linear import IntegerLinear
from pardus.networks.runtime import normalise, resize

CAT = synthetic.frame(0, 0, width=320).pixels
SMALL, EVERY_PATCH = resize(CAT, 112, 84), np.ones((6, 8), bool)
on_x86 = pytest.mark.skipif(
    torch.cuda.is_available() or not torch.backends.cpu.get_cpu_capability().startswith("AVX"),
    reason="integer arithmetic is for x86 CPUs",
)


@torch.no_grad()
def test_dino_agrees_with_transformers(arithmetic):
    from transformers import Dinov2Model

    arithmetic("float32")
    library = Dinov2Model.from_pretrained(hub.DINO.folder()).to(runtime.device())
    states = library(normalise(SMALL), output_hidden_states=True).hidden_states
    expected = torch.cat([torch.layer_norm(states[i + 1][0, 1:], [WIDTH]) for i in TAPS], 1)
    torch.testing.assert_close(Dino(hub.DINO)(SMALL, EVERY_PATCH), expected, atol=2e-3, rtol=0)


@torch.no_grad()
def test_detr_agrees_with_transformers(arithmetic):
    from transformers import DetrConfig, DetrForObjectDetection

    arithmetic("float32")
    folder, pixels = hub.DETR.folder(), resize(CAT, 128, 96)
    library = DetrForObjectDetection.from_pretrained(
        folder, config=DetrConfig.from_pretrained(folder, use_pretrained_backbone=False)
    )
    expected = library.to(runtime.device())(normalise(pixels))
    centre, size = expected.pred_boxes[0].cpu().chunk(2, 1)
    corners = torch.cat([centre - size / 2, centre + size / 2], 1).clamp(0, 1)
    found = Detr(hub.DETR)(pixels, 12)
    np.testing.assert_allclose(found.chances, expected.logits[0].softmax(1).cpu(), atol=2e-3)
    np.testing.assert_allclose(found.corners, corners, atol=2e-3)


@torch.no_grad()
def test_convnext_agrees_with_timm(arithmetic):
    import timm

    arithmetic("float32")
    with torch.device("meta"):
        library = timm.create_model("convnext_tiny.fb_in22k")
    library.load_state_dict(load_file(hub.CONVNEXT.folder() / "model.safetensors"), assign=True)
    pixels = resize(CAT, 128, 96)
    expected = library.eval()(normalise(pixels).cpu())[0, :ANIMALS].softmax(0)
    np.testing.assert_allclose(ConvNext(hub.CONVNEXT)(pixels, 12), expected, atol=1e-4)


@pytest.mark.parametrize("name", [pytest.param("int8", marks=on_x86), "bfloat16"])
def test_faster_arithmetic_keeps_the_features(arithmetic, name):
    features = []
    for chosen in ("float32", name):
        arithmetic(chosen)
        features.append(Dino(hub.DINO)(SMALL, EVERY_PATCH).float())
    assert not torch.equal(*features)
    assert torch.cosine_similarity(*features).mean() > 0.97


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 30]))
def test_attention_is_precise_when_the_keys_share_a_large_offset(queries, keys, offset):
    seeded = {"generator": torch.Generator().manual_seed(keys)}
    query, key, value = (torch.randn(n, 64, **seeded) for n in (queries, keys, keys))
    given = [runtime.place(x) for x in (query, key + offset, value)]
    q, k, v = (x.double().unflatten(1, (2, 32)).transpose(0, 1) for x in given)
    exact = ((q @ k.mT / 32**0.5).softmax(-1) @ v).transpose(0, 1).flatten(1)
    assert (runtime.attend(*given, heads=2) - exact).norm() < 0.015 * exact.norm()


@on_x86
@given(st.integers(1, 40), st.integers(1, 70), st.integers(1, 40), st.booleans())
def test_integer_layer_is_within_rounding_for_tokens_of_any_size(tokens, inputs, outputs, extreme):
    seeded = {"generator": torch.Generator().manual_seed(tokens)}
    x, weight = torch.randn(tokens, inputs, **seeded), torch.randn(outputs, inputs, **seeded)
    if extreme:  # Every product is the largest possible, which would overflow with 8-bit weights.
        x, weight = x.sign().abs(), weight.sign().abs()
    x = x * torch.logspace(-3, 3, tokens)[:, None]
    x[0] *= tokens % 2
    error = IntegerLinear(weight, torch.zeros(outputs))(x) - x @ weight.T
    assert (error.abs() <= inputs / 80 * x.abs().amax(1, True) * weight.abs().amax(1)).all()


def test_an_unknown_precision_is_refused(arithmetic):
    arithmetic("half")
    with pytest.raises(PardusError, match=r"PARDUS_PRECISION.*float32"):
        runtime.precision()


def test_a_copied_model_is_found_offline_and_a_missing_one_is_named(tmp_path, monkeypatch):
    original = hub.DINO.folder()
    hub.DINO.copy_to(tmp_path)
    monkeypatch.setenv("PARDUS_MODELS", str(tmp_path))
    assert hub.DINO.folder().is_relative_to(tmp_path)
    assert hub.digest(hub.DINO.folder() / hub.FILES[1]) == hub.digest(original / hub.FILES[1])
    with pytest.raises(PardusError, match=r"lacks facebook/detr.*pardus models"):
        hub.DETR.folder()


def test_a_damaged_model_is_named(tmp_path, monkeypatch):
    (tmp_path / hub.DINO.name).mkdir(parents=True)
    for file in hub.FILES:
        (tmp_path / hub.DINO.name / file).write_text("cut short")
    monkeypatch.setenv("PARDUS_MODELS", str(tmp_path))
    with pytest.raises(PardusError, match=r"model\.safetensors is damaged"):
        Dino(hub.DINO)
