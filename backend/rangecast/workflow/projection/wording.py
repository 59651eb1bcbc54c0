"""A projection in words and tables."""

from collections.abc import Sequence

from rangecast.sdm.listing import Listing, Row
from rangecast.workflow.projection.results import Change, Expanse, GroupResult, ScenarioResult
from rangecast.workflow.projection.settings import DISPERSALS, Projection
from rangecast.workflow.results.wording import km2, percent


def _span(values: Sequence[float]) -> str:
    low, high = km2(min(values)), km2(max(values))
    return low if low == high else f"{low.removesuffix(' km²')} to {high}"


def headline(scenarios: Sequence[ScenarioResult], settings: Projection, event: str) -> str:
    """`event` is what the range is drawn for."""
    subject = "the range" + f" of {event}" * (event != "presence")
    compared = [one for one in scenarios if one.change]
    shown = compared or scenarios
    under = f"Under {shown[0].label}" if len(shown) == 1 else f"Across {len(shown)} scenarios"
    if not (ranges := [one.range for one in shown if one.range]):
        return f"{under}, {subject} is mapped. Without a CRS there are no areas in km²."
    text = f"{under}, {subject} is {_span([one.km2 for one in ranges])}"
    if changes := [one.change for one in compared if one.change]:
        percents = sorted(round(one.percent) for one in changes if one.percent is not None)
        signed = (f"{one:+}%" if one else "0%" for one in percents[:1] + percents[-1:])
        ends = dict.fromkeys(one.replace("-", "−") for one in signed)
        dispersal = {"none": "no dispersal", "unlimited": "unlimited dispersal"}.get(
            settings.dispersal, f"dispersal of up to {settings.dispersal_km or 0:,g} km"
        )
        text += (
            f" with {dispersal}, against {_span([one.present_km2 for one in changes])} at present"
        )
        text += " in the cells compared" * any(one.present_only_range_km2 for one in changes)
        text += f" ({' to '.join(ends)})" * bool(ends)
        if len(changes) == 1 and (shift := changes[0].shift) and shift.km >= 1:
            text += f". Its centre moves {shift.km:,.0f} km {shift.direction}"
    most = percent(max(one.extrapolated for one in ranges))
    if len(ranges) > 1 and not most.startswith("under"):
        most = f"up to {most}"
    return f"{text}. {most.capitalize()} of that range has conditions unlike the training data."


def gap_notes(change: Change) -> list[str]:
    notes = []
    if change.present_only_km2:
        notes.append(
            f"The scenario has no data for {km2(change.present_only_km2)} of the present map, "
            f"which hold {km2(change.present_only_range_km2)} of the present range. They count "
            "as neither lost nor stable."
        )
    if change.scenario_only_km2:
        notes.append(
            f"{km2(change.scenario_only_km2)} have data in the scenario but not at present, and "
            "are left unmapped."
        )
    return notes


def tables(
    scenarios: Sequence[ScenarioResult], groups: Sequence[GroupResult], present: Expanse | None
) -> list[Listing]:
    today = f" Of the present range, {percent(present.extrapolated)} lies there." if present else ""
    changes = [(one, one.change) for one in scenarios if one.change]
    listings = [
        Listing(
            id="scenarios",
            title="The range under each scenario",
            caption="Gained plus stable is the range; lost plus stable is the present range where "
            "the scenario has data. Schoener's D and Warren's I are 1 for an unchanged map.",
            rows=_without_empty_columns([_scenario_row(one) for one in scenarios]),
        ),
        Listing(
            id="dispersal",
            title="The range under each assumption about dispersal",
            caption="Suitable places count only if the species can reach them.",
            rows=[{"Scenario": one.label} | _by_dispersal(change) for one, change in changes],
        ),
        Listing(
            id="extrapolation",
            title="How much is extrapolated",
            caption="The share of each area whose conditions under the scenario lie outside the "
            "area of applicability. The model's test says nothing about it." + today,
            rows=[
                {
                    "Scenario": one.label,
                    "Gained (%)": _percent(change.gain),
                    "Lost (%)": _percent(change.loss),
                    "Stable (%)": _percent(change.stable),
                }
                for one, change in changes
            ],
        ),
        Listing(
            id="climate-models",
            title="The range across climate models",
            caption="Lowest to highest shows how the climate models differ, not all uncertainty.",
            rows=[
                {
                    "Pathway": group.pathway,
                    "Period": group.period,
                    "Climate models": len(group.scenarios),
                    "Mean (km²)": group.mean_km2,
                    "Lowest (km²)": group.lowest_km2,
                    "Highest (km²)": group.highest_km2,
                    "Extrapolated, of the mean (%)": _pooled_percent(group, scenarios),
                }
                for group in groups
            ],
        ),
    ]
    return [listing for listing in listings if listing.rows]


def _percent(area: Expanse) -> float | None:
    return 100 * area.extrapolated if area.km2 else None


def _by_dispersal(change: Change) -> Row:
    row: Row = {}
    for key, size in change.km2_by_dispersal.items():
        area = Expanse(km2=size, extrapolated=change.extrapolated_by_dispersal[key])
        label = DISPERSALS[key].label
        row |= {f"{label} (km²)": size, f"{label}, extrapolated (%)": _percent(area)}
    return row


def _pooled_percent(group: GroupResult, scenarios: Sequence[ScenarioResult]) -> float | None:
    ranges = [one.range for one in scenarios if one.range and one.name in group.scenarios]
    total = sum(one.km2 for one in ranges)
    return 100 * sum(one.km2 * one.extrapolated for one in ranges) / total if total else None


def _scenario_row(one: ScenarioResult) -> Row:
    change = one.change
    shift = change.shift if change else None
    return {
        "Scenario": one.label,
        "Range (km²)": one.range.km2 if one.range else None,
        "Change (%)": change.percent if change else None,
        "Gained (km²)": change.gain.km2 if change else None,
        "Lost (km²)": change.loss.km2 if change else None,
        "Stable (km²)": change.stable.km2 if change else None,
        "Extrapolated (%)": _percent(one.range) if one.range else None,
        "Centre moves (km)": shift.km if shift else None,
        "Towards": shift.direction if shift and shift.km else None,
        "Schoener's D": one.schoener_d,
        "Warren's I": one.warren_i,
    }


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    filled = [key for key in rows[0] if any(row[key] is not None for row in rows)]
    return [{key: row[key] for key in filled} for row in rows]
