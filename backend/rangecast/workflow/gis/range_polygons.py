"""A range as polygons, in a GeoPackage and as GeoJSON."""

import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
from pydantic import ConfigDict, Field
from pyproj import CRS

from rangecast.errors import InputError, counted
from rangecast.geo.cog import cog_writer
from rangecast.geo.crs import WGS84
from rangecast.geo.patches import Patches, Shapes, patches_of
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.export import GEOJSON
from rangecast.intake.layers import read_layers
from rangecast.progress import SILENT, Progress
from rangecast.sdm.listing import Listing
from rangecast.sdm.options import Settings
from rangecast.workflow.analyses.products import Attachment, Product
from rangecast.workflow.results import outputs
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.wording import percent

# Memory follows the length of the outlines, not the size of the map.
MAX_EDGES = 2_000_000
_BYTES_PER_EDGE = 160
_INSIDE, _EXTRAPOLATED = 1, 2
_GEOPACKAGE = Attachment(
    file="range.gpkg",
    media_type="application/geopackage+sqlite3",
    description="The polygons, in the map's own CRS",
)
_GEOJSON = Attachment(
    file="range.geojson",
    media_type=GEOJSON,
    description="The polygons, in longitude and latitude",
)


class PolygonSettings(Settings):
    """The range as polygons."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"threshold": 0.5}]})
    threshold: float | None = Field(
        None, ge=0, le=1, title="Threshold", description="By default the run's own."
    )


def polygon_bytes(summary: Summary) -> int:
    """The most that the files take. A run without a map is refused."""
    if summary.map is None:
        raise InputError("This run has no map, so it has no range. Run it with layers.")
    return 2**20 + min(MAX_EDGES, 2 * summary.map.cells) * _BYTES_PER_EDGE


def write_polygons(
    result: Path,
    summary: Summary,
    asked: PolygonSettings,
    folder: Path,
    progress: Progress = SILENT,
) -> Product:
    polygon_bytes(summary)
    threshold = summary.threshold if asked.threshold is None else asked.threshold
    patches = _range_patches(result, threshold, folder, progress.part(0, 0.5, "Tracing the range"))
    (writing := progress.part(0.5, 1, "Writing polygons"))(0)
    crs, cells = patches.grid.crs, shapely.area(patches.outlines).round().astype(np.int64)
    km2 = patches.km2() if crs else np.full(len(cells), np.nan)
    order = np.argsort(-(km2 if crs else cells), kind="stable")
    fields = {
        "patch": np.arange(1, len(order) + 1),
        "species": np.full(len(order), summary.species, object),
        "km2": km2[order],
        "cells": cells[order],
        "extrapolated": patches.classes[order] == _EXTRAPOLATED,
        "threshold": np.full(len(order), threshold),
    }
    writing(0.3)
    _write(folder / _GEOPACKAGE.file, patches.in_own_crs()[order], fields, crs)
    writing(0.6)
    files, notes = [_GEOPACKAGE], []
    try:
        degrees = patches.in_degrees()[order]
    except ValueError:
        reason = "Part of the range lies off the globe" if crs else "The map has no CRS"
        notes.append(f"{reason}, so there is no GeoJSON, which is in longitude and latitude.")
    else:
        _write(folder / _GEOJSON.file, degrees, fields, WGS84, COORDINATE_PRECISION=7)
        files.append(_GEOJSON)
    product = _described(summary, threshold, fields, "km2" if crs else "cells")
    product = product.model_copy(update={"attachments": files, "notes": notes})
    product.write(folder)
    return product


def _range_patches(result: Path, threshold: float, folder: Path, progress: Progress) -> Patches:
    (suitability,) = read_layers(result / outputs.SUITABILITY.name)
    (applicability,) = read_layers(result / outputs.APPLICABILITY.name)
    layers = [replace(suitability, name="value"), replace(applicability, name="inside")]
    stack, edges = Stack(layers, suitability.grid), 0

    def classed(patch: Patch) -> Patch:
        kind = np.where(patch.values["inside"] < 0.5, _EXTRAPOLATED, _INSIDE)
        return Patch(patch.window, {"kind": kind * (patch.values["value"] >= threshold)})

    with TemporaryDirectory(dir=folder) as scratch:
        with cog_writer(path := Path(scratch, "kinds.tif"), stack, "kind", dtype="uint8") as write:
            for patch in stack.scan(classed, progress=progress, margin=1):
                wide = patch.values["kind"].astype(np.uint8)
                own = wide[1:-1, 1:-1]
                around = wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]
                edges += sum(int(((own > 0) & (own != next_)).sum()) for next_ in around)
                if edges > MAX_EDGES:
                    raise InputError(
                        f"The range's outline is over {MAX_EDGES:,} cell sides long, which is the "
                        "limit for polygons. Use range.tif, or map a smaller area or coarser cells."
                    )
                write(patch.window, np.ascontiguousarray(own))
        return patches_of(path, stack.grid)


def _write(
    path: Path, shapes: Shapes, fields: dict[str, Any], crs: CRS | None, **options: object
) -> None:
    from pyogrio.raw import write

    warnings.filterwarnings("ignore", "'crs' was not provided")
    write(
        str(path.resolve()),
        shapely.to_wkb(shapes),
        list(fields.values()),
        list(fields),
        layer="range",
        driver="GPKG" if path.suffix == ".gpkg" else "GeoJSON",
        geometry_type="Polygon" if path.suffix == ".gpkg" else "Unknown",
        crs=crs.to_wkt() if crs else None,
        layer_options=options,
        # Older GIS programs warn about the latest version.
        dataset_options={"VERSION": "1.2"} if path.suffix == ".gpkg" else None,
    )


def _described(summary: Summary, threshold: float, fields: dict[str, Any], size: str) -> Product:
    sizes, outside, unit = fields[size], fields["extrapolated"], size.replace("2", "²")
    where = f"At a threshold of {threshold:.3g}, in {summary.map.area if summary.map else ''}"
    if not len(sizes):
        return Product(headline=f"{where}, no cell is suitable, so the files hold no polygon.")
    parts = {"Like the training data": ~outside, "Extrapolated": outside}
    rows: list[dict[str, Any]] = [
        {"Part": name, "Polygons": int(own.sum()), unit: sizes[own].sum().item()}
        for name, own in parts.items()
    ]
    total = sizes.sum()
    return Product(
        headline=f"{where}, the range is {counted(len(sizes), 'polygon')} of "
        f"{f'{total:,.0f}' if total >= 100 else f'{total:.3g}'} {unit} in all, of which "
        f"{percent(sizes[outside].sum() / total)} is extrapolated.",
        tables=[
            Listing(
                id="polygons",
                title="Polygons",
                caption="A patch is split where it leaves the area of applicability.",
                rows=rows,
            )
        ],
    )
