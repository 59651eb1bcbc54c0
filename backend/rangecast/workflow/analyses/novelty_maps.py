"""Maps of how far each place lies from the training data."""

from typing import Any

import numpy as np

from rangecast.arrays import Columns, Floats, take
from rangecast.geo.map_sets import Values
from rangecast.geo.stack import Patch
from rangecast.sdm.listing import Listing
from rangecast.sdm.novelty.clamping import Clamp
from rangecast.sdm.novelty.representativeness import Bins, Representativeness
from rangecast.sdm.novelty.similarity import Similarity
from rangecast.workflow.analyses.drawing import Drawing
from rangecast.workflow.analyses.products import Product, classes_named
from rangecast.workflow.analyses.settings import NoveltyMaps
from rangecast.workflow.fitting.certainty import share_of
from rangecast.workflow.models.model_file import RELATIVE
from rangecast.workflow.results.wording import percent

_SECONDS_PER_CELL = 1e-5
_MOST_CLASSES = 254


def novelty_maps(asked: NoveltyMaps, drawing: Drawing) -> Product:
    portable, progress = drawing.result.portable, drawing.progress
    seen, training, classes = portable.experience, portable.training, portable.categorical
    drawing.afford(asked.aggregate, _SECONDS_PER_CELL)
    similarity, clamp = Similarity.to(training, classes), Clamp.to(training, classes)
    represented, limit = _representativeness(drawing), seen.yardstick.threshold
    names = similarity.names[:_MOST_CLASSES]
    plain: dict[str, Any] = {"hatched": False, "palette": "magma_r"}

    drawing.add(
        "dissimilarity",
        "Dissimilarity index",
        palette="magma_r",
        high=2 * limit or 1,
    )
    density = seen.applicability.index_and_density(
        take(training, np.arange(len(seen.weight))[::20])
    )[1]
    drawing.add(
        "density", "Training rows that are alike (LPD)", high=max(1, int(np.median(density)))
    )
    drawing.add(
        "mess",
        "MESS: negative beyond the training range",
        hatched=False,
        palette="rdbu",
        low=-50,
        high=50,
    )
    drawing.add("most_dissimilar", "The most dissimilar predictor", classes=classes_named(names))
    drawing.add("clamped", "Predictors beyond their range", **plain, high=max(1, len(clamp.ranges)))
    drawing.add(
        "clamping_effect",
        "What clamping would take away",
        hatched=False,
        palette="brbg",
        low=-0.2,
        high=0.2,
    )
    drawing.add("unrepresentativeness", "Unrepresentativeness of the records", **plain, high=0.3)

    def compute(columns: Columns, km2: Floats) -> tuple[Values, Floats]:
        (index, alike), (mess, worst) = (
            seen.applicability.index_and_density(columns),
            similarity.mess(columns),
        )
        size, model = km2 if km2.any() else np.ones(len(km2)), portable.model
        values = {
            # A class that training never saw is infinitely far, which no GIS can show.
            "dissimilarity": np.minimum(index, 1e6),
            "density": alike,
            "mess": mess,
            "most_dissimilar": np.minimum(worst, len(names) - 1),
            "clamped": clamp.outside(columns),
            "clamping_effect": clamp.effect(model.predict, columns, model.predict(columns)),
            "unrepresentativeness": represented.unrepresentativeness(columns),
        }
        beyond = np.bincount(worst, size * (mess < 0), len(similarity.names))
        return values, np.concatenate([[size.sum(), size @ (index > limit)], beyond])

    whole, outside, *beyond = drawing.write(compute, progress.part(0.2, 1, "Measuring novelty"))
    table = Listing(
        id="beyond",
        title="Which predictors leave their training range",
        caption="Each place with a negative MESS counts for its most dissimilar predictor.",
        rows=[
            {"Predictor": name, "Share of the map": share_of(own, whole)}
            for own, name in sorted(zip(beyond, similarity.names, strict=True), reverse=True)
        ],
    )
    return Product(
        headline=f"{percent(outside / whole).capitalize()} of the map lies outside the area of "
        f"applicability, and in {percent(sum(beyond) / whole)} some predictor lies beyond its "
        "training range.",
        notes=drawing.notes,
        maps=drawing.maps,
        tables=[table],
    )


def _representativeness(drawing: Drawing) -> Representativeness:
    """Background is no sample: it only repeats the training area."""
    portable, stack = drawing.result.portable, drawing.stack
    visited = portable.experience.present | (portable.output != RELATIVE)
    samples, reading = take(portable.training, visited), drawing.progress.part(0, 0.2, "Reading")

    def cells(patch: Patch) -> Columns:
        return take({name: patch.values[name] for name in samples}, patch.complete())

    def ends(patch: Patch) -> Floats:
        values = np.array(list(cells(patch).values()))
        return np.array([values.min(axis=1, initial=np.inf), values.max(axis=1, initial=-np.inf)])

    found = np.array(list(stack.scan(ends, threads=drawing.threads, progress=reading.part(0, 0.5))))
    ranges = zip(found[:, 0].min(axis=0), found[:, 1].max(axis=0), strict=True)
    bins = Bins.over(samples, portable.categorical, dict(zip(samples, ranges, strict=True)))
    counts = stack.scan(
        lambda patch: bins.count(cells(patch)),
        threads=drawing.threads,
        progress=reading.part(0.5, 1),
    )
    return bins.compared(np.sum(list(counts), axis=0))
