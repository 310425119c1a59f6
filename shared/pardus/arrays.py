"""Names for the array types that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Image = NDArray[np.uint8]  # (height, width, 3), RGB, upright
type Mask = NDArray[np.bool_]  # (height, width)
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
