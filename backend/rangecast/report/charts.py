"""Charts as Vega-Lite, made from `summary.json`. Each one's data is also its table."""

from typing import Any

from pydantic import BaseModel

from rangecast.sdm.listing import Row

MAIN, MUTED, CHOSEN = "#0f766e", "#9ca3af", "#c2410c"


class Chart(BaseModel):
    id: str
    title: str
    caption: str
    rows: list[Row]
    vega_lite: dict[str, Any]
    """Without `data`: draw it with `rows` as the values."""


def charts_of(summary: dict[str, Any]) -> list[Chart]:
    return [_importance(summary["predictors"])]


def _importance(predictors: list[dict[str, Any]]) -> Chart:
    rows: list[Row] = [
        {
            "Predictor": predictor["name"],
            "Fall in AUC": predictor["importance"],
            "Lowest": min(predictor["importance_by_part"]),
            "Highest": max(predictor["importance_by_part"]),
            "Dropped": predictor["dropped"],
        }
        for predictor in predictors
    ]
    amount = {"type": "quantitative", "title": "Fall in AUC when shuffled"}
    spread = " Lines span the held-out parts." * (len(predictors[0]["importance_by_part"]) > 1)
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
