"""A look at the predictors before any model: their distributions, and how they correlate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.geo.reading import Layer
from rangecast.sdm.samples.background import draw_background
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.selection.collinearity import pearson, spearman, variance_inflation
from rangecast.workflow.preparing.areas import Area, Geography
from rangecast.workflow.preparing.on_layers import environment
from rangecast.workflow.spec import Spec

BINS = 24
_MOST_ROWS, _LAYER_SAMPLE = 100_000, 10_000


class Histogram(BaseModel):
    name: str
    edges: list[float] | None = Field(description="For a continuous predictor.")
    classes: list[float] | None
    presences: list[float] = Field(description="Shares that add up to 1; empty without records.")
    landscape: list[float] = Field(description="The same of the zeros or the background.")


class Exploration(BaseModel):
    rows: int = Field(description="That the correlations come from: those with every value.")
    histograms: list[Histogram]
    continuous: list[str] = Field(description="In the order of the matrices and of `vif`.")
    pearson: list[list[float | None]]
    spearman: list[list[float | None]]
    vif: list[float | None] = Field(
        description="Null for a constant, or one that others determine."
    )


def explore_layers(
    layers: Sequence[Layer], spec: Spec, geography: Geography, threads: int = 1
) -> Exploration:
    """Without records: over the training area if it needs none, and the mean over any times."""
    found = environment(
        layers, spec.changed({"time": {"matching": "climatological", "span": "year"}})
    )
    area = spec.area.training if spec.area.training.kind != "auto" else Area(kind="layers")
    extent = replace(geography, crs=found.grid.crs).extent(area)
    stack = found.stack(np.zeros(len(found.timeline.series), int)).within(extent.region)
    drawn = stack and draw_background(stack, _LAYER_SAMPLE, np.empty(0, int), 1, threads=threads)
    if not (stack and drawn and len(drawn.cells)):
        raise InputError(f"No cell of {extent.name} has data in every layer.")
    categorical = frozenset(name for name, (one, *_) in stack.by_name.items() if one.categorical)
    nowhere = np.zeros(len(drawn.cells), bool)
    return explore(Sample(drawn.columns, categorical, nowhere, drawn.weight, background=True))


def explore(sample: Sample) -> Exploration:
    continuous = [name for name in sample.columns if name not in sample.categorical]
    values = (
        np.array([sample.columns[name] for name in continuous], float).reshape(-1, len(sample)).T
    )
    values = values[~np.isnan(values).any(axis=1)]
    values = values[:: len(values) // _MOST_ROWS + 1]
    usable = len(values) > 2 and bool(continuous)

    def listed(numbers: Floats) -> list[float | None]:
        return [round(number, 10) if np.isfinite(number) else None for number in numbers.tolist()]

    return Exploration(
        rows=len(values),
        histograms=[_histogram(sample, name) for name in sample.columns],
        continuous=continuous if usable else [],
        pearson=list(map(listed, pearson(values))) if usable else [],
        spearman=list(map(listed, spearman(values))) if usable else [],
        vif=listed(variance_inflation(values)) if usable else [],
    )


def _histogram(sample: Sample, name: str) -> Histogram:
    values = sample.columns[name].astype(float)
    known = ~np.isnan(values)
    classes = np.unique(values[known]) if name in sample.categorical else None
    edges = (
        np.histogram_bin_edges(values[known], BINS)
        if classes is None
        else np.append(classes, np.inf)
    )

    def shares(rows: Bools) -> list[float]:
        counts = np.histogram(values[rows & known], edges, weights=sample.weight[rows & known])[0]
        return list((counts / counts.sum()).round(6)) if counts.any() else []

    return Histogram(
        name=name,
        edges=edges.tolist() if classes is None else None,
        classes=None if classes is None else classes.tolist(),
        presences=shares(sample.present),
        landscape=shares(~sample.present),
    )
