"""The charts of a finished run."""

from rangecast.report.charts import MAIN, Chart
from rangecast.sdm.listing import Row
from rangecast.workflow.charts.assessment import curve_charts, diagnostic_charts, distance_charts
from rangecast.workflow.charts.integration import integration_charts
from rangecast.workflow.charts.quantities import quantity_charts
from rangecast.workflow.charts.search import search_charts
from rangecast.workflow.fitting.assessment import Assessment
from rangecast.workflow.results.summary import PredictorSummary, Summary


def run_charts(summary: Summary, assessment: Assessment) -> list[Chart]:
    return [
        held_out_importance_chart(summary.predictors),
        *search_charts(summary),
        *(quantity_charts(summary.quantity) if summary.quantity else []),
        *(integration_charts(summary.integration) if summary.integration else []),
        *curve_charts(assessment),
        *distance_charts(summary.validation),
        *diagnostic_charts(assessment),
    ]


def held_out_importance_chart(predictors: list[PredictorSummary]) -> Chart:
    rows: list[Row] = [
        {
            "Predictor": predictor.name,
            "Fall in AUC": predictor.importance,
            "Lowest": min(predictor.importance_by_part),
            "Highest": max(predictor.importance_by_part),
            "Dropped": predictor.dropped,
        }
        for predictor in predictors
    ]
    amount = {"type": "quantitative", "title": "Fall in AUC when shuffled"}
    spread = " Lines span the held-out parts." * (len(predictors[0].importance_by_part) > 1)
    return Chart(
        id="importance",
        title="What the model relies on",
        caption="Permutation importance on held-out records. A predictor that is correlated with "
        f"another can matter to the species and still score low.{spread}",
        rows=rows,
        vega_lite={
            "height": {"step": 22},
            "encoding": {
                "y": {"field": "Predictor", "type": "nominal", "sort": None, "title": None}
            },
            "layer": [
                {
                    "mark": {"type": "bar", "color": MAIN, "cornerRadiusEnd": 2, "tooltip": True},
                    "encoding": {"x": {"field": "Fall in AUC", **amount}},
                },
                {
                    "mark": {"type": "rule", "color": "#374151"},
                    "encoding": {"x": {"field": "Lowest", **amount}, "x2": {"field": "Highest"}},
                },
            ],
        },
    )
