from urllib.error import URLError

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torchvision.models import detection

from pardus.errors import PardusError
from pardus.segmentation import maskrcnn
from pardus.segmentation.augment import Labelled
from pardus.segmentation.base import frame_mask
from pardus.segmentation.confusion import confusion
from pardus.segmentation.maskrcnn import network, training

COCO = detection.MaskRCNN_ResNet50_FPN_V2_Weights


def test_training_learns_an_animal(cats, tmp_path, monkeypatch):
    image, truth = (np.ascontiguousarray(array[30:286:2, 8:392:2]) for array in cats[0])
    monkeypatch.setattr(training, "vary", lambda *_: Labelled(image, truth.view(np.uint8)))
    monkeypatch.setattr(training, "NEW_EVERY", 1000)
    monkeypatch.setattr(training, "BATCH", 1)
    maskrcnn.train([(image, truth)], tmp_path / "model", steps=120)
    segmenter = maskrcnn.load(tmp_path / "model")
    segmenter._network.transform.min_size = (128,)
    regions = segmenter.segment(image)
    assert confusion(frame_mask(regions, 192, 128), truth).iou > 0.6


def test_fine_tuning_starts_from_the_checkpoint(cats, maskrcnn_model, tmp_path):
    empty = cats[1][0], np.zeros_like(cats[1][1])
    maskrcnn.train([cats[0], empty], tmp_path / "model", start=maskrcnn_model, steps=1)
    before, after = load_file(maskrcnn_model), load_file(tmp_path / "model")
    assert 0 < max((before[name] - after[name]).abs().max() for name in before) < 1e-4


def test_of_cocos_classes_only_animals_are_kept_and_each_once(maskrcnn_model, monkeypatch):
    segmenter, masks = maskrcnn.load(maskrcnn_model), torch.zeros(4, 1, 40, 40)
    masks[0, :, :10] = masks[1, :, 10:20] = masks[2, :, 10:22] = masks[3, :, 30:] = 1
    found = {"labels": [1, 17, 24, 25], "scores": [0.99, 0.9, 0.8, 0.8], "masks": masks}
    monkeypatch.setattr(segmenter._network, "forward", lambda _: [found])
    segmenter._animals = network.COCO_ANIMALS
    regions = segmenter.segment(np.zeros((40, 40, 3), np.uint8))
    assert [region.box.y for region in regions] == [0.25, 0.75]
    names = COCO.COCO_V1.meta["categories"]
    assert {"cat", "zebra", "giraffe"} < {names[index] for index in network.COCO_ANIMALS}


def test_with_no_model_it_takes_cocos_weights_or_says_how_to_get_some(monkeypatch):
    def offline(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr(COCO, "get_state_dict", offline)
    with pytest.raises(PardusError, match="pardus train --method maskrcnn"):
        maskrcnn.load()
    weights = detection.maskrcnn_resnet50_fpn_v2().state_dict()
    monkeypatch.setattr(COCO, "get_state_dict", lambda *_, **__: weights)
    assert maskrcnn.load()._animals == list(network.COCO_ANIMALS)


def test_a_torchvision_checkpoint_loads_and_runs(tmp_path):
    theirs = detection.maskrcnn_resnet50_fpn(num_classes=2, weights_backbone=None)
    torch.save({"model": theirs.state_dict(), "epoch": 3}, tmp_path / "model.pth")
    ours = network.read_network(tmp_path / "model.pth")
    ours.transform.min_size, ours.rpn._post_nms_top_n["testing"] = (64,), 2
    predictors = (model.roi_heads.mask_predictor.mask_fcn_logits for model in (ours, theirs))
    assert torch.equal(*(predictor.weight for predictor in predictors))
    assert ours([torch.rand(3, 64, 64)])[0]["masks"].shape[1:] == (1, 64, 64)


def test_a_checkpoint_that_holds_code_is_refused(tmp_path):
    torch.save(torch.nn.Linear(1, 1), tmp_path / "model.pth")
    with pytest.raises(PardusError, match="only weights"):
        maskrcnn.load(tmp_path / "model.pth")
