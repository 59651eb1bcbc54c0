"""MARS (Friedman 1991): hinges chosen and pruned by least squares, then refitted as a GLM."""

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.forms.basis import BasisModel, Piece, Term, term_values
from rangecast.sdm.learners.base import Fit, Training
from rangecast.sdm.linear.hinges import Hinges
from rangecast.sdm.linear.irls import WEAK_RIDGE, gram, inverse, irls
from rangecast.sdm.linear.wording import described
from rangecast.sdm.listing import Listing, Row

_QUICK_BACKGROUND = 2500
_KNOTS = 50
_LEAST_GAIN = 0.001
# A candidate counts as new when this share of its sum of squares is left by the terms so far.
_NEW = 1e-7


def fit_mars(training: Training, most: int, degree: int, clamp: bool) -> Fit:
    rows = training.with_less_background(_QUICK_BACKGROUND) if training.quick else training
    weight, matrix = rows.loss_weight, np.asfortranarray(rows.matrix)
    share, response = weight / weight.sum(), rows.present - np.average(rows.present, weights=weight)
    grown = _grown(matrix, response, weight, max(most, 21), degree)
    design = term_values(grown, matrix)
    centre = share @ design
    design -= centre
    spread = np.sqrt(share @ design**2)
    design /= spread
    kept = _pruned(design, response, weight, most, knot_cost=degree + 1)
    fit = irls(
        np.column_stack([np.ones(len(design)), design[:, kept]]),
        rows.present,
        weight,
        np.append(0, np.full(len(kept), WEAK_RIDGE)),
    )
    slopes = fit.coefficients[1:] / spread[kept]
    terms: list[Term] = [(), *(grown[index] for index in kept)]
    coefficients = np.append(fit.coefficients[0] - slopes @ centre[kept], slopes)
    table: list[Row] = [
        {"Term": described(term, rows.features), "Coefficient": float(value)}
        for term, value in zip(terms, coefficients, strict=True)
    ]
    caption = (
        f"The {len(terms)} of {len(grown) + 1} terms left after pruning. Coefficients are logits "
        "per unit above or below the knot."
    )
    return Fit(
        BasisModel.of(terms, coefficients, training.matrix, clamp=clamp),
        [Listing(id="mars_terms", title="MARS terms", caption=caption, rows=table)],
    )


class _Parent:
    """A term, and what is known of its products with every hinge."""

    def __init__(
        self, term: Term, values: Floats, weight: Floats, hinges: Hinges, span: int
    ) -> None:
        self.term, self._weighted, self._hinges = term, weight * values, hinges
        _, linear, self._squares = hinges.sums(self._weighted * values)
        # The first knot is the minimum, so its hinge is the straight line.
        self._left = self._squares.copy()
        self._with_line = self._squares + (hinges.knots - hinges.knots[:, :1]) * linear
        above = hinges.sums((values != 0) * 1.0)[0]
        self._allowed = (above >= span) & (above[:, :1] - above >= span)
        self._seen = 0

    def gains(self, axes: list[Floats], residual: Floats) -> Floats:
        """The fall in the sum of squares from adding both hinges, as features × knots."""
        for axis in axes[self._seen :]:
            along = self._hinges.sums(self._weighted * axis)[1]
            self._left -= along**2
            self._with_line -= along * along[:, :1]
        self._seen = len(axes)
        pull = self._hinges.sums(self._weighted * residual)[1]
        line = np.where(self._left > _NEW * self._squares, self._left, np.inf)[:, :1]
        left = self._left - self._with_line**2 / line
        left[~self._allowed | (left <= _NEW * self._squares)] = np.inf
        gains = pull[:, :1] ** 2 / line + (pull - self._with_line * pull[:, :1] / line) ** 2 / left
        gains[[piece.feature for piece in self.term]] = 0
        return np.asarray(gains)


def _grown(matrix: Floats, response: Floats, weight: Floats, most: int, degree: int) -> list[Term]:
    """The forward pass. The intercept counts towards `most`, but is not returned."""
    # Friedman's end span: the fewest observations that a hinge may rest on.
    span = int(3 - np.log2(0.05 / matrix.shape[1]))
    tail = min(0.25, span / weight.sum())
    shares = np.linspace(tail, 1 - tail, _KNOTS)
    inner = [np.quantile(x, shares, method="inverted_cdf", weights=weight) for x in matrix.T]
    hinges = Hinges(matrix.T, np.column_stack([matrix.min(axis=0), inner]).astype(float))
    axes: list[Floats] = [np.full(len(matrix), weight.sum() ** -0.5)]
    parents = [_Parent((), np.ones(len(matrix)), weight, hinges, span)]
    residual, terms = response, list[Term]()
    while len(terms) + 3 <= most:
        gains = np.array([parent.gains(axes, residual) for parent in parents])
        if gains.max() <= _LEAST_GAIN * (weight @ response**2):
            break
        parent, feature, knot = map(int, np.unravel_index(gains.argmax(), gains.shape))
        at, before = float(hinges.knots[feature, knot]), len(terms)
        for side in (1.0, -1.0):
            term = (*parents[parent].term, Piece(feature, origin=at, scale=side, floor=0))
            axis = values = term_values([term], matrix)[:, 0]
            for earlier in axes:
                axis = axis - earlier * (earlier * weight @ axis)
            if (size := weight @ axis**2) > _NEW * (weight @ values**2):
                terms.append(term)
                axes.append(axis / np.sqrt(size))
                residual = residual - axes[-1] * (axes[-1] * weight @ residual)
                if len(term) < degree:
                    parents.append(_Parent(term, values, weight, hinges, span))
        if len(terms) == before:
            break
    return terms


def _pruned(
    design: Floats, response: Floats, weight: Floats, most: int, knot_cost: int
) -> list[int]:
    """Drop the least useful centred column in turn, and keep the set with the lowest GCV."""
    products, pull = gram(design, weight), (weight * response) @ design
    total, count = weight @ response**2, weight.sum()
    kept, best, lowest = list(range(design.shape[1])), [], total / (1 - 1 / count) ** 2
    while kept:
        covariance = inverse(products[np.ix_(kept, kept)])
        slopes = covariance @ pull[kept]
        spare = 1 - (1 + len(kept) * (1 + knot_cost / 2)) / count
        if len(kept) < most and spare > 0:
            score = max(total - slopes @ pull[kept], 1e-9 * total) / spare**2
            if score <= lowest:
                best, lowest = kept.copy(), score
        kept.pop(int(np.argmin(slopes**2 / covariance.diagonal())))
    return best
