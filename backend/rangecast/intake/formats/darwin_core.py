"""Darwin Core Archives, read as their `meta.xml` says."""

import posixpath
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rangecast.errors import InputError
from rangecast.intake.formats.delimited import Dialect, batches
from rangecast.intake.formats.store import Batch, Sheet, refuse_width, sheet_of
from rangecast.intake.tables import About, Table

FORMAT = "Darwin Core Archive"
_KEY = "core id"
_MAX_META_BYTES = 10**7


def read_archive(
    archive: zipfile.ZipFile, meta: str, label: str, as_table: Callable[[Sheet], Table]
) -> Sheet:
    """The occurrences, which may be the core or an extension of events or taxa."""
    try:
        with archive.open(meta) as file:
            root = ElementTree.fromstring(file.read(_MAX_META_BYTES))
        (core,) = root.findall("{*}core")
        tables = [core, *root.findall("{*}extension")]
        found = next((t for t in tables if t.get("rowType", "").endswith("/Occurrence")), None)
        if found is None:
            raise InputError(
                f"“{label}” is a {FORMAT} without occurrences: its core is "
                f"“{_term(core.get('rowType', ''))[:60]}”. Download the occurrences instead."
            )
        sheet = partial(_sheet, archive, posixpath.dirname(meta), label)
        if found is core:
            return sheet(core, None)
        events, occurrences = as_table(sheet(core, "id")), as_table(sheet(found, "coreid"))
    except (ElementTree.ParseError, ValueError, LookupError):
        raise InputError(
            f"The meta.xml of “{label}” does not describe its files. Download the archive again."
        ) from None
    events = _with_ancestors(events)
    owner = _row_of(occurrences.cells(_KEY), events.cells(_KEY))

    def inherited(name: str) -> pa.Array:
        theirs = events.cells(name).take(owner)
        if name not in occurrences.columns:
            return theirs
        return pc.if_else(occurrences.where(name, bool), occurrences.cells(name), theirs)

    joined = occurrences.extended({name: partial(inherited, name) for name in events.columns})
    return sheet_of(replace(joined, about=About(format=FORMAT)))


def _row_of(keys: pa.Array, among: pa.Array) -> pa.Array:
    """Identifiers are exact: 1a and 1A, or 1 and 01, are different events."""
    keys, among = pc.utf8_trim_whitespace(keys), pc.utf8_trim_whitespace(among)
    return pc.index_in(pc.if_else(pc.equal(keys, ""), None, keys), among, skip_nulls=True)


def _with_ancestors(events: Table) -> Table:
    """An empty cell takes that of the nearest event above it that has one."""
    if "parentEventID" not in events.columns:
        return events
    keys = [name for name in ("eventID", _KEY) if name in events.columns]
    found = [_row_of(events.cells("parentEventID"), events.cells(name)) for name in keys]
    own, parent = np.arange(len(events)), np.asarray(pc.coalesce(*found).fill_null(-1))

    @cache
    def filled(name: str) -> pa.Array:
        source = np.where(events.where(name, bool) | (parent < 0), own, parent)
        # Each round doubles the reach, and a circle of parents cannot hold it up.
        for _ in range(5):
            source = source[source]
        return events.cells(name).take(source)

    return events.extended({n: partial(filled, n) for n in events.columns if n not in keys})


def _term(uri: str) -> str:
    return uri.rpartition("/")[2]


def _sheet(
    archive: zipfile.ZipFile, folder: str, label: str, table: Element, key: str | None
) -> Sheet:
    # The column's place, and what stands in for an empty cell.
    fields: dict[str, tuple[int | None, str]] = {}
    if key:
        fields[_KEY] = int(table.findall(f"{{*}}{key}")[0].attrib["index"]), ""
    for field in table.findall("{*}field"):
        index = int(field.attrib["index"]) if "index" in field.attrib else None
        fields.setdefault(_term(field.attrib["term"]), (index, field.get("default", "")))
    separator = table.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    quote = table.get("fieldsEnclosedBy", '"') or None
    encoding, skipped = table.get("encoding", "UTF-8"), int(table.get("ignoreHeaderLines", 0))
    places = table.findall("{*}files/{*}location")
    files = [
        archive.getinfo(posixpath.join(folder, (place.text or "").strip())) for place in places
    ]
    with archive.open(files[0]) as file:
        # Files may have columns that are not described.
        written = file.readline(2**20).decode(encoding, "replace").count(separator) + 1
    indices = [index for index, _ in fields.values() if index is not None]
    refuse_width(width := max(written, max(indices) + 1), label)
    if (
        min(indices) < 0
        or not (separator + (quote or '"')).isascii()
        or len(separator + (quote or '"')) != 2
    ):
        raise ValueError("the dialect cannot be read")

    def filled(cells: pa.Array, default: str) -> pa.Array:
        return pc.if_else(pc.equal(cells, ""), default, cells) if default else cells

    def described() -> Iterator[Batch]:
        dialect, done = Dialect(encoding, separator, quote, width), 0
        for member in files:
            offset = done
            for rows, columns in batches(partial(archive.open, member), dialect, skipped, label):
                done = offset + int(rows.max(initial=0))
                yield (
                    rows + offset,
                    [
                        pa.repeat(default, len(rows))
                        if at is None
                        else filled(columns[at], default)
                        for at, default in fields.values()
                    ],
                )

    return Sheet(list(fields), described(), About(format=FORMAT))
