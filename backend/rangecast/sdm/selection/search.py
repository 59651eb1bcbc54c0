"""Forward and backward selection by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rangecast.arrays import Floats
from rangecast.progress import SILENT, Progress
from rangecast.sdm.listing import Listing
from rangecast.sdm.recipes import Omit
from rangecast.sdm.selection.path import FORCED, Path
from rangecast.sdm.selection.settings import Selection

Merits = Callable[[list[list[str]]], Sequence[Floats]]
"""For each subset of predictors, its merit in each of the same folds. Higher is better."""

_USUAL_GAIN = 0.005


class Searched(NamedTuple):
    omit: Omit
    """To go first in a recipe. Its `reasons` name the predictors left out."""
    listing: Listing


def _mean(folds: Floats) -> float:
    scored = folds[np.isfinite(folds)]
    return float(scored.mean()) if len(scored) else -np.inf


@dataclass(frozen=True)
class _Search:
    names: list[str]
    forced: list[str]
    most: int
    min_gain: float
    merits: Merits
    progress: Progress
    path: Path

    def score(self, subsets: list[set[str]]) -> list[Floats]:
        ordered = [[name for name in self.names if name in subset] for subset in subsets]
        return [np.asarray(folds, float) for folds in self.merits(ordered)]

    def ranked(self, subsets: dict[str, set[str]]) -> list[tuple[str, Floats]]:
        """The best first."""
        scores = zip(subsets, self.score(list(subsets.values())), strict=True)
        return sorted(scores, key=lambda pair: -_mean(pair[1]))

    def gain(self, larger: Floats, smaller: Floats) -> tuple[float, float]:
        """The mean gain over the folds, and what it must exceed to count."""
        both = np.isfinite(larger) & np.isfinite(smaller)
        gains = larger[both] - smaller[both]
        error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
        return float(gains.mean()) if len(gains) else 0.0, max(self.min_gain, float(error))

    def forward(self) -> None:
        kept = set(self.forced)
        current = self.score([kept])[0] if kept else None
        for name in self.forced:
            self.path.keep(name, None if current is None else _mean(current), FORCED)
        while len(kept) < self.most:
            ranked = self.ranked({name: kept | {name} for name in self.names if name not in kept})
            best, folds = ranked[0]
            if current is None:
                self.path.keep(best, _mean(folds), "the best predictor on its own")
            else:
                gain, needed = self.gain(folds, current)
                if gain <= needed:
                    for name, own in ranked:
                        change = self.gain(own, current)[0]
                        why = f"adding it changes the score by {change:+.3f}: no clear gain"
                        self.path.leave(name, _mean(own), why)
                    return
                self.path.keep(best, _mean(folds), f"adding it raises the score by {gain:.3f}")
            kept, current = kept | {best}, folds
            self.report(len(kept))
        for name in self.names:
            if name not in kept:
                self.path.leave(name, None, f"the limit of {self.most} was reached without it")

    def backward(self) -> None:
        kept = set(self.names)
        peak = current = self.score([kept])[0]
        while len(kept) > max(1, len(self.forced)):
            free = [name for name in self.names if name in kept and name not in self.forced]
            ranked = self.ranked({name: kept - {name} for name in free})
            weakest, folds = ranked[0]
            # Measured from the best set so far too, so that small losses cannot add up.
            losses = self.gain(current, folds), self.gain(peak, folds)
            if all(loss <= allowed for loss, allowed in losses):
                why = f"removing it changes the score by {-losses[0][0]:+.3f}: no clear loss"
            elif len(kept) > self.most:
                why = f"the least missed, and the limit is {self.most}"
            else:
                for name, own in ranked:
                    why = f"without it the score is {self.gain(peak, own)[0]:.3f} below the best"
                    self.path.keep(name, _mean(own), why)
                break
            self.path.leave(weakest, _mean(folds), why)
            kept, current, peak = kept - {weakest}, folds, max(peak, folds, key=_mean)
            self.report(len(self.names) - len(kept))
        else:
            for name in kept.difference(self.forced):
                self.path.keep(name, None, "the last predictor left")
        for name in self.forced:
            self.path.keep(name, None, FORCED)

    def report(self, settled: int) -> None:
        # Each round has one candidate fewer than the last.
        self.progress(1 - (1 - settled / len(self.names)) ** 2)


def search_predictors(
    selection: Selection, names: Sequence[str], merits: Merits, progress: Progress = SILENT
) -> Searched:
    """A change of score counts if it exceeds both the least gain and its standard error."""
    if not selection.searches:
        raise ValueError(f"{selection.method} is not a search.")
    forward = selection.method == "forward"
    min_gain = _USUAL_GAIN if selection.min_gain is None else selection.min_gain
    path = Path(
        "Score with it" if forward else "Score without it",
        f"{selection.method.capitalize()} search by the cross-validated score (higher is better). "
        f"A change is clear if it exceeds both {min_gain:g} and its standard error over the folds.",
    )
    forced = sorted(set(selection.forced) & set(names))
    most = min(selection.count or len(names), len(names))
    search = _Search(sorted(names), forced, most, min_gain, merits, progress, path)
    if names:
        (search.forward if forward else search.backward)()
    progress(1)
    return Searched(Omit(reasons=path.reasons, forced=tuple(forced)), path.listing)
