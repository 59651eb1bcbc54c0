"""The figures as a headline, notes and tables for people."""

from collections.abc import Mapping

import pandas as pd

from rangecast.errors import counted, listing
from rangecast.sdm.listing import Listing
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.wording import km2, percent, skill_warnings
from rangecast.workflow.zones.counting import GRADES, Census
from rangecast.workflow.zones.figures import PARTLY_OFF, WHOLLY_OFF, Figures
from rangecast.workflow.zones.settings import KIND, ZoneSettings

# A national file may have thousands. The downloads have them all.
_MOST_LISTED_OFF_MAP = 20
_MAIN = {
    "suitable_km2": "Suitable km²",
    "suitable_km2_lower": "95% from",
    "suitable_km2_upper": "95% to",
    "share_of_zone": "% of zone",
    "share_of_range": "% of range",
    "extrapolated_share": "% extrapolated",
}


def headline(census: Census, figures: Figures, summary: Summary, *, filled: bool) -> str:
    assert summary.map is not None
    inside, _, whole = figures.totals.to_dict("records")
    zones = counted(int((figures.zones["area_km2"] > 0).sum()), "zone")
    if not inside["area_km2"]:
        return f"No zone of “{census.zones.label}” lies on the map. Check the file and its CRS."
    if not whole["suitable_km2"]:
        return f"No cell reaches the threshold of {census.threshold:.3g}, in a zone or outside."
    spread = ""
    if "share_of_range_lower" in inside:
        low, high = inside["share_of_range_lower"], inside["share_of_range_upper"]
        spread = f" (95% interval {percent(low)} to {percent(high)})"
    if not census.protects:
        meaning = "Any other part is in cells that cross a coast or a border. "
    elif filled:
        meaning = "The zones fill the map, so any other part is in cells that cross their edge. "
    else:
        meaning = "For protected areas, that is the share of the range that is protected. "
    said = (
        f"Of the {km2(whole['suitable_km2'])} that is suitable in {summary.map.area}, "
        f"{km2(inside['suitable_km2'])} lies in {zones}: {percent(inside['share_of_range'])}"
        f"{spread}. {meaning}Of the range, {percent(whole['extrapolated_share'])} is extrapolated."
    )
    if "refugia_km2" not in whole:
        return said
    scenarios = counted(len(census.futures.scenarios), "scenario")
    if not (kept := whole["refugia_km2"]):
        return f"{said} There are no climate refugia: nothing stays suitable under {scenarios}."
    return (
        f"{said} Climate refugia, suitable now and under every scenario, cover {km2(kept)} "
        f"({percent(whole['refugia_extrapolated_share'])} extrapolated), of which "
        f"{percent(inside['refugia_km2'] / kept)} lies in the zones."
    )


def notes_on(census: Census, figures: Figures, summary: Summary, asked: ZoneSettings) -> list[str]:
    zones, (inside, _, whole) = figures.zones, figures.totals.to_dict("records")
    notes = skill_warnings(summary.performance)
    # The km² estimate a range, the patches are sites, and the refugia are a forecast.
    made = {"range", "sites", *["forecast"] * bool(census.futures.scenarios)}
    notes += [
        f"This model is not suitable for {one.label.lower()} ({one.because})."
        for one in (summary.fitness.uses if summary.fitness else [])
        if one.use in made and one.verdict == "unsuitable"
    ]
    for remark, meaning in (
        (WHOLLY_OFF, "nothing is known of them, which is not the same as unsuitable"),
        (PARTLY_OFF, "their figures are for the part that has predictions"),
    ):
        # Countries that only the map's corner reaches were not asked for.
        asked_for = census.protects or remark == PARTLY_OFF
        if asked_for and len(names := zones["zone"][zones["remark"] == remark]):
            notes.append(f"Some zones lie {remark}, so {meaning}: {listing(names)}.")
    if (twice := zones["area_km2"].sum() - inside["area_km2"]) > 1e-3 * inside["area_km2"]:
        notes.append(
            f"The zones overlap, so their rows add up to {km2(twice)} more than they cover. The "
            "totals count each place once."
        )
    if summary.map and summary.map.range_touches_edge:
        notes.append("The range touches the edge of the map. Shares are of the mapped range only.")
    if summary.quantity and (event := summary.quantity.response.event) != "presence":
        notes.append(f"“Suitable” and the range are about {event}.")
    if unknown := whole.get("fate_unknown_km2"):
        notes.append(
            f"The fate of {km2(unknown)} of the range is unknown, so it is not counted among the "
            "refugia. Some scenario has no data there, or the projection's own present range "
            "leaves it out."
        )
    if asked.refits:
        cut = "its own threshold" if asked.threshold is None else "your threshold"
        notes.append(
            f"The intervals come from {asked.refits} refits on resampled blocks, each with {cut}. "
            "They show what other records might have given. They do not allow for a missing "
            "predictor, biased records or the wrong kind of model."
        )
    return [*notes, *census.futures.notes, *census.zones.notes]


def _listing(
    name: str, title: str, caption: str, rows: pd.DataFrame, headings: Mapping[str, str]
) -> Listing:
    """Columns that `rows` lacks are left out. Shares become percentages."""
    shown = pd.DataFrame(
        {
            heading: (100 * rows[column]).round(2) if heading.startswith("%") else rows[column]
            for column, heading in headings.items()
            if column in rows
        }
    ).astype(object)
    cells = shown.where(shown.notna(), None).to_dict("records")
    return Listing.model_validate({"id": name, "title": title, "caption": caption, "rows": cells})


def tables_of(census: Census, figures: Figures) -> list[Listing]:
    zones = figures.zones.sort_values(["suitable_km2", "area_km2"], ascending=False, kind="stable")
    mapped = zones[zones["area_km2"] > 0]
    unknown = zones.columns.difference(["zone", "area_km2", "mapped_share"])
    zones.loc[zones["area_km2"] == 0, unknown] = None
    if len(mapped) and len(zones) - len(mapped) > _MOST_LISTED_OFF_MAP * census.protects:
        zones = mapped
    named, area = {"zone": "Zone"}, {"area_km2": "Mapped km²"}
    kept = {"refugia_km2": "Refugia km²"}
    off = {"mapped_share": "% mapped"} if figures.zones["remark"].ne("").any() else {}
    classes = {f"{key}_km2": f"km² of {name}" for key, name in census.classes.items()}
    grades = {f"{name}_km2": f"{name.capitalize()} km²" for name in reversed(GRADES)}
    medium, high = census.cuts
    graded = f"Medium begins at {medium:.3g}, and high at {high:.3g}."
    tables = [
        _listing(
            KIND,
            "Suitable area in each zone",
            f"Suitable is {census.threshold:.3g} or more. “% extrapolated” is the part of it with "
            "conditions unlike any that the model learned from.",
            zones,
            named | _MAIN | area | off,
        ),
        _listing(
            "totals",
            "In and outside the zones",
            "Places where zones overlap count once.",
            figures.totals,
            {"zone": "Where"} | _MAIN | {"share_of_zone": "% of area"} | kept | area,
        ),
        _listing(
            f"{KIND}-patches",
            "Largest unprotected patches",
            "Touching suitable cells outside every zone. The position lies within the patch.",
            figures.patches,
            {"patch": "Patch"} | _MAIN | kept | {"longitude": "Longitude", "latitude": "Latitude"},
        ),
        _listing(
            f"{KIND}-classes",
            "Classes in each zone",
            "Each cell counts as its likeliest class." if classes else graded,
            mapped,
            named | (classes or grades),
        ),
    ]
    if scenarios := census.futures.scenarios:
        labels = [one.label for one in scenarios]
        if len(set(labels)) < len(labels):
            labels = [one.name for one in scenarios]
        changes = {
            f"change_{one.folder}": f"% change, {label}"
            for one, label in zip(scenarios, labels, strict=True)
        }
        novel = {"refugia_extrapolated_share": "% of refugia extrapolated"}
        caption = (
            "Refugia are suitable now and under every scenario. Change is in the suitable area; "
            "the downloads have the km² lost, gained and extrapolated."
        )
        headings = named | kept | novel | changes
        tables.append(_listing(f"{KIND}-futures", "Change in each zone", caption, mapped, headings))
    return [table for table in tables if table.rows]
