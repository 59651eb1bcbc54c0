"""Progress bars and messages. They go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from rangecast.progress import Progress


def complain(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as display:
        task = display.add_task("Starting", total=1)
        yield Progress(lambda stage, done: display.update(task, description=stage, completed=done))
