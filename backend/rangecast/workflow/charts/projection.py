"""The range over time."""

from rangecast.report.charts import MAIN, MUTED, Chart
from rangecast.sdm.listing import Row
from rangecast.workflow.projection.results import ScenarioResult

# Okabe and Ito's colours, from cool to warm as pathways rise.
_COLOURS = ["#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00", "#cc79a7", "#000000"]
_RANGE, _PRESENT = "Range (km²)", "Present (km²)"
_SHORT = {"format": "~s", "tickCount": 5, "labelExpr": "datum.value ? datum.label : '0'"}
_KM2 = {"type": "quantitative", "title": _RANGE, "axis": _SHORT}
_PRESENT_RULE = {"type": "rule", "color": "#374151", "strokeDash": [4, 3]}


def projection_charts(present_km2: float | None, scenarios: list[ScenarioResult]) -> list[Chart]:
    measured = [one for one in scenarios if one.range]
    dated = all(one.mid_year and one.pathway and one.change for one in measured)
    if dated and len({one.mid_year for one in measured}) > 1:
        return [_over_time(present_km2, measured)]
    return [_bars(present_km2, measured)] if measured else []


def _over_time(present_km2: float | None, scenarios: list[ScenarioResult]) -> Chart:
    areas: dict[tuple[str, float, str | None], list[float]] = {}
    for one in scenarios:
        assert one.pathway
        assert one.mid_year
        assert one.range
        areas.setdefault((one.pathway, one.mid_year, one.period), []).append(one.range.km2)
    rows: list[Row] = [
        {
            "Pathway": pathway,
            "Period": period,
            "Year": year,
            _RANGE: sum(km2) / len(km2),
            "Lowest": min(km2),
            "Highest": max(km2),
            _PRESENT: present_km2,
        }
        for (pathway, year, period), km2 in sorted(areas.items())
    ]
    pathways = sorted({pathway for pathway, _, _ in areas})
    colours = [_COLOURS[0], _COLOURS[4]] if len(pathways) == 2 else _COLOURS
    legend = {"orient": "bottom", "title": None, "symbolOpacity": 1}
    year = {"field": "Year", "type": "quantitative", "axis": {"format": "d", "tickMinStep": 10}}
    along = {
        "x": year | {"scale": {"zero": False, "padding": 16}},
        "color": {"field": "Pathway", "scale": {"range": colours}, "legend": legend},
    }
    span = along | {"y": {"field": "Lowest", **_KM2}, "y2": {"field": "Highest"}}
    mean = along | {"y": {"field": _RANGE, **_KM2}}
    spread = any(len(km2) > 1 for km2 in areas.values())
    return Chart(
        id="range-over-time",
        title="The range over time",
        caption="The dashed line is the present range."
        + " Points are means of the climate models; bands span lowest to highest." * spread,
        rows=rows,
        vega_lite={
            "height": 220,
            "layer": [
                {"mark": {"type": "area", "opacity": 0.15}, "encoding": span},
                {"mark": {"type": "rule", "opacity": 0.5}, "encoding": span},
                {"mark": "line", "encoding": mean},
                {
                    "mark": {
                        "type": "circle",
                        "size": 70,
                        "opacity": 1,
                        "tooltip": {"content": "data"},
                    },
                    "encoding": mean,
                },
                {"mark": _PRESENT_RULE, "encoding": {"y": {"field": _PRESENT, **_KM2}}},
            ],
        },
    )


def _bars(present_km2: float | None, scenarios: list[ScenarioResult]) -> Chart:
    rows: list[Row] = [{"Scenario": "Present", _RANGE: present_km2}] * (present_km2 is not None)
    labels = [one.label for one in scenarios]
    rows += [
        # Bars that share a label would be stacked.
        {
            "Scenario": one.label if labels.count(one.label) == 1 else one.name,
            _RANGE: one.range.km2,
        }
        for one in scenarios
        if one.range
    ]
    names = {"field": "Scenario", "type": "nominal", "sort": None, "title": None}
    present = {"test": "datum.Scenario === 'Present'", "value": MUTED}
    return Chart(
        id="range-by-scenario",
        title="The range under each scenario",
        caption="Another region's range is not comparable with the present's."
        if present_km2 is not None and any(one.own_extent for one in scenarios)
        else "True areas of the cells in the range.",
        rows=rows,
        vega_lite={
            "height": {"step": 22},
            "mark": {"type": "bar", "cornerRadiusEnd": 2, "tooltip": True},
            "encoding": {
                "y": names | {"axis": {"labelLimit": 260}},
                "x": {"field": _RANGE, "stack": None, **_KM2},
                "color": {"condition": present, "value": MAIN},
            },
        },
    )
