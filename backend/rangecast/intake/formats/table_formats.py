"""The registry of table formats that a file's first bytes reveal. Any other is taken for text."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from rangecast.intake.formats import shapefiles, vectors, workbooks
from rangecast.intake.formats.store import Sheet, TableSource


@dataclass(frozen=True)
class TableFormat:
    start: bytes
    """A pattern that the file's first bytes match."""
    suffix: str
    """Only for finding such a file in a zip."""
    read: Callable[[TableSource], Sheet]


def _geopackage(file: TableSource) -> Sheet:
    # GDAL goes by the name too, and reads some names as instructions.
    copy = shutil.copyfile(file.path, Path(file.scratch, f"{uuid4().hex}.gpkg"))
    return vectors.read_gis_file(copy, file.label, file.sheet, "GeoPackage")


def _shapefile(file: TableSource) -> Sheet:
    shapefiles.require_whole(file.path.resolve(), file.label)
    return vectors.read_gis_file(file.path.resolve(), file.label, None, "shapefile")


TABLE_FORMATS = (
    TableFormat(rb"\xd0\xcf\x11\xe0", ".xls", workbooks.read_workbook),
    TableFormat(rb"PAR1", ".parquet", vectors.read_parquet),
    TableFormat(rb"SQLite format 3\0", ".gpkg", _geopackage),
    TableFormat(re.escape(vectors.SHAPEFILE_SIGNATURE), ".shp", _shapefile),
    TableFormat(rb"(\xef\xbb\xbf)?\s*\{", ".geojson", vectors.read_geojson),
)
