"""The minimum set problem: the cheapest planning units that meet every species' target.

Minimise Σ cost[u] x[u] over x in {0, 1}, such that Σ amounts[s, u] x[u] ≥ needs[s] for each s.
"""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Floats

# A need counts as met to within this share of it, which is HiGHS's own tolerance.
TOLERANCE = 1e-6
# So few units are solved to the very optimum, whatever gap is allowed.
_FEW_UNITS = 50


@dataclass(frozen=True)
class Reserve:
    chosen: Bools
    cost: float
    bound: float
    """No set of units that meets the needs costs less."""
    timed_out: bool = False

    @property
    def gap(self) -> float:
        return max(0.0, 1 - self.bound / self.cost) if self.cost else 0.0


def cheapest_reserve(
    amounts: Floats, needs: Floats, costs: Floats, *, seconds: float, gap: float
) -> Reserve:
    """`amounts` has a row per species. All the units together must meet the needs."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    chosen, wanting = np.zeros(len(costs), dtype=bool), needs > 0
    useful = amounts[wanting].any(axis=0)
    if not useful.any():
        return Reserve(chosen, 0, 0)
    # More than the whole need is worth no more than it, and saying so tightens the relaxation.
    shares = np.minimum(amounts[np.ix_(wanting, useful)] / needs[wanting, None], 1)
    own = costs[useful]
    # The solver's tolerances are absolute, so a usual cost must be near 1.
    scale = float(np.median(own[own > 0])) if own.any() else 1.0
    found = milp(
        own / scale,
        constraints=LinearConstraint(csr_array(shares), lb=1),
        integrality=np.ones(len(own)),
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": gap * (len(own) > _FEW_UNITS)},
    )
    # Out of time, the solver may have no plan, or a poor one.
    starts = [np.ones(len(own), dtype=bool)]
    if found.x is not None and (shares @ (found.x > 0.5) >= 1 - 2 * TOLERANCE).all():
        starts.insert(0, found.x > 0.5)
    best = min((_pruned(one, shares, own) for one in starts), key=lambda one: own[one].sum())
    chosen[useful], cost = best, float(own[best].sum())
    bound = max(scale * (found.mip_dual_bound or 0), _dearest_need(shares, own))
    return Reserve(chosen, cost, min(bound, cost), timed_out=found.status == 1)


def _pruned(chosen: Bools, shares: Floats, costs: Floats) -> Bools:
    """Without the units that no target needs, the worst value for money going first."""
    kept, spare = chosen.copy(), shares @ chosen - 1 + TOLERANCE / 2
    worth = (shares / shares.sum(axis=1, keepdims=True) ** 2).sum(axis=0)
    for unit in np.argsort(-costs / worth, kind="stable"):
        if kept[unit] and (shares[:, unit] <= np.maximum(spare, 0)).all():
            kept[unit], spare = False, spare - shares[:, unit]
    return kept


def _dearest_need(shares: Floats, costs: Floats) -> float:
    """A bound that needs no solver: the dearest species alone, if units could be bought in part."""

    def alone(own: Floats) -> float:
        units = np.flatnonzero(own)
        units = units[np.argsort(costs[units] / own[units])]
        held, paid = (np.append(0, values[units].cumsum()) for values in (own, costs))
        return float(np.interp(1, held, paid))

    return max(map(alone, shares))
