"""How many species each cell suits, and how rare they are."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.windows import Window

from rangecast.arrays import Floats
from rangecast.geo.map_sets import Band, Values, write_set
from rangecast.geo.stack import Patch
from rangecast.intake.zones import Zones
from rangecast.progress import SILENT, Progress
from rangecast.workflow.analyses.products import MapFile, Product
from rangecast.workflow.batches.community import Community, per_cent
from rangecast.workflow.batches.exporting import attach, shown
from rangecast.workflow.batches.watch_list import require_listable, watch_list

_PER_KM2 = 1000


@dataclass(frozen=True)
class _Map:
    title: str
    palette: str = "viridis"


_MAPS = {
    "richness": _Map("Species richness"),
    "expected_richness": _Map("Expected richness (summed probabilities)"),
    "rarity": _Map("Rarity-weighted richness", "magma"),
    "extrapolated": _Map("Species counted by extrapolation", "ylorbr"),
    "not_suitable": _Map("Species whose model is not suitable", "ylorbr"),
    "species_mapped": _Map("Species that are mapped here", "ylgn"),
}
MOST_BYTES_PER_CELL = 6 * len(_MAPS)


def range_areas(community: Community, threads: int, progress: Progress) -> tuple[Floats, Floats]:
    """Each species' range, and the part of it that is extrapolated."""

    def measure(window: Window) -> Floats:
        areas, found = community.areas(window), np.zeros((2, len(community.members)))
        for one in community.ranges(window):
            found[:, one.index] = areas[one.suitable].sum(), areas[one.extrapolated].sum()
        return found

    whole, beyond = sum(community.scan(measure, threads, progress), np.zeros((2, 1)))
    return whole, beyond


def _write_maps(
    community: Community, ranges: Floats, folder: Path, threads: int, progress: Progress
) -> tuple[dict[str, float], float]:
    """Returns the top of each map's legend, and the area in which any species is mapped."""
    summed = all(one.is_probability for one in community.members)
    wanted = {
        "expected_richness": summed,
        "not_suitable": community.unsuitable.any(),
        "species_mapped": community.extents_differ,
    }
    names = [name for name in _MAPS if wanted.get(name, True)]
    rarity = _PER_KM2 / np.where(ranges > 0, ranges, np.inf)

    def add_up(patch: Patch) -> tuple[Values, tuple[list[float], float]]:
        areas = community.areas(window := patch.window)
        sums = {name: np.zeros(areas.shape) for name in _MAPS}
        for one in community.ranges(window, probabilities=summed):
            sums["richness"] += one.suitable
            sums["rarity"] += rarity[one.index] * one.suitable
            sums["extrapolated"] += one.extrapolated
            sums["species_mapped"] += one.mapped
            if community.unsuitable[one.index]:
                sums["not_suitable"] += one.suitable
            if one.probability is not None:
                sums["expected_richness"] += one.probability
        mapped = sums["species_mapped"] > 0
        maps = {name: np.where(mapped, sums[name], np.nan).astype(np.float32) for name in names}
        tops = [_top(name, values) for name, values in maps.items()]
        files = {f"{name}.tif": values for name, values in maps.items()}
        return files, (tops, float(areas[mapped].sum()))

    bands = {f"{name}.tif": Band(_MAPS[name].title) for name in names}
    progress(0)
    found = write_set(folder, community.stack, bands, add_up, threads, progress)
    highest = np.max([tops for tops, _ in found], axis=0).tolist()
    return dict(zip(names, highest, strict=True)), sum(area for _, area in found)


def _top(name: str, values: Floats) -> float:
    known = values[values > 0]
    # One species with a tiny range would leave the rest of the map in one colour.
    return float(np.quantile(known, 0.98 if name == "rarity" else 1)) if known.size else 0.0


def _notes(community: Community) -> list[str]:
    relative = sum(not one.is_probability for one in community.members)
    return [
        "Richness counts the species whose range holds a cell. It is what the layers allow, and "
        "so usually more than a survey would find.",
        f"Probabilities were not summed, as {relative:,} of the models give relative suitability, "
        "which does not add up. Only surveyed absences give probabilities (--zeros absence)."
        if relative
        else "Expected richness sums the probabilities of presence. It needs no threshold, and is "
        "the number of species that a survey like yours would find.",
        f"Rarity-weighted richness sums, over those species, the share of each one's range that "
        f"{_PER_KM2:,} {community.unit} make up.",
    ]


def map_richness(
    community: Community,
    zones: Zones | None,
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Product:
    if zones:
        require_listable(community, zones)
    members, end = community.members, 0.7 if zones else 1
    ranges, beyond = range_areas(community, threads, progress.part(0, 0.3, "Measuring ranges"))
    adding = progress.part(0.3, end, "Adding up the species")
    highest, mapped = _write_maps(community, ranges, folder, threads, adding)
    listing = progress.part(end, 1, "Listing species by zone")
    watch = watch_list(community, zones, ranges, folder, threads, listing) if zones else None
    table = pd.DataFrame(
        {
            "Species": [one.name for one in members],
            f"Range {community.unit}": ranges.round(6),
            "% extrapolated": per_cent(beyond, ranges),
            "For estimating range": [one.verdict_label for one in members],
            **community.own_areas,
        }
    ).iloc[np.argsort(ranges, kind="stable")]
    headline = (
        f"Of {len(members):,} species, a cell suits {ranges.sum() / mapped:.1f} on average and at "
        f"most {highest['richness']:.0f}, in {community.area_name} ({community.written(mapped)}). "
        f"{community.doubts('that richness', ranges, beyond)}"
    )
    maps = [
        MapFile(
            name=name.replace("_", "-"),
            title=_MAPS[name].title,
            file=f"{name}.tif",
            bounds=community.grid.lonlat_bounds,
            palette=_MAPS[name].palette,
            high=float(f"{top:.2g}" if name == "rarity" else np.ceil(top)) or 1,
        )
        for name, top in highest.items()
    ]
    species = shown("species", "The species' ranges", "The rarest comes first.", table)
    files = attach({"Ranges": table} | (watch.sheets if watch else {}), "richness.xlsx", folder)
    product = Product(
        headline=headline,
        notes=[*community.notes, *_notes(community), *(watch.notes if watch else [])],
        maps=maps,
        tables=[*(watch.tables if watch else []), species],
        attachments=[*files, watch.outlines] if watch else files,
        features=watch.features if watch else None,
    )
    product.write(folder)
    return product
