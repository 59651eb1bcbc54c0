"""Layers from any kind of file. What GDAL cannot read in place is converted in a scratch folder."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp

from rangecast.errors import InputError
from rangecast.geo.reading import Layer
from rangecast.intake.formats import archives, ascii_grids
from rangecast.intake.formats.point_grids import rasterise
from rangecast.intake.formats.table_files import read_table, refusing_damage
from rangecast.intake.layers import read_layers, with_suggested_kinds

SUFFIXES = (".tif", ".tiff", ".gtiff", ".geotiff", ".asc", ".grd", ".nc", ".nc4")
_GDAL = re.compile(rb"II[*+]\0|MM\0[*+]|(\xef\xbb\xbf)?\s*(ncols|nrows|\[general\])\s", re.I)
_NETCDF = re.compile(rb"CDF[\1\2\5]|\x89HDF")
# Not .aux.xml, .ovr or .msk, through which GDAL would open any format.
_COMPANIONS = (".prj", ".gri", ".tfw")


def layer_files(paths: Sequence[Path]) -> list[Path]:
    """The files given, and the rasters in the folders given."""
    files = []
    for path in paths:
        found = [path.with_suffix(".grd") if path.suffix.lower() == ".gri" else path]
        if path.is_dir():
            visible = [file for file in sorted(path.iterdir()) if not file.name.startswith(".")]
            found = [file for file in visible if file.suffix.lower() in SUFFIXES]
            # A zip beside rasters is most often what they came in.
            found = found or [f for f in visible if f.suffix.lower() == ".zip" and holds_layers(f)]
        if not found:
            raise InputError(f"The folder “{path}” holds no rasters. Choose one that does.")
        files.extend(found)
    return list({file.resolve(): file for file in files}.values())


def _start(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check the path.")
    with path.open("rb") as file:
        return file.read(64)


def holds_layers(path: Path, label: str | None = None) -> bool:
    """Whether it is a raster, or a zip of them, and not a table."""
    start, label = _start(path), label or path.name
    if not start.startswith(b"PK\3\4"):
        return bool(_GDAL.match(start) or _NETCDF.match(start)) or label.lower().endswith(SUFFIXES)
    with refusing_damage(label), archives.open_zip(path, label) as archive:
        return bool(archives.members(archive, *SUFFIXES))


@cache
def _lasting_scratch() -> TemporaryDirectory[str]:
    """Removed when the program ends."""
    return TemporaryDirectory(prefix="rangecast-")


def open_layers(paths: Sequence[Path]) -> list[Layer]:
    """Every layer in these files and folders, with its suggested kind."""
    return with_suggested_kinds([one for file in layer_files(paths) for one in layers_in(file)])


def layers_in(path: Path, label: str | None = None, scratch: Path | None = None) -> list[Layer]:
    label, start = label or path.name, _start(path)

    def folder() -> Path:
        return Path(mkdtemp(dir=scratch or _lasting_scratch().name))

    if _NETCDF.match(start):
        from rangecast.intake.formats.netcdf import netcdf_layers

        return as_layers(netcdf_layers(path, label, folder()))
    if not holds_layers(path, label):
        return as_layers(rasterise(read_table(path, label), folder()))
    if ascii_grids.SIGNATURE.match(start):
        return read_layers(ascii_grids.sound_grid(path, label, folder), label)
    if not start.startswith(b"PK\3\4"):
        return read_layers(path, label)
    layers = []
    with refusing_damage(label), archives.open_zip(path, label) as archive:
        for member in archives.members(archive, *SUFFIXES):
            name = PurePosixPath(member.replace("\\", "/"))
            copy = archives.extract(
                archive, member, folder() / f"layer{name.suffix.lower()}", *_COMPANIONS
            )
            if _start(copy).startswith(b"PK"):
                raise zipfile.BadZipFile
            layers += layers_in(copy, name.name, copy.parent)
    return layers


def as_layers(written: Sequence[tuple[str, Path]]) -> list[Layer]:
    return [replace(read_layers(path)[0], name=name, tiled=True) for name, path in written]
