"""The maps, the evidence and the analyses of a report."""

from dataclasses import replace

from rangecast.errors import counted
from rangecast.report.page import Part, Table, table_of, tables_of
from rangecast.sdm.listing import Row
from rangecast.workflow.charts.assessment import curve_charts, diagnostic_charts, distance_charts
from rangecast.workflow.charts.explanation import dependence_chart, importance_chart
from rangecast.workflow.charts.model_tables import model_tables
from rangecast.workflow.charts.quantities import quantity_charts
from rangecast.workflow.printing.figures import MOST_PANELS, Panel, Sheet
from rangecast.workflow.projection.results import ProjectionResult
from rangecast.workflow.reporting.dossier import Analysis, Dossier
from rangecast.workflow.reporting.front import HATCHING, maps_of
from rangecast.workflow.reporting.phrasing import joined, series, without_flags
from rangecast.workflow.reporting.pictures import WIDTH_MM, Artist, record_points, with_features
from rangecast.workflow.results.wording import km2, percent

_MOST_CURVES, _MOST_MAPS, _MOST_CHARTS, _MOST_NOTES, _MOST_DETAILS = 6, 6, 4, 12, 6
_SCORES = (
    "auc",
    "average_precision",
    "boyce",
    "tss",
    "sensitivity",
    "specificity",
    "mcc",
    "sedi",
    "log_loss",
)


def maps_part(run: Dossier, artist: Artist, *, show_records: bool) -> Part | None:
    summary, maps = run.summary, maps_of(run)
    if summary.map is None:
        return None
    main = next(iter(maps))
    limits = [name for name, one in maps.items() if one.interval and one.interval.end != "mean"][:2]
    names = [main, *["range"] * bool(summary.quantity), "certainty", *limits]
    names += [name for name in ("upper", "field", "disagreement") if name in maps and not limits]
    first, *rest = (Panel(run.result.folder, maps[name]) for name in dict.fromkeys(names[:4]))
    first = replace(first, points=record_points(run) if show_records else [])
    caption = joined(
        f"The threshold is {summary.threshold:.3f}, in {summary.output}. The classes of certainty "
        "are set on held-out records, so that a sure class wrongly rules out at most about "
        f"{1 - summary.certainty.level:.0%} of the presences, or of the rest.",
        summary.map.extrapolated_share and HATCHING,
    )
    sheet = Sheet(width_mm=WIDTH_MM, most_height_mm=155)
    return Part("Maps", maps=[artist.map([first, *rest], sheet, caption)], tables=_areas(run))


def _areas(run: Dossier) -> list[Table]:
    summary = run.summary
    if summary.map is None or not summary.map.mapped_km2:
        return []
    whole = summary.map.mapped_km2
    areas = [
        ("Mapped", whole, summary.map.extrapolated_share if run.has_layers else None),
        ("Suitable (the range)", summary.range_km2, summary.extrapolated_share),
        *(
            (f"Certainty: {one.label.lower()}", one.km2, one.extrapolated_share)
            for one in summary.certainty.classes
        ),
        *(
            (f"Likeliest class: {one.name}", one.km2, one.extrapolated_share)
            for one in (summary.quantity.classes if summary.quantity else [])
        ),
    ]
    rows = [
        [name, km2(size), percent(size / whole), "–" if outside is None else percent(outside)]
        for name, size, outside in areas
        if size is not None
    ]
    headings = ["", "Area", "Share of the map", "Extrapolated"]
    caption = f"Within {summary.map.area}."
    return [Table("Areas", caption, headings, [False, True, True, True], rows)]


def _scores(run: Dossier) -> Table:
    def shown(value: float | None) -> str:
        return "–" if value is None else f"{value:.3f}"

    by_name = {one.metric: one for one in run.assessment.scores}
    rows = [
        [
            one.label,
            shown(one.test),
            " to ".join(map(shown, one.interval)) if one.interval else "–",
            shown(one.training),
            one.undefined or one.help,
        ]
        for one in map(by_name.__getitem__, _SCORES)
    ]
    tested = run.summary.performance
    caption = (
        f"Held out: {counted(tested.test_presences, 'presence')} and {tested.test_zeros:,} other "
        "rows that no fitting or choice saw. Training scores flatter."
    )
    headings = ["Score", "Held out", "95% interval", "Training", "Meaning"]
    return Table("Scores", caption, headings, [False, True, True, True, False], rows)


def evidence_parts(run: Dossier, artist: Artist) -> list[Part]:
    summary, assessment, explanation = run.summary, run.assessment, run.result.explanation
    skill = [
        *(quantity_charts(summary.quantity) if summary.quantity else []),
        *(one for one in curve_charts(assessment) if one.id in ("roc", "calibration")),
        *distance_charts(summary.validation),
        *(one for one in diagnostic_charts(assessment) if one.id != "variogram"),
    ]
    curves = [
        dependence_chart(one, explanation.output, explanation.band)
        for one in explanation.curves[:_MOST_CURVES]
    ]
    for one in curves:
        if "axis" in (across := one.vega_lite["encoding"]["x"]):
            # Three charts abreast leave no room for level names of classes.
            across["axis"] = {"labelAngle": -40, "labelLimit": 70}
    about_curves = joined(
        len(curves) < len(run.summary.predictors)
        and f"The {len(curves)} most important of {len(run.summary.predictors)} predictors.",
        max((one.caption for one in curves), key=len, default=""),
    )
    details = [one for one in run.details.tables if "% quantile: " not in one.title]
    models = [
        one.model_copy(update={"rows": one.rows[:8]}) if one.id == "equally_good" else one
        for one in model_tables(summary)
    ]
    importance = [importance_chart(one) for one in explanation.importance[:2]]
    importance[1:] = [
        one.model_copy(update={"title": "By another measure"}) for one in importance[1:]
    ]
    return [
        Part(
            "How well it predicts",
            joined(run.summary.validation.description, run.summary.validation.block_reason),
            tables=[_scores(run), *tables_of(models)],
            charts=[artist.chart(one) for one in skill],
        ),
        Part(
            "What it has learned",
            tables=tables_of(details[:_MOST_DETAILS]),
            charts=[artist.chart(one) for one in importance],
        ),
        Part(
            "How it responds",
            about_curves,
            charts=[replace(artist.chart(one, 3), caption="") for one in curves],
            columns=3,
        ),
    ]


def checksums(run: Dossier) -> Table:
    rows: list[Row] = [{"Input": n, "SHA-256": h} for n, h in run.summary.provenance.sha256.items()]
    caption = "They identify the very files that were used."
    if len(rows) > 25:
        caption += f" These are the first 25 of {len(rows):,}; summary.json has all."
    return table_of("Checksums", caption, rows[:25])


def _panels(analysis: Analysis) -> tuple[list[Panel], int]:
    """Those that are shown, and how many there were to choose from."""
    product, folder = analysis.product, analysis.folder
    if not isinstance(product, ProjectionResult):
        return [Panel(folder, one) for one in product.maps[:_MOST_MAPS]], len(product.maps)
    by_name, panels = {one.name: one for one in product.maps}, []
    for number, scenario in enumerate(product.scenarios, 1):
        shown = by_name.get(f"s{number}-change") or by_name[f"s{number}-range"]
        panels.append(Panel(folder, shown, scenario.label))
    return panels[:MOST_PANELS], len(panels)


def analysis_part(analysis: Analysis, artist: Artist, *, show_records: bool) -> Part:
    product, (panels, offered) = analysis.product, _panels(analysis)
    if analysis.kind == "survey_results" and not show_records and product.features:
        others = [one for one in product.tables if one.id != product.features.table]
        product = product.model_copy(update={"features": None, "tables": others})
    # A figure has one view, so another region needs a figure of its own.
    views: dict[object, list[Panel]] = {}
    for panel in panels:
        views.setdefault(panel.map.bounds, []).append(panel)
    sheet = with_features(Sheet(width_mm=WIDTH_MM), analysis.folder, product)
    notes = list(map(without_flags, product.notes[:_MOST_NOTES]))
    left = {
        "map": offered - len(panels),
        "chart": len(product.charts) - _MOST_CHARTS,
        "note": len(product.notes) - _MOST_NOTES,
    }
    if more := [counted(count, f"more {noun}") for noun, count in left.items() if count > 0]:
        notes.append(f"The analysis itself has {series(more)}.")
    columns = 1 if len(product.charts) == 1 else 2
    return Part(
        analysis.title,
        product.headline,
        [
            artist.map(own, replace(sheet, most_height_mm=120 if len(own) < 4 else 175), "")
            for own in views.values()
        ],
        tables_of(product.tables),
        [artist.chart(one, columns) for one in product.charts[:_MOST_CHARTS]],
        notes,
        columns,
    )
