"""Fitting an integrated model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Floats
from rangecast.errors import InputError, listing
from rangecast.progress import SILENT, Progress
from rangecast.sdm.integrated.design import Design
from rangecast.sdm.integrated.export import joint_of
from rangecast.sdm.integrated.form import Joint
from rangecast.sdm.integrated.laplace import Laplace, Point
from rangecast.sdm.integrated.search import climb, covariance_at
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.integrated.sources import Source, Study
from rangecast.sdm.integrated.tables import effects_table, hyperparameters_table
from rangecast.sdm.linear.irls import WEAK_RIDGE
from rangecast.sdm.listing import Listing

_FLAT_RIDGE = 1e-8
_FIRST_VARIANCE = 0.3
_LEAST_CELLS_IN_RANGE = 3


@dataclass(frozen=True)
class Hyperparameters:
    """The Gaussian posterior of their logarithms. A refit keeps the covariance it was given."""

    labels: list[str]
    logs: Floats
    covariance: Floats


@dataclass(frozen=True)
class JointFit:
    fitted: Joint
    sources: list[str]
    """In the order that `fitted` knows them by. Those without usable rows are left out."""
    hyperparameters: Hyperparameters
    listings: list[Listing]
    notes: list[str]


def fit_integrated(
    sources: Sequence[Source],
    study: Study,
    settings: Integration,
    *,
    start: Hyperparameters | None = None,
    hold: bool = False,
    progress: Progress = SILENT,
) -> JointFit:
    """A refit can `start` from another fit's hyperparameters, and then does not list its own.

    It reaches its own rows' optimum, so only the search's tolerance leaks. With `hold`, it keeps
    them: that is faster, but those few numbers have seen every row of the other fit.
    """
    design = Design(_usable(sources), study, settings.effects == "smooth")
    laplace = Laplace(design, study, settings, WEAK_RIDGE)
    labels = [one.label for one in laplace.hyperparameters]
    logs = np.log([one.first_guess for one in laplace.hyperparameters])
    covariance: Floats = _FIRST_VARIANCE * np.eye(len(labels))
    free = np.ones(len(labels))
    if start:
        mine = [at for at, label in enumerate(labels) if label in start.labels]
        theirs = [start.labels.index(labels[at]) for at in mine]
        logs[mine], free[mine] = start.logs[theirs], not hold
        covariance[np.ix_(mine, mine)] = start.covariance[np.ix_(theirs, theirs)]
    point, converged = climb(laplace, laplace.at(logs), covariance * np.outer(free, free), progress)
    vague = _vague(design, point)
    if not labels and not vague:
        # The records determine every coefficient, so a GLM needs no prior.
        point = Laplace(design, study, settings, _FLAT_RIDGE).at(logs, point)

    joint = joint_of(laplace, point)
    listings, names = [effects_table(design, joint)], [one.name for one in design.sources]
    if labels and not start:
        covariance = covariance_at(laplace, point)
        listings.append(hyperparameters_table(labels, point.logs, covariance))
    notes = list(_notes(sources, laplace, point, vague, converged))
    return JointFit(joint, names, Hyperparameters(labels, point.logs, covariance), listings, notes)


def _usable(sources: Sequence[Source]) -> list[Source]:
    for source in sources:
        source.check()
    if len({source.name for source in sources}) < len(sources):
        raise InputError("Two sources have the same name. Rename one.")
    if len(sources) > 1 and any(one.logit or one.kind == "continuous" for one in sources):
        raise InputError(
            "A continuous response or a logit link is not on the scale of intensity, so cannot "
            "be integrated with other sources. Fit it alone."
        )
    if usable := [source for source in sources if source.usable]:
        return usable
    raise InputError("No source has records to fit. Add records, or use fewer folds.")


def _vague(design: Design, point: Point) -> list[str]:
    """The coefficients that keep over a tenth of their prior variance."""
    variance = (point.curvature.root**2).sum(axis=1) * WEAK_RIDGE / design.unit**2
    labels = {at: f"the intercept of {one.name}" for at, one in enumerate(design.sources)}
    labels |= {at.start: one.label for one, at in zip(design.effects, design.places, strict=True)}
    return [label for at, label in labels.items() if variance[at] > 0.1]


def _notes(
    sources: Sequence[Source], laplace: Laplace, point: Point, vague: list[str], converged: bool
) -> Iterator[str]:
    for source in sources:
        if not source.usable:
            yield f"“{source.name}” has no records or no integration points, so was left out."
        elif source.truncated:
            yield f"“{source.name}” holds no zeros, so its counts are modelled as zero-truncated."
    if vague:
        yield (
            f"The records say little about {listing(vague)}: they are too few, predictors repeat "
            "one another, or presences and zeros are separated. A weak prior keeps the fit usable."
        )
    if not converged:
        yield "The search for the hyperparameters did not settle, so they are approximate."
    step = laplace.lattice.step
    for label, (reach, _) in zip(laplace.fields, laplace.scales(point.logs), strict=True):
        if reach < _LEAST_CELLS_IN_RANGE * step:
            yield (
                f"The {label.lower()}'s range, {reach:.3g} km, is short for its resolution of "
                f"{step:.3g} km, so its range and SD are rough. Set a finer resolution, or thin "
                "records that repeat a site."
            )
    if len(laplace.fields) == 2 and all(laplace.fields["Bias field"]):
        yield (
            "Every source has the bias field, so nothing tells it from the species' own field. "
            "Add a survey, or use bias covariates."
        )
