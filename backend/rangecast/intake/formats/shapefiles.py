"""Checking that a shapefile is whole. GDAL reads what is left of one without complaint."""

import struct
from pathlib import Path

from rangecast.errors import InputError

_HEADER, _INDEX_ENTRY = 100, 8


def require_whole(path: Path, label: str) -> None:
    parts = {".shp": path}
    for end in (".shx", ".dbf"):
        found = [one for one in map(path.with_suffix, (end, end.upper())) if one.is_file()]
        if not found:
            raise InputError(
                f"“{label}” is not a whole shapefile: its {end} file is missing. A shapefile needs "
                "its .shp, .shx, .dbf and .prj files together, in one zip."
            )
        parts[end] = found[0]
    shapes = (parts[".shx"].stat().st_size - _HEADER) // _INDEX_ENTRY
    for end, part in parts.items():
        with part.open("rb") as file:
            start = file.read(32).ljust(32, b"\xff")
        if end == ".dbf":
            rows, header, width = struct.unpack_from("<IHH", start, 4)
            size = header + rows * width
        else:
            rows, size = shapes, 2 * struct.unpack_from(">I", start, 24)[0]
        if part.stat().st_size < size or rows != shapes:
            raise InputError(
                f"“{label}” is not a whole shapefile: its {end} file is cut short, or belongs to "
                "another. Download or export it again."
            )
