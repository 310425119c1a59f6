"""Where pretrained models come from: the Hugging Face hub, or the folder in PARDUS_MODELS."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.numpy import load_file

from pardus.arrays import Floats
from pardus.errors import PardusError

FILES = ("config.json", "model.safetensors")


@dataclass(frozen=True)
class Model:
    """A hub model, at the commit that the heads and thresholds were fitted to."""

    name: str
    revision: str

    def folder(self) -> Path:
        """Return the folder that holds `FILES`. Only a first download uses the network."""
        if root := os.environ.get("PARDUS_MODELS"):
            folder = Path(root) / self.name
            if not all((folder / file).is_file() for file in FILES):
                raise PardusError(
                    f"PARDUS_MODELS is {root}, which lacks {self.name}; "
                    f"fill it with `pardus models {root}` on a machine that is online"
                )
            return folder
        return [self._fetch(file) for file in FILES][-1].parent

    def copy_to(self, root: Path) -> None:
        """Put the model where `folder` finds it when PARDUS_MODELS is `root`."""
        folder = root / self.name
        folder.mkdir(parents=True, exist_ok=True)
        for file in FILES:
            shutil.copyfile(self._fetch(file), folder / f"{file}.part")
            (folder / f"{file}.part").replace(folder / file)

    def _fetch(self, file: str) -> Path:
        cached = try_to_load_from_cache(self.name, file, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except Exception as error:  # The hub's client raises its own, httpx's and OS errors.
            raise PardusError(
                f"cannot download {self.name} ({type(error).__name__}). To work offline, run "
                "`pardus models DIR` on a machine that is online and set PARDUS_MODELS to DIR"
            ) from error


def head(shipped: Path) -> Path:
    """Return a shipped head, or the user's refitted one of that name in PARDUS_HEADS."""
    folder = Path(os.environ.get("PARDUS_HEADS") or shipped.parent)
    if not any(folder.glob("*.safetensors")):
        raise PardusError(f"PARDUS_HEADS is {folder}, which holds no head")
    return folder / shipped.name if (folder / shipped.name).is_file() else shipped


def read_linear(path: Path, inputs: int) -> tuple[Floats, float]:
    """Return the weights and the constant term of a linear head."""
    try:
        tensors = load_file(path)
        return tensors["weight"].reshape(inputs), float(tensors["bias"].item())
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise PardusError(f"{path} is not a head from `python -m training.heads`") from error


def digest(*paths: Path) -> str:
    """Return a short hash of the files' contents, for fingerprints."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


DINO = Model("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
DETR = Model("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
CONVNEXT = Model("timm/convnext_tiny.fb_in22k", "342f2588bb2ea79d793d0712c9be16ec6ae0149a")
SAM = Model("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
MODELS = (DINO, DETR, CONVNEXT, SAM)
