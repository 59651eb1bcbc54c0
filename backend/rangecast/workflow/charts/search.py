"""Charts of the members and of the search."""

from typing import Any

from rangecast.report.charts import CHOSEN, MAIN, MUTED, Chart
from rangecast.sdm.listing import Row
from rangecast.sdm.scores.metrics import FOR_CANDIDATES
from rangecast.workflow.charts.model_tables import candidate_row, setting_label
from rangecast.workflow.results.model_summary import Candidate, Entry, TuningSummary
from rangecast.workflow.results.summary import Summary

_OUTCOMES = ["Chosen", "As good", "Behind"]
_OUTCOME = {"field": "Outcome", "type": "nominal", "title": None, "legend": {"orient": "bottom"}}
_BY_OUTCOME = {
    "color": _OUTCOME | {"scale": {"domain": _OUTCOMES, "range": [CHOSEN, MAIN, MUTED]}},
    "shape": _OUTCOME | {"scale": {"domain": _OUTCOMES, "range": ["diamond", "square", "circle"]}},
}
_POINTS = {"type": "point", "filled": True, "size": 80, "tooltip": {"content": "data"}}


def search_charts(summary: Summary) -> list[Chart]:
    board = summary.model.leaderboard
    charts = [_members(board)] if board else []
    for index, search in enumerate(summary.tuning):
        if len({one.folds for one in search.candidates}) > 1:
            charts.append(_race(search, index))
        if len(search.candidates) > 1:
            charts.append(_by_setting(search, index))
    return charts


def _outcome(candidate: Candidate) -> str:
    return _OUTCOMES[0 if candidate.selected else 1 if candidate.equally_good else 2]


def _score(label: str) -> dict[str, Any]:
    return {"field": label, "type": "quantitative", "scale": {"zero": False}}


def _members(board: list[Entry]) -> Chart:
    rows: list[Row] = [
        {
            "Model": entry.label,
            "Kind": "Blend" if entry.whole else "Member",
            "AUC": entry.scores["auc"],
            "Lowest": min((one for one in entry.auc_by_part if one is not None), default=None),
            "Highest": max((one for one in entry.auc_by_part if one is not None), default=None),
        }
        for entry in board
    ]
    names = {"field": "Model", "type": "nominal", "sort": None, "title": None}
    colours = {"domain": ["Blend", "Member"], "range": [CHOSEN, MAIN]}
    return Chart(
        id="members",
        title="The blend and its members",
        caption="AUC on the same held-out records."
        + " Lines span the held-out parts." * (len(board[0].auc_by_part) > 1),
        rows=rows,
        vega_lite={
            "height": {"step": 22},
            "encoding": {"y": names | {"axis": {"labelLimit": 220}}},
            "layer": [
                {
                    "mark": {"type": "rule", "color": MUTED},
                    "encoding": {
                        "x": _score("Lowest") | {"title": "AUC"},
                        "x2": {"field": "Highest"},
                    },
                },
                {
                    "mark": _POINTS | {"opacity": 1},
                    "encoding": {
                        "x": _score("AUC") | {"title": "AUC"},
                        "color": {"field": "Kind", "scale": colours, "legend": None},
                    },
                },
            ],
        },
    )


def _race(search: TuningSummary, index: int) -> Chart:
    return Chart(
        id=f"search-{index}",
        title=f"{search.member}: the race",
        caption="Compare within a row only: each row was scored on more folds than the one above. "
        "These scores made the choice, so they are not the model's test.",
        rows=[
            {"Outcome": _outcome(one), "Folds": one.folds} | candidate_row(one, search.metric)
            for one in sorted(search.candidates, key=lambda one: (-one.folds, -one.mean))
        ],
        vega_lite={
            "height": {"step": 34},
            "mark": _POINTS,
            "encoding": {
                "x": _score(FOR_CANDIDATES[search.metric].label),
                "y": {"field": "Folds", "type": "ordinal"},
                **_BY_OUTCOME,
            },
        },
    )


def _by_setting(search: TuningSummary, index: int) -> Chart:
    label = FOR_CANDIDATES[search.metric].label
    rows: list[Row] = [
        {
            "Setting": setting_label(name),
            "Value": value,
            label: one.mean,
            "Folds": one.folds,
            "Outcome": _outcome(one),
        }
        for order, one in enumerate(search.candidates, 1)
        for name, value in (one.parameters | {"order_tried": order}).items()
    ]
    settings = list(dict.fromkeys(row["Setting"] for row in rows))
    choice = {"input": "select", "options": settings, "name": "Setting "}
    along = {"labelOverlap": True, "labelAngle": 0, "labelSeparation": 8}
    uneven = len({one.folds for one in search.candidates}) > 1
    return Chart(
        id=f"settings-{index}",
        title=f"{search.member}: what each setting does",
        caption="Each point is a candidate."
        + " Those that left early were scored on fewer folds." * uneven,
        rows=rows,
        vega_lite={
            "height": 170,
            "params": [{"name": "shown", "value": settings[0], "bind": choice}],
            "transform": [{"filter": "datum.Setting === shown"}],
            "mark": _POINTS,
            "encoding": {
                "x": {"field": "Value", "type": "ordinal", "title": None, "axis": along},
                "y": _score(label),
                **_BY_OUTCOME,
            },
        },
    )
