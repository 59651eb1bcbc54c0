"""Tables and a chart of predicted amounts or classes."""

from rangecast.report.charts import MAIN, MUTED, Chart
from rangecast.sdm.listing import Listing
from rangecast.workflow.results.quantity_summary import QuantitySummary


def quantity_tables(quantity: QuantitySummary) -> list[Listing]:
    caption = "On held-out rows, with 95% intervals from resampling blocks."
    if quantity.coverage is not None:
        caption += (
            f" The {quantity.interval_level:.0%} intervals held {quantity.coverage:.0%} of "
            "those rows."
        )
    scores = Listing(
        id="quantity_scores",
        title=f"Scores of the {quantity.label}",
        caption=caption,
        rows=[
            {"Score": one.label, "Test": one.test}
            | dict(zip(("From", "To"), one.interval or (None, None), strict=True))
            | {"A constant": one.baseline}
            for one in quantity.scores
        ],
    )
    if not (classes := quantity.classes):
        return [scores]
    headings = [f"As {one.name}" for one in classes]
    confusion = Listing(
        id="quantity_classes",
        title="Each class",
        caption="How its held-out rows were classed, and where it is the likeliest on the map.",
        rows=[
            {"Class": one.name}
            | dict(zip(headings, one.predicted_as, strict=True))
            | {"Sensitivity": one.sensitivity, "SEDI": one.sedi, "km²": one.km2}
            | {"Share extrapolated": one.extrapolated_share}
            for one in classes
        ],
    )
    return [scores, confusion]


def quantity_charts(quantity: QuantitySummary) -> list[Chart]:
    if quantity.classes:
        return []
    x, y = (
        {"field": name, "type": "quantitative", "scale": {"zero": False}}
        for name in ("Predicted", "Observed")
    )
    line = {"type": "line", "color": MUTED, "strokeDash": [4, 4]}
    points = {"type": "point", "filled": True, "size": 70, "color": MAIN, "tooltip": True}
    pairs = zip(quantity.binned_predicted, quantity.binned_observed, strict=True)
    return [
        Chart(
            id="quantity_calibration",
            title="Observed against predicted",
            caption="The means of tenths of the held-out rows. They should follow the dashed line.",
            rows=[{"Predicted": predicted, "Observed": observed} for predicted, observed in pairs],
            vega_lite={
                "height": 190,
                "layer": [
                    {"mark": line, "encoding": {"x": x, "y": x | {"title": "Observed"}}},
                    {"mark": points, "encoding": {"x": x, "y": y}},
                ],
            },
        )
    ]
