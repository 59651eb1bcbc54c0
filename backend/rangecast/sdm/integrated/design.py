"""The sources' rows, stacked, and the columns of their intercepts and effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from rangecast.sdm.forms.basis import Piece
from rangecast.sdm.integrated.likelihoods import crude_intercept
from rangecast.sdm.integrated.sources import Source, Study
from rangecast.sdm.linear.expansions import INTERCEPT, Expansion, design_of, places_of
from rangecast.sdm.linear.splines import spline

_KNOTS = 8
_OWN_SHARE = 1e-3


@dataclass(frozen=True)
class Effect:
    label: str
    feature: int
    expansion: Expansion
    """Its first column is a straight line."""
    source: int | None
    """Whose bias it is, unless it is shared."""


def _anchored(source: Source) -> Source:
    """Keep the intensity from peaking, at no cost, at records between the integration points.

    A record takes the field's value at the nearest point, and a sliver of that point's area.
    """
    if source.kind != "presence_only":
        return source
    records, points = np.flatnonzero(source.observed), np.flatnonzero(~source.observed)
    matrix, area = source.matrix.copy(), source.exposure.copy()
    nearest = points[KDTree(matrix[points, -2:]).query(matrix[records, -2:])[1]]
    matrix[records, -2:] = matrix[nearest, -2:]
    area[records] = _OWN_SHARE * area[nearest] / np.bincount(nearest)[nearest]
    area[np.unique(nearest)] *= 1 - _OWN_SHARE
    return replace(source, matrix=matrix, exposure=area)


class Design:
    """Its columns are an intercept for each source, and then the effects'."""

    def __init__(self, sources: Sequence[Source], study: Study, smooth: bool) -> None:
        self.sources = [_anchored(source) for source in sources]
        self.matrix = np.vstack([source.matrix for source in self.sources]).astype(np.float32)
        lengths = [len(source.response) for source in sources]
        self.owner = np.repeat(np.arange(len(sources)), lengths)
        self.rows = [slice(e - n, e) for n, e in zip(lengths, np.cumsum(lengths), strict=True)]
        self.weight = np.array([source.weight for source in sources])[self.owner]
        self.crude = np.array([crude_intercept(source) for source in self.sources])
        exposure = np.concatenate([source.exposure for source in self.sources])
        self.offset = np.log(exposure) + self.crude[self.owner]
        continuous = sources[0].kind == "continuous"
        self.unit = (float(sources[0].response.std()) if continuous else 0) or 1.0
        """The scale of the linear predictor, which the priors follow."""

        self.effects: list[Effect] = []
        for index, feature in enumerate(study.features):
            biased = [at for at, source in enumerate(sources) if feature.name in source.bias]
            for at in biased if feature.name in study.bias else (None,):
                seen = self.matrix if at is None else self.matrix[self.rows[at]]
                values = seen[:, index].astype(float)
                if not np.ptp(values):
                    continue
                scale = 1.0 if feature.factor else 1 / values.std()
                expansion = Expansion.of((Piece(index, origin=values.mean(), scale=scale),))
                if smooth and not feature.factor:
                    expansion = spline(seen, index, _KNOTS)
                label = feature.label + ("" if at is None else f" (bias of {sources[at].name})")
                self.effects.append(Effect(label, index, expansion, at))

        self.expansions = [INTERCEPT] * len(sources) + [one.expansion for one in self.effects]
        self.places = places_of(self.expansions)[len(sources) :]
        owners = [
            *range(len(sources)),
            *(-1 if e.source is None else e.source for e in self.effects),
        ]
        self.column_owner = np.repeat(owners, [part.size for part in self.expansions])
        """The source that a column belongs to, or −1 for all."""
        self.columns = design_of(self.expansions, self.matrix)
        self.columns *= (self.column_owner < 0) | (self.column_owner == self.owner[:, None])
