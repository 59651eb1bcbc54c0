"""Species records, with an account of every row that is left out."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError, listing
from rangecast.intake import ebird, responses, roles
from rangecast.intake.coordinates import read_coordinates, with_written_points
from rangecast.intake.dates import Dates, read_dates
from rangecast.intake.names import bind, binomial, matches, species_keys
from rangecast.intake.options import NONE, RecordOptions
from rangecast.intake.predictors import candidate_columns
from rangecast.intake.responses import ResponseType
from rangecast.intake.roles import Axes
from rangecast.intake.species import unlabelled_column, with_genus
from rangecast.intake.tables import Table

OTHER_SPECIES = "another species"
_NO_SPECIES = re.compile(r"(?i)(background|bg|pseudo(.?absences?)?)\W?\d*")


@dataclass(frozen=True, eq=False)
class Records:
    """The rows still in use. `x` and `y` are NaN throughout where the file has no coordinates."""

    table: Table
    x: Floats
    y: Floats
    present: Bools
    amounts: Floats
    """The response's own values, or each row's place among `classes`."""
    axes: Axes | None = None
    crs: str | None = None
    """Where the file itself settles it."""
    response: str | None = None
    response_type: ResponseType = "presence-only"
    classes: list[str] = field(default_factory=list)
    species_column: str | None = None
    species_columns: list[str] = field(default_factory=list)
    date_column: str | None = None
    dates_of_rows: Callable[[Ints], Dates] | None = None
    """Of merged files, which each write dates in their own way: the dates of these row numbers."""
    effort_column: str | None = None
    offset_column: str | None = None
    """The effort, once it is known to be a model's offset."""
    dropped: tuple[tuple[str, "Records"], ...] = ()
    """Each reason for leaving rows out, with those rows."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.present)

    @property
    def rows(self) -> Ints:
        """Row numbers in the file."""
        return self.table.rows

    @property
    def left_out(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for reason, records in self.dropped:
            counts[reason] += len(records)
        return dict(counts)

    @property
    def read(self) -> int:
        return len(self) + sum(self.left_out.values())

    @property
    def role_columns(self) -> list[str | None]:
        axes = [self.axes.x, self.axes.y] if self.axes else []
        roles = self.species_column, self.date_column, self.response, self.offset_column
        return [*roles, *axes, *self.species_columns]

    def take(self, rows: Bools | Ints) -> "Records":
        """These rows alone, with no account of the others."""
        return replace(
            self,
            table=self.table.take(rows),
            x=self.x[rows],
            y=self.y[rows],
            present=self.present[rows],
            amounts=self.amounts[rows],
            dropped=(),
        )

    def without(self, rows: Bools, reason: str) -> "Records":
        if not rows.any():
            return self
        return replace(self.take(~rows), dropped=(*self.dropped, (reason, self.take(rows))))

    def efforts(self, column: str | None) -> Floats:
        return self.table.numbers(column)[0] if column else np.ones(len(self))

    def losses(self, hide: Collection[str] = ()) -> str:
        shown = {reason: count for reason, count in self.left_out.items() if reason not in hide}
        return "; ".join(f"{reason} ({count:,})" for reason, count in shown.items())

    def require_some(self) -> None:
        if not len(self):
            raise InputError(
                f"No row of “{self.table.label}” can be used ({self.losses()}). Correct the file, "
                "or the filters."
            )

    def predictor_columns(self) -> list[str]:
        """A download's columns describe its records, not their surroundings."""
        if roles.column_named(self.table, responses.OF_DOWNLOADS) or ebird.is_ebird(self.table):
            return []
        return candidate_columns(self.table, self.role_columns)

    def dates(self, purpose: str) -> Dates:
        if self.date_column is None:
            raise InputError(
                f"{purpose} needs dates, and “{self.table.label}” has no date column. Name it "
                "(--date-column)."
            )
        if self.dates_of_rows:
            return self.dates_of_rows(self.rows)
        return read_dates(self.table, self.date_column)

    @cached_property
    def _written(self) -> tuple[Ints, list[str]]:
        if self.species_column is None:
            return np.zeros(len(self), dtype=int), [""]
        return self.table.coded(self.species_column)

    @cached_property
    def names(self) -> tuple[Ints, list[str]]:
        """Each row's place among the species, whatever the case, author or subspecies."""
        codes, words = self._written
        groups: dict[str, list[int]] = {}
        for index, key in enumerate(species_keys(words)):
            groups.setdefault(key, []).append(index)
        species, names = np.zeros(len(words), dtype=int), []
        for number, (key, members) in enumerate(groups.items()):
            species[members] = number
            varied = len({words[index].casefold() for index in members}) > 1
            names.append(key.capitalize() if varied else words[members[0]])
        return species[codes], names

    @cached_property
    def species(self) -> dict[str, int]:
        """The number of presences of each named species, the commonest first."""
        if self.species_columns:
            found = [(c, responses.count_presences(self.table, c)) for c in self.species_columns]
        else:
            codes, words = self.names
            counts = np.bincount(codes[self.present], minlength=len(words)).tolist()
            found = [(word, count) for word, count in zip(words, counts, strict=True) if count]
        return {name: count for name, count in sorted(found, key=lambda one: -one[1]) if name}

    @property
    def awaits_species(self) -> bool:
        """Whether it is a wide table whose species has not been chosen."""
        return bool(self.species_columns) and self.response is None

    def choose_species(self, wanted: str | None) -> str | None:
        if self.response in self.species_columns:
            return self.response
        named = list(self.species) if self.awaits_species or self.species_column else []
        if wanted and named:
            # One subspecies, or a name without the author that the file gives.
            if not matches(wanted, named) and (exact := matches(wanted, self._written[1])):
                return exact[0]
            if fuller := [name for name in named if wanted.casefold() == binomial(name).casefold()]:
                return fuller[0]
            return bind([wanted], named, "species", "Choose one of them (--species).")[wanted]
        if len(named) > 1:
            pooled = ", or say that they are all one species (--species-column none)"
            raise InputError(
                f"“{self.table.label}” holds {len(named)} species: {listing(named)}. Choose one "
                f"(--species){pooled * bool(self.species_column)}."
            )
        return named[0] if named else wanted

    def of_species(self, name: str | None) -> "Records":
        """Zeros that name no species, or just say "background", count for every species."""
        if name is None or self.species_column is None or not self.species:
            return self
        codes, words = self.names if name in self.species else self._written
        spelt = np.array([word.casefold() for word in words])
        own, unnamed = ((spelt == one)[codes] for one in (name.casefold(), ""))
        general = np.array([bool(_NO_SPECIES.fullmatch(word)) for word in words])[codes]
        other = ~own & ~unnamed & ~(general & ~self.present)
        nameless = (unnamed & self.present)[~other]
        chosen = self.without(other, OTHER_SPECIES).without(nameless, "no species name")
        variants = sorted(
            word for word in chosen._written[1] if word and not _NO_SPECIES.fullmatch(word)
        )
        if len({word.casefold() for word in variants}) < 2:
            return chosen
        note = f"These names were taken as one species: {listing(variants, 12)}."
        return replace(chosen, notes=(*chosen.notes, note))


def _summary_rows(table: Table) -> Bools:
    """A spreadsheet's closing sums and means, which could pass for a place."""
    found = np.zeros(len(table), dtype=bool)
    foot = table.take(slice(max(0, len(table) - 3), None))
    for column in table.columns[:2]:
        cells = foot.text(column).str.fullmatch(r"(?i)(grand )?(totals?|sum|mean|average):?")
        # A column that says so higher up too means something else by it.
        if cells.any() and table.text(column).isin(foot.text(column)[cells]).sum() == cells.sum():
            found[len(table) - len(foot) :] |= cells.to_numpy(bool)
    return found


def read_records(table: Table, options: RecordOptions, *, as_it_stands: bool = False) -> Records:
    if table.about.has_shapes:
        raise InputError(
            f"“{table.label}” holds lines or polygons, and records are points. Use it as an area "
            "(--area), or export its points."
        )
    table, reasons = (table, {}) if as_it_stands else ebird.with_non_detections(table)
    table = with_written_points(table)
    axes = roles.find_axes(table, options)
    wide = responses.species_columns(table, options, axes)
    if not (wide or options.species_column or roles.find_species_column(table, options, None)):
        found = unlabelled_column(table, responses.other_columns(table, axes), options.species)
        options = options.model_copy(update={"species_column": found})
    column = responses.find_response(table, options, axes, wide)
    response = responses.read_response(table, column, options)
    present = response.values > -len(response.classes)
    species_column = None if wide else roles.find_species_column(table, options, column)
    if species_column:
        table = with_genus(table, species_column)
    if species_column and column is None and options.response != NONE:
        # As Maxent's files say it.
        present &= ~table.where(species_column, "background".__eq__)
    reasons["no value for the response"] = np.isnan(response.values)

    if not (wide or as_it_stands or response.classes):
        reasons["a presence with a count of 0"] = responses.counted_as_none(table, column) & present

    reasons = {"a row of totals": _summary_rows(table), **reasons}
    x = y = np.full(len(table), np.nan)
    if axes:
        x, y, unreadable = read_coordinates(table, axes)
        missing = np.isnan(x + y)
        reasons = {"unreadable coordinates": unreadable, "no coordinates": missing, **reasons}

    from_geometry = axes is not None and (axes.x, axes.y) == table.about.axes
    records = Records(
        table,
        x,
        y,
        present,
        response.values,
        axes,
        crs=table.about.crs if from_geometry and not options.crs else None,
        response=column,
        response_type=response.type,
        classes=response.classes,
        species_column=species_column,
        species_columns=wide,
        date_column=roles.find_date_column(table, options),
        effort_column=roles.find_effort_column(table, options),
    )
    kept = np.ones(len(table), dtype=bool)
    for reason, rows in reasons.items():
        records = records.without(rows[kept], reason)
        kept &= ~rows
    return records
