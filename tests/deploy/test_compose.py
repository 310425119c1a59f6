"""The Compose file, the alert rules and the image's locked packages."""

import json
import os
import re
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pardus_services.runtime.server import SERVICES
from pardus_services.runtime.settings import Settings
from tests.deploy.manifests import ROOT, make_secrets, run
from tests.stack import tool

DEPLOY = ROOT / "deploy"


def config(secrets, *files):
    files = [f"--file={DEPLOY / name}" for name in ("compose.yaml", *files)]
    return [tool("docker-compose"), *files, f"--env-file={secrets}", "config", "--format=json"]


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PARDUS_") and "TOOLS" not in name]:
        monkeypatch.delenv(name)


def test_secrets_are_private_random_and_never_replaced(tmp_path):
    (tmp_path / "other").mkdir()
    first, other = make_secrets(tmp_path), make_secrets(tmp_path / "other")
    assert {name for name in first if first[name] == other[name]} == {"PARDUS_S3_ACCESS_KEY"}
    assert make_secrets(tmp_path) == first
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0


def test_the_compose_file_is_valid_and_gives_each_service_sound_settings(tmp_path, monkeypatch):
    make_secrets(tmp_path)
    services = json.loads(run(*config(tmp_path / ".env", "compose.gpu.yaml")))["services"]
    assert {*SERVICES, "setup", "nats", "minio", "postgres", "prometheus", "grafana"} == {*services}
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        for volume in service.get("volumes", []):
            assert volume["type"] == "volume" or (ROOT / volume["source"]).exists()
    for name in SERVICES:
        assert services[name]["command"] == ["serve", name]
        assert services[name]["networks"]["default"]["aliases"] == ["metrics"]
        for variable, value in services[name]["environment"].items():
            monkeypatch.setenv(variable, value)
        settings = Settings.read()
        assert {settings.nats_url.host, settings.s3_url.host, settings.database.host} < {*services}
        assert (
            settings.database.password == services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        )


def test_compose_does_not_start_without_secrets():
    refused = subprocess.run(config(os.devnull), capture_output=True, text=True)
    assert refused.returncode and "run deploy/make-secrets" in refused.stderr


def test_promtool_accepts_the_configuration_and_every_alert_fires_when_it_should():
    folder = DEPLOY / "prometheus"
    run(tool("promtool"), "check", "config", folder / "prometheus.yml")
    run(tool("promtool"), "test", "rules", folder / "alerts.test.yml")
    alerts = (folder / "alerts.yml").read_text().count("- alert:")
    assert (folder / "alerts.test.yml").read_text().count("exp_alerts:") == alerts


def test_the_images_lock_covers_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [project["optional-dependencies"][e] for e in ("pipeline", "identify", "services")]
    lines = [line for path in DEPLOY.glob("requirements*.txt") for line in path.open()]
    locked = dict(line.split()[0].split("==") for line in lines if "--hash=" in line)
    for needed in map(Requirement, sum(extras, project["dependencies"])):
        version = locked.get(canonicalize_name(needed.name))
        is_met = version and needed.specifier.contains(version)
        assert is_met or needed.name == "pardus", f"{needed} is not locked: run `make lock`"


def test_the_images_run_the_python_that_the_project_names():
    python = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={python}"
    assert set(re.findall(r"python:?(3\.\d+)", (DEPLOY / "Dockerfile").read_text())) == {python}
