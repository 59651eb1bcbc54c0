"""A map of each predictor's Shapley value, and of the most decisive one."""

import numpy as np
from slugify import slugify

from rangecast.arrays import Columns, Floats
from rangecast.geo.map_sets import Values
from rangecast.sdm.explain.rows import some_rows
from rangecast.sdm.listing import Listing
from rangecast.workflow.analyses.drawing import Drawing
from rangecast.workflow.analyses.products import Product, classes_named
from rangecast.workflow.analyses.settings import ShapleyMaps
from rangecast.workflow.fitting.certainty import share_of
from rangecast.workflow.fitting.explanation import player_label

MOST_MAPS = 40


def shapley_maps(asked: ShapleyMaps, drawing: Drawing) -> Product:
    portable, explainer = drawing.result.portable, drawing.result.explainer
    seen = portable.experience
    drawing.afford(asked.aggregate, explainer.seconds_per_row)
    typical = abs(explainer.values(some_rows(seen.columns | seen.place, seen.weight, 200)[0]))
    order = np.argsort(-typical.mean(axis=0), kind="stable")
    shown, rest = order[:MOST_MAPS], order[MOST_MAPS:]
    labels = [player_label(explainer.names[i]) for i in shown] + ["The others"] * bool(len(rest))
    names = [f"{n}_{slugify(label, max_length=40)}" for n, label in enumerate(labels, 1)]
    # One scale for all, so that a weak predictor looks weak.
    reach = float(f"{np.quantile(typical.max(axis=1), 0.95):.2g}") or 1

    drawing.add("most_decisive", "The most decisive predictor", classes=classes_named(labels))
    for name, label in zip(names, labels, strict=True):
        title = f"What {label} adds ({explainer.scale})"
        drawing.add(name, title, palette="brbg", low=-reach, high=reach)

    def compute(columns: Columns, km2: Floats) -> tuple[Values, Floats]:
        values = explainer.values(columns)
        parts = np.column_stack(
            [values[:, shown], *[values[:, rest].sum(axis=1)] * bool(len(rest))]
        )
        decisive, outside = abs(parts).argmax(axis=1), ~seen.applicability.inside(columns)
        weights = np.ones(len(km2)), km2, km2 * outside
        areas = np.array([np.bincount(decisive, own, len(labels)) for own in weights], float)
        return dict(zip(names, parts.T, strict=True)) | {"most_decisive": decisive}, areas

    cells, km2, outside = drawing.write(compute, drawing.progress.part(0, 1, "Explaining"))
    size = km2 if km2.any() else cells
    table = Listing(
        id="decisive",
        title="Where each predictor decides",
        caption="The area in which it moves the prediction most, up or down.",
        rows=[
            {
                "Predictor": labels[i],
                "Share of the map": share_of(size[i], size.sum()),
                "km²": float(km2[i]) if km2.any() else None,
                "Share extrapolated": share_of(outside[i], km2[i]),
            }
            for i in np.argsort(-size, kind="stable")
        ],
    )
    return Product(
        headline=f"{labels[size.argmax()]} decides most in {size.max() / size.sum():.0%} of the "
        f"map. At each place the maps add up, from a base of {explainer.base:.6g}, to the "
        f"prediction on the {explainer.scale} scale. The values are {explainer.method}.",
        notes=drawing.notes,
        maps=drawing.maps,
        tables=[table],
    )
