from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rangecast.workflow.summary import Summary

COMMANDS: tuple[Callable[..., None], ...] = ()


def verdict_lines(summary: "Summary") -> list[str]:
    return []
