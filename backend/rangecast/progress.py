"""Progress of nested work as one rising fraction."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    """Call it with the share done. The listener may raise to stop the work."""

    listener: Callable[[str, float], None] = lambda stage, fraction: None
    stage: str = ""
    start: float = 0.0
    end: float = 1.0

    def __call__(self, done: float) -> None:
        self.listener(self.stage, self._at(done))

    def part(self, start: float, end: float, stage: str | None = None) -> "Progress":
        """The progress of a step that fills `start` to `end` of this one."""
        return replace(self, stage=stage or self.stage, start=self._at(start), end=self._at(end))

    def _at(self, done: float) -> float:
        return self.start + done * (self.end - self.start)


SILENT = Progress()
