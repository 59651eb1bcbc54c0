"""Records from several files: merged, and joined to a table of sites."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat

import numpy as np
import pandas as pd
import pyarrow as pa

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError, counted, listing
from rangecast.geo.crs import crs_text, parse_crs, transform
from rangecast.intake import ebird
from rangecast.intake.dates import Dates, read_dates, written_dates
from rangecast.intake.locating import place
from rangecast.intake.names import matches
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.records import Records, read_records
from rangecast.intake.roles import SITE, UNCERTAINTY, column_named
from rangecast.intake.tables import Table, looked_up, stacked, with_columns_of
from rangecast.spelling import name_key

# Finds the table that a `Source` names.
Finder = Callable[[str], Table]
# Unexplained zeros this scarce are stray reports of absence, not a picture of the landscape.
STRAY_ZERO_SHARE = 0.2
_COLUMN_OPTIONS = (
    "species_column",
    "response",
    "x_column",
    "y_column",
    "date_column",
    "effort_column",
)


def gather_records(first: Table, options: RecordOptions, find: Finder) -> Records:
    """Whatever their kinds. A run decides whether they may be modelled as one."""
    return together(read_parts(first, options, find), options)


def read_parts(
    first: Table, options: RecordOptions, find: Finder, responses: Sequence[str | None] = ()
) -> list[Records]:
    """Each file's records. `responses` name some files' own response columns."""
    tables, notes = [first, *map(find, options.also or [])], []
    if len(tables) > 1 and all(map(ebird.is_ebird, tables)):
        tables = [stacked(tables)]
    if options.join:
        sites = find(options.join)
        for index, table in enumerate(tables):
            tables[index], note = join_sites(table, sites, options.join_column)
            notes.append(note)
    parts = []
    for at, (table, response) in enumerate(
        zip(tables, chain(responses, repeat(None)), strict=False)
    ):
        own = _as_far_as_they_fit(options, table) if at else _for_the_first(options, tables)
        parts.append(
            read_records(table, own.model_copy(update={"response": response or own.response}))
        )
    return [replace(parts[0], notes=tuple(notes)), *parts[1:]]


def together(
    parts: Sequence[Records], options: RecordOptions, groups: Sequence[int] = ()
) -> Records:
    """Only files of one group can repeat each other's rows. By default all are of one."""
    return parts[0] if len(parts) == 1 else _merge(parts, options, groups or [0] * len(parts))


def row_offsets(parts: Sequence[Records]) -> Ints:
    """What `together` adds to each file's row numbers, and then the last row's."""
    return np.cumsum([0, *map(_last_row, parts)])


def _as_far_as_they_fit(options: RecordOptions, table: Table) -> RecordOptions:
    """Other files may name their columns otherwise."""
    absent = [
        option
        for option in _COLUMN_OPTIONS
        if (name := getattr(options, option)) and not matches(name, table.columns)
    ]
    # That the first file has no such column says nothing of this one.
    return options.model_copy(update=dict.fromkeys(absent))


def _for_the_first(options: RecordOptions, tables: Sequence[Table]) -> RecordOptions:
    """A survey's columns can be named whichever file comes first."""
    elsewhere = [
        option
        for option in ("response", "effort_column")
        if (name := getattr(options, option))
        and not matches(name, tables[0].columns)
        and any(matches(name, table.columns) for table in tables[1:])
    ]
    return options.model_copy(update=dict.fromkeys(elsewhere))


def join_sites(table: Table, sites: Table, column: str | None) -> tuple[Table, str]:
    remedy = "Name the column that identifies the site in both (--join-column)."
    if column is None:
        shared = [name for name in sites.columns if matches(name, table.columns)]
        named = [name for name in shared if re.fullmatch(SITE, name_key(name))]
        if len(keys := named or shared) != 1:
            common = f"the columns {listing(keys)}" if keys else "no column"
            raise InputError(f"“{table.label}” and “{sites.label}” share {common}. {remedy}")
        (column,) = keys
    key, site_key = table.find(column, remedy), sites.find(column, remedy)
    first = np.asarray(looked_up(sites, site_key, sites, site_key).fill_null(-1))
    if (repeated := (first >= 0) & (first != np.arange(len(sites)))).any():
        raise InputError(
            f"In “{sites.label}”, {sites.cite(site_key, repeated)} repeats an earlier site. A site "
            "table has one row for each."
        )
    found = looked_up(table, key, sites, site_key)
    if found.null_count == len(table):
        raise InputError(f"No “{key}” of “{table.label}” is in “{sites.label}”. {remedy}")
    added = [name for name in sites.columns if not matches(name, table.columns)]
    about = table.about.model_copy(
        update={"decimal_marks": table.about.decimal_marks | sites.about.decimal_marks}
        | ({} if table.about.axes else {"axes": sites.about.axes, "crs": sites.about.crs})
    )
    note = f"Joined {listing(added) or 'no new column'} from “{sites.label}” by “{key}”."
    if found.null_count:
        note += f" It lacks the site of {counted(found.null_count, 'row')}."
    return replace(with_columns_of(table, sites, added, found), about=about), note


def is_survey(records: Records) -> bool:
    return bool((~records.present).sum() >= max(1, STRAY_ZERO_SHARE * records.present.sum()))


def has_counted_zeros(records: Records) -> bool:
    """A survey that often counts one also often counts none. Sightings have only stray zeros."""
    zeros, ones = ((records.amounts == value).sum() for value in (0, 1))
    return bool(zeros >= max(1, STRAY_ZERO_SHARE * ones))


def _merge(parts: Sequence[Records], options: RecordOptions, groups: Sequence[int]) -> Records:
    first, surveys = parts[0], [part for part in parts if is_survey(part)]
    if any(part.awaits_species for part in parts):
        raise InputError(
            "Choose the species (--species) before merging a table that has a column for each."
        )
    if len({bool(part.classes) for part in parts}) > 1:
        raise InputError("Only some of the files hold classes, so they cannot be merged.")
    if unplaced := [part for part in parts if bool(part.axes) != bool(first.axes)]:
        raise InputError(
            f"Of “{first.table.label}” and “{unplaced[0].table.label}”, only one has coordinates, "
            "so they cannot be merged."
        )
    crs = place(first, options.crs, None).crs
    names = {name for part in parts if part.species_column for name in part.species}
    sole = options.species or (names.pop() if len(names) == 1 else "")
    species = None if options.species_column == NONE else _first(parts, "species_column")
    aligned = [
        _aligned(part, parts, species, sole, crs_text(crs) if crs else None, options)
        for part in parts
    ]

    table = stacked([part.table for part in aligned])
    offsets = row_offsets(parts)
    table = replace(
        table, rows=np.concatenate([p.rows + at for p, at in zip(parts, offsets, strict=False)])
    )
    classes = sorted({name for part in parts for name in part.classes})
    amounts_throughout = not any(part.response_type.startswith("presence") for part in parts)
    merged = replace(
        first,
        table=table,
        x=np.concatenate([part.x for part in aligned]),
        y=np.concatenate([part.y for part in aligned]),
        present=np.concatenate([part.present for part in parts]),
        amounts=np.concatenate(
            [
                np.searchsorted(classes, part.classes)[part.amounts.astype(int)]
                if part.classes
                else part.amounts
                for part in parts
            ],
            dtype=float,
        ),
        classes=classes,
        # Amounts can only be modelled if every file has them.
        response_type=first.response_type
        if amounts_throughout
        else "presence/absence"
        if surveys
        else "presence-only",
        crs=crs_text(crs) if crs else None,
        species_column=species,
        species_columns=[],
        date_column=_first(parts, "date_column"),
        dates_of_rows=partial(_dates_of_rows, parts, offsets),
        dropped=tuple(
            (reason, replace(lost, table=replace(lost.table, rows=lost.rows + offset)))
            for part, offset in zip(aligned, offsets, strict=False)
            for reason, lost in part.dropped
        ),
    )
    file = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    repeated = _in_an_earlier_file(merged, parts, file, np.array(groups)[file])
    return merged.without(repeated, "also in an earlier file")


def _first(parts: Sequence[Records], role: str) -> str | None:
    return next(filter(None, (getattr(part, role) for part in parts)), None)


def _last_row(part: Records) -> int:
    return max(int(one.rows.max(initial=0)) for one in (part, *(lost for _, lost in part.dropped)))


def _aligned(
    part: Records,
    parts: Sequence[Records],
    species: str | None,
    sole: str,
    crs: str | None,
    options: RecordOptions,
) -> Records:
    """In the first file's CRS, and with its names for the columns that have a role."""
    first, own = parts[0], place(part, options.crs, None).crs
    if (own is None) != (crs is None):
        raise InputError(
            f"Of “{first.table.label}” and “{part.table.label}”, only one has a known CRS. Give "
            "them the same coordinates, or save the other as a GeoPackage."
        )
    uncertainty = next(filter(None, (column_named(p.table, *UNCERTAINTY) for p in parts)), None)
    pairs = [
        (part.species_column, species),
        (column_named(part.table, *UNCERTAINTY), uncertainty),
        (part.effort_column, first.effort_column),
    ]
    if part.axes and first.axes:
        pairs += [(part.axes.x, first.axes.x), (part.axes.y, first.axes.y)]
    table = part.table.renamed({old: new for old, new in pairs if old and new})
    if species and not part.species_column:
        name = part.response if part.species_columns else sole
        table = table.extended({species: lambda: pa.repeat(name, len(part))})

    def moved(records: Records) -> Records:
        xy: tuple[Floats, Floats] = records.x, records.y
        x, y = transform(*xy, own, parse_crs(crs)) if own and crs else xy
        return replace(records, x=x, y=y)

    dropped = tuple((reason, moved(lost)) for reason, lost in part.dropped)
    return replace(moved(part), table=table, dropped=dropped)


def _dates_of_rows(parts: Sequence[Records], offsets: Ints, rows: Ints) -> Dates:
    start, end = np.full((2, len(rows)), np.nan)
    for part, offset, last in zip(parts, offsets, offsets[1:], strict=False):
        if part.date_column and (own := (rows > offset) & (rows <= last)).any():
            dates = read_dates(part.table, part.date_column)
            at = np.searchsorted(part.rows, rows[own] - offset)
            start[own], end[own] = dates.start[at], dates.end[at]
    return Dates(start, end)


def _days(part: Records) -> Floats:
    """A number that records of the same date share."""
    if not part.date_column:
        return np.full(len(part), np.nan)
    try:
        return read_dates(part.table, part.date_column).middle
    except InputError:
        # Dates that nothing else needs must not stop a run, so they are compared as written.
        written = np.array(written_dates(part.table, part.date_column).to_pylist(), dtype=object)
        return pd.util.hash_array(written).astype(float)


def _in_an_earlier_file(
    records: Records, parts: Sequence[Records], file: Ints, group: Ints
) -> Bools:
    if not records.axes:
        return np.zeros(len(records), dtype=bool)
    facts = {"x": records.x.round(5), "y": records.y.round(5), "present": records.present}
    frame = pd.DataFrame(facts | {"species": records.names[0], "file": file, "group": group})
    frame["day"] = np.concatenate([_days(part) for part in parts])
    tallied = records.response_type in ("counts", "continuous") and has_counted_zeros(records)
    if tallied:
        frame["amount"] = records.amounts
    same = frame.groupby([name for name in frame.columns if name != "file"], dropna=False)["file"]
    # Undated visits to a site mostly agree on zeros, so dropping those would raise the mean.
    return np.asarray((same.transform("min") < file) & ~(tallied & frame["day"].isna()))
