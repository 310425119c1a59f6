"""Mask R-CNN (He et al. 2017), the segmenter that Guo et al. use, on torchvision."""

from pardus.segmentation.maskrcnn.segmenter import load
from pardus.segmentation.maskrcnn.training import train

__all__ = ["load", "train"]
