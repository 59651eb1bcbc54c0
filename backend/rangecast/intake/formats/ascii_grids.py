"""ASCII grids. GDAL reads any word in one as 0, and never counts its cells, so both come first."""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from rangecast.errors import InputError
from rangecast.intake.numbers import MISSING

SIGNATURE = re.compile(rb"(\xef\xbb\xbf)?\s*(ncols|nrows)\s", re.I)
_ENTRY = re.compile(
    rb"\s*(ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value)[ \t]+(\S+)", re.I
)
_NUMBER = re.compile(rb"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
_NOT_FINITE = re.compile(rb"\*+|[-+]?(nan|inf|1\.#\w+)", re.I)
_NO_DATA = b"nodata_value"
_BLOCK = 2**22


def sound_grid(path: Path, label: str, folder: Callable[[], Path]) -> Path:
    """The file itself, or a copy in which every missing cell holds the no-data number."""
    with path.open("rb") as file:
        start = file.read(4096)
    header: dict[bytes, bytes] = {}
    at = mark = 3 * start.startswith(b"\xef\xbb\xbf")
    while entry := _ENTRY.match(start, at):
        header[entry[1].lower()], at = entry[2], entry.end()
    width, height = header.get(b"ncols", b""), header.get(b"nrows", b"")
    if not all(side.isdigit() and len(side) < 10 for side in (width, height)):
        return path

    declared, count, words = header.get(_NO_DATA, b"-9999"), 0, set[bytes]()
    for block in _blocks(path, at):
        count += len(cells := block.split())
        if block.translate(None, b"0123456789+-.,eE \t\r\n") or b"-" in cells or b"." in cells:
            words |= {cell for cell in set(cells) if not _NUMBER.fullmatch(cell)}
        for word in sorted(words - {declared}):
            text = word[:40].decode(errors="replace")
            if text.casefold() not in MISSING and not _NOT_FINITE.fullmatch(word):
                raise InputError(f"“{label}” has “{text}” among its cells. Export it again.")
    if count != int(width) * int(height):
        raise InputError(
            f"“{label}” has {'more' if count > int(width) * int(height) else 'fewer'} cells than "
            f"its header says: {count:,}, for {int(width):,} × {int(height):,}. Export it again."
        )
    marker = declared if _NUMBER.fullmatch(declared) else b"-9999"
    if not (mark or words or marker != declared):
        return path

    with (copy := folder() / "layer.asc").open("wb") as out:
        out.writelines(b"%s %s\n" % pair for pair in (header | {_NO_DATA: marker}).items())
        for block in _blocks(path, at):
            out.write(b" ".join(marker if c in words else c for c in block.split()) + b"\n")
    for crs in (path.with_suffix(".prj"), path.with_suffix(".PRJ")):
        if crs.is_file():
            shutil.copyfile(crs, copy.with_suffix(".prj"))
    return copy


def _blocks(path: Path, start: int) -> Iterator[bytes]:
    """The text from `start` on, cut only between cells."""
    with path.open("rb") as file:
        file.seek(start)
        rest = b""
        while more := file.read(_BLOCK):
            block = rest + more
            cut = max(map(block.rfind, (b" ", b"\t", b"\n", b"\r"))) + 1 or len(block)
            rest = block[cut:]
            yield block[:cut]
        yield rest.removesuffix(b"\x1a")
