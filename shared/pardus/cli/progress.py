"""Showing progress on standard error: bars on a terminal, a few plain lines in a log."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function of a step's name, how many items are done, and how many there are."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description:<13}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
    )
    tasks: dict[str, rich.TaskID] = {}
    quarters: set[tuple[str, int]] = set()

    def show(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)
        quarter = step, 4 * done // max(total, 1)
        if not console.is_terminal and quarter not in quarters:
            quarters.add(quarter)
            print(f"{step}: {done}/{total}", file=sys.stderr, flush=True)

    with rich.Progress(*columns, console=console, disable=not console.is_terminal) as bars:
        yield show


@contextmanager
def resumable() -> Iterator[None]:
    """Tell someone who presses Ctrl+C that the work so far is kept, and exit."""
    try:
        yield
    except KeyboardInterrupt:
        sys.stdout.flush()
        print("Stopped. Run the same command to go on from here.", file=sys.stderr, flush=True)
        # After a second Ctrl+C a thread is still inside torch, which aborts an ordinary exit.
        os._exit(130)
