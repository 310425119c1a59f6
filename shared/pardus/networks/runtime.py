"""The device, the precision, and the steps that every network shares."""

import math
import os
import threading
from collections.abc import Callable
from functools import cache

import cv2
import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from pardus.arrays import Image
from pardus.errors import PardusError
from pardus.networks.hub import Model
from pardus.networks.linear import IntegerLinear, PackedLinear

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
ARITHMETIC = ("float32", "bfloat16", "int8")


def once[Loaded](load: Callable[[], Loaded]) -> Callable[[], Loaded]:
    """Load on the first call, however many threads make it, and share the result."""
    lock, cached = threading.Lock(), cache(load)

    def shared() -> Loaded:
        with lock:
            return cached()

    return shared


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def arithmetic() -> str:
    """Return the fastest of `ARITHMETIC` on this hardware, unless PARDUS_PRECISION names one."""
    on_x86 = device().type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    offered = ARITHMETIC if on_x86 else ARITHMETIC[:2]
    if chosen := os.environ.get("PARDUS_PRECISION"):
        if chosen not in offered:
            raise PardusError(f"PARDUS_PRECISION is {chosen!r}; choose from {', '.join(offered)}")
        return chosen
    if on_x86:
        return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "int8"
    native = device().type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bfloat16" if native else "float32"


def precision() -> torch.dtype:
    """Return the type of the tensors that pass between layers."""
    return torch.bfloat16 if arithmetic() == "bfloat16" else torch.float32


def place(tensor: Tensor) -> Tensor:
    """Move to the device and precision, with images and kernels laid out channels last."""
    layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
    return tensor.to(device(), precision()).contiguous(memory_format=layout)


def fit_cells(width: float, height: float, cells: int) -> tuple[int, int]:
    """Return the columns and rows of a grid with this shape and about this many cells."""
    aspect = min(max(width / height, 1 / 4), 4)
    rows = round(math.sqrt(cells / aspect))
    return round(cells / rows), rows


def resize(image: Image, width: int, height: int) -> Image:
    smooth = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=smooth)  # type: ignore[return-value]


def normalise(image: Image) -> Tensor:
    """Return a batch of one, (1, 3, height, width), in ImageNet's units."""
    pixels = (torch.tensor(image) / 255 - torch.tensor(MEAN)) / torch.tensor(STD)
    return place(pixels[None].permute(0, 3, 1, 2))


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Multi-head attention over (tokens, channels)."""
    q, k, v = (x.view(1, len(x), heads, -1).transpose(1, 2) for x in (query, key, value))
    if _native_bfloat16():
        # Plain products are faster here. Centred keys keep the logits small enough for bfloat16.
        centred = (k - k.mean(2, keepdim=True)).mT.contiguous()
        mixed: Tensor = (q * q.shape[-1] ** -0.5 @ centred).softmax(-1) @ v.contiguous()
    else:
        mixed = F.scaled_dot_product_attention(q, k, v)
    return mixed[0].transpose(0, 1).flatten(1)


def _native_bfloat16() -> bool:
    is_native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return is_native and arithmetic() == "bfloat16"


def _fast_linear() -> type[IntegerLinear | PackedLinear] | None:
    if arithmetic() == "int8":
        return IntegerLinear
    return PackedLinear if _native_bfloat16() else None


class Network:
    """A model's weights by name. Calls change nothing, so threads may share one."""

    heavy: tuple[str, ...] = ()  # how the names end of the linear layers that are worth speeding up

    def __init__(self, model: Model) -> None:
        path = model.folder() / "model.safetensors"
        try:
            weights = load_file(path)
        except SafetensorError as error:
            raise PardusError(f"{path} is damaged; delete it and download it again") from error
        self.prepare(weights)
        layers = [name.removesuffix(".weight") for name in weights if name.endswith(".weight")]
        fast = _fast_linear()
        self._fast = {
            name: fast(weights.pop(f"{name}.weight"), weights.pop(f"{name}.bias"))
            for name in layers
            if fast and name.endswith(self.heavy)
        }
        self.weights = {name: place(weight) for name, weight in weights.items()}

    def prepare(self, weights: dict[str, Tensor]) -> None:
        """Rewrite the weights, while they are still in full precision."""

    def layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: Tensor, name: str) -> Tensor:
        return self._fast[name](x) if name in self._fast else F.linear(x, *self.layer(name))

    def norm(self, x: Tensor, name: str, eps: float = 1e-6) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self.layer(name), eps)
