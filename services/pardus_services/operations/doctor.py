"""Choosing what to examine, and the checks that need no server's settings."""

import importlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from pardus.errors import PardusError
from pardus.photos.files import STORE_NAME
from pardus.words import plural
from pardus_services.operations.findings import Finding, verdict

LOW_DISK = 2e9  # bytes


def examine(folder: Path | None, deep: bool) -> Iterator[Finding]:
    is_result = folder is not None and (folder / STORE_NAME).is_file()
    if folder and is_result:
        yield from _result(folder, deep)
    elif folder:
        if not (folder / "services.env").is_file():
            raise PardusError(f"{folder} is neither a result nor the folder of `pardus up`")
        if not (folder / "client.env").is_file():
            yield Finding("FAULT", "stack", f"it is not up: run `pardus up {folder}`")
            return
        for name in ("services.env", "client.env"):
            os.environ.update(re.findall(r"(\w+)=(.*)", (folder / name).read_text()))
    has_stores = any(os.environ.get(f"PARDUS_{name}_URL") for name in ("DATABASE", "NATS", "S3"))
    has_gateway = bool(os.environ.get("PARDUS_SERVER"))
    if has_stores and not is_result:
        from pardus_services.operations.servers import examine_servers

        yield from examine_servers(deep)
    if has_gateway and not is_result:
        yield _gateway()
    if not (folder or has_stores or has_gateway):
        yield from _machine()
    if folder:
        free = shutil.disk_usage(folder).free
        text = f"{free / 1e9:.1f} GB free"
        yield verdict("disk", f"only {text}" if free < LOW_DISK else None, text)


def _result(folder: Path, deep: bool) -> Iterator[Finding]:
    from pardus.operations.copying import snapshot
    from pardus_services.operations.catalogue import examine_catalogue

    try:
        with snapshot(folder) as workspace:
            yield from examine_catalogue(workspace, deep)
    except PardusError as error:
        yield Finding("FAULT", "catalogue", str(error))


def _gateway() -> Finding:
    from pardus.client import Client, ServerError
    from pardus.client.connection import Code

    try:
        with Client(patience=2) as client:
            next(client.projects(), None)
    except PardusError as error:
        # A token that may only upload is refused the list, which shows that it is known.
        if not (isinstance(error, ServerError) and error.code == Code.PERMISSION_DENIED):
            return Finding("FAULT", "gateway", str(error))
    return Finding("ok", "gateway", "it answers, and knows the token")


def _machine() -> Iterator[Finding]:
    os.environ["HF_HUB_OFFLINE"] = "1"  # Look, but do not download.
    try:
        for library in ("cv2", "faiss", "numba", "torch"):
            importlib.import_module(library)
    except Exception as error:  # A broken compiled library may raise anything.
        yield Finding("FAULT", "libraries", f"{library}: {error}; run `make install`")
        return
    from pardus.networks import hub, runtime
    from pardus.pipeline.local import cores

    yield Finding("ok", "processor", f"{plural(cores(), 'core')}; models run on {runtime.device()}")
    try:
        importlib.import_module("torchvision")
    except Exception as error:
        text = f"{error}; the default segmenter does without it, the others may not"
        yield Finding("note", "torchvision", text)
    for model in hub.MODELS:
        try:
            yield Finding("ok", model.name, f"in {model.folder()}")
        except PardusError as error:
            if os.environ.get("PARDUS_MODELS"):
                yield Finding("FAULT", model.name, str(error))
            else:
                yield Finding("note", model.name, "not downloaded yet; its first use will do so")
