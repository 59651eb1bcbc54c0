"""The elastic net on standardised linear and quadratic terms, with glmnet's penalty."""

import numpy as np

from rangecast.sdm.forms.basis import BasisModel, Piece, Term, term_values
from rangecast.sdm.learners.base import Training
from rangecast.sdm.linear.lasso import Candidates, Sparse, lasso
from rangecast.sdm.linear.wording import described
from rangecast.sdm.listing import Listing, Row

_QUICK_BACKGROUND = 2500


class ElasticNet:
    """Minimises λ Σ (share × |β| + (1 − share) × β²/2) − the mean log-likelihood."""

    def __init__(self, training: Training, lasso_share: float, clamp: bool) -> None:
        rows = training.with_less_background(_QUICK_BACKGROUND) if training.quick else training
        self._training, self._rows, self._share, self._clamp = training, rows, lasso_share, clamp
        self._weight = rows.loss_weight / rows.loss_weight.sum()
        terms: list[Term] = []
        for feature, values in enumerate(rows.matrix.T):
            # Squared about the mean, so that the model does not depend on where zero is.
            centre = float(self._weight @ values)
            powers = range(1, min(3, len(np.unique(values))))
            terms += [(Piece(feature, power=power, origin=centre),) for power in powers]
        design = term_values(terms, rows.matrix)
        self._spread = np.sqrt(self._weight @ (design - self._weight @ design) ** 2)
        self._candidates = Candidates(terms, design.T.__matmul__, np.arange(len(terms)))
        self._last: Sparse | None = None

    def at(self, penalty: float) -> BasisModel:
        """Each fit starts from the one before."""
        self._last = fit = lasso(
            self._candidates,
            self._rows.matrix,
            self._rows.present,
            self._weight,
            penalty * self._share * self._spread,
            penalty * (1 - self._share) * self._spread**2,
            start=self._last,
            tolerance=1e-5 if self._rows.quick else 1e-8,
        )
        terms, matrix = self._candidates.terms, self._training.matrix
        return BasisModel.of(
            terms, fit.coefficients, matrix, intercept=fit.intercept, clamp=self._clamp
        )

    def listing(self, penalty: float) -> Listing:
        """Of the last fit."""
        terms = self._candidates.terms
        effects = self._spread * (self._last.coefficients if self._last else 0)
        rows: list[Row] = [
            {"Term": described(term, self._rows.features), "Coefficient": float(effect)}
            for term, effect in zip(terms, effects, strict=True)
            if effect
        ]
        caption = (
            f"The {len(rows)} of {len(terms)} terms kept at a penalty of {penalty:g}, in logits "
            "per standard deviation of the term. Squares are taken about the predictor's mean."
        )
        return Listing(id="penalised_terms", title="Coefficients", caption=caption, rows=rows)
