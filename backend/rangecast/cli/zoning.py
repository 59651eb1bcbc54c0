from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass

COMMANDS: tuple[Callable[..., None], ...] = ()


def for_run(zones: Path, column: str | None) -> Callable[[Path, int], None]:
    """Checks the file before the run, and gives what to do with its folder and threads."""
    raise NotImplementedError
