"""What is said about proposed sites."""

from dataclasses import dataclass

from rangecast.arrays import Columns
from rangecast.errors import counted
from rangecast.workflow.fieldwork.access import Access
from rangecast.workflow.fieldwork.field_files import Site, about
from rangecast.workflow.fieldwork.settings import SurveySites
from rangecast.workflow.results.result import Result

_RARE_SHARE = 0.1


@dataclass(frozen=True)
class Distances:
    spacing: float
    away: float


def outlook_of(prediction: float, threshold: float) -> str:
    side = "suitable" if prediction >= threshold else "unsuitable"
    return f"Tests ground that the model calls {side}."


def gap_of(site: Columns, records: Columns, categorical: set[str]) -> str:
    """The way in which the records least resemble a site."""
    shares = {}
    for name, values in records.items():
        if name in categorical:
            shares[f"in its class of “{name}”"] = (values == site[name]).mean()
        else:
            shares[f"where “{name}” is this high"] = (values >= site[name]).mean()
            shares[f"where “{name}” is this low"] = (values <= site[name]).mean()
    where, share = min(shares.items(), key=lambda one: one[1])
    if share > _RARE_SHARE:
        return "It bears on many uncertain places like it."
    return (
        f"Only {max(share, 0.01):.0%} of the records are {where}."
        if share
        else f"No record is {where}."
    )


def headline_of(
    asked: SurveySites, result: Result, count: int, km: Distances, access: Access
) -> str:
    goal = f"find {about(result)}" if asked.goal == "find" else "improve the model"
    said = f"{counted(count, 'site')} to {goal}, at least {km.spacing:g} km apart"
    said += f" and {km.away:g} km from places already surveyed" * bool(km.away)
    said += f", {access.described}." if access.described else "."
    if count < asked.count:
        said += (
            f" Only {count:,} of the {asked.count:,} that you asked for fit. For more, allow "
            "shorter distances or more ground."
        )
    return said


def notes_of(
    asked: SurveySites, result: Result, sites: list[Site], side: int, cell_km: float
) -> list[str]:
    notes, summary = [], result.summary
    if (
        summary.fitness
        and asked.goal == "find"
        and summary.fitness.verdict("surveys") != "suitable"
    ):
        use = next(one for one in summary.fitness.uses if one.use == "surveys")
        notes.append(f"{use.label} with this model: {use.verdict_label.lower()} ({use.because}).")
    if outside := sum(one.extrapolated for one in sites):
        notes.append(
            f"At {outside:,} of the sites the model extrapolates: it has seen no such conditions, "
            "so its prediction there is a guess."
        )
    if asked.goal == "find" and (poor := sum(s.prediction < summary.threshold for s in sites)):
        notes.append(f"Suitable places ran out, so {poor:,} of the sites are below the threshold.")
    notes.append(
        f"Each site is the centre of a cell about {cell_km:.2g} km wide. Search the likeliest "
        "habitat in it, and check ownership and safety first."
    )
    if asked.goal == "improve":
        notes.append(
            "Each site is the one in the training area that should lower the map's uncertainty "
            "most, given those before it. Many will hold no find: report those too."
        )
    if side > 1:
        notes.append(f"On so large a map, one cell in every {side} × {side} was considered.")
    return notes
