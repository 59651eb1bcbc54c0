"""Naive Bayes: normal densities for quantities, and smoothed shares for classes."""

from collections import defaultdict
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.forms.standardised import Standardised
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.drawn_rows import intended_log_odds
from rangecast.sdm.recipes import FILTERED_RECIPE
from rangecast.sdm.tuning.tunable import Between, Span, one

# As a share of the variance over all rows. Presences that share one value would veto all others.
LEAST_VARIANCE = 1e-3


class NaiveBayes(Learner):
    """Compares presences with zeros one predictor at a time, as if predictors were independent."""

    model_config = ConfigDict(title="Naive Bayes")
    # Correlated predictors count the same evidence several times.
    calibrated = False
    recipe = FILTERED_RECIPE
    name: Literal["naive_bayes"] = "naive_bayes"
    prior: Annotated[Span, Between(0, 0.999, (0.05, 0.95))] = Field(
        0.0,
        title="Prior",
        description="The chance of presence before the predictors are seen. "
        "0 takes the prevalence of the records, or 0.5 with background.",
    )
    smoothing: Annotated[Span, Between(0.001, 100, logarithmic=True)] = Field(
        1.0, title="Smoothing", description="Rows added to each class of a categorical predictor."
    )

    @property
    def assumed_prevalence(self) -> float | None:
        return one(self.prior) or None

    def fit(self, training: Training) -> Fit:
        matrix, prior = training.matrix, one(self.prior)
        intercept = float(np.log(prior / (1 - prior))) if prior else intended_log_odds(training)
        if training.present.all() or not training.present.any():
            return Fit(Quadratic.flat(matrix.shape[1], intercept))

        scaling = Standardised.of(matrix, training.weight)
        z, factors = scaling.standardise(matrix), _factors(training)
        quantity = scaling.lowest < scaling.highest
        quantity[[column for columns in factors for column in columns]] = False
        linear, square = np.zeros((2, matrix.shape[1]))
        # The logit is the presences' log density less that of the zeros.
        for sign, rows in ((1, training.present), (-1, ~training.present)):
            weight = training.weight[rows] / training.weight[rows].mean()
            values = z[rows][:, quantity].astype(float)
            mean = weight @ values / len(weight)
            variance = np.maximum(weight @ (values - mean) ** 2 / len(weight), LEAST_VARIANCE)
            linear[quantity] += sign * mean / variance
            square[quantity] -= sign * 0.5 / variance
            intercept -= sign * 0.5 * (mean**2 / variance + np.log(variance)).sum()
            for columns in factors:
                has_base = bool((matrix[:, columns].sum(axis=1) < 0.5).any())
                marks = matrix[:, columns][rows]
                steps, base = self._log_shares(marks, weight, has_base)
                linear[columns] += sign * steps * scaling.scale[columns]
                intercept += sign * (base + steps @ scaling.mean[columns])
        note = (
            f"The prior is {prior:g}, so the probabilities are those of a survey with that share "
            "of presences. For the records' own share, set the prior to 0."
        )
        fitted = Quadratic(*scaling.followed_by(linear, square, [intercept]))
        return Fit(fitted, notes=[note] if prior and not training.background else [])

    def _log_shares(self, marks: Floats, weight: Floats, has_base: bool) -> tuple[Floats, float]:
        """What each indicator adds to the log share of the class that has none, and that share.

        Where every training row has an indicator, a row without one is of an unseen class and
        gives no evidence.
        """
        counts, added = weight @ marks, one(self.smoothing)
        total = weight.sum() + added * (len(counts) + has_base)
        rest = max(weight.sum() - counts.sum(), 0)
        base = float(np.log((rest + added) / total)) if has_base else 0.0
        return np.log((counts + added) / total) - base, base


def _factors(training: Training) -> list[list[int]]:
    """The columns of each categorical predictor. Any other 0/1 column is one of two classes."""
    columns = defaultdict(list)
    for index, (feature, values) in enumerate(
        zip(training.features, training.matrix.T, strict=True)
    ):
        marks = (values == 0) | (values == 1)
        if np.ptp(values) and (marks.all() or (feature.factor and values.min() >= 0)):
            columns[feature.factor or feature.name].append(index)
    return list(columns.values())
