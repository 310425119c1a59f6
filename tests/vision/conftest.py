import pytest

from pardus.networks import runtime
from pardus.triage.observer import Observer


@pytest.fixture(scope="session")
def observer():
    return Observer()


@pytest.fixture
def arithmetic(monkeypatch):
    """Set PARDUS_PRECISION for networks that the test itself loads."""

    def choose(name):
        monkeypatch.setenv("PARDUS_PRECISION", name)
        runtime.arithmetic.cache_clear()

    yield choose
    runtime.arithmetic.cache_clear()
