"""Records simulated from the integrated model, with fields of the exact Matérn covariance."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from rangecast.arrays import Floats
from rangecast.sdm.integrated.cells import matern
from rangecast.sdm.integrated.sources import Source, Study
from rangecast.sdm.samples.features import Feature

SIDE_KM, CELLS_ACROSS = 100.0, 50
RANGE_KM, SD = 30.0, 1.0
EFFECTS = {"warmth": 0.8, "rain": -0.5}
SURVEY_INTERCEPT = -1.2
FEATURES = [Feature(name, name) for name in (*EFFECTS, "access")]
_CENTRES = (np.indices((CELLS_ACROSS,) * 2).reshape(2, -1).T + 0.5) * SIDE_KM / CELLS_ACROSS


@cache
def _root(reach: float) -> Floats:
    return np.linalg.cholesky(matern(cdist(_CENTRES, _CENTRES), reach))


@dataclass(frozen=True)
class World:
    cells: Floats
    truth: Floats
    """The shared predictor in each cell, without an intercept."""
    sightings: Source
    survey: Source
    counts: Source

    @property
    def study(self) -> Study:
        return Study.of([self.sightings], FEATURES)


def simulate(seed: int, sightings: int = 600, sites: int = 250, routes: int = 60) -> World:
    """Sightings favour accessible cells, which tend to be warm."""
    random, count = np.random.default_rng(seed), len(_CENTRES)
    warmth, rain, roads = (_root(RANGE_KM / 2) @ random.normal(size=(count, 3))).T
    access = 0.6 * warmth + 0.8 * roads
    field = SD * _root(RANGE_KM) @ random.normal(size=count)
    truth = EFFECTS["warmth"] * warmth + EFFECTS["rain"] * rain + field
    cells = np.column_stack([warmth, rain, access, _CENTRES]).astype(np.float32)

    seen = np.exp(truth + access)
    records = np.repeat(cells, random.poisson(sightings * seen / seen.sum()), axis=0)
    response = np.append(np.ones(len(records)), np.zeros(count))
    points = Source.of(
        "sightings", "presence_only", np.vstack([records, cells]), response, SIDE_KM**2 / count
    )
    at, area = random.integers(count, size=sites), random.uniform(0.5, 2, sites)
    present = random.poisson(area * np.exp(SURVEY_INTERCEPT + truth[at])) > 0
    survey = Source.of("survey", "presence_absence", cells[at], present * 1.0, area)
    at, effort = random.integers(count, size=routes), random.uniform(0.5, 2, routes)
    counted = random.poisson(effort * np.exp(truth[at])) * 1.0
    counts = Source.of("counts", "counts", cells[at], counted, effort)
    return World(cells, truth, replace(points, bias=("access",)), survey, counts)
