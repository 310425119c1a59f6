"""The overlays as kubectl renders them, and the secrets that an operator makes for them."""

import subprocess
from functools import cache
from pathlib import Path

import yaml

from tests.stack import read_variables, tool

ROOT = Path(__file__).parents[2]
OVERLAYS = ("dev", "production")
WORKLOADS = ("Deployment", "StatefulSet", "Job")


def run(*command, **options):
    """Return a command's output, having checked that it succeeded."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@cache
def render(overlay):
    text = run(tool("kubectl"), "kustomize", ROOT / "k8s/overlays" / overlay)
    return list(yaml.safe_load_all(text))


def of_kind(overlay, *kinds):
    return {item["metadata"]["name"]: item for item in render(overlay) if item["kind"] in kinds}


def pods(overlay):
    return {name: item["spec"]["template"] for name, item in of_kind(overlay, *WORKLOADS).items()}


def triggers(overlay, stage):
    return [t["metadata"] for t in of_kind(overlay, "ScaledObject")[stage]["spec"]["triggers"]]


def make_secrets(folder):
    run(ROOT / "deploy/make-secrets", folder / ".env")
    return read_variables(folder / ".env")
