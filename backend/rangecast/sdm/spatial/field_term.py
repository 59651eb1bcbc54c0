"""Fitting the spatial field to what another model leaves unexplained."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from rangecast.arrays import Floats
from rangecast.sdm.integrated.fitting import fit_integrated
from rangecast.sdm.integrated.form import Joint
from rangecast.sdm.integrated.likelihoods import likelihood
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.integrated.sources import Source, Study
from rangecast.sdm.learners.base import Fit
from rangecast.sdm.spatial.regression import family_of, regressed
from rangecast.sdm.spatial.residuals import Unexplained

_POINTS, _QUICK_POINTS = 256, 64
_QUICK_CELLS_ACROSS = 20
# In ranges from the nearest row: where the term starts to fade, and where it is 0.
_WHOLE, _GONE = 1.0, 1.5
_NAME = "the records"


def field_over(rows: Unexplained, resolution: float | None, *, quick: bool) -> Fit:
    source = _source(rows)
    if quick:
        resolution = max(resolution or 0, rows.diagonal / _QUICK_CELLS_ACROSS)
    settings = Integration(resolution_km=resolution)
    found = fit_integrated([source], Study.of([source], []), settings)

    reach = min(float(found.fitted.scales[0, 0]), rows.diagonal / 2)
    points = _QUICK_POINTS if quick else _POINTS
    origin, step = rows.grid(1.05 * _GONE * reach, points)
    nodes = origin + step * np.indices((points, points)).reshape(2, -1).T
    term = _term(rows, source, found.fitted, nodes)
    apart = KDTree(rows.places).query(nodes, distance_upper_bound=_GONE * reach)[0] / reach
    term *= ((_GONE - apart) / (_GONE - _WHOLE)).clip(0, 1)
    listings = [one for one in found.listings if one.id == "hyperparameters"]
    return rows.fit(origin, step, term.reshape(points, points), listings, found.notes)


def _source(rows: Unexplained) -> Source:
    if rows.normal:
        return Source.of(_NAME, "continuous", rows.places, rows.response - rows.offset)
    kind: Literal["counts", "presence_absence"] = "counts" if rows.counts else "presence_absence"
    source = Source.of(_NAME, kind, rows.places, rows.response, np.exp(rows.offset))
    poisson = rows.target is not None and rows.target.family == "poisson"
    return replace(source, truncated=False, logit=not rows.counts, overdispersed=not poisson)


def _term(rows: Unexplained, source: Source, joint: Joint, nodes: Floats) -> Floats:
    """The field, scaled by how well it predicts sites that it has not seen.

    Added whole, it would overshoot: the offset was fitted without it, and real fields of counts
    have shorter upper tails than a log-normal.
    """
    mean, variance = joint.linear(rows.places), joint.sd(rows.places) ** 2
    local = likelihood(source, mean + np.log(source.exposure), float(joint.spreads[0]))
    site = np.unique(rows.places, axis=0, return_inverse=True)[1].ravel()
    score, information = (np.bincount(site, part)[site] for part in local[1:])
    # One Newton step takes a site's own rows back out of the posterior.
    unseen = variance / np.maximum(1 - variance * information, 0.05)
    mapped = joint.sd(nodes) ** 2
    columns = joint.field(rows.places) - unseen * score, (1 - unseen / mapped.max()).clip(0)
    slope, level = regressed(rows, family_of(rows), np.column_stack(columns))[0]
    term = slope * joint.field(nodes) + level * (1 - mapped / mapped.max())
    return np.asarray(term * (slope > 0) / max(1, slope))
