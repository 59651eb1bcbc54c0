"""How alike two suitability maps are: Schoener's D and Warren's I (Warren et al. 2008).

Over the cells that both have, each map's suitability × cell area is scaled to sum 1, as p and q.
D = 1 − ½Σ|p − q| and I = 1 − ½Σ(√p − √q)². On an equal-area grid this is dismo's `nicheOverlap`.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.areas import cell_areas
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.layers import align, read_layers


class Overlap(BaseModel):
    schoener_d: float
    warren_i: float
    cells: int = Field(description="Of the first map's grid, with data in both.")
    km2: float | None = Field(description="Their area; null without a CRS.")
    area_weighted: bool = Field(description="False without a CRS, where cells count alike.")


def stack_of(files: Mapping[str, Path]) -> Stack:
    """Single-band rasters under these names, on the first one's grid."""
    layers = []
    for name, path in files.items():
        if not path.is_file():
            raise InputError(f"There is no map “{path}”. Give a GeoTIFF or a result folder.")
        layer, *others = read_layers(path)
        if others:
            raise InputError(f"“{path.name}” has several bands. Give a map that has one.")
        layers.append(replace(layer, name=name))
    return align(layers, like=layers[0].name)[0]


def overlap(first: Path, second: Path) -> Overlap:
    if found := overlap_of(stack_of({"first": first, "second": second})):
        return found
    raise InputError(
        f"“{first}” and “{second}” do not meet, or one is 0 wherever they do. Map both models "
        "over the same area."
    )


def overlap_of(stack: Stack, threads: int = 1) -> Overlap | None:
    """Of a stack's two layers. None if they share no cell, or one has nothing but zeros there."""
    grid = stack.grid

    def masses(patch: Patch) -> tuple[Floats, Floats]:
        both = patch.complete()
        values = np.array([one[both] for one in patch.values.values()], float)
        if (values < 0).any():
            raise InputError("A map has negative values. Overlap needs suitability from 0 up.")
        areas = cell_areas(grid, patch.window)[both] if grid.crs and both.any() else 1
        return values * areas, np.broadcast_to(areas, values.shape[1:])

    def totals(patch: Patch) -> Floats:
        mass, areas = masses(patch)
        return np.array([*mass.sum(axis=1), len(areas), areas.sum()])

    *sums, cells, km2 = np.sum(list(stack.scan(totals, threads=threads)), axis=0)
    if not all(sums):
        return None

    def distances(patch: Patch) -> Floats:
        p, q = masses(patch)[0] / np.array(sums)[:, None]
        return np.array([np.abs(p - q).sum(), ((np.sqrt(p) - np.sqrt(q)) ** 2).sum()])

    d, i = (1 - np.sum(list(stack.scan(distances, threads=threads)), axis=0) / 2).clip(0, 1)
    placed = grid.crs is not None
    return Overlap(
        schoener_d=d,
        warren_i=i,
        cells=int(cells),
        km2=km2 if placed else None,
        area_weighted=placed,
    )
