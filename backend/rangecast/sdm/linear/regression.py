"""Maximum-likelihood fits of subsets of a formula's terms, and the stepwise search among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Floats, Ints
from rangecast.progress import Progress
from rangecast.sdm.linear.expansions import INTERCEPT, design_of, places_of
from rangecast.sdm.linear.families import Family
from rangecast.sdm.linear.formula_design import Block
from rangecast.sdm.linear.formulas import Effect, label
from rangecast.sdm.linear.irls import WEAK_RIDGE, Solution, gram, inverse, irls

# A column is aliased when those before it leave less than this share of its length.
_ALIASED = 1e-9


@dataclass(frozen=True)
class Estimate:
    effects: list[Effect]
    columns: Ints
    """Those of the whole design that its terms code for."""
    estimable: Ints
    """Those of them that are not aliased."""
    axes: Floats
    """Makes the estimable columns orthonormal. The solution is on these axes."""
    solution: Solution
    ridge: Floats | float = 0.0

    @property
    def coefficients(self) -> Floats:
        return self.axes @ self.solution.coefficients

    def criterion(self, cost: float) -> float:
        """AIC at a cost of 2 per coefficient, and BIC at ln n."""
        return self.solution.deviance + cost * len(self.estimable)


class Regression:
    def __init__(
        self,
        blocks: dict[Effect, Block],
        matrix: Floats,
        response: Floats,
        weight: Floats,
        family: Family,
        offset: Floats | float = 0.0,
    ) -> None:
        self.blocks, self.parts = blocks, [INTERCEPT, *(b.expansion for b in blocks.values())]
        self.labels = ["(Intercept)", *(text for b in blocks.values() for text in b.labels)]
        self.owners = [(), *(effect for effect, b in blocks.items() for _ in b.labels)]
        self._starts = dict(zip(blocks, (p.start for p in places_of(self.parts)[1:]), strict=True))
        self._design = design_of(self.parts, matrix)
        # It has the design's lengths and angles in far fewer rows.
        self._triangle = np.linalg.qr(self._design, "r") / np.sqrt(len(matrix))
        self._response, self._weight, self._family, self._offset = response, weight, family, offset
        self.null = self.fit([])

    def fit(
        self, effects: Sequence[Effect], near: Estimate | None = None, tolerance: float = 1e-10
    ) -> Estimate:
        """`near` is a similar model to start from."""
        effects, columns = sorted(effects, key=len), [0]
        for index, effect in enumerate(effects):
            own = self.blocks[effect].coded(effect, effects[:index])
            columns += [self._starts[effect] + column for column in own]
        kept, axes = _orthonormal(self._triangle[:, columns])
        estimable = np.array(columns)[kept]
        design, start = self._design[:, estimable] @ axes, np.zeros(len(kept))
        if effects:
            start[0] = self.null.solution.coefficients[0]
        if near is not None:
            warm = (near.solution.linear - self._offset) @ design / len(design)
            there = self._family(design @ warm + self._offset, self._response)
            if self._weight @ there.deviance < self.null.solution.deviance:
                start = warm
        solution = self._solved(design, start, tolerance=tolerance)
        return Estimate(effects, np.array(columns), estimable, axes, solution)

    def _solved(
        self,
        design: Floats,
        start: Floats | None,
        ridge: Floats | float = 0.0,
        tolerance: float = 1e-10,
        most_steps: int = 50,
    ) -> Solution:
        return irls(
            *(design, self._response, self._weight, ridge),
            family=self._family,
            offset=self._offset,
            start=start,
            tolerance=tolerance,
            most_steps=most_steps,
        )

    def _on_axes(self, estimate: Estimate) -> Floats:
        return self._design[:, estimate.estimable] @ estimate.axes

    def separating(self, estimate: Estimate) -> list[Effect]:
        """The terms whose coefficients are still running away when the deviance has settled."""
        solution, design = estimate.solution, self._on_axes(estimate)
        local = self._family(solution.linear, self._response)
        information = gram(design, self._weight * local.information)
        step: Floats = inverse(information) @ ((self._weight * local.score) @ design)
        if solution.deviance < 1e-6:
            step = solution.coefficients
        elif np.abs(design @ step).max() < 0.01:
            return []
        drift = np.abs(estimate.axes @ step) * np.ptp(self._design[:, estimate.estimable], axis=0)
        running = estimate.estimable[drift > 0.05 * drift.max()]
        return list(dict.fromkeys(self.owners[column] for column in running))

    def restrained(self, estimate: Estimate) -> Estimate:
        """Refitted with a weak penalty on the variance of the linear predictor."""
        ridge = WEAK_RIDGE * (estimate.estimable > 0)
        return replace(
            estimate, solution=self._solved(self._on_axes(estimate), None, ridge), ridge=ridge
        )

    def errors(self, estimate: Estimate, *, sandwich: bool) -> Floats:
        """Standard errors. The sandwich does not take the weights for numbers of observations."""
        design = self._on_axes(estimate)
        local = self._family(estimate.solution.linear, self._response)
        information = gram(design, self._weight * local.information)
        covariance = inverse(information + np.eye(len(information)) * estimate.ridge)
        if sandwich:
            covariance = covariance @ gram(design, (self._weight * local.score) ** 2) @ covariance
        variances = ((estimate.axes @ covariance) * estimate.axes).sum(axis=1)
        return np.asarray(np.sqrt(np.abs(variances)))


def _orthonormal(columns: Floats) -> tuple[list[int], Floats]:
    """Gram–Schmidt from the left: the independent columns, and the map that it applies to them."""
    basis, kept = np.zeros(columns.shape[::-1]), list[int]()
    for index, column in enumerate(columns.T):
        rest = column - (basis @ column) @ basis
        rest -= (basis @ rest) @ basis
        if (length := np.linalg.norm(rest)) > _ALIASED * np.linalg.norm(column):
            basis[len(kept)] = rest / length
            kept.append(index)
    return kept, np.linalg.inv(np.triu(basis[: len(kept)] @ columns[:, kept]))


def stepwise(
    regression: Regression, cost: float, direction: str, progress: Progress
) -> Iterator[tuple[str, Estimate]]:
    """Each move that R's `step` makes, and the model after it.

    A term stays while an interaction holds it, and an interaction waits for its margins.
    """
    scope = list(regression.blocks)
    from_null = direction in ("forward", "both_from_null")
    move, now = "Start", regression.fit([] if from_null else scope)
    for done in range(1, 10 * len(scope) + 2):
        yield move, now
        progress(done / (done + len(scope)))
        inside, outside = now.effects, [effect for effect in scope if effect not in now.effects]
        moves = {
            f"- {label(effect)}": [other for other in inside if other != effect]
            for effect in inside
            if direction != "forward" and not any(set(effect) < set(other) for other in inside)
        } | {
            f"+ {label(effect)}": [*inside, effect]
            for effect in outside
            if direction != "backward" and not any(set(other) < set(effect) for other in outside)
        }
        best, lowest = "", now.criterion(cost) - 1e-7
        for name, effects in moves.items():
            tried = regression.fit(effects, now, tolerance=1e-6)
            if len(tried.estimable) == len(now.estimable):
                if len(effects) < len(inside):
                    best, lowest = name, -np.inf  # The last wholly aliased term goes first.
            elif tried.criterion(cost) < lowest:
                best, lowest = name, tried.criterion(cost)
        if not best:
            return
        move, now = best, regression.fit(moves[best])
