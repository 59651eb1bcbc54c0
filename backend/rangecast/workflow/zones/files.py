"""The tables as CSV, Excel and GeoPackage, and the outlines for a map."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from rangecast.errors import InputError
from rangecast.intake.export import (
    CSV,
    EXCEL,
    GEOJSON,
    write_named_shapes,
    write_table,
    write_workbook,
)
from rangecast.intake.zones import Zones
from rangecast.workflow.analyses.products import Attachment
from rangecast.workflow.analyses.publishing import remove_product
from rangecast.workflow.zones.figures import Figures
from rangecast.workflow.zones.settings import KIND

TABLE = Attachment(file="zones.csv", media_type=CSV, description="A row for each zone")
WORKBOOK = Attachment(file="zones.xlsx", media_type=EXCEL, description="Every table, for Excel")
PACKAGE = Attachment(
    file="zones.gpkg",
    media_type="application/geopackage+sqlite3",
    description="The zones and patches with their figures, for a GIS",
)
OUTLINES = Attachment(
    file="outlines.geojson", media_type=GEOJSON, description="Outlines, for drawing"
)
_DRAWN_CORNERS = 300_000


def write_files(
    zones: Zones, figures: Figures, notes: Sequence[str], folder: Path
) -> list[Attachment]:
    # To a square metre.
    each, totals, patches = (
        one.round(6) for one in (figures.zones, figures.totals, figures.patches)
    )
    write_table(each, folder / TABLE.file)
    sheets = {"Zones": each, "Totals": totals, "Unprotected patches": patches}
    write_workbook(sheets | {"Notes": pd.DataFrame({"note": notes})}, folder / WORKBOOK.file)
    points = shapely.points(patches[["longitude", "latitude"]].to_numpy(float))
    _write_layer(folder / PACKAGE.file, "zones", each, zones.shapes, "MultiPolygon")
    if len(patches):
        _write_layer(folder / PACKAGE.file, "patches", patches, points, "Point")
    names, shapes = [*zones.names, *patches["patch"]], [*_light(zones.shapes), *points]
    write_named_shapes(names, shapes, folder / OUTLINES.file)
    return [TABLE, WORKBOOK, PACKAGE, OUTLINES]


def _write_layer(
    path: Path, layer: str, rows: pd.DataFrame, shapes: Sequence[shapely.Geometry], kind: str
) -> None:
    from pyogrio.raw import write

    write(
        str(path),
        shapely.to_wkb(shapes),
        [rows[name].to_numpy() for name in rows],
        list(rows.columns),
        layer=layer,
        driver="GPKG",
        geometry_type=kind,
        crs="EPSG:4326",
        promote_to_multi=kind.startswith("Multi"),
    )


def _light(shapes: Sequence[shapely.Geometry]) -> list[shapely.Geometry]:
    """With few enough corners for a browser."""
    light = np.array(shapes, dtype=object)
    for tolerance in 1e-5 * 4.0 ** np.arange(6):
        if shapely.get_num_coordinates(light).sum() > _DRAWN_CORNERS:
            light = shapely.simplify(light, tolerance)
    return list(shapely.transform(light, lambda xy: xy.round(6)))


def _is_ours(result: Path) -> bool:
    """Whether the table at the top of a result is still a copy of the one in its zones folder."""
    top, own = result / TABLE.file, result / KIND / TABLE.file
    return top.is_file() and own.is_file() and filecmp.cmp(top, own, shallow=False)


def refuse_foreign_table(result: Path) -> None:
    if (top := result / TABLE.file).exists() and not _is_ours(result):
        raise InputError(
            f"“{top}” is in the way: it was edited, or no earlier count of zones wrote it. Move "
            "it, or choose another folder (--out)."
        )


def remove_zones(result: Path) -> None:
    if _is_ours(result):
        (result / TABLE.file).unlink()
    remove_product(result / KIND)
