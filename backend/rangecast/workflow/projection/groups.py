"""What the climate models of one pathway and period say together."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from rangecast.geo.cog import BYTE_NO_DATA
from rangecast.geo.map_sets import Band, set_writer
from rangecast.geo.reading import Reader
from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.progress import Progress
from rangecast.workflow.projection.results import GroupResult, ScenarioResult
from rangecast.workflow.projection.scenarios import PRESENT, folder_names
from rangecast.workflow.results.outputs import APPLICABILITY, RANGE, SUITABILITY

GROUP_MAPS = ("agreement", "mean", "spread")


def groups_of(scenarios: Sequence[ScenarioResult]) -> list[GroupResult]:
    alike: dict[tuple[str, str | None], list[ScenarioResult]] = {}
    for one in scenarios:
        if one.pathway and one.climate_model and not one.own_extent:
            alike.setdefault((one.pathway, one.period), []).append(one)
    alike = {key: same for key, same in alike.items() if len({s.climate_model for s in same}) > 1}
    names = [", ".join(filter(None, key)) for key in alike]
    taken = [PRESENT, *(one.folder for one in scenarios)]
    folders = folder_names([f"models {name}" for name in names], taken)
    groups = []
    for ((pathway, period), same), name, folder in zip(alike.items(), names, folders, strict=True):
        km2 = [one.range.km2 for one in same if one.range]
        groups.append(
            GroupResult(
                label=f"{name}: {len(same)} climate models",
                pathway=pathway,
                period=period,
                folder=folder,
                scenarios=[one.name for one in same],
                mean_km2=sum(km2) / len(km2) if km2 else None,
                lowest_km2=min(km2, default=None),
                highest_km2=max(km2, default=None),
            )
        )
    return groups


def write_group(
    members: Sequence[Path], like: Stack, folder: Path, threads: int, progress: Progress
) -> float:
    """Maps of the cells that every member has. Returns the largest spread."""
    read = SUITABILITY, RANGE, APPLICABILITY
    layers = [[read_layers(member / file.name)[0] for file in read] for member in members]
    windows, count, largest = like.windows(), len(members), 0.0
    bands = {f"{name}.tif": Band(name) for name in GROUP_MAPS}
    bands[APPLICABILITY.name] = Band("applicability", "uint8")
    with set_writer(folder, like, bands, threads) as write:
        for done, window in enumerate(windows, 1):
            votes, inside, mean, squares = np.zeros((4, window.height, window.width))
            # One member at a time (Welford's method), so that their number costs no memory.
            for seen, own in enumerate(layers, 1):
                with closing(Reader(like.grid)) as reader:
                    value, in_range, applicable = (reader.read(layer, window) for layer in own)
                votes += in_range
                inside += applicable
                step = value - mean
                mean += step / seen
                squares += step * (value - mean)
            spread = np.sqrt(squares / (count - 1))
            largest = max(largest, float(np.nan_to_num(spread).max()))
            in_all = np.where(np.isnan(mean), BYTE_NO_DATA, inside == count)
            maps = zip(bands.items(), (votes / count, mean, spread, in_all), strict=True)
            write(window, {name: values.astype(band.dtype) for (name, band), values in maps})
            progress(done / len(windows))
    return largest
