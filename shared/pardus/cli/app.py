"""The `pardus` command, which the other modules here add their commands to."""

import typer

app = typer.Typer(
    help="Count and identify individual animals in unlabeled camera-trap photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
