"""Running the command line, and showing errors as one line."""

import importlib
import pkgutil
import sys

import pardus.cli
from pardus.cli.app import app
from pardus.errors import PardusError


def run() -> None:
    for module in pkgutil.iter_modules(pardus.cli.__path__, "pardus.cli."):
        importlib.import_module(module.name)
    try:
        app(prog_name="pardus")
    except (PardusError, OSError) as error:
        sys.exit(f"pardus: {error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"pardus: this command needs {error.name}. Install Pardus with the extra "
            "[identify] to work on photos, or [services] to run the services."
        )
