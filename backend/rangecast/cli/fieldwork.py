from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass

COMMANDS: tuple[Callable[..., None], ...] = ()
