"""Charts of the predictors before any model."""

from itertools import pairwise
from typing import Any

from rangecast.report.charts import CHOSEN, MAIN, MUTED, Chart
from rangecast.sdm.listing import Row
from rangecast.workflow.layers.exploration import Exploration, Histogram

_MOST_IN_A_MATRIX = 60
_HIGH_VIF = 10


def exploration_charts(found: Exploration) -> list[Chart]:
    names = found.continuous
    related = []
    if 1 < len(names) <= _MOST_IN_A_MATRIX:
        related = [
            _matrix(names, found.pearson, "pearson"),
            _matrix(names, found.spearman, "spearman"),
            _inflation(names, found.vif),
        ]
    return related + [_histogram(one) for one in found.histograms]


def _matrix(names: list[str], values: list[list[float | None]], method: str) -> Chart:
    rows: list[Row] = [
        {"First": first, "Second": second, "Correlation": values[i][j]}
        for i, first in enumerate(names)
        for j, second in enumerate(names[:i])
    ]
    axis = {"type": "nominal", "sort": None, "title": None}
    strong = "abs(datum.Correlation) > 0.6"
    return Chart(
        id=method,
        title=f"{method.capitalize()} correlation",
        caption="Beyond ±0.7, a model can hardly tell which of the two the species responds to.",
        rows=rows,
        vega_lite={
            "height": {"step": 24},
            "encoding": {
                "x": {"field": "Second", **axis, "axis": {"labelAngle": -45}},
                "y": {"field": "First", **axis},
            },
            "layer": [
                {
                    "mark": {"type": "rect", "tooltip": True, "stroke": "white"},
                    "encoding": {
                        "color": {
                            "field": "Correlation",
                            "type": "quantitative",
                            "scale": {"domain": [-1, 1], "scheme": "blueorange"},
                            "title": None,
                        }
                    },
                },
                {
                    "mark": {"type": "text", "fontSize": 10},
                    "encoding": {
                        "text": {"field": "Correlation", "type": "quantitative", "format": ".2f"},
                        "color": {
                            "condition": {"test": strong, "value": "white"},
                            "value": "black",
                        },
                    },
                },
            ][: 1 + (len(names) <= 22)],
        },
    )


def _inflation(names: list[str], values: list[float | None]) -> Chart:
    ranked = sorted(zip(names, values, strict=True), key=lambda one: -(one[1] or float("inf")))
    undefined = " None is given for a constant, or one that the others determine exactly."
    return Chart(
        id="vif",
        title="Variance inflation",
        caption=f"Above {_HIGH_VIF}, the other predictors explain over 90% of it."
        + undefined * (None in values),
        rows=[{"Predictor": name, "VIF": value} for name, value in ranked],
        vega_lite={
            "height": {"step": 20},
            "mark": {"type": "point", "filled": True, "size": 70, "tooltip": True},
            "encoding": {
                "y": {"field": "Predictor", "type": "nominal", "sort": None, "title": None},
                "x": {
                    "field": "VIF",
                    "type": "quantitative",
                    "scale": {"type": "log", "domainMin": 1},
                },
                "color": {
                    "condition": {"test": f"datum.VIF > {_HIGH_VIF}", "value": CHOSEN},
                    "value": MAIN,
                },
            },
        },
    )


def _histogram(one: Histogram) -> Chart:
    edges, groups = one.edges, {"Landscape": one.landscape, "Presences": one.presences}
    bins: list[Row] = (
        [{"From": low, "To": high} for low, high in pairwise(edges)]
        if edges
        else [{"Class": f"{code:g}"} for code in one.classes or []]
    )
    across: dict[str, Any] = (
        {
            "x": {
                "field": "From",
                "type": "quantitative",
                "bin": "binned",
                "title": None,
                "axis": {"format": ",.6~r", "tickCount": 6},
            },
            "x2": {"field": "To"},
        }
        if edges
        else {
            "x": {
                "field": "Class",
                "type": "nominal",
                "sort": None,
                "title": None,
                "axis": {"labelAngle": 0},
            }
        }
    )
    shown = [group for group, shares in groups.items() if shares]
    return Chart(
        id=f"histogram {one.name}",
        title=one.name,
        caption="",
        rows=[
            {"Of": group, **span, "Share": share}
            for group in shown
            for span, share in zip(bins, groups[group], strict=True)
        ],
        vega_lite={
            "height": 90,
            "mark": {"type": "bar", "opacity": 0.65, "tooltip": True},
            "encoding": across
            | {
                "y": {
                    "field": "Share",
                    "type": "quantitative",
                    "stack": None,
                    "title": None,
                    "axis": {"format": "%", "tickCount": 3},
                },
                "color": {
                    "field": "Of",
                    "type": "nominal",
                    "title": None,
                    "scale": {"domain": shown, "range": [MUTED, CHOSEN]},
                    "legend": {"orient": "bottom"},
                },
            },
        },
    )
