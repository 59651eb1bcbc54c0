"""Charts of importance, of response curves and of one prediction."""

from textwrap import wrap
from typing import Any

from rangecast.report.charts import CHOSEN, MAIN, MUTED, Chart
from rangecast.sdm.listing import Row
from rangecast.workflow.analyses.why import Why
from rangecast.workflow.fitting.explanation import Curve, Explanation, Measure, Surface

_INK, _MOST_BARS, _MOST_STEPS = "#374151", 25, 8
_RANDOM = "A random variable"
_LETTERS_UNDER_BARS = 38


def _amount(field: str, title: str | list[str] | None, **more: Any) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _scale(output: str) -> dict[str, Any]:
    return {"zero": False} if output.startswith("expected") else {"domain": [0, 1]}


def _only(kind: str, layer: dict[str, Any]) -> dict[str, Any]:
    return layer | {"transform": [{"filter": {"field": "Kind", "equal": kind}}]}


def explanation_charts(explanation: Explanation) -> list[Chart]:
    output, surface = explanation.output, explanation.surface
    effects = [one or 0 for curve in explanation.curves for one in curve.accumulated_effect]
    # One scale for all, or a slight effect would look as strong as any.
    span = [min([-0.05, *effects]), max([0.05, *effects])]
    return [
        *map(importance_chart, explanation.importance),
        *(dependence_chart(curve, output, explanation.band) for curve in explanation.curves),
        *(_local_effect_chart(curve, span) for curve in explanation.curves),
        *(_individual_chart(curve, output) for curve in explanation.curves),
        *([surface_chart(surface, output)] if surface else []),
    ]


def importance_chart(measure: Measure) -> Chart:
    values, label = measure.values, wrap(measure.label, _LETTERS_UNDER_BARS)
    total = sum(max(0, value) for value in values.values())
    rows: list[Row] = [
        {
            "Predictor": name,
            "Importance": values[name],
            "Share (%)": round(100 * max(0, values[name]) / total, 2) if total else None,
            "Lowest": measure.lowest.get(name),
            "Highest": measure.highest.get(name),
        }
        for name in sorted(values, key=lambda name: -values[name])[:_MOST_BARS]
    ]
    if measure.random is not None:
        empty: Row = dict.fromkeys(rows[0])
        rows.append(empty | {"Predictor": _RANDOM, "Importance": measure.random})
    names = {"field": "Predictor", "type": "nominal", "sort": None, "title": None}
    grey = {"test": {"field": "Predictor", "equal": _RANDOM}, "value": MUTED}
    return Chart(
        id=f"importance:{measure.id}",
        title="What the model relies on",
        caption=f"{measure.method}. The dashed line is an equal share (100 / p %). A predictor "
        "that is correlated with another can matter to the species and still score low.",
        rows=rows,
        vega_lite={
            "height": {"step": 22},
            "layer": [
                {
                    "mark": {"type": "bar", "cornerRadiusEnd": 2, "tooltip": {"content": "data"}},
                    "encoding": {
                        "y": names,
                        "x": _amount("Importance", label),
                        "color": {"condition": grey, "value": MAIN},
                    },
                },
                {
                    "mark": {"type": "rule", "color": _INK},
                    "encoding": {
                        "y": names,
                        "x": _amount("Lowest", label),
                        "x2": {"field": "Highest"},
                    },
                },
                {
                    "data": {"values": [{}]},
                    "mark": {"type": "rule", "color": CHOSEN, "strokeDash": [4, 4]},
                    "encoding": {"x": {"datum": total / len(values)}},
                },
            ],
        },
    )


def _row(kind: str, value: float | str, **more: float | None) -> Row:
    return {"Kind": kind, "Value": value, "Effect": None} | more


def _curve_chart(
    curve: Curve,
    kind: str,
    caption: str,
    title: str,
    rows: list[Row],
    under: list[dict[str, Any]],
) -> Chart:
    """The rows of the kind "Curve" are drawn over the layers `under`, and the rug below."""
    name, classes = curve.predictor, curve.classes
    x = _amount("Value", name, scale={"zero": False, "nice": False})
    line = {"type": "line", "color": MAIN, "strokeWidth": 2.5, "tooltip": True}
    rugs = []
    if classes:
        x = {"field": "Value", "type": "nominal", "title": name, "sort": None}
        x["axis"] = {"labelAngle": -40 if sum(map(len, classes)) > 30 else 0}
        line = {"type": "point", "color": MAIN, "filled": True, "size": 70, "tooltip": True}
    else:
        for side, colour, y in (("zeros", MUTED, 146), ("presences", CHOSEN, 4)):
            rows += [_row(side.capitalize(), value) for value in curve.rug[side]]
            tick = {"type": "tick", "color": colour, "size": 8, "orient": "vertical"}
            rugs.append(_only(side.capitalize(), {"mark": tick, "encoding": {"y": {"value": y}}}))
        caption += " Ticks show where presences (top) and zeros (bottom) lie."
    main = _only("Curve", {"mark": line, "encoding": {"y": _amount("Effect", title)}})
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    return Chart(
        id=f"{kind}:{name}",
        title=name,
        caption=caption,
        rows=[{heading: row.get(heading) for heading in headings} for row in rows],
        vega_lite={"height": 150, "encoding": {"x": x}, "layer": [*under, main, *rugs]},
    )


def _points(curve: Curve) -> list[float | str]:
    return list(curve.classes or curve.values)


def dependence_chart(curve: Curve, output: str, band: str) -> Chart:
    columns = curve.partial_dependence, curve.low, curve.high
    rows = [
        _row("Curve", value, Effect=effect, Low=low, High=high)
        for value, effect, low, high in zip(_points(curve), *columns, strict=True)
    ]
    title = output.capitalize()
    ends = {"y": _amount("Low", title, scale=_scale(output)), "y2": {"field": "High"}}
    shape = {"type": "rule", "size": 6} if curve.classes else {"type": "area"}
    mark = shape | {"color": MAIN, "opacity": 0.22}
    caption = "Partial dependence: the mean prediction if every place had this value."
    caption += f" The band is {band}."
    under = [_only("Curve", {"mark": mark, "encoding": ends})]
    return _curve_chart(curve, "dependence", caption, title, rows, under)


def _local_effect_chart(curve: Curve, span: list[float]) -> Chart:
    pairs = zip(_points(curve), curve.accumulated_effect, strict=True)
    rows = [_row("Curve", value, Effect=effect) for value, effect in pairs]
    caption = (
        "Accumulated local effects: the change from the mean, measured only where such values "
        "occur. Trust it over partial dependence where predictors are correlated."
    )
    title = "Change in the prediction"
    y = _amount("Effect", title, scale={"domain": span, "nice": True})
    shape = {"type": "rule"} if curve.classes else {"type": "area"}
    to_zero = {"mark": shape | {"color": MAIN, "opacity": 0.12}, "encoding": {"y": y}}
    return _curve_chart(curve, "local", caption, title, rows, [_only("Curve", to_zero)])


def _individual_chart(curve: Curve, output: str) -> Chart:
    points, title = _points(curve), output.capitalize()
    rows = [
        _row("Place" if place else "Curve", value, Effect=effect, Place=place or None)
        for place, line in enumerate([curve.partial_dependence, *curve.individual])
        for value, effect in zip(points, line, strict=True)
    ]
    y = _amount("Effect", title, scale=_scale(output))
    thin = {"type": "line", "color": MUTED, "strokeWidth": 1}
    under = [_only("Place", {"mark": thin, "encoding": {"y": y, "detail": {"field": "Place"}}})]
    caption = "Each thin line is one place. Lines of different shapes show an interaction."
    return _curve_chart(curve, "individual", caption, title, rows, under)


def surface_chart(surface: Surface, output: str) -> Chart:
    first, second = surface.predictors

    def axis(field: str, title: str, values: list[Any], **more: Any) -> dict[str, Any]:
        labels: dict[str, Any] = {"labelOverlap": True, "labelSeparation": 6, "labelAngle": 0}
        labels |= {} if isinstance(values[0], str) else {"format": ".3~r"}
        return {"field": field, "type": "ordinal", "title": title, "axis": labels, **more}

    colours = {"scheme": "viridis"} | _scale(output)
    return Chart(
        id="surface",
        title=f"{first} and {second} together",
        caption="Partial dependence on both. Steps are quantiles of the data, and some "
        "combinations may occur nowhere.",
        rows=[
            {"First": a, "Second": b, "Prediction": value}
            for a, line in zip(surface.first, surface.partial_dependence, strict=True)
            for b, value in zip(surface.second, line, strict=True)
        ],
        vega_lite={
            "height": 220,
            "mark": {"type": "rect", "tooltip": True},
            "encoding": {
                "x": axis("First", first, surface.first),
                "y": axis("Second", second, surface.second, sort="descending"),
                "color": _amount(
                    "Prediction", output.capitalize(), scale=colours, legend={"orient": "bottom"}
                ),
            },
        },
    )


def waterfall_chart(why: Why) -> Chart:
    parts = why.contributions
    steps = [
        (one.predictor + (f" = {one.value}" if one.value else ""), one.effect)
        for one in parts[:_MOST_STEPS]
    ]
    if rest := parts[_MOST_STEPS:]:
        steps.append((f"{len(rest)} more", sum(one.effect for one in rest)))
    rows: list[Row] = []
    total = why.base
    for label, effect in steps:
        rows.append({"Predictor": label, "Effect": effect, "From": total, "To": total + effect})
        total += effect
    up = {"test": {"field": "Effect", "gt": 0}, "value": MAIN}
    return Chart(
        id="waterfall",
        title="From a usual place to this one",
        caption=f"Shapley values, {why.method}.",
        rows=rows,
        vega_lite={
            "height": {"step": 18},
            "layer": [
                {
                    "mark": {"type": "bar", "tooltip": {"content": "data"}},
                    "encoding": {
                        "y": {"field": "Predictor", "type": "nominal", "sort": None, "title": None},
                        "x": _amount("From", why.scale.capitalize(), scale={"zero": False}),
                        "x2": {"field": "To"},
                        "color": {"condition": up, "value": CHOSEN},
                    },
                },
                {
                    "data": {"values": [{}]},
                    "mark": {"type": "rule", "color": _INK, "strokeDash": [4, 4]},
                    "encoding": {"x": {"datum": why.base}},
                },
            ],
        },
    )
