from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass

COMMANDS: tuple[Callable[..., None], ...] = ()


def after_run(result: Path) -> None:
    pass
