"""The one-page summary."""

from rangecast.report.page import Front, KeyFigure, Picture, Table, table_of
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.charts.summary import held_out_importance_chart
from rangecast.workflow.fitness.verdicts import VERDICTS
from rangecast.workflow.printing.figures import Panel, Sheet
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.phrasing import joined
from rangecast.workflow.reporting.pictures import Artist
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result_maps import result_maps
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.views import GRADE_CLASSES, default_cuts
from rangecast.workflow.results.wording import km2, percent

_PICTURE_MM, _PICTURE_PIXELS = 131, 490
_TOP_ZONES, _TOP_PREDICTORS, _MOST_FINDINGS, _ZONE_COLUMNS = 5, 15, 2, 7
_ON_THE_FRONT = ("zones", "projection", "survey_results", "uncertainty")
HATCHING = "Where it is hatched, conditions are unlike those that the model learned from."


def front_of(run: Dossier, artist: Artist) -> Front:
    told = {one.title: one.product.headline for one in run.in_order if one.kind in _ON_THE_FRONT}
    findings = dict(list(told.items())[:_MOST_FINDINGS])
    zones = _top_zones(run)
    height = 150 - 30 * bool(zones) - 12 * len(findings)
    picture = _map(run, artist, height) if run.summary.map else _importance(run.summary, artist)
    figures = _figures(run.summary)
    return Front(run.summary.headline, figures, picture, zones, findings, _reviewed(run))


def _reviewed(run: Dossier) -> dict[str, str]:
    """Each reviewer's last word on a use."""
    latest: dict[str, dict[str, str]] = {}
    for review in sorted(run.reviews, key=lambda one: one.reviewed_at):
        for use, verdict in review.verdicts.items():
            latest.setdefault(use, {})[review.reviewer] = VERDICTS[verdict].lower()
    return {use: "; ".join(dict.fromkeys(said.values())) for use, said in latest.items()}


def maps_of(run: Dossier) -> dict[str, MapFile]:
    """By name. The first is the main one."""
    files = [one for one in outputs.OUTPUTS.values() if (run.result.folder / one.name).is_file()]
    return {one.name: one for one in result_maps(run.summary, files)}


def _map(run: Dossier, artist: Artist, height: float) -> Picture:
    main, caption = next(iter(maps_of(run).values())), ""
    if not run.summary.quantity:
        medium, high = default_cuts(run.assessment.thresholds)
        graded = {"title": "Suitability", "classes": GRADE_CLASSES, "cuts": [medium, high]}
        main = main.model_copy(update=graded | {"threshold": None})
        caption = f"Medium (from {medium:.3f}) and high (from {high:.3f}) make up the range."
    sheet = Sheet(width_mm=_PICTURE_MM, most_height_mm=height)
    hatched = run.summary.map and run.summary.map.extrapolated_share and HATCHING
    return artist.map([Panel(run.result.folder, main)], sheet, joined(caption, hatched))


def _importance(summary: Summary, artist: Artist) -> Picture:
    chart = held_out_importance_chart(summary.predictors[:_TOP_PREDICTORS])
    caption = "This run has no map. The longer a bar, the more the model relies on that predictor."
    return artist.chart(chart.model_copy(update={"caption": caption}), width=_PICTURE_PIXELS)


def _figures(summary: Summary) -> list[KeyFigure]:
    figures, mapped, records = [], summary.map, summary.records
    event = summary.quantity.response.event if summary.quantity else "presence"
    about = f" for {event}" * (event != "presence")
    if mapped and mapped.mapped_km2 and summary.range_km2 is not None:
        of = f"{percent(summary.range_km2 / mapped.mapped_km2)} of {mapped.area}"
        if summary.fitness and summary.fitness.verdict("range") == "unsuitable":
            of = f"Not to be relied on. {of}"
        figures.append(KeyFigure(km2(summary.range_km2), f"Suitable{about}", of))
    if summary.extrapolated_share is not None:
        unlike = "of that range has conditions unlike the training data"
        figures.append(KeyFigure(percent(summary.extrapolated_share), "Extrapolated", unlike))
    spread = summary.performance.intervals.get("auc")
    scale = joined(
        spread and f"95% interval {spread[0]:.2f} to {spread[1]:.2f}.", "0.5 is chance, 1 perfect."
    )
    skill = f"Skill on unseen records (AUC){about}"
    figures.append(KeyFigure(f"{summary.performance.auc:.2f}", skill, scale))
    found = f"of {records.read:,} read"
    if records.zeros:
        found += f"; {records.presences:,} with {event}"
    return [*figures, KeyFigure(f"{records.used:,}", "Records used", found)]


def _top_zones(run: Dossier) -> Table | None:
    products = run.of_kind("zones")
    rows = next((one.rows for found in products for one in found.tables if one.id == "zones"), [])
    if not rows:
        return None
    # They come sorted by suitable area, and their first columns matter most.
    top = rows[:_TOP_ZONES]
    title = "Suitable area in each zone"
    if len(top) < len(rows):
        title = f"The {len(top)} of {len(rows):,} zones with the most suitable area"
    return table_of(title, "", top, list(rows[0])[:_ZONE_COLUMNS])
