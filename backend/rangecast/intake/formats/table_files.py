"""Reading a table from any kind of file. The kind is told from its content, not from its name."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from uuid import uuid4

import pyarrow as pa

from rangecast.errors import InputError
from rangecast.intake.checksums import checksum
from rangecast.intake.formats import archives, darwin_core, vectors, workbooks
from rangecast.intake.formats.choosing import choose_table
from rangecast.intake.formats.delimited import Opener, QuotesMatter, read_delimited
from rangecast.intake.formats.store import Sheet, TableSource, open_table, sheet_of, store
from rangecast.intake.formats.table_formats import TABLE_FORMATS
from rangecast.intake.tables import Table, stacked

MAX_BYTES = 20 * 10**9
_TEXT = (".csv", ".tsv", ".txt", ".tab")
_ZIPPED_WORKBOOKS = (".xlsx", ".ods")
_OTHER = (*_ZIPPED_WORKBOOKS, *(known.suffix for known in TABLE_FORMATS))
_ABOUT_THE_DATA = re.compile("readme|citation|rights|terms|licen[cs]e|codes|metadata", re.I)
_MOST_TABLES = 200


def read_table(path: Path, label: str | None = None, sheet: str | None = None) -> Table:
    label = label or path.name
    with TemporaryDirectory(prefix="rangecast-") as scratch:
        import_table(path, label, sheet, target := Path(scratch, "table.parquet"))
        return open_table(target, label)


def import_table(path: Path, label: str, sheet: str | None, target: Path) -> None:
    """Write the file's table where `open_table` can read it."""
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"“{label}” is over {MAX_BYTES // 10**9} GB. Remove unused columns or rows."
        )
    digest = checksum(path)
    with TemporaryDirectory(dir=target.parent) as scratch, refusing_damage(label):
        for quoted in (False, True):
            try:
                with _Import(label, sheet, Path(scratch), quoted).opened(path) as found:
                    about = found.about.model_copy(update={"sha256": digest})
                    return store(replace(found, about=about), label, target)
            except QuotesMatter:
                continue
    raise InputError(f"“{label}” has a row that is broken over two lines. Download it again.")


@contextmanager
def refusing_damage(label: str) -> Iterator[None]:
    try:
        yield
    except (*archives.DAMAGE, pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeError):
        raise InputError(
            f"“{label}” is damaged or cut short. Download or export it again."
        ) from None


@dataclass(frozen=True)
class _Import:
    label: str
    wanted: str | None
    scratch: Path
    quoted: bool

    @contextmanager
    def opened(self, path: Path) -> Iterator[Sheet]:
        if not _start(path).startswith(b"PK\3\4"):
            yield self._single(path)
            return
        with archives.open_zip(path, self.label) as archive:
            if any(n.startswith("xl/workbook.") or n == "mimetype" for n in archive.namelist()):
                workbooks.refuse_huge_sheets(archive, self.label)
                workbooks.refuse_unknown_merges(archive, self.label)
                yield workbooks.read_workbook(self._source(path))
                return
            with self._in_zip(archive) as sheet:
                cited = sheet.about.model_copy(update={"citations": _citations(archive)})
                yield replace(sheet, about=cited)

    def _single(self, path: Path) -> Sheet:
        start = _start(path)
        if start.startswith(b"\x1f\x8b"):
            return self._text(partial(archives.open_gzip, path, self.label))
        for known in TABLE_FORMATS:
            if re.match(known.start, start):
                return known.read(self._source(path))
        return self._text(lambda: path.open("rb"))

    def _source(self, path: Path) -> TableSource:
        return TableSource(path, self.label, self.wanted, self.scratch)

    def _text(self, opener: Opener) -> Sheet:
        return read_delimited(opener, self.label, quoted=self.quoted)

    @contextmanager
    def _in_zip(self, archive: zipfile.ZipFile) -> Iterator[Sheet]:
        metas = [
            n for n in archives.members(archive, "meta.xml") if PurePosixPath(n).stem == "meta"
        ]
        if metas and not self.wanted:
            yield darwin_core.read_archive(archive, metas[0], self.label, self._as_table)
            return
        listed = archives.members(archive, *_TEXT, *_OTHER)
        names = [n for n in listed if not _ABOUT_THE_DATA.search(PurePosixPath(n).stem)] or listed
        texts = {n: partial(archive.open, n) for n in names if n.lower().endswith(_TEXT)}
        ebird = [name for name in texts if PurePosixPath(name).name.startswith("ebd_")]
        if len(ebird) == 2 and not self.wanted:
            yield sheet_of(stacked([self._as_table(self._text(texts[name])) for name in ebird]))
            return
        peek = 1 < len(names) <= _MOST_TABLES and not self.wanted
        headers = {n: self._header(texts.get(n)) if peek else [] for n in names}
        if (name := choose_table(headers, self.wanted, "file", self.label)) in texts:
            yield self._text(texts[name])
            return
        suffix = PurePosixPath(name).suffix.lower()
        copy = archives.extract(
            archive, name, self._new_path(suffix), *vectors.SHAPEFILE_COMPANIONS
        )
        if _start(copy).startswith(b"PK") and suffix not in _ZIPPED_WORKBOOKS:
            raise zipfile.BadZipFile
        with replace(self, wanted=None).opened(copy) as sheet:
            yield sheet

    def _header(self, opener: Opener | None) -> list[str | None]:
        if opener is None:
            # A GIS file or a workbook is as likely to be meant as a table with coordinates.
            return ["x", "y"]
        try:
            return list(self._text(opener).header)
        except InputError:
            return []

    def _as_table(self, sheet: Sheet) -> Table:
        store(sheet, self.label, path := self._new_path(".parquet"))
        return open_table(path, self.label)

    def _new_path(self, suffix: str) -> Path:
        return self.scratch / f"{uuid4().hex}{suffix}"


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _citations(archive: zipfile.ZipFile) -> list[str]:
    lines: list[str] = []
    for name in archives.members(archive, "citations.txt", "recommended_citation.txt")[:2]:
        with archive.open(name) as file:
            lines += file.read(10**7).decode(errors="replace").splitlines()
    return [line.strip() for line in lines if line.strip()]
