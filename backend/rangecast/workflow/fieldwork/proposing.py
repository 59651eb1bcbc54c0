"""Proposing survey sites, each with its reason."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from rangecast.arrays import Floats, take
from rangecast.errors import InputError
from rangecast.geo.areas import typical_cell_area
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.distances import Places, earth_centred
from rangecast.geo.regions import Outlined
from rangecast.geo.stack import Stack
from rangecast.intake.visits import places_of
from rangecast.progress import SILENT, Progress
from rangecast.sdm.deciding.survey_design import Predicted, highest, most_informative
from rangecast.sdm.seeds import derive_seed
from rangecast.workflow.analyses.products import Product
from rangecast.workflow.fieldwork import reasons
from rangecast.workflow.fieldwork.access import Access
from rangecast.workflow.fieldwork.candidates import Candidates, Reachable, map_stack, reachable
from rangecast.workflow.fieldwork.field_files import Site, write_field_files
from rangecast.workflow.fieldwork.reasons import Distances
from rangecast.workflow.fieldwork.settings import SurveySites, require_placed_map
from rangecast.workflow.models.model_file import RELATIVE
from rangecast.workflow.preparing.landscape import sample_cells
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result

_MOST_CANDIDATES = {"find": 250_000, "improve": 30_000}
_LANDSCAPE_CELLS = 4000
# Each candidate's place in the order of choice, and why it was chosen.
Choices = Iterator[tuple[int, str]]


def require_proposable(asked: SurveySites, result: Result) -> None:
    require_placed_map(result.summary)
    if asked.goal == "improve" and result.portable.field_alone:
        raise InputError(
            "This model has no predictors, so no conditions to learn more about. Propose sites to "
            "find the species (--goal find), or run it with layers."
        )


def surveyed_places(result: Result) -> Floats:
    """Earth-centred. Background is no survey."""
    rows = pd.read_csv(result.folder / outputs.SITES.name, usecols=lambda c: c != "source")
    absences = result.summary.output != RELATIVE or result.spec.records.zeros == "absence"
    rows = rows[rows["row"].notna() & ((rows["presence"] == 1) | absences)]
    longitude, latitude = places_of(result.spec.fieldwork.visits)
    return earth_centred(
        np.append(rows["longitude"], longitude), np.append(rows["latitude"], latitude)
    )


def _training_area(result: Result) -> Outlined | None:
    """Beyond it, a species may be absent only because it never got there."""
    path = result.folder / outputs.AREA.name
    return Outlined.of(shapely.from_geojson(path.read_bytes())) if path.is_file() else None


def _distances(asked: SurveySites, found: Reachable, cell_km: float, surveyed: int) -> Distances:
    """By default, a quarter of the step of an even grid of as many sites."""
    km2 = (asked.goal == "find" and found.suitable_km2) or found.km2

    def usual(places: int) -> float:
        return float(f"{max(np.sqrt(km2 / places) / 4, 0.75 * cell_km):.2g}")

    spacing = usual(asked.count) if asked.spacing_km is None else asked.spacing_km
    away = min(spacing, usual(surveyed)) if asked.spacing_km is None else spacing
    return Distances(spacing, away if asked.away_km is None else asked.away_km)


def propose(
    asked: SurveySites,
    result: Result,
    access: Access,
    predictors: Callable[[], Stack | None],
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Product:
    """`predictors` opens the run's layers, which only improving the model needs."""
    require_proposable(asked, result)
    stack, threshold = map_stack(result.folder), result.summary.threshold
    grid, surveyed = stack.grid, surveyed_places(result)
    trained = _training_area(result) if asked.goal == "improve" else None
    found = reachable(
        replace(stack, region=trained),
        access,
        threshold,
        most=_MOST_CANDIDATES[asked.goal],
        seed=derive_seed(result.spec.seed, "survey sites"),
        by_prediction=asked.goal == "find",
        applicable_only=asked.avoid_extrapolation,
        threads=threads,
        progress=progress.part(0, 0.6, "Reading the map"),
    )
    cell_km = typical_cell_area(grid) ** 0.5
    km = _distances(asked, found, cell_km, len(surveyed))
    longitude, latitude = transform(*grid.centres(found.candidates.cells), grid.crs or WGS84, WGS84)
    # Every limit is checked on the coordinates as they are written.
    longitude, latitude = wrap_longitude(longitude.round(6)).round(6), latitude.round(6)
    rows = np.flatnonzero(np.isfinite(longitude + latitude))
    if not len(rows := rows[access.allows(longitude[rows], latitude[rows])]):
        where = [access.described, "in the area of applicability" * asked.avoid_extrapolation]
        where += ["in the training area"] * bool(trained)
        raise InputError(
            f"No cell of the map has its centre {' and '.join(filter(None, where))}. Its cells are "
            f"about {cell_km:.2g} km wide. Check that they overlap, or allow more ground."
        )
    points = earth_centred(longitude[rows], latitude[rows])
    # A hair more, as the way along the ground is reckoned on a sphere.
    nearest = Places(surveyed).km_from(points)
    if not (fresh := nearest >= km.away * 1.001).any():
        raise InputError(
            f"Every place that a crew can reach is within {km.away:g} km of one already surveyed. "
            "Allow sites nearer to those (--away-km), or 0 km to visit them again."
        )
    rows, points, nearest = rows[fresh], points[fresh], nearest[fresh]
    pool, choosing = found.candidates.take(rows), progress.part(0.6, 0.9, "Choosing sites")
    choosing(0)
    if asked.goal == "find":
        choices = _likeliest(pool, points, km.spacing, threshold)
    elif layers := predictors():
        layers = replace(layers, region=trained)
        choices = _most_telling(result, layers, pool, points, km.spacing, threads)
    else:
        raise InputError("This needs the layers that the run was made from (--layers).")
    sites: list[Site] = []
    for number, (at, why) in enumerate(islice(choices, asked.count), 1):
        sites.append(
            Site(
                name=f"S{number:0{max(2, len(str(asked.count)))}}",
                longitude=float(longitude[rows[at]]),
                latitude=float(latitude[rows[at]]),
                prediction=float(pool.prediction[at]),
                extrapolated=bool(pool.extrapolated[at]),
                km_from_surveyed=float(nearest[at]),
                why=why,
            )
        )
        choosing(number / asked.count)
    product = write_field_files(sites, result, folder).model_copy(
        update={
            "headline": reasons.headline_of(asked, result, len(sites), km, access),
            "notes": reasons.notes_of(asked, result, sites, found.side, cell_km),
        }
    )
    product.write(folder)
    return product


def _likeliest(pool: Candidates, points: Floats, km: float, threshold: float) -> Choices:
    ordered = np.sort(pool.prediction)
    for at in highest(pool.priority, points, km):
        better = 1 - np.searchsorted(ordered, pool.prediction[at], "right") / len(ordered)
        rank = f"in the best {max(1, int(np.ceil(100 * better)))}% of the places open to a crew"
        if pool.prediction[at] >= threshold:
            yield at, f"Suitable, and {rank}."
        else:
            yield at, f"Below the threshold, but the best place left: {rank}."


def _most_telling(
    result: Result, stack: Stack, pool: Candidates, points: Floats, km: float, threads: int
) -> Choices:
    portable, seen = result.portable, result.portable.experience
    model, names = portable.model, [one.name for one in portable.needed]
    cells, columns = (
        sample_cells(stack, _LANDSCAPE_CELLS),
        stack.values_at(pool.cells, threads=threads),
    )
    everywhere = model.predict(portable.inputs(cells.columns, cells.x, cells.y, stack.grid.crs))
    # In units of one presence, as background is weighed against them.
    weight = seen.weight * result.summary.records.presences / seen.weight[seen.present].sum()
    order = most_informative(
        Predicted(columns, pool.prediction),
        points,
        km,
        training=Predicted(seen.columns, model.predict(seen.columns | seen.place)),
        weight=weight,
        landscape=Predicted({name: cells.columns[name] for name in names}, everywhere),
        categorical=portable.categorical,
    )
    visited = take(portable.training, seen.present | (portable.output != RELATIVE))
    for at in order:
        gap = reasons.gap_of(
            {name: columns[name][at] for name in names}, visited, portable.categorical
        )
        yield at, f"{reasons.outlook_of(pool.prediction[at], model.threshold)} {gap}"
