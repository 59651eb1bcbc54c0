"""Typed tables, with or without geometry: GeoJSON, GeoPackage, shapefiles and Parquet."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray
from shapely.errors import ShapelyError

from rangecast.errors import InputError
from rangecast.geo.crs import crs_text, parse_crs
from rangecast.intake.formats.archives import refuse_expansion
from rangecast.intake.formats.choosing import choose_table
from rangecast.intake.formats.store import (
    BATCH_CELLS,
    Batch,
    Sheet,
    TableSource,
    refuse_length,
    refuse_width,
)
from rangecast.intake.tables import GEOMETRY, POINT_COLUMNS, About

MAX_GEOJSON_BYTES = 500 * 10**6
SHAPEFILE_SIGNATURE = b"\0\0'\n"
SHAPEFILE_COMPANIONS = (".shx", ".dbf", ".prj", ".cpg")
_NONE, _POINT, _MULTIPOINT = -1, 0, 4

# Attributes, and each row's geometry if there is any.
Part = tuple[list[pa.Array], NDArray[np.object_] | None]


def read_geojson(source: TableSource) -> Sheet:
    """Not through GDAL, which would fetch a CRS that the file links to."""
    path, label = source.path, source.label
    if path.stat().st_size > MAX_GEOJSON_BYTES:
        raise InputError(f"“{label}” is over 500 MB of GeoJSON. Save it as a GeoPackage.")
    try:
        document = json.loads(path.read_bytes())
        single = document if document["type"] == "Feature" else {"geometry": document}
        features = document.get("features", [single])
        outlines = [feature["geometry"] for feature in features]
        shapes = np.array([outline and shapely.geometry.shape(outline) for outline in outlines])
        rows = [dict(feature.get("properties") or {}) for feature in features]
        crs = (document.get("crs") or {"properties": {"name": "EPSG:4326"}})["properties"]["name"]
        names = list(dict.fromkeys(name for row in rows for name in row))
        refuse_width(len(names), label)
        columns = [
            pa.array(["" if row.get(name) is None else str(row[name]) for row in rows], pa.string())
            for name in names
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ShapelyError):
        raise InputError(
            f"“{label}” is JSON, but not sound GeoJSON. Export it again from your GIS."
        ) from None
    return _sheet(names, [(columns, shapes)], "GeoJSON", str(crs), label)


def read_gis_file(path: Path, label: str, wanted: str | None, form: str) -> Sheet:
    """A file whose first bytes have shown it to be a GeoPackage or a shapefile."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        layers = pyogrio.list_layers(path).tolist()
        names = [name for name, kind in layers if kind] or [name for name, _ in layers]
        layer = choose_table({name: [] for name in names}, wanted, "layer", label)
        meta, table = pyogrio.read_arrow(path, layer)
    except (DataSourceError, DataLayerError, OSError, UnicodeError, pa.ArrowException):
        raise InputError(
            f"“{label}” is not a whole {form}. A shapefile needs its .shp, .shx, .dbf and .prj "
            "files together, in one zip."
        ) from None
    geometry = (meta["geometry_name"] or "wkb_geometry") if meta["geometry_type"] else None
    fields = [name for name in table.column_names if name != geometry]
    return _sheet(fields, _parts(table.to_batches(), fields, geometry), form, meta["crs"], label)


def read_parquet(source: TableSource) -> Sheet:
    path, label = source.path, source.label
    file = pq.ParquetFile(path)
    refuse_length(file.metadata.num_rows, label)
    refuse_width(file.metadata.num_columns, label)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    # Repeats cost Parquet next to nothing, so each cell counts as a byte besides.
    cells = file.metadata.num_rows * file.metadata.num_columns
    refuse_expansion(cells + sum(g.total_byte_size for g in groups), path.stat().st_size, label)
    geo = json.loads((file.metadata.metadata or {}).get(b"geo", "{}"))
    geometry, crs = geo.get("primary_column"), None
    if geometry and (crs := geo["columns"][geometry].get("crs", "EPSG:4326")):
        crs = crs if isinstance(crs, str) else json.dumps(crs)
    names = [n for n in file.schema_arrow.names if n != geometry and not n.startswith("__index_")]
    batches = file.iter_batches(max(1, BATCH_CELLS // (len(names) + 1)), use_threads=False)
    return _sheet(names, _parts(batches, names, geometry), "Parquet", crs, label)


def _parts(batches: Iterable[Any], names: list[str], geometry: str | None) -> Iterator[Part]:
    for batch in batches:
        shapes = None
        if geometry:
            shapes = shapely.from_wkb(np.asarray(batch.column(geometry)), on_invalid="ignore")
        yield [as_strings(batch.column(name)) for name in names], shapes


def as_strings(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        return pa.array(
            ["" if one is None else str(one) for one in values.to_pylist()], pa.string()
        )
    return pc.fill_null(values.cast(pa.string()), "")


def _sheet(
    names: list[str], parts: Iterable[Part], form: str, crs: str | None, label: str
) -> Sheet:
    parts = iter(parts)
    first = next(parts, None)
    shapes = first[1] if first else None
    points = shapes is not None and _are_points(shapes)
    added = () if shapes is None else POINT_COLUMNS if points else (GEOMETRY,)

    def batches() -> Iterator[Batch]:
        done = 0
        for columns, shapes in chain([first] if first else [], parts):
            rows = np.arange(len(columns[0] if shapes is None else shapes)) + done + 1
            done += len(rows)
            if shapes is None:
                yield rows, columns
            elif not points:
                outlines = shapely.to_wkb(shapely.force_2d(shapes), hex=True)
                yield rows, [*columns, as_strings(pa.array(outlines, pa.string()))]
            elif _are_points(shapes):
                owner, axes = _points(shapes)
                yield rows[owner], [*(column.take(owner) for column in columns), *axes]
            else:
                raise InputError(f"“{label}” mixes points with other shapes. Save them apart.")

    # GeoPackage's stand-ins for a missing CRS.
    stated = crs_text(parse_crs(crs)) if crs and "undefined" not in crs.lower() else None
    about = About(
        format=form,
        crs=stated,
        axes=POINT_COLUMNS if points else None,
        has_shapes=GEOMETRY in added,
    )
    return Sheet([*names, *added], batches(), about)


def _are_points(shapes: NDArray[np.object_]) -> bool:
    return bool(np.isin(shapely.get_type_id(shapes), (_NONE, _POINT, _MULTIPOINT)).all())


def _points(shapes: NDArray[np.object_]) -> tuple[NDArray[np.intp], list[pa.Array]]:
    """A row for each point of a multipoint, and one without coordinates where there is none."""
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    empty = np.setdiff1d(np.arange(len(shapes)), owner)
    owner, xy = np.append(owner, empty), np.vstack([xy, np.full((len(empty), 2), np.nan)])
    order = np.argsort(owner, kind="stable")
    return owner[order], [as_strings(pa.array(axis, from_pandas=True)) for axis in xy[order].T]
