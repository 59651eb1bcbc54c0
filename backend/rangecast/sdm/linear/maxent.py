"""Maxent as a lasso logistic regression with heavily weighted background (Phillips et al. 2017)."""

from dataclasses import replace

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import BasisModel
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.linear.lasso import lasso
from rangecast.sdm.linear.maxent_features import automatic_classes, maxent_features
from rangecast.sdm.linear.wording import described
from rangecast.sdm.listing import Listing, Row

_BACKGROUND_WEIGHT = 100
_QUICK_BACKGROUND = 2500


def fit_maxent(
    training: Training, classes: str, multiplier: float, *, link: str, clamp: bool, augment: bool
) -> Fit:
    presences, count = training.matrix[training.present], int(training.present.sum())
    if not count:
        return Fit(BasisModel.of([], [], training.matrix, intercept=-30, link=link))
    background, area = _background(training, augment)
    matrix = np.concatenate([presences, background])
    letters = automatic_classes(count) if classes == "auto" else classes
    features = maxent_features(matrix, presences, training.features, letters)
    own = training.weight[training.present]
    solution = lasso(
        features,
        matrix,
        np.arange(len(matrix)) < count,
        np.append(own / own.mean(), _BACKGROUND_WEIGHT * area),
        count * multiplier * features.penalties,
        tolerance=1e-5 if training.quick else 1e-8,
    )
    scores = BasisModel.of(
        features.terms,
        solution.coefficients,
        training.matrix,
        link=link,
        clamp=clamp,
        term_range=_limits(features.classes, features.ranges) if clamp else None,
    )
    linear = scores.linear(background)
    normaliser = _log_total(linear, area)
    entropy = -float(area * np.exp(linear - normaliser) @ (linear - normaliser))
    rows: list[Row] = [
        {
            "Feature": described(features.terms[index], training.features),
            "Class": features.classes[index],
            "Coefficient": float(solution.coefficients[index]),
            "Penalty": float(multiplier * features.penalties[index]),
        }
        for index in np.flatnonzero(solution.coefficients).tolist()
    ]
    caption = (
        f"The {len(rows)} of {len(features.terms):,} candidate features (classes {letters}) that "
        f"the lasso kept. A hinge rises from 0 to 1 over its range. Entropy: {entropy:.4f}."
    )
    return Fit(
        replace(scores, intercept=np.array([entropy - normaliser])),
        [Listing(id="maxent_features", title="Maxent features", caption=caption, rows=rows)],
        [] if rows else ["Maxent kept no feature, so it predicts the same value everywhere."],
        _aicc(scores, training),
    )


def _limits(classes: list[str], ranges: Floats) -> Floats:
    """Only these can leave their range while their predictors keep to theirs."""
    return np.where(np.isin(classes, ["quadratic", "product"])[:, None], ranges, [-np.inf, np.inf])


def _background(training: Training, augment: bool) -> tuple[Floats, Floats]:
    """Its rows, and their areas in units of an average row of the whole background."""
    some = training.with_less_background(_QUICK_BACKGROUND) if training.quick else training
    rows, area = some.matrix[~some.present], some.weight[~some.present]
    area = area * (~training.present).sum() / area.sum()
    if not augment and len(rows):
        return rows, area
    presences = training.matrix[training.present]
    alike = training.matrix[~training.present & np.isin(training.matrix[:, 0], presences[:, 0])]
    known = set(map(bytes, alike))
    added = presences[[bytes(row) not in known for row in presences]]
    return np.concatenate([rows, added]), np.append(area, np.ones(len(added)))


def _log_total(linear: Floats, area: Floats) -> float:
    return float(linear.max() + np.log(area @ np.exp(linear - linear.max())))


def _aicc(model: BasisModel, training: Training) -> float | None:
    """Warren and Seifert's (2011), with the raw output scaled to sum to 1 over the background."""
    present, used = training.present, len(model.coefficients)
    count = int(present.sum())
    if used >= count - 1 or present.all():
        return None
    linear, area = model.linear(training.matrix), training.weight[~present]
    likelihood = linear[present].sum() - count * _log_total(linear[~present], area / area.mean())
    return float(2 * used - 2 * likelihood + 2 * used * (used + 1) / (count - used - 1))
