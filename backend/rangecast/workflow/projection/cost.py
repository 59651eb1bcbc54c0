"""What a projection will take, worked out before any map is written."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rangecast.errors import InputError
from rangecast.geo.stack import Stack
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.projection.planning import Plan

# A float and three byte maps before compression, and a share of the climate models' maps.
_BYTES_PER_CELL, _BYTES_PER_AMOUNT = 12, 4
_WHILE_WRITING = 8
_NOTABLE_CELLS = 20_000_000


@dataclass(frozen=True)
class Cost:
    cells: int
    result_bytes: int
    disk_bytes: int
    """Counting temporary files."""

    @property
    def notes(self) -> list[str]:
        """Only for work large enough that someone might think again."""
        note = (
            f"This maps {self.cells / 1e6:,.0f} million cells, and takes up to "
            f"{self.disk_bytes / 1e9:.1f} GB of disk."
        )
        return [note] if self.cells >= _NOTABLE_CELLS else []


def cost_of(portable: PortableModel, present: Stack | None, plans: Sequence[Plan]) -> Cost:
    stacks = filter(None, (present, *(plan.stack for plan in plans)))
    sizes = [stack.grid.width * stack.grid.height for stack in stacks]
    kept = sum(sizes) * (_BYTES_PER_CELL + _BYTES_PER_AMOUNT * bool(portable.quantity))
    return Cost(sum(sizes), kept, kept + _WHILE_WRITING * max(sizes))


def require_room(cost: Cost, folder: Path) -> None:
    # Maps compress, so only what cannot fit even at a quarter of the bound is refused.
    if cost.disk_bytes / 4 > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"The projection needs up to {cost.disk_bytes / 1e9:.3g} GB of disk, and "
            f"{free / 1e9:.3g} GB is free. Make room, or give fewer scenarios (--scenario)."
        )
