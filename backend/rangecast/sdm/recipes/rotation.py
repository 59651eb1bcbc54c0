"""Steps that replace continuous predictors by uncorrelated combinations of them."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from rangecast.arrays import Floats
from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import is_constant, mean_and_spread, standardised
from rangecast.sdm.recipes.step import Chosen, Step
from rangecast.sdm.recipes.transforms import MOST_DERIVED, Rotate
from rangecast.sdm.tuning.tunable import Between, Span, one

# An axis with less variance than this holds only the rounding of float32 values.
_LEAST_VARIANCE = 1e-8
_USUAL_SHARE = 0.95


class _Axes(NamedTuple):
    scalings: dict[str, tuple[float, float]]
    variances: Floats
    loadings: Floats
    """Axes × predictors, from the widest axis down."""


def _principal_axes(bench: Bench, wanted: Chosen) -> _Axes | None:
    """Of the correlation matrix, since predictors have different units. Constants are dropped."""
    names = bench.choose(wanted)
    bench.fill(names)
    bench.drop({name: "constant" for name in names if is_constant(bench.columns[name])})
    scalings = {n: mean_and_spread(bench.columns[n]) for n in names if n in bench.columns}
    if not scalings:
        return None
    values = np.array([standardised(bench.columns[name], own) for name, own in scalings.items()])
    variances, vectors = np.linalg.eigh(values @ values.T / (values.shape[1] - 1))
    real = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1]
    loadings = vectors.T[real]
    # An axis has no sign of its own; this one is the same in every fold and on every machine.
    largest = loadings[np.arange(len(real)), np.abs(loadings).round(8).argmax(axis=1)]
    return _Axes(scalings, variances[real], loadings * np.sign(largest)[:, None])


class PrincipalComponents(Step):
    """Replaces continuous predictors by their first principal components: PC1, PC2 and so on."""

    model_config = ConfigDict(title="Principal components")
    step: Literal["pca"] = "pca"
    predictors: Chosen = ()
    components: Annotated[Span, Between(0, MOST_DERIVED, whole=True)] = Field(
        0, title="Components", description="How many to keep. At 0, the share of variance decides."
    )
    variance: Annotated[Span, Between(0.1, 1)] = Field(
        _USUAL_SHARE,
        title="Share of variance",
        description="Keeps the fewest components that explain this much.",
    )
    whiten: bool = Field(False, title="Whiten", description="Gives each component a variance of 1.")

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.components and self.variance != _USUAL_SHARE:
            raise ValueError("give either the number of components or the share of variance")
        return self

    def learn(self, bench: Bench) -> None:
        # Later steps may name any component, though this fold may keep fewer than another.
        names = [
            f"PC{number + 1}" for number in range(len(bench.find(self.predictors) or bench.named))
        ]
        axes = _principal_axes(bench, self.predictors)
        names = [bench.new_name(name) for name in names]
        if axes is None:
            return
        explained = np.cumsum(axes.variances) / axes.variances.sum()
        count = one(self.components) or int((explained < one(self.variance) - 1e-9).sum()) + 1
        weights = axes.loadings / np.sqrt(axes.variances)[:, None] if self.whiten else axes.loadings
        kept = dict(zip(names, weights[:count].tolist(), strict=False))
        bench.make_room(len(kept))
        bench.add(Rotate(centre_and_scale=axes.scalings, weights=kept))
        bench.remove(axes.scalings)
        bench.show(_listing(axes, list(kept)))


def _listing(axes: _Axes, components: list[str]) -> Listing:
    shares = 100 * axes.variances / axes.variances.sum()
    labels = ["Variance explained (%)", "Cumulative (%)", *axes.scalings]
    table = np.vstack([shares, shares.cumsum(), axes.loadings.T]).round(4).tolist()
    rows: list[Row] = [
        {"Predictor": label, **dict(zip(components, values, strict=False))}
        for label, values in zip(labels, table, strict=True)
    ]
    caption = "The variance that each component explains, then its standardised loadings."
    return Listing(id="pca", title="Principal components", caption=caption, rows=rows)


class Whiten(Step):
    """Makes continuous predictors uncorrelated with variance 1, each as near itself as can be."""

    model_config = ConfigDict(title="Whiten")
    step: Literal["whiten"] = "whiten"
    predictors: Chosen = ()

    def learn(self, bench: Bench) -> None:
        if axes := _principal_axes(bench, self.predictors):
            inverse_root = (axes.loadings.T / np.sqrt(axes.variances)) @ axes.loadings
            weights = dict(zip(axes.scalings, inverse_root.tolist(), strict=True))
            bench.add(Rotate(centre_and_scale=axes.scalings, weights=weights))
