"""Reading each file as a source, and deciding whether they are integrated."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError, counted, listing
from rangecast.geo.reading import Layer
from rangecast.intake import ebird
from rangecast.intake.combining import Finder, read_parts, row_offsets, together
from rangecast.intake.names import matches
from rangecast.intake.options import NONE
from rangecast.intake.records import Records
from rangecast.intake.roles import column_named
from rangecast.intake.tables import Table
from rangecast.intake.visits import LABEL, as_source
from rangecast.spelling import name_key
from rangecast.workflow.integration.kinds import (
    COUNTS,
    DETECTIONS,
    SIGHTINGS,
    kinds_of,
    sampled_alike,
)
from rangecast.workflow.integration.settings import KINDS, IntegrationSettings, SourceSettings
from rangecast.workflow.preparing.responses import UNCOUNTED_BIRDS, passes_for_effort, unused_effort
from rangecast.workflow.spec import Spec

_AREA = "(site|plot|survey)?area(km2|m2|ha)?"


@dataclass(frozen=True)
class Sources:
    """The files behind a study's records, whose rows are numbered on from file to file."""

    each: list[SourceSettings]
    """With nothing left to work out."""
    offsets: Ints
    exposure: Floats
    """By row number."""
    bias: list[Layer] = field(default_factory=list)

    @property
    def labels(self) -> list[str]:
        return [one.label or "" for one in self.each]

    @property
    def sighted(self) -> list[int]:
        return [at for at, one in enumerate(self.each) if one.kind == SIGHTINGS]

    @property
    def surveyed(self) -> bool:
        return len(self.sighted) < len(self.each)

    def of(self, records: Records) -> Ints:
        return np.searchsorted(self.offsets, records.rows) - 1

    def left_out(self, records: Records, source: int) -> dict[str, int]:
        counts: dict[str, int] = {}
        for reason, lost in records.dropped:
            if count := int((self.of(lost) == source).sum()):
                counts[reason] = counts.get(reason, 0) + count
        return counts


def read_sources(first: Table, spec: Spec, find: Finder) -> tuple[Records, Sources | None]:
    """All the records, and their sources unless they are merged into one."""
    settings, options = spec.integration, spec.records
    parts = read_parts(first, options, find, [one.response for one in settings.sources])
    visits = spec.fieldwork.visits
    if len(settings.sources) > len(parts) + bool(visits):
        raise InputError(
            f"The spec describes {counted(len(settings.sources), 'source')}, and the records come "
            f"from {counted(len(parts), 'file')}. Add the files, or correct integration.sources."
        )
    asked = [*settings.sources, *[SourceSettings()] * (len(parts) - len(settings.sources))]
    kinds, notes = kinds_of(parts, asked[: len(parts)], options)
    if sampled_alike(parts, kinds) if settings.integrate is None else not settings.integrate:
        _require_mergeable(parts, kinds, settings)
        if kinds[0] == COUNTS and options.effort_column != NONE:
            _require_same_effort(parts)
        return together(parts, options), None

    if visits:
        parts, kinds = [*parts, as_source(visits)], [*kinds, DETECTIONS]
        asked = [*asked, SourceSettings(label=LABEL, exposure_column=NONE)][: len(parts)]
    each = [
        _settled(part, one.model_copy(update={"kind": kind}), spec, set(kinds) != {SIGHTINGS})
        for part, one, kind in zip(parts, asked, kinds, strict=True)
    ]
    notes += [
        f"In “{part.table.label}”, {unused_effort(part.effort_column)}"
        for part, one, given in zip(parts, each, asked, strict=True)
        if part.effort_column
        and options.effort_column != NONE
        and one.kind != SIGHTINGS
        and (given.exposure_column, one.exposure_column) == (None, NONE)
    ]
    formats = (part.table.about.format for part in parts)
    notes += [UNCOUNTED_BIRDS] * ((COUNTS, ebird.FORMAT) in zip(kinds, formats, strict=True))
    labels = [one.label for one in each]
    each = [
        one.model_copy(update={"label": f"{one.label} {at}"})
        if labels.count(one.label) > 1
        else one
        for at, one in enumerate(each, 1)
    ]
    parts = [_usable(part, one) for part, one in zip(parts, each, strict=True)]
    offsets = row_offsets(parts)
    exposure = np.ones(offsets[-1] + 1)
    for part, one, offset in zip(parts, each, offsets, strict=False):
        exposure[part.rows + offset] = part.efforts(_column(one.exposure_column))
    # Only sightings repeat one another: two surveys of one site are two visits.
    groups = [-1 if kind == SIGHTINGS else at for at, kind in enumerate(kinds)]
    records = together(parts, options, groups)
    return replace(records, notes=(*records.notes, *notes)), Sources(each, offsets, exposure)


def _require_mergeable(parts: list[Records], kinds: list[str], asked: IntegrationSettings) -> None:
    if len(set(kinds)) > 1:
        named = "; ".join(
            f"“{part.table.label}”: {KINDS[kind].label.lower()}"
            for part, kind in zip(parts, kinds, strict=True)
        )
        raise InputError(
            f"The files are of different kinds ({named}). Pooling them would confuse their "
            "sampling: integrate them (--integrate), or model one."
        )
    usual = IntegrationSettings(integrate=asked.integrate)
    if changed := [
        str(about.title)
        for name, about in IntegrationSettings.model_fields.items()
        if getattr(asked, name) != getattr(usual, name)
    ]:
        raise InputError(
            f"These records are not integrated, so {listing(changed)} would do nothing. Integrate "
            "them (--integrate), or leave that out."
        )


def _require_same_effort(parts: list[Records]) -> None:
    if len({name_key(part.effort_column or "") for part in parts}) > 1:
        named = "; ".join(f"“{part.table.label}”: {part.effort_column or NONE}" for part in parts)
        raise InputError(
            f"The files record effort differently ({named}), so their counts may not be "
            "comparable. Give the columns one name and unit, integrate the files (--integrate), "
            "or ignore effort (--effort-column none)."
        )


def _column(name: str | None) -> str | None:
    return None if name == NONE else name


def _settled(part: Records, asked: SourceSettings, spec: Spec, surveyed: bool) -> SourceSettings:
    label, sighted = part.table.label, asked.kind == SIGHTINGS
    faults = {
        "has no coordinates, which an integrated model needs. Name their columns (--x-column, "
        "--y-column)": part.axes is None,
        "holds classes, which cannot be integrated. Choose one (--presence-class)": part.classes,
        "has no response column, so it is no survey. Name the column, or correct the source's "
        "kind": not sighted and part.response is None and not part.awaits_species,
        "holds fractions, so it is no count. Correct the source's kind": asked.kind == "counts"
        and (part.amounts % 1).any(),
        "is a survey, and bias terms are for sightings. Clear the source's bias": not sighted
        and (asked.bias_layers or asked.bias_field),
        "holds sightings, which have no area or effort. Clear that column of the source": sighted
        and _column(asked.exposure_column),
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise InputError(f"“{label}” {fault}.")
    column = _column(asked.exposure_column)
    if column:
        column = part.table.find(column, "Correct the source's area or effort column.")
    elif not sighted and asked.exposure_column is None:
        found = filter(None, [part.effort_column, column_named(part.table, _AREA)])
        wanted = spec.records.effort_column
        named = part.effort_column if wanted and matches(wanted, part.table.columns) else None
        column = named or next((one for one in found if passes_for_effort(part, one)), None)
        column = None if wanted == NONE else column
    usual_bias = list(filter(None, [spec.sampling.bias_layer])) * sighted
    return asked.model_copy(
        update={
            "label": asked.label or PurePath(label).stem or label,
            "response": None if part.species_columns else part.response or NONE,
            "exposure_column": column or NONE,
            "bias_layers": usual_bias if asked.bias_layers is None else asked.bias_layers,
            "bias_field": sighted and surveyed and spec.integration.field
            if asked.bias_field is None
            else asked.bias_field,
        }
    )


def _usable(part: Records, source: SourceSettings) -> Records:
    if source.kind == SIGHTINGS:
        part = part.without(~part.present, "a zero, not used")
    if source.kind != "counts":
        part = replace(part, amounts=part.present * 1.0)
    return part.without(~(part.efforts(_column(source.exposure_column)) > 0), "no area or effort")
