"""The speed targets, and the comparisons with peers that bear on them."""

from dataclasses import dataclass
from typing import NamedTuple


class Target(NamedTuple):
    work: str
    peer: str
    ratio: float


TARGETS = {
    "tuning": Target("Tuned boosted trees, files to map", "tidymodels", 20),
    "default run": Target("Default run, from Run to map", "tidymodels", 10),
    "trees": Target("Predicting 1,000 trees", "XGBoost", 10),
    "shapley": Target("Shapley values", "XGBoost", 30),
    "maxent fit": Target("Maxent fit", "maxnet", 10),
    "maxent prediction": Target("Maxent prediction", "maxnet", 50),
    "bart": Target("BART fit and map", "dbarts", 2),
    "applicability": Target("Area of applicability", "scikit-learn", 3),
    "knndm": Target("kNNDM folds", "a limit of 2 s", 1),
    "tiles": Target("An uncached map tile", "titiler", 4),
    "two cores": Target("A large map on two cores", "one core", 1.8),
    "two workers": Target("A batch on two workers", "one worker", 1.8),
}


class Gap(NamedTuple):
    """How far our result is from the peer's, and how far it may be."""

    name: str
    size: float
    tolerance: float


@dataclass(frozen=True)
class Comparison:
    target: str
    case: str
    theirs: float
    ours: float
    gaps: list[Gap]

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def agrees(self) -> bool:
        return all(size <= tolerance for _, size, tolerance in self.gaps)

    @property
    def met(self) -> bool:
        return self.agrees and self.ratio >= TARGETS[self.target].ratio


compared: list[Comparison] = []


def compare(target: str, case: str, theirs: float, ours: float, *gaps: Gap) -> str:
    """Enter two times, in seconds, for the headline table. Returns their ratio as text."""
    if target not in TARGETS:
        raise KeyError(target)
    plain = [Gap(name, float(size), tolerance) for name, size, tolerance in gaps]
    compared.append(Comparison(target, case, float(theirs), float(ours), plain))
    return times(theirs / ours)


def times(ratio: float) -> str:
    """Rounded down, so that a near miss never reads as the target."""
    digits = 0 if ratio >= 30 else 1 if ratio >= 3 else 2
    return f"{int(ratio * 10**digits) / 10**digits:,.{digits}f}×"
