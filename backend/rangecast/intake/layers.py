"""Raster files as named layers on one grid."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp

from rangecast.arrays import Floats
from rangecast.errors import InputError, listing
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.crs import crs_label
from rangecast.geo.files import grid_of, open_raster
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.intake.kinds import MAX_CLASSES, could_be_classes, suggests_classes
from rangecast.intake.names import bind
from rangecast.intake.periods import variable_of
from rangecast.spelling import name_key, tidy


def read_layers(path: Path, label: str | None = None) -> list[Layer]:
    """A layer per band: a single band takes the file's name, several take their own."""
    label = label or path.name
    stem = tidy(Path(label).stem)[:200] or "layer"
    with open_raster(path, label) as file:
        if file.transform.is_identity or not np.isfinite(file.transform).all() or (
            file.transform.is_degenerate
        ):  # fmt: skip
            raise InputError(
                f"“{label}” is a picture with no position on a map. Export it as GeoTIFF from your "
                "GIS, with its georeferencing."
            )
        if any("complex" in dtype for dtype in file.dtypes):
            raise InputError(f"“{label}” holds complex numbers. Export it with real values.")
        bands = [b for b in file.indexes if file.colorinterp[b - 1] != ColorInterp.alpha]
        names = [tidy(file.descriptions[band - 1] or "")[:200] for band in bands]
        if len(bands) == 1:
            names = [stem]
        elif not all(names) or len(set(map(name_key, names))) < len(names):
            names = [f"{stem}_{band}" for band in bands]
        grid, tiled = grid_of(file), file.block_shapes[0][1] < file.width
        return [
            Layer(name, path, band, grid, tiled=tiled)
            for name, band in zip(names, bands, strict=True)
        ]


def classes_of(layer: Layer) -> Floats | None:
    """The distinct values, or None as soon as it is clear that they are not class codes."""
    distinct: Floats = np.empty(0, np.float32)
    stack = Stack([layer], layer.grid)
    with closing(stack.scan(lambda patch: patch.values[layer.name][patch.complete()])) as windows:
        for values in windows:
            # A glance spares sorting the whole window of a continuous layer.
            for part in (values[::97], values):
                if not could_be_classes(distinct := np.union1d(distinct, part)):
                    return None
    return distinct


def with_suggested_kinds(layers: Sequence[Layer]) -> list[Layer]:
    """The slices of one variable are judged together."""
    classes: dict[str, Floats | None] = {}
    for layer in layers:
        known = classes.get(variable := variable_of(layer.name), np.empty(0))
        found = None if known is None else classes_of(layer)
        classes[variable] = None if known is None or found is None else np.union1d(known, found)
    kinds = {
        variable: found is not None and suggests_classes(variable, found, from_values=True)
        for variable, found in classes.items()
    }
    return [replace(layer, categorical=kinds[variable_of(layer.name)]) for layer in layers]


def require_classes(layer: Layer) -> None:
    if classes_of(layer) is None:
        raise InputError(
            f"Layer “{layer.name}” cannot be categorical: classes are at most {MAX_CLASSES} whole "
            "numbers. Make it continuous, or reclassify it."
        )


def align(layers: Sequence[Layer], like: str | None = None) -> tuple[Stack, list[str]]:
    """Put layers on the grid of `like`, or the one that most share, or the finest of those."""
    layers = sorted(layers, key=lambda layer: layer.name)
    keys = Counter(name_key(layer.name) for layer in layers)
    if repeated := sorted({one.name for one in layers if keys[name_key(one.name)] > 1}):
        raise InputError(
            f"Several layers are named {listing(repeated)}. Rename one, or leave it out: present "
            "and future layers belong in separate folders."
        )
    layers, notes = _share_crs(layers)
    groups: list[list[Layer]] = []
    for layer in layers:
        group = next((group for group in groups if group[0].grid.matches(layer.grid)), None)
        groups.append([layer]) if group is None else group.append(layer)
    variables = [list(dict.fromkeys(variable_of(one.name) for one in group)) for group in groups]
    if like:
        named = bind([like], chain(*variables), "layer", "Choose the grid of one of them.")[like]
        chosen = next(index for index, names in enumerate(variables) if named in names)
    else:
        merits = [
            (len(v), -typical_cell_area(g[0].grid)) for v, g in zip(variables, groups, strict=True)
        ]
        chosen = merits.index(max(merits))
    main = groups[chosen]
    grid = main[0].grid
    if warped := [name for names in variables for name in names if name not in variables[chosen]]:
        notes.append(
            f"{listing(warped)} did not share the grid of “{main[0].name}” ({grid.width:,} × "
            f"{grid.height:,} cells) and {'was' if len(warped) == 1 else 'were'} warped onto it."
        )
    return Stack(layers, grid), notes


def _share_crs(layers: list[Layer]) -> tuple[list[Layer], list[str]]:
    placed = [layer for layer in layers if layer.grid.crs is not None]
    shared, notes = [], []
    for layer in layers:
        if layer.grid.crs is None and placed:
            twins = (
                other.grid.crs for other in placed if other.grid.covers_same_ground(layer.grid)
            )
            if (crs := next(twins, None)) is None:
                raise InputError(
                    f"Layer “{layer.name}” has no CRS, and its bounds differ from the other "
                    "layers'. Assign its CRS in your GIS, and export it again."
                )
            notes.append(
                f"Layer “{layer.name}” has no CRS. Its bounds agree with the other layers', so "
                f"theirs, {crs_label(crs)}, was taken."
            )
            layer = replace(layer, grid=replace(layer.grid, crs=crs))
        shared.append(layer)
    return shared, notes
