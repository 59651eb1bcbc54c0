"""Layers that are not what their names say, as the present's values at the same cells show."""

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError, listing
from rangecast.workflow.models.unit_changes import is_temperature
from rangecast.workflow.models.units import ENOUGH_VALUES

_REMEDY = "or say that the layers are right (--trust-units)."
_NEARLY_ALL, _RARE = 0.9, 0.01
_LEAST_CORRELATION = 0.3
_LEAST_JUMP = 500


def _paired(before: Floats, after: Floats) -> tuple[Floats, Floats] | None:
    both = np.isfinite(before) & np.isfinite(after)
    before, after = before[both].astype(float), after[both].astype(float)
    return (before, after) if len(before) >= ENOUGH_VALUES and np.ptp(before) else None


def refuse_recoded(name: str, present: Floats, found: Floats) -> None:
    """Real change converts some cells, or merges classes. Another legend renumbers them whole."""
    if (pair := _paired(present, found)) is None:
        return
    before, after = pair
    pairs, counts = np.unique([before, after], axis=1, return_counts=True)
    usual = {}
    for code in np.unique(before):
        own = counts * (pairs[0] == code)
        if own.sum() >= _RARE * len(before):
            usual[code] = pairs[1, own.argmax()], own.max()
    moved = [f"{code:g} to {new:g}" for code, (new, _) in usual.items() if code != new]
    whole = (
        sum(count for _, count in usual.values()) >= _NEARLY_ALL * np.isin(before, [*usual]).sum()
    )
    if len(moved) > 1 and whole and len({new for new, _ in usual.values()}) == len(usual):
        seen = f"its classes seem to be renumbered ({', '.join(moved[:4])})"
    elif (unknown := 1 - np.isin(after, before).mean()) >= _NEARLY_ALL:
        seen = f"{unknown:.0%} of its cells hold codes that the present lacks"
    else:
        return
    raise InputError(
        f"Layer “{name}” does not fit the present's: {seen}. Give it the same codes, {_REMEDY}"
    )


def refuse_swapped(present: Columns, found: Columns) -> None:
    """Layers that are far nearer to each other's present, in level and pattern, than their own."""
    if len(names := list(found)) < 2:
        return
    values = np.array([[one[name] for name in names] for one in (present, found)])
    before, after = values[:, :, np.isfinite(values).all(axis=(0, 1))].astype(float)
    if before.shape[1] < ENOUGH_VALUES:
        return
    from scipy.optimize import linear_sum_assignment

    pattern = np.array([(before - one).var(axis=1) for one in after])
    apart = pattern + (after.mean(axis=1)[:, None] - before.mean(axis=1)) ** 2
    own, nearest = linear_sum_assignment(apart)
    own, nearest = own[own != nearest], nearest[own != nearest]
    if all(4 * cost[own, nearest].sum() < cost[own, own].sum() for cost in (apart, pattern)):
        looks = (f"“{names[i]}” looks like “{names[j]}”" for i, j in zip(own, nearest, strict=True))
        raise InputError(
            f"Its layers seem to be in another order than their names: {', '.join(list(looks)[:4])}"
            f". Rename its files or bands, {_REMEDY}"
        )


def refuse_false_temperature(name: str, present: Floats, found: Floats) -> None:
    """Climate models are often published as changes, and with an undeclared code for no data."""
    if not is_temperature(name) or (pair := _paired(present, found)) is None:
        return
    before, after = pair
    jump = abs(after - before - np.median(after - before))
    if jump.max() > max(_LEAST_JUMP, 5 * np.ptp(before)):
        seen = f"{after[jump.argmax()]:.6g} seems to stand for no data. Declare it so"
    elif 5 * after.std() <= before.std():
        seen = "it seems to hold changes, not temperatures. Add the present to it"
    else:
        return
    raise InputError(
        f"Layer “{name}” runs from {after.min():.4g} to {after.max():.4g}, and the same cells have "
        f"at present {before.min():.4g} to {before.max():.4g}: {seen}, {_REMEDY}"
    )


def pattern_notes(present: Columns, found: Columns) -> list[str]:
    """A scenario may really redraw a layer, so this stops nothing."""
    unlike = [
        name
        for name, values in found.items()
        if (pair := _paired(present[name], values))
        and (not np.ptp(pair[1]) or np.corrcoef(*pair)[0, 1] < _LEAST_CORRELATION)
    ]
    note = (
        f"The pattern of {listing(unlike)} is unlike the present's (correlation under "
        f"{_LEAST_CORRELATION}). Check for the wrong variable, a flipped grid or a map of changes."
    )
    return [note] if unlike else []
