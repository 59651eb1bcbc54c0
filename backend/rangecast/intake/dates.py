"""Dates as spans of decimal years, which hold a day, a season of fieldwork or an ice age alike."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.intake.numbers import MISSING
from rangecast.intake.roles import BEFORE_PRESENT, column_named
from rangecast.intake.tables import Table
from rangecast.spelling import name_key

PRESENT = 1950
DAYS_PER_YEAR = 365.25
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_AGE = re.compile(r"(?i:(?<![a-z])(ages?|bp|ka|kyr|kya|ma|mya|c14|14c)(?![a-z]))|[a-z](Age|BP)")
_YEARS_SINCE_PRESENT = 100
_CLOCK = r"[T, ] *\d{1,2}:\d\d[^/]*"
_SPREADSHEET_EPOCH = date(1899, 12, 30)

# From its first instant to the one after its last.
Span = tuple[float, float]


@dataclass(frozen=True)
class Dates:
    """NaN where a row has none."""

    start: Floats
    end: Floats

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2

    def take(self, rows: Ints | Bools) -> "Dates":
        return Dates(self.start[rows], self.end[rows])


def _span(year: int, month: int | None = None, day: int | None = None) -> Span | None:
    if month is None:
        return year, year + 1
    # Any year of the same length will do, and `date` knows only those from 1 to 9999.
    like = 2000 if calendar.isleap(year) else 2001
    try:
        first = date(like, month, 1 if day is None else day).timetuple().tm_yday - 1
    except ValueError:
        return None
    days, length = calendar.monthrange(like, month)[1] if day is None else 1, 365 + (like == 2000)
    return year + first / length, year + (first + days) / length


def month_of(years: Floats) -> Ints:
    """From 0 for January."""
    whole = np.floor(years)
    leap = (whole % 4 == 0) & ((whole % 100 != 0) | (whole % 400 == 0))
    day = (years - whole) * (365 + leap) + 1e-6
    starts = [date(2001, month, 1).timetuple().tm_yday - 1 for month in range(1, 13)]
    return np.asarray(np.searchsorted(starts, day - (leap & (day >= 59)), "right") - 1)


def period_span(text: str) -> Span:
    if (span := read_period(text)) is None:
        raise InputError(f"“{text[:40]}” is no date. Write 2015, 2015-06, 2015-06-30 or 21000BP.")
    return span


def read_period(text: str) -> Span | None:
    """`2015`, `2015-06`, `2015-06-30`, `-8000` or `21000BP`."""
    if found := re.fullmatch(r"(\d{1,9}) ?BP", text, re.I):
        return _span(PRESENT - int(found[1]))
    if found := re.fullmatch(r"(-?\d{1,9})(?:-(\d\d?)(?:-(\d\d?))?)?", text):
        return _span(*(int(part) for part in found.groups() if part))
    return None


def _readings(text: str) -> tuple[Span | None, Span | None]:
    """What the text means if days come first, and if months do."""
    text = re.sub(r"^(\d{4}) ?- ?([12]\d{3})$", r"\1/\2", text.casefold().strip(" '."))
    text = re.sub(r"^((?:1[89]|20)\d\d)(0[1-9]|1[0-2])$", r"\1-\2", text)
    # Collectors' labels give the month in Roman numerals.
    text = re.sub("[a-z]+", lambda w: _MONTHS[_ROMAN.index(w[0])] if w[0] in _ROMAN else w[0], text)
    if found := re.fullmatch(r"(\d{4}(?:-\d\d){0,2}) ?[/–] ?(\d\d(?:\d\d)?(?:-\d\d){0,2})", text):
        # The end of an interval may leave out what it shares with the start.
        start, end = found.groups()
        shared = "" if re.match(r"\d{4}", end) else start[: max(0, len(start) - len(end))]
        first, last = read_period(start), read_period(shared + end)
        if "-" in start or len(end) > 2:
            whole = (first[0], last[1]) if first and last and first[0] < last[1] else None
            return whole, whole
    if found := re.fullmatch(r"(\d{5})(\.\d+)?", text):
        text = str(_SPREADSHEET_EPOCH + timedelta(int(found[1])))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    if re.fullmatch(r"-\d+|\d+ ?bp", text):
        return read_period(text), read_period(text)
    numbers = re.findall(r"\d{1,9}", text)
    named = [_MONTHS.index(w[:3]) + 1 for w in re.findall("[a-z]{3,}", text) if w[:3] in _MONTHS]
    years = [number for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) != 4]
    if len(years) != 1 or len(named + rest) > 2 or (not named and re.search("[a-z]", text)):
        return None, None
    # Some databases write an unknown month or day as 00.
    year, parts = int(years[0]), [part or None for part in named + rest]
    if named or len(parts) < 2 or numbers[0] == years[0]:
        return _span(year, *parts), _span(year, *parts)
    return _span(year, *parts[::-1]), _span(year, *parts)


def read_dates(table: Table, column: str) -> Dates:
    if re.fullmatch(BEFORE_PRESENT, name_key(column)):
        return _before_present(table, column)
    if _AGE.search(column) and (bare := ~np.isnan(table.numbers(column)[0])).any():
        raise InputError(
            f"{table.cite(column, bare)} is an age in an unknown unit. If ages are years before "
            "1950, call the column age_bp."
        )
    dates = _read(table, column, written_dates(table, column))
    if (year := column_named(table, "year")) and year != column and np.isnan(dates.start).any():
        coarse = _read(table, year, written_dates(table, year))
        return Dates(
            *np.where(np.isnan(dates.start), [coarse.start, coarse.end], [dates.start, dates.end])
        )
    return dates


def _before_present(table: Table, column: str) -> Dates:
    """Some count back with negative numbers. Either way, years since 1950 have the other sign."""
    ages = table.numbers(column)[0]
    back, forth = ages < -_YEARS_SINCE_PRESENT, ages > _YEARS_SINCE_PRESENT
    if back.any() and forth.any():
        raise InputError(
            f"{table.cite(column, back if back.sum() <= forth.sum() else forth)} has another sign "
            "than the other ages. Write them all as years before 1950, or leave it empty."
        )
    negative = back.any() or not (forth.any() or (ages > 0).sum() >= (ages < 0).sum())
    years = PRESENT + (ages if negative else -ages)
    return Dates(years, years + 1)


def written_dates(table: Table, column: str) -> pa.Array:
    """Without times of day, and with the month and day that a column of years has beside it."""
    if name_key(column) != "year":
        return pc.replace_substring_regex(table.cells(column), _CLOCK, "")
    names = [column]
    for part in ("month", "day"):
        if not (found := column_named(table, part)):
            break
        names.append(found)
    parts = [pa.array(table.text(name).str.removesuffix(".0"), pa.string()) for name in names]
    return pc.replace_substring_regex(pc.binary_join_element_wise(*parts, "-"), "^-.*|--.*|-$", "")


def _read(table: Table, column: str, cells: pa.Array) -> Dates:
    coded = cells.dictionary_encode()
    codes, texts = np.asarray(coded.indices), coded.dictionary.to_pylist()
    nothing = (np.nan, np.nan)
    spans = np.array([[one or nothing for one in _readings(text)] for text in texts]).reshape(
        -1, 2, 2
    )
    read = ~np.isnan(spans[:, :, 0])
    filled = np.array([text.strip().casefold() not in MISSING for text in texts], dtype=bool)
    unreadable = (filled & ~read.any(axis=1))[codes]
    if unreadable.sum() > filled[codes].sum() / 20:
        raise InputError(
            f"{table.cite(column, unreadable)} is not a date with a year of four digits. Write "
            "dates as 2024-06-30, or name another date column (--date-column)."
        )
    proven = (read & ~read[:, ::-1]).any(axis=0)
    doubtful = read.all(axis=1) & (spans[:, 0, 0] != spans[:, 1, 0])
    if doubtful.any() and proven.sum() != 1:
        # Dates with dots always have the day first.
        dotted = all("." in text for text, doubt in zip(texts, doubtful, strict=True) if doubt)
        if proven.all() or not dotted:
            raise InputError(
                f"{table.cite(column, doubtful[codes])} could have the day or the month first. "
                "Write dates as 2024-06-30."
            )
    order = int(proven[1] and not proven[0])
    chosen = np.where(read[:, [order]], spans[:, order], spans[:, 1 - order])
    return Dates(*chosen[codes].T)
