"""The maps of an expected amount and its limits, or of classes."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.geo.map_sets import Band, Values
from rangecast.geo.stack import Stack
from rangecast.progress import Progress
from rangecast.sdm.fitting.quantities import EXPECTED, INTERVAL_LEVEL, LOWER, UPPER, Quantity
from rangecast.workflow.analyses.products import CLASS_COLOURS, MapClass
from rangecast.workflow.maps.derived_maps import write_derived
from rangecast.workflow.models.model_file import PortableModel

CLASSES = "classes"


def styles_of(quantity: Quantity) -> dict[str, dict[str, Any]]:
    """Each map's title and colours, by its name. The main one is first."""
    if quantity.classes:
        classes = [
            MapClass(value=number, label=name, colour=CLASS_COLOURS[number - 1])
            for number, name in enumerate(quantity.classes, 1)
        ]
        chances = zip(quantity.forms, quantity.classes, strict=True)
        return {CLASSES: {"title": "Likeliest class", "classes": classes}} | {
            form: {"title": f"Probability of {name}"} for form, name in chances
        }
    ramp = dict(zip(("low", "high"), quantity.usual, strict=True))
    title = quantity.label[0].upper() + quantity.label[1:]
    return {
        EXPECTED: ramp | {"title": title},
        LOWER: ramp | {"title": f"Lower limit of what is found ({INTERVAL_LEVEL:.0%} interval)"},
        UPPER: ramp | {"title": f"Upper limit of what is found ({INTERVAL_LEVEL:.0%} interval)"},
    }


def quantities_of(portable: PortableModel, quantity: Quantity, inputs: Columns) -> dict[str, Any]:
    """By the names of `styles_of`. Classes are numbered from 1."""
    found = quantity.predict(portable.others, inputs)
    return (
        {CLASSES: np.argmax(list(found.values()), axis=0) + 1} | found
        if quantity.classes
        else found
    )


def write_quantities(
    portable: PortableModel,
    quantity: Quantity,
    stack: Stack,
    folder: Path,
    threads: int,
    progress: Progress,
    only: Collection[str] | None = None,
) -> Floats:
    """Returns each class's km², and those outside the area of applicability."""
    bands = {
        f"{name}.tif": Band(style["title"], "uint8" if name == CLASSES else "float32")
        for name, style in styles_of(quantity).items()
        if only is None or name in only
    }

    def compute(columns: Columns, km2: Floats) -> tuple[Values, Floats | None]:
        found, areas = quantities_of(portable, quantity, columns), None
        if quantity.classes:
            outside = km2 * ~portable.experience.applicability.inside(columns)
            code, count = found[CLASSES] - 1, len(quantity.classes)
            areas = np.array([np.bincount(code, own, count) for own in (km2, outside)], float)
        return {f"{name}.tif": values for name, values in found.items()}, areas

    return write_derived(portable, stack, bands, compute, folder, threads, progress)
