"""The maps of protection and of refugia."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rangecast.geo.cog import BYTE_NO_DATA
from rangecast.geo.largest_patches import Found, labelled
from rangecast.geo.map_sets import Band, write_set
from rangecast.geo.stack import Patch
from rangecast.progress import Progress
from rangecast.workflow.analyses.products import RANGE_CLASSES, MapClass, MapFile
from rangecast.workflow.results.outputs import APPLICABILITY
from rangecast.workflow.zones.counting import Census
from rangecast.workflow.zones.futures import refugia

PROTECTION, REFUGIA = "protection.tif", "refugia/refugia.tif"
_REFUGIA_APPLICABILITY = f"refugia/{APPLICABILITY.name}"
_PROTECTION_CLASSES = [
    RANGE_CLASSES[0],
    MapClass(value=1, label="Suitable, in a zone", colour=RANGE_CLASSES[1].colour),
    MapClass(value=2, label="Suitable, unprotected", colour="#c2a5cf"),
    MapClass(value=3, label="The largest unprotected patches", colour="#9559b0"),
]
_TERRITORY_CLASSES = [
    *_PROTECTION_CLASSES[:2],
    MapClass(value=2, label="Suitable, across a coast or border", colour="#c2a5cf"),
]
_REFUGIA_CLASSES = [
    MapClass(value=0, label="Not suitable now", colour=RANGE_CLASSES[0].colour),
    MapClass(value=1, label="Lost in some scenario", colour="#f0b55b"),
    MapClass(value=2, label="Refugium", colour="#004d7a"),
    MapClass(value=3, label="Fate unknown", colour="#8a949e"),
]


def write_maps(
    census: Census, patches: Sequence[Found], folder: Path, threads: int, progress: Progress
) -> list[MapFile]:
    stack, futures = census.stack, census.futures

    def classes(patch: Patch) -> dict[str, NDArray[np.uint8]]:
        values, window = patch.values, patch.window
        suitable = values["suitability"] >= census.threshold
        outside = census.unprotected(values, census.counter.inside(window))
        labels = [label for one in patches for label in one.pieces.get(window, [])]
        largest = np.isin(labelled(outside), labels)
        found = {PROTECTION: np.select([largest, outside, suitable], [3, 2, 1])}
        if fates := [futures.fates(values, one) for one in futures.scenarios]:
            kept, lost, novel = refugia(suitable, fates)
            found[REFUGIA] = np.select([lost, kept, suitable], [1, 2, 3])
            found[_REFUGIA_APPLICABILITY] = ~novel & (values["applicability"] != 0)
        unmapped = np.isnan(values["suitability"])
        return {
            name: np.where(unmapped, np.uint8(BYTE_NO_DATA), own.astype(np.uint8))
            for name, own in found.items()
        }

    shutil.copyfile(stack.by_name["applicability"][0].path, folder / APPLICABILITY.name)
    key = _PROTECTION_CLASSES if census.protects else _TERRITORY_CLASSES
    drawn = [(PROTECTION, "The range and the zones", key, APPLICABILITY.name)]
    names = [PROTECTION]
    if futures.scenarios:
        (folder / REFUGIA).parent.mkdir()
        drawn.append((REFUGIA, "Climate refugia", _REFUGIA_CLASSES, _REFUGIA_APPLICABILITY))
        names += [REFUGIA, _REFUGIA_APPLICABILITY]
    bands = {name: Band(Path(name).stem, "uint8") for name in names}
    write_set(folder, stack, bands, lambda patch: (classes(patch), None), threads, progress)
    return [
        MapFile(
            name=Path(file).stem,
            title=title,
            file=file,
            bounds=stack.grid.lonlat_bounds,
            classes=legend,
            applicability=hatching,
        )
        for file, title, legend, hatching in drawn
    ]
