"""Telling how a file's rows were sampled, where the spec does not say."""

from collections.abc import Sequence

from rangecast.errors import InputError
from rangecast.intake import ebird
from rangecast.intake.combining import Finder, has_counted_zeros, is_survey, read_parts
from rangecast.intake.names import matches
from rangecast.intake.options import RecordOptions
from rangecast.intake.records import Records
from rangecast.intake.tables import Table
from rangecast.workflow.integration.settings import SourceSettings

SIGHTINGS, COUNTS, DETECTIONS = "presence_only", "counts", "presence_absence"
# Sightings are most often of one individual.
_MOST_SINGLES = 0.3


def kinds_of(
    parts: Sequence[Records], asked: Sequence[SourceSettings], options: RecordOptions
) -> tuple[list[str], list[str]]:
    """Each file's kind, and notes on those that the user should check."""
    pairs = list(zip(parts, asked, strict=True))
    kinds = [one.kind or _plain_kind(part, one, options) for part, one in pairs]
    beside_survey, notes = set(kinds) != {SIGHTINGS}, []
    for at, (part, one) in enumerate(pairs):
        column = f"“{part.response}” of “{part.table.label}”"
        if one.kind or options.response_type == "presence" or options.zeros == "ignore":
            continue
        if part.response_type == "continuous":
            notes.append(f"{column} holds fractions. Any above zero was taken as a presence.")
        if kinds[at] != SIGHTINGS or not _tallied(part, options):
            continue
        if beside_survey and (part.amounts == 1).mean() < _MOST_SINGLES:
            kinds[at] = COUNTS
            notes.append(
                f"{column} has no zeros but is seldom 1, so it was taken as a survey's counts. If "
                "the rows are sightings of groups, the map is wrong: set the source's kind, or "
                "model presence (--response-type presence)."
            )
        else:
            notes.append(
                f"{column} lacks a survey's zeros, so its rows were taken as sightings and its "
                "numbers ignored. If they are a survey's counts, set the source's kind, or say so "
                "(--response-type counts)."
            )
    return kinds, notes


def sampled_alike(parts: Sequence[Records], kinds: Sequence[str]) -> bool:
    """Counts that omit their zeros would raise the mean of those that keep them."""
    ways = zip(parts, kinds, strict=True)
    return len({(kind, kind == COUNTS and has_counted_zeros(part)) for part, kind in ways}) == 1


def kinds_differ(first: Table, options: RecordOptions, find: Finder) -> bool:
    """Whether a run that says nothing of it would integrate these files."""
    if not options.also:
        return False
    try:
        parts = read_parts(first, options, find)
    except InputError:
        # Such as an open question, which the preview and the run will raise.
        return False
    return not sampled_alike(parts, kinds_of(parts, [SourceSettings()] * len(parts), options)[0])


def _tallied(part: Records, options: RecordOptions) -> bool:
    return bool(
        part.response_type == "counts"
        and options.response_type != "presence"
        and part.amounts.max(initial=0) > 1
        and (part.table.about.format != ebird.FORMAT or options.response_type == "counts")
    )


def _plain_kind(part: Records, asked: SourceSettings, options: RecordOptions) -> str:
    if options.zeros == "ignore":
        return SIGHTINGS
    absences = options.zeros == "absence" and not part.present.all()
    named = asked.response or (options.response and matches(options.response, part.table.columns))
    told = absences or named or part.species_columns or options.response_type == "counts"
    if _tallied(part, options) and (told or has_counted_zeros(part)):
        return COUNTS
    return DETECTIONS if absences or is_survey(part) else SIGHTINGS
