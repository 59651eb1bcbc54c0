"""Progress bars and messages. They go to standard error; standard output is for results."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from rangecast.progress import Progress

if TYPE_CHECKING:
    from rangecast.sdm.listing import Row
    from rangecast.workflow.analyses.products import Product
    from rangecast.workflow.preparing.estimate import Estimate


def complain(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def _written(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.5g}"
    return "" if value is None else str(value)


def show_table(title: str, caption: str, rows: "list[Row]") -> None:
    table = Table(*(Column(Text(name)) for name in (rows[0] if rows else ())), box=None)
    for row in rows:
        table.add_row(*(Text(_written(value)) for value in row.values()))
    print(f"\n{title}\n{caption}")
    Console(width=200).print(table)


def show_product(product: "Product", most_rows: int | None = None) -> None:
    show_notes(product.notes)
    print(product.headline)
    for table in product.tables:
        rows = table.rows[:most_rows]
        cut = f" The first {len(rows)} rows." if len(rows) < len(table.rows) else ""
        show_table(table.title, table.caption + cut, rows)


def show_estimate(estimate: "Estimate") -> None:
    """Only for work long enough that someone might think again."""
    if estimate.seconds >= 60:
        print(
            f"This takes about {estimate.seconds / 60:.0f} min, "
            f"{estimate.memory_bytes / 1e9:.1f} GB of memory and up to "
            f"{estimate.disk_bytes / 1e9:.1f} GB of disk.",
            file=sys.stderr,
        )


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
