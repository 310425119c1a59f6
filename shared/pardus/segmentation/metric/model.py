"""What the method learns of a species, and its file."""

from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pardus.arrays import Floats
from pardus.errors import PardusError
from pardus.segmentation.metric.filters import Bank, filter_bank

FORMAT = "pardus-metric-1"
ARRAYS = ("textons", "projection", "figure", "ground")


class Model(NamedTuple):
    textons: Floats  # (n, filters)
    projection: Floats  # L, (n, rank): the metric is the Euclidean distance of histogram @ L
    figure: Floats  # (vectors, n), the animal's training histograms
    ground: Floats
    bank: Bank
    published: bool  # just as in the paper: no pooling, and only the nearest cluster is kept


def write_model(model: Model, path: Path) -> None:
    arrays = {name: np.ascontiguousarray(getattr(model, name), np.float32) for name in ARRAYS}
    form = "published" if model.published else "pooled"
    # In one entry, since several are saved in no fixed order and a file's hash would vary.
    path.write_bytes(save(arrays, {"format": f"{FORMAT} {model.bank} {form}"}))


def read_model(path: Path) -> Model:
    try:
        with safe_open(path, "numpy") as file:
            version, bank, form = file.metadata()["format"].split()
            textons, projection, figure, ground = map(file.get_tensor, ARRAYS)
        if version != FORMAT or textons.shape[1] != len(filter_bank(bank)):
            raise ValueError(version)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise PardusError(f"{path} is not a model from `pardus train --method metric`") from error
    return Model(textons, projection, figure, ground, cast(Bank, bank), form == "published")
