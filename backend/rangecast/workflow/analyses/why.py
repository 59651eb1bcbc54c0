"""One place: its prediction, how sure that is, and why."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field
from rasterio.windows import Window
from scipy.special import expit, logit

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84
from rangecast.geo.grid import OUTSIDE, Grid
from rangecast.geo.stack import Stack
from rangecast.intake.locating import cells_of
from rangecast.sdm.explain.players import PLACE
from rangecast.sdm.fitting.quantities import INTERVAL_LEVEL, LOWER, UPPER
from rangecast.sdm.fitting.refits import credible_limits
from rangecast.sdm.novelty.similarity import Similarity
from rangecast.sdm.samples.targets import Scale
from rangecast.workflow.analyses import reasons
from rangecast.workflow.fitting.explanation import player_label
from rangecast.workflow.maps.quantity_maps import CLASSES, quantities_of
from rangecast.workflow.results import outputs
from rangecast.workflow.results.overlap import stack_of
from rangecast.workflow.results.result import Result

_EDGE = 1e-7


class Interval(BaseModel):
    low: float
    high: float
    level: float = 0.95
    method: str


class Contribution(BaseModel):
    predictor: str
    value: str | None = Field(description="The predictor's, at this place.")
    effect: float = Field(description="Its Shapley value.")


class Why(BaseModel):
    output: str = Field(description="What the prediction is.")
    prediction: float
    likeliest_class: str | None
    suitable: bool
    sentence: str
    certainty: str = Field(description="Its conformal class.")
    interval: Interval | None = Field(
        description="From bootstrap refits, a posterior, or quantiles of amounts."
    )
    fold_spread: tuple[float, float] = Field(
        description="The lowest and highest of the folds' fits. It is too narrow for an interval."
    )
    extrapolation: bool = Field(description="Whether it lies outside the area of applicability.")
    dissimilarity: float | None = Field(description="1 at that area's edge; null for a new class.")
    beyond_training: str | None = Field(description="The predictor farthest outside its range.")
    scale: str = Field(description="On it, `base` and the effects add up to the prediction.")
    method: str
    base: float
    contributions: list[Contribution] = Field(description="The largest first.")


def _cell_values(stack: Stack, x: float, y: float) -> tuple[Columns, int] | None:
    crs = WGS84 if stack.grid.crs else None
    if (cell := int(cells_of(np.array([x]), np.array([y]), crs, stack.grid)[0])) == OUTSIDE:
        return None
    row, column = divmod(cell, stack.grid.width)
    (patch,) = stack.scan(lambda patch: patch, windows=[Window(column, row, 1, 1)])
    return ({n: v.ravel() for n, v in patch.values.items()}, cell) if patch.complete() else None


def why_at(result: Result, stack: Stack, x: float, y: float, bootstrap: Path | None) -> Why:
    """In degrees, or without a CRS in map units. `bootstrap` is an uncertainty analysis."""
    if (found := _cell_values(stack, x, y)) is None:
        raise InputError("The map has no prediction at that place.")
    portable, explainer, (columns, cell) = result.portable, result.explainer, found
    inputs = portable.inputs(columns, *stack.grid.centres(np.array([cell])), stack.grid.crs)
    seen, prediction = portable.experience, float(portable.explained.values(inputs)[0])
    effects = dict(zip(explainer.names, explainer.values(inputs)[0].tolist(), strict=True))
    predictors = {one.name: one for one in portable.needed}
    written = {name: one.written(columns[name][0]) for name, one in predictors.items()}

    def clause(name: str) -> str:
        if name == PLACE:
            return reasons.about_place(effects[name])
        if predictors[name].kind == "categorical":
            return f"{name} is {written[name]}"
        around = seen.columns[name][~seen.present]
        rank = ((around < columns[name]).mean() + (around <= columns[name]).mean()) / 2
        return reasons.about_number(name, written[name], float(rank))

    similarity = Similarity.to(portable.training, portable.categorical)
    (mess,), (worst,) = similarity.mess(columns)
    index, certainty = float(seen.applicability.index(columns)[0]), result.summary.certainty
    by_fold = [float(model.values(inputs)[0]) for model in result.fold_models]
    chance = portable.model.predict(inputs)[0]
    suitable, limit = float(chance) >= portable.model.threshold, seen.yardstick.threshold
    event = portable.quantity.event if portable.quantity else "presence"
    return Why(
        output=portable.explained_label,
        prediction=prediction,
        likeliest_class=_likeliest(result, inputs),
        suitable=suitable,
        sentence=reasons.sentence(
            [reasons.Reason(clause(name), own) for name, own in effects.items()],
            suitable=suitable,
            event=event,
        ),
        certainty=certainty.classes[certainty.code_of(chance)].label,
        interval=_interval(result, stack, inputs, (x, y), bootstrap),
        fold_spread=(min(by_fold), max(by_fold)),
        extrapolation=index > limit,
        dissimilarity=index / limit if limit and np.isfinite(index) else None,
        beyond_training=similarity.names[worst] if mess < 0 else None,
        scale=explainer.scale,
        method=explainer.method,
        base=explainer.base,
        contributions=[
            Contribution(predictor=player_label(name), value=written.get(name), effect=effect)
            for name, effect in sorted(effects.items(), key=lambda one: -abs(one[1]))
        ],
    )


def _likeliest(result: Result, inputs: Columns) -> str | None:
    if not (quantity := result.portable.quantity) or not quantity.classes:
        return None
    return quantity.classes[int(quantities_of(result.portable, quantity, inputs)[CLASSES][0]) - 1]


def _maps_at(paths: list[Path], place: tuple[float, float]) -> tuple[Floats, Grid] | None:
    if not all(path.is_file() for path in paths):
        return None
    stack = stack_of({path.stem: path for path in paths})
    found = _cell_values(stack, *place)
    return found and (np.array([found[0][path.stem][0] for path in paths], float), stack.grid)


def _moved(limits: Floats, start: float, end: float, scale: Scale | None) -> Floats:
    """The limits around `start`, moved on the model's link to lie around `end`."""
    values = np.array([start, end, *limits])
    if scale:
        linked = scale.logit_of(values.clip(_EDGE) if scale.link == "log" else values)
    else:
        linked = logit(values.clip(_EDGE, 1 - _EDGE))
    moved = np.asarray(expit(linked[2:] + linked[1] - linked[0]))
    return scale.amount(moved) if scale else moved


def _interval(
    result: Result,
    stack: Stack,
    inputs: Columns,
    place: tuple[float, float],
    bootstrap: Path | None,
) -> Interval | None:
    names, explained = (LOWER, UPPER, "faded"), result.portable.explained
    if bootstrap and (found := _maps_at([bootstrap / f"{name}.tif" for name in names], place)):
        (low, high, merged), grid = found
        if grid.resolution == stack.grid.resolution:
            return Interval(low=low, high=high, method="bootstrap refits")
        # Merged cells have other conditions, so their own limits could miss this prediction.
        here = float(explained.values(inputs)[0])
        low, high = _moved(np.array([low, high]), merged, here, explained.scale)
        return Interval(low=low, high=high, method="bootstrap refits of merged cells, recentred")
    ends = [result.folder / file.name for file in outputs.SUITABILITY_INTERVAL[::2]]
    if found := _maps_at(ends, place):
        return Interval(low=found[0][0], high=found[0][1], method="the posterior")
    if (quantity := result.portable.quantity) and quantity.scale:
        found_there = quantities_of(result.portable, quantity, inputs)
        low, high = (float(found_there[name][0]) for name in (LOWER, UPPER))
        return Interval(
            low=low, high=high, level=INTERVAL_LEVEL, method="quantiles of what is found"
        )
    if (limits := credible_limits(result.portable.model, inputs)) is None:
        return None
    return Interval(low=float(limits[0, 0]), high=float(limits[1, 0]), method="the posterior")
