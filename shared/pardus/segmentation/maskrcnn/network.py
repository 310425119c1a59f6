"""The two kinds of Mask R-CNN that Pardus reads: torchvision's ResNet-50, and its own light one."""

from functools import partial
from pathlib import Path

import safetensors.torch
import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection import MaskRCNN, faster_rcnn, mask_rcnn, rpn
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from pardus.errors import PardusError
from pardus.networks import hub
from pardus.networks.runtime import device, place

COCO = Path("coco")  # stands for torchvision's COCO weights
COCO_CLASSES = 91
COCO_ANIMALS = (17, 16, *range(18, 26))  # the cat first: training calls every animal that
WIDTH = 64
LEVELS = ["0", "1", "2"]  # strides 8, 16 and 32


class TimmBody(nn.Module):
    """The frozen ImageNet backbone, which checkpoints leave out."""

    def __init__(self) -> None:
        super().__init__()
        weights = {"file": str(hub.CONVNEXT.folder() / "model.safetensors")}
        stages = timm.create_model(
            hub.CONVNEXT.name.removeprefix("timm/"),
            pretrained=True,
            pretrained_cfg_overlay=weights,
            features_only=True,
            out_indices=(1, 2, 3),
        )
        self.channels = stages.feature_info.channels()
        self._stages = [stages.eval()._apply(place)]  # In a list, it is no part of the state.

    @torch.no_grad()
    def forward(self, images: Tensor) -> dict[str, Tensor]:
        maps = self._stages[0](place(images))
        return {
            level: F.layer_norm(x.float().movedim(1, 3), x.shape[1:2]).movedim(3, 1)
            for level, x in zip(LEVELS, maps, strict=True)
        }


def light_network() -> MaskRCNN:
    """Return untrained narrow heads on the timm backbone, small enough to train on a laptop."""
    norm, body = partial(nn.GroupNorm, 8), TimmBody()
    backbone = nn.Sequential()
    backbone.add_module("body", body)
    backbone.add_module("fpn", FeaturePyramidNetwork(body.channels, WIDTH, norm_layer=norm))
    backbone.out_channels = WIDTH  # type: ignore[assignment]
    sizes = ((32, 48), (72, 108), (160, 240))
    return MaskRCNN(
        backbone,
        min_size=256,
        max_size=416,
        rpn_anchor_generator=rpn.AnchorGenerator(sizes, [(0.5, 1.0, 2.0)] * len(sizes)),
        rpn_pre_nms_top_n_train=100,
        rpn_post_nms_top_n_train=48,
        rpn_pre_nms_top_n_test=200,
        rpn_post_nms_top_n_test=64,
        rpn_batch_size_per_image=64,
        box_roi_pool=MultiScaleRoIAlign(LEVELS, 7, 2, canonical_scale=128),
        box_head=faster_rcnn.TwoMLPHead(WIDTH * 7**2, 256),
        box_predictor=faster_rcnn.FastRCNNPredictor(256, 2),
        box_batch_size_per_image=32,
        mask_roi_pool=MultiScaleRoIAlign(LEVELS[:1], 16, 1),
        mask_head=mask_rcnn.MaskRCNNHeads(WIDTH, [WIDTH] * 3, 1, norm),
        mask_predictor=mask_rcnn.MaskRCNNPredictor(WIDTH, 32, 2),
    ).to(device())


def animal_classes(network: MaskRCNN) -> list[int]:
    count = network.roi_heads.box_predictor.cls_score.out_features
    return list(COCO_ANIMALS if count == COCO_CLASSES else range(1, count))


def read_network(path: Path) -> MaskRCNN:
    """Build the network that a checkpoint fits. Nothing in the file is run as code."""
    state = _coco_weights() if path == COCO else _read_weights(path)
    try:
        classes = len(state["roi_heads.box_predictor.cls_score.bias"])
        if "backbone.body.conv1.weight" not in state:
            network = light_network()
        elif "backbone.fpn.inner_blocks.0.1.weight" in state:
            network = detection.maskrcnn_resnet50_fpn_v2(num_classes=classes)
        else:
            network = detection.maskrcnn_resnet50_fpn(num_classes=classes, weights_backbone=None)
        network.load_state_dict(state)
    except (KeyError, RuntimeError) as error:
        raise PardusError(
            f"{path} is neither a model from `pardus train --method maskrcnn` "
            "nor the weights of torchvision's maskrcnn_resnet50_fpn or its v2"
        ) from error
    return network.to(device()).eval()


def _read_weights(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise PardusError(f"the model {path} is not a file")
    with path.open("rb") as file:
        is_safetensors = file.read(9).endswith(b"{")
    try:
        if is_safetensors:
            return safetensors.torch.load_file(path)
        saved = torch.load(path, "cpu", weights_only=True)
        return dict(saved.get("model", saved.get("state_dict", saved)))
    except Exception as error:  # Each format's reader has its own.
        raise PardusError(
            f"{path} is not a safetensors file, or a torch checkpoint that holds only weights"
        ) from error


def _coco_weights() -> dict[str, Tensor]:
    weights = detection.MaskRCNN_ResNet50_FPN_V2_Weights.COCO_V1
    try:
        return dict(weights.get_state_dict(check_hash=True, weights_only=True, map_location="cpu"))
    except (OSError, RuntimeError) as error:
        raise PardusError(
            f"cannot download Mask R-CNN's COCO weights ({error}). Fetch {weights.url} elsewhere "
            "and give it as --model, or make a model with `pardus train --method maskrcnn`"
        ) from error
