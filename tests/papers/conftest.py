import pytest
from typer.testing import CliRunner

import pardus.cli.segment
import pardus.cli.train  # noqa: F401
from pardus import synthetic
from pardus.cli.app import app


@pytest.fixture(scope="session")
def cats():
    """Small synthetic frames of different cats, each with its mask."""
    frames = (synthetic.frame(seed % 2, seed, width=400) for seed in range(5))
    return [(frame.pixels, frame.mask) for frame in frames]


@pytest.fixture(scope="session")
def maskrcnn_model(cats, tmp_path_factory):
    """Barely trained: it loads and runs, and need not find anything."""
    from pardus.segmentation import maskrcnn

    path = tmp_path_factory.mktemp("maskrcnn") / "model.safetensors"
    maskrcnn.train(cats[:2], path, steps=2)
    return path


@pytest.fixture
def command():
    """Run `pardus`, and return what it prints. Its errors are raised."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run
