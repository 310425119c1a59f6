"""Running the command line, and showing errors as one line."""

import importlib
import pkgutil
import sys

from typer.models import CommandInfo

import pardus.cli
from pardus.cli.app import app
from pardus.errors import PardusError

# `--help` starts with these, in the order that a survey needs them.
FIRST = ("demo", "identify", "review", "deployments", "export", "import", "up", "ingest", "status")


def run() -> None:
    for module in pkgutil.iter_modules(pardus.cli.__path__, "pardus.cli."):
        importlib.import_module(module.name)
    app.registered_commands.sort(key=_place)
    try:
        app(prog_name="pardus")
    except PardusError as error:
        sys.exit(f"pardus: {error}")
    except OSError as error:
        sys.exit(f"pardus: {_in_words(error)}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"pardus: this command needs {error.name}. Install Pardus with the extra "
            "[identify] to work on photos, or [services] to run the services."
        )


def _place(command: CommandInfo) -> int:
    name = command.name or getattr(command.callback, "__name__", "")
    return FIRST.index(name) if name in FIRST else len(FIRST)


def _in_words(error: OSError) -> str:
    if not (error.filename and error.strerror):
        return error.strerror or str(error)
    files = " to ".join(str(name) for name in (error.filename, error.filename2) if name)
    return f"{files}: {error.strerror[0].lower()}{error.strerror[1:]}"
