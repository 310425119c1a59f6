"""Figure and ground by a learnt texture metric, from one or two photos and with no network.

Shukla and Anand, "Metric Learning Based Automatic Segmentation of Patterned Species".
"""

from pardus.segmentation.metric.segmenter import load
from pardus.segmentation.metric.training import train

__all__ = ["load", "train"]
