"""The maps of one analysis, as they are declared, written and described."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from rangecast.arrays import Columns, Floats, take
from rangecast.errors import InputError
from rangecast.geo.map_sets import Band, Values
from rangecast.geo.stack import Stack
from rangecast.progress import Progress
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.maps.derived_maps import (
    Compute,
    coarsened,
    factor_for,
    write_derived,
)
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result

_SECONDS = 60
_SECONDS_PER_PIECE, _MOST_PER_PIECE = 2, 32_768


@dataclass
class Drawing:
    result: Result
    stack: Stack
    folder: Path
    threads: int
    progress: Progress
    maps: list[MapFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    factor: int = 1
    piece: int = _MOST_PER_PIECE
    """The cells that a thread takes at once."""

    def afford(self, asked: int | None, seconds_per_cell: float) -> None:
        """Coarsen the cells if they would take too long. Call it before adding any map."""
        cells = self.result.summary.map.cells if self.result.summary.map else 0
        self.factor = asked or factor_for(cells, _SECONDS / seconds_per_cell)
        self.piece = min(ceil(_SECONDS_PER_PIECE / seconds_per_cell), _MOST_PER_PIECE)
        self.stack = coarsened(self.stack, self.factor)
        if self.factor > 1 and not asked:
            self.notes.append(
                f"To save time, each cell of these maps merges {self.factor} × {self.factor} of "
                "the run's. For full detail, set the aggregation to 1 (--aggregate 1)."
            )

    def add(self, name: str, title: str, *, hatched: bool = True, **style: Any) -> None:
        self.maps.append(
            MapFile(
                name=name.replace("_", "-"),
                title=title,
                file=f"{name}.tif",
                bounds=self.stack.grid.lonlat_bounds,
                applicability=outputs.APPLICABILITY.name if hatched else None,
                **style,
            )
        )

    def write(self, compute: Compute, progress: Progress) -> Floats:
        """`compute` gives values by the maps' names. The area of applicability is added."""
        portable, applicable = self.result.portable, outputs.APPLICABILITY.name
        bands = {m.file: Band(m.title, "uint8" if m.classes else "float32") for m in self.maps}

        def by_file(columns: Columns, km2: Floats) -> tuple[Values, Floats | None]:
            values, amounts = compute(columns, km2)
            inside = {applicable: portable.experience.applicability.inside(columns)}
            return inside | {f"{name}.tif": own for name, own in values.items()}, amounts

        def in_pieces(columns: Columns, km2: Floats) -> tuple[Values, Floats | None]:
            """These maps are slow and have few windows, so the threads share each window."""
            pieces = np.array_split(np.arange(len(km2)), ceil(len(km2) / self.piece))
            values, amounts = zip(
                *pool.map(lambda own: by_file(take(columns, own), km2[own]), pieces), strict=True
            )
            joined = {name: np.concatenate([one[name] for one in values]) for name in values[0]}
            return joined, np.sum(amounts, axis=0)

        bands[applicable] = Band("applicability", "uint8")
        progress(0)
        with ThreadPoolExecutor(self.threads) as pool:
            amounts = write_derived(
                portable, self.stack, bands, in_pieces, self.folder, self.threads, progress
            )
        if not amounts.ndim:
            raise InputError(
                f"With {self.factor} × {self.factor} cells merged into one, none has data. Choose "
                "a smaller factor (--aggregate)."
            )
        return amounts
