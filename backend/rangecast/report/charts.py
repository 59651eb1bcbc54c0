"""Charts as Vega-Lite, made from `summary.json`. Each one's data is also its table."""

from typing import Any

from pydantic import BaseModel

from rangecast.sdm.metrics import METRICS

MAIN, MUTED, CHOSEN = "#0f766e", "#9ca3af", "#c2410c"
Row = dict[str, str | int | float | None]


class Chart(BaseModel):
    id: str
    title: str
    caption: str
    rows: list[Row]
    vega_lite: dict[str, Any]
    """Without `data`: draw it with `rows` as the values."""


def charts_of(summary: dict[str, Any]) -> list[Chart]:
    return [_importance(summary["predictors"]), _search(summary["tuning"])]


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


def _search(tuning: dict[str, Any]) -> Chart:
    label = METRICS[tuning["metric"]].label
    most = max(candidate["folds"] for candidate in tuning["candidates"])
    outcomes = ["Chosen", "Finalist", "Left early"]
    rows: list[Row] = [
        {
            "Outcome": outcomes[0 if one["selected"] else 1 if one["folds"] == most else 2],
            "Folds": one["folds"],
            label: one["mean"],
            "Standard error": one["standard_error"],
            **{name.replace("_", " ").capitalize(): v for name, v in one["parameters"].items()},
        }
        for one in sorted(tuning["candidates"], key=lambda one: (-one["folds"], -one["mean"]))
    ]
    outcome = {"field": "Outcome", "type": "nominal", "title": None, "legend": {"orient": "bottom"}}
    return Chart(
        id="search",
        title="The candidates",
        caption="Compare within a row only: each row was scored on more folds than the one above. "
        "These scores made the choice, so they are not the model's test.",
        rows=rows,
        vega_lite={
            "height": {"step": 34},
            "mark": {"type": "point", "filled": True, "size": 80, "tooltip": {"content": "data"}},
            "encoding": {
                "x": {"field": label, "type": "quantitative", "scale": {"zero": False}},
                "y": {"field": "Folds", "type": "ordinal"},
                "color": outcome | {"scale": {"domain": outcomes, "range": [CHOSEN, MAIN, MUTED]}},
                "shape": outcome
                | {"scale": {"domain": outcomes, "range": ["diamond", "square", "circle"]}},
            },
        },
    )
