"""Tables and a chart of an integrated model's sources."""

from itertools import cycle, islice

from rangecast.report.charts import Chart
from rangecast.sdm.listing import Listing, Row
from rangecast.workflow.integration.summary import Compared, IntegrationSummary, Spread

_HEADINGS = {
    "auc": "AUC",
    "tss": "TSS",
    "accuracy": "Accuracy",
    "rmse": "RMSE",
    "mae": "MAE",
    "total_roc": "Overall ROC score",
    "total_error": "Overall error",
}
_COMPOSITE = "Composite"
# Okabe and Ito's, which are safe for the colour-blind.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_FAIR = (
    "Surveys are the fair test: sightings also reward a model that copies their bias. Counts "
    "without zeros have no AUC."
)


def _scores(scores: dict[str, Spread], shown: list[str]) -> Row:
    row: Row = {}
    for name in shown:
        mean, sd = (scores[name].mean, scores[name].sd) if name in scores else (None, None)
        row |= {_HEADINGS[name]: mean, f"{_HEADINGS[name]} SD": sd}
    return row


def _by_source(model: Compared) -> list[tuple[str, dict[str, Spread]]]:
    return [*model.sources.items(), (_COMPOSITE, model.composite)]


def integration_tables(integration: IntegrationSummary) -> list[Listing]:
    own, *others = models = integration.models
    shown = [name for name in _HEADINGS if name in own.composite]
    overall = [name for name in shown if name.startswith("total")]
    return [
        Listing(
            id="sources",
            title="Sources",
            caption="What became of each file's rows, and how many each fold held out.",
            rows=[
                {
                    "Source": one.settings.label,
                    "Kind": str(one.settings.kind).replace("e_a", "e/a").replace("_", "-"),
                    "Read": one.read,
                    "Used": one.used,
                    "Presences": one.presences,
                    "By fold": ", ".join(map(str, one.by_fold)),
                    "Left out": "; ".join(f"{why} ({n:,})" for why, n in one.left_out.items()),
                }
                for one in integration.sources
            ],
        ),
        Listing(
            id="source_scores",
            title="Scores by source",
            caption="Means and SDs over the held-out folds. TSS is at each fold's best cut, and so "
            "is accuracy, which flatters both. The composite weighs sources by their rows.",
            rows=[
                {"Source": name} | _scores(scores, [one for one in shown if one not in overall])
                for name, scores in _by_source(own)
            ],
        ),
        Listing(
            id="source_comparison",
            title="Integrated, alone and pooled" if others else "Overall scores",
            caption="On the same folds. The overall scores average the composite AUC, TSS and "
            f"accuracy, and the composite RMSE and MAE. {_FAIR}",
            rows=[
                {"Model": model.label}
                | {
                    f"AUC on {name}": scores["auc"].mean if "auc" in scores else None
                    for name, scores in model.sources.items()
                    if "auc" in own.sources[name]
                }
                | _scores(model.composite, overall)
                for model in models
            ],
        ),
    ]


def integration_charts(integration: IntegrationSummary) -> list[Chart]:
    rows: list[Row] = [
        {
            "Model": model.label,
            "Tested on": name,
            "AUC": auc.mean,
            "From": auc.mean - (auc.sd or 0),
            "To": auc.mean + (auc.sd or 0),
        }
        for model in integration.models
        for name, scores in _by_source(model)
        if (auc := scores.get("auc"))
    ]
    y = {
        "field": "Model",
        "type": "nominal",
        "sort": None,
        "title": None,
        "scale": {"paddingInner": 0.35, "paddingOuter": 0.175},
        "axis": {"grid": True, "tickBand": "extent"},
    }
    names = [name for name in dict.fromkeys(row["Tested on"] for row in rows) if name != _COMPOSITE]
    colours = {
        "domain": [*names, _COMPOSITE],
        "range": [*islice(cycle(_COLOURS), len(names)), "#222"],
    }
    legend = {"orient": "bottom", "columns": 2}
    x = {"type": "quantitative", "scale": {"zero": False}, "title": "AUC"}
    shared = {
        "y": y,
        "yOffset": {"field": "Tested on", "sort": None},
        "color": {"field": "Tested on", "scale": colours, "legend": legend},
    }
    points = {"type": "point", "filled": True, "size": 60, "opacity": 1, "tooltip": True}
    chart = Chart(
        id="source_comparison",
        title="Held-out AUC on each source",
        caption=f"The mean over the same folds, and one SD to each side. {_FAIR}",
        rows=rows,
        vega_lite={
            "height": 40 + 11 * len(rows),
            "encoding": shared,
            "layer": [
                {"mark": "rule", "encoding": {"x": x | {"field": "From"}, "x2": {"field": "To"}}},
                {"mark": points, "encoding": {"x": x | {"field": "AUC"}}},
            ],
        },
    )
    return [chart] if rows else []
