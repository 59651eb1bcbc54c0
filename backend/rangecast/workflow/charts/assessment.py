"""Charts of a validation."""

from typing import Any

from rangecast.report.charts import CHOSEN, MAIN, MUTED, Chart
from rangecast.sdm.listing import Row
from rangecast.workflow.fitting.assessment import Assessment, Judgement
from rangecast.workflow.preparing.folding import FoldsView

_UNIT = {"domain": [0, 1]}


def _axis(field: str, **more: Any) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", **more}


def _rows(columns: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _line(
    x: dict[str, Any], y: dict[str, Any], chance: dict[str, Any], *, points: bool = False
) -> dict[str, Any]:
    """A curve over a dashed line, whose ends are given as data."""
    mark = {"type": "line", "color": MAIN, "tooltip": True, "point": points and {"color": MAIN}}
    dashed = {"type": "rule", "color": MUTED, "strokeDash": [4, 4]}
    return {
        "height": 190,
        "layer": [
            {"mark": mark, "encoding": {"x": x, "y": y}},
            {
                "data": {"values": [{}]},
                "mark": dashed,
                "encoding": {end: {"datum": value} for end, value in chance.items()},
            },
        ],
    }


_DIAGONAL = {"x": 0, "y": 0, "x2": 1, "y2": 1}


def curve_charts(judgement: Judgement) -> list[Chart]:
    curves = judgement.curves
    roc: dict[str, list[float | None]] = {
        "False positive rate": [*curves.false_positive_rate, 1],
        "Sensitivity": [*curves.recall, 1],
    }
    return [
        Chart(
            id="roc",
            title="ROC curve",
            caption="The area under it is the AUC. The dashed line is chance.",
            rows=_rows(roc),
            vega_lite=_line(
                _axis("False positive rate", scale=_UNIT),
                _axis("Sensitivity", scale=_UNIT),
                _DIAGONAL,
            ),
        ),
        Chart(
            id="precision",
            title="Precision and recall",
            caption="Of the places called suitable, the share that are presences. Dashed is "
            "chance.",
            rows=_rows({"Recall": curves.recall, "Precision": curves.precision}),
            vega_lite=_line(
                _axis("Recall", scale=_UNIT), _axis("Precision"), {"y": curves.prevalence}
            ),
        ),
        Chart(
            id="calibration",
            title="Calibration",
            caption="On the dashed line, a prediction of 0.3 is a presence three times in ten. "
            "With background, presences and background count for half each.",
            rows=_rows(
                {
                    "Predicted": curves.calibration_predicted,
                    "Observed": curves.calibration_observed,
                }
            ),
            vega_lite=_line(
                _axis("Predicted", scale=_UNIT),
                _axis("Observed", scale=_UNIT),
                _DIAGONAL,
                points=True,
            ),
        ),
        Chart(
            id="boyce",
            title="Boyce curve",
            caption="How much denser presences are than the landscape would have them. It should "
            "rise.",
            rows=_rows(
                {
                    "Prediction": curves.boyce_prediction,
                    "Predicted ÷ expected": curves.boyce_ratio,
                }
            ),
            vega_lite=_line(_axis("Prediction"), _axis("Predicted ÷ expected"), {"y": 1}),
        ),
        _confusion(curves.confusion),
    ]


def _confusion(counts: dict[str, float]) -> Chart:
    rows: list[Row] = [
        {
            "Observed": observed,
            "Called": called,
            "Rows": round(counts[cell]),
            "Share": counts[cell] / (counts[cell] + counts[other]),
        }
        for observed, called, cell, other in (
            ("Presence", "Suitable", "tp", "fn"),
            ("Presence", "Unsuitable", "fn", "tp"),
            ("Zero", "Suitable", "fp", "tn"),
            ("Zero", "Unsuitable", "tn", "fp"),
        )
    ]
    shade = _axis("Share", scale={**_UNIT, "range": ["#f1f8f6", MAIN]}, legend=None)
    ink = {"condition": {"test": "datum.Share > 0.6", "value": "white"}, "value": "black"}
    return Chart(
        id="confusion",
        title="Confusion matrix",
        caption="Held-out rows at the threshold, shaded by their share of the row.",
        rows=rows,
        vega_lite={
            "height": 100,
            "encoding": {
                "x": {
                    "field": "Called",
                    "type": "nominal",
                    "axis": {"labelAngle": 0, "orient": "top"},
                },
                "y": {"field": "Observed", "type": "nominal"},
            },
            "layer": [
                {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": shade}},
                {
                    "mark": {"type": "text", "fontSize": 14},
                    "encoding": {"text": _axis("Rows", format=","), "color": ink},
                },
            ],
        },
    )


def diagnostic_charts(assessment: Assessment) -> list[Chart]:
    charts = []
    if residuals := assessment.residuals:
        apart = f"Distance ({residuals.unit})"
        rows: list[Row] = [
            {
                apart: lag.distance,
                "Moran’s I": lag.moran_i,
                "p": lag.p,
                "Semivariance": lag.semivariance,
                "Pairs": lag.pairs,
            }
            for lag in residuals.lags
        ]
        charts += [
            Chart(
                id="correlogram",
                title="Are errors alike nearby?",
                caption=residuals.remark,
                rows=rows,
                vega_lite=_line(_axis(apart), _axis("Moran’s I"), {"y": 0}, points=True),
            ),
            Chart(
                id="variogram",
                title="Variogram of the errors",
                caption="It is flat where errors are independent.",
                rows=rows,
                vega_lite=_line(_axis(apart), _axis("Semivariance"), {"y": 0}, points=True),
            ),
        ]
    if null := assessment.null_models:
        real = {"data": {"values": [{}]}, "mark": {"type": "rule", "color": CHOSEN, "size": 3}}
        bars = {
            "x": _axis("AUC", bin={"step": 0.025}, scale=_UNIT),
            "y": {"aggregate": "count", "title": "Null models"},
        }
        charts.append(
            Chart(
                id="null",
                title="Against models of nothing",
                caption=f"{null.remark} The line is the real model, fitted in the same quick way.",
                rows=_rows({"AUC": null.null_aucs}),
                vega_lite={
                    "height": 130,
                    "layer": [
                        {"mark": {"type": "bar", "color": MUTED}, "encoding": bars},
                        real | {"encoding": {"x": {"datum": null.auc}}},
                    ],
                },
            )
        )
    return charts


def distance_charts(folds: FoldsView) -> list[Chart]:
    if not (distances := folds.distances):
        return []
    kinds = {
        "Held out": distances.test,
        "Predicted": distances.prediction,
        "Any record": distances.between_records,
    }
    apart = f"To the nearest training record ({distances.unit})"
    colours = {"domain": list(kinds), "range": [CHOSEN, MAIN, MUTED]}
    series = {"field": "Of", "type": "nominal", "title": None, "legend": {"orient": "bottom"}}
    return [
        Chart(
            id="distances",
            title="Does the test resemble the prediction?",
            caption=folds.distance_remark or "",
            rows=[
                {"Of": label, apart: distance, "Share": percent / 100}
                for label, percentiles in kinds.items()
                for percent, distance in enumerate(percentiles)
            ],
            vega_lite={
                "height": 160,
                "mark": {"type": "line", "tooltip": True},
                "encoding": {
                    "x": _axis(apart, scale={"type": "sqrt"}, axis={"tickCount": 5}),
                    "y": _axis(
                        "Share", title="Share that is nearer", axis={"format": "%", "tickCount": 4}
                    ),
                    "color": series | {"scale": colours},
                },
            },
        )
    ]
