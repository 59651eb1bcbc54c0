"""The data of an integrated model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.sdm.samples.features import Feature

Kind: TypeAlias = Literal["presence_only", "presence_absence", "counts", "continuous"]


@dataclass(frozen=True)
class Source:
    """Rows that were sampled in one way.

    A presence-only source holds its records, with response 1, and its integration points, with
    response 0.
    """

    name: str
    kind: Kind
    matrix: Floats
    """Rows × the study's features, and then EAST and NORTH."""
    response: Floats
    exposure: Floats
    """A site's area, a count's effort, or the area that an integration point stands for."""
    weight: float = 1.0
    """Multiplies its log-likelihood."""
    bias: tuple[str, ...] = ()
    """The names of features that explain its sampling, and not the species."""
    bias_field: bool = False
    """The sources that ask for a bias field share one."""
    truncated: bool = False
    """Whether counts of zero went unreported."""
    overdispersed: bool | None = None
    """Negative binomial counts. By default they are, unless alone and without a field."""
    logit: bool = False
    """For presence/absence, in place of the complementary log-log link."""

    @classmethod
    def of(
        cls, name: str, kind: Kind, matrix: Floats, response: Floats, exposure: Floats | float = 1.0
    ) -> Self:
        """Counts without a zero are taken as truncated. Set the rest with `replace`."""
        response = np.asarray(response, float)
        exposure = np.broadcast_to(np.asarray(exposure, float), response.shape)
        truncated = kind == "counts" and bool(response.all())
        return cls(name, kind, matrix, response, exposure, truncated=truncated)

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            matrix=self.matrix[rows],
            response=self.response[rows],
            exposure=self.exposure[rows],
        )

    @property
    def observed(self) -> Bools:
        """The rows that are not integration points."""
        return np.asarray((self.response > 0) | (self.kind != "presence_only"))

    @property
    def usable(self) -> bool:
        """A fold can leave a source without rows, or without integration points."""
        return bool(self.observed.any() and (self.kind != "presence_only" or any(~self.observed)))

    def check(self) -> None:
        values, points = self.response, self.kind == "presence_only"
        exposure = self.exposure[~self.observed] if points else self.exposure
        faults = {
            "has missing or infinite values": not all(
                np.isfinite(array).all() for array in (self.matrix, values, exposure)
            ),
            "needs a positive weight": not 0 < self.weight < np.inf,
            "needs a positive area or effort in every row": (exposure <= 0).any(),
            "must hold only 0 and 1": "presence" in self.kind and not np.isin(values, (0, 1)).all(),
            "must hold whole counts, from 1 up if zeros went unreported": self.kind == "counts"
            and ((values < self.truncated) | (values != values.round())).any(),
            "cannot have a bias term, which is for presence-only records": not points
            and (self.bias or self.bias_field),
        }
        for fault, found in faults.items():
            if found:
                raise InputError(f"The source “{self.name}” {fault}.")


@dataclass(frozen=True)
class Study:
    """What all the fits of one run have in common, whichever rows and sources they see."""

    features: Sequence[Feature]
    """Without the coordinates."""
    bounds: Floats
    """The south-western corner, and the north-eastern one."""
    bias: frozenset[str] = frozenset()
    """Features that have no shared effect."""

    @classmethod
    def of(
        cls, sources: Sequence[Source], features: Sequence[Feature], mapped: Floats | None = None
    ) -> Self:
        """The area spans every row, and any `mapped` places (rows × EAST, NORTH)."""
        places = [source.matrix[:, -2:] for source in sources]
        every = np.vstack(places if mapped is None else [*places, mapped]).astype(float)
        bias = frozenset(name for source in sources for name in source.bias)
        if unknown := bias - {feature.name for feature in features}:
            raise InputError(f"The bias covariate “{min(unknown)}” is not among the predictors.")
        return cls(features, np.array([every.min(axis=0), every.max(axis=0)]), bias)

    @property
    def diagonal(self) -> float:
        return float(np.hypot(*np.ptp(self.bounds, axis=0))) or 1.0


def pooled(sources: Sequence[Source]) -> Source:
    """One source that ignores how each was sampled, for comparison.

    Every detection is a presence. They face the surveyed zeros, or failing those, the first
    presence-only source's integration points.
    """
    parts = [source.take(source.observed) for source in sources]
    points = [source for source in sources if source.kind == "presence_only"]
    surveyed = not points or not all(part.response.all() for part in parts)
    if not surveyed:
        parts.append(points[0].take(~points[0].observed))
    return Source.of(
        "Pooled",
        "presence_absence" if surveyed else "presence_only",
        np.vstack([part.matrix for part in parts]),
        np.concatenate([part.response > 0 for part in parts]),
        1.0 if surveyed else np.concatenate([part.exposure for part in parts]),
    )
