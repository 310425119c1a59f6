"""The operator's commands, and the entry point that joins them to the library's."""

from pardus.cli.main import run


def main() -> None:
    run()
