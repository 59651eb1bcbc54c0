"""`explanation.json`: what a model relies on, and how it responds."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.intake.names import bind
from rangecast.intake.predictors import Predictor
from rangecast.parallel import ordered_map
from rangecast.sdm.explain import curves
from rangecast.sdm.explain.importance import falls_when_shuffled
from rangecast.sdm.explain.native import native_importance
from rangecast.sdm.explain.players import PLACE
from rangecast.sdm.explain.rows import some_rows
from rangecast.sdm.explain.shapley import Explainer
from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.model import Model
from rangecast.sdm.fitting.procedure import Procedure
from rangecast.sdm.fitting.refits import with_noise
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.samples.sample import Sample
from rangecast.workflow.fitting.assessment import Numbers, measures
from rangecast.workflow.models.model_file import PortableModel

MOST_CURVES = 20
_CURVE_ROWS, _SHOWN_ROWS, _EFFECT_ROWS = 60, 15, 600
_NOISE = "a random variable "


def player_label(name: str) -> str:
    return "Place" if name == PLACE else name


class Measure(BaseModel):
    id: str
    label: str
    method: str
    values: dict[str, float] = Field(description="By predictor, with `Place` for coordinates.")
    lowest: dict[str, float] = Field({}, description="With `highest`, as `method` says.")
    highest: dict[str, float] = {}
    random: float | None = Field(description="What a random variable gets in a refit beside them.")


class Curve(BaseModel):
    predictor: str
    values: list[float] = Field(description="In the predictor's own units.")
    classes: list[str] | None
    partial_dependence: Numbers
    accumulated_effect: Numbers
    individual: list[Numbers]
    low: Numbers = Field(description="With `high`, the band of the partial dependence.")
    high: Numbers
    rug: dict[str, list[float]] = Field(description="Quantiles of `presences` and of `zeros`.")


class Surface(BaseModel):
    predictors: tuple[str, str]
    first: list[float | str]
    second: list[float | str]
    partial_dependence: list[Numbers] = Field(description="A row for each of `first`.")


class Explanation(BaseModel):
    output: str
    importance: list[Measure]
    band: str = Field(description="What the curves' bands are.")
    curves: list[Curve] = Field(description="The most important first.")
    surface: Surface | None = Field(description="Of the two most important.")


def skill_name(portable: PortableModel) -> str:
    return "deviance explained" if portable.explained.scale else "AUC"


def explainer_of(portable: PortableModel) -> Explainer:
    seen = portable.experience
    return Explainer(portable.explained, portable.training | seen.place, seen.weight)


def explain_run(
    portable: PortableModel,
    sample: Sample,
    plan: Plan,
    procedure: Procedure,
    found: Evaluation,
    fold_models: Sequence[Model],
    threads: int,
) -> Explanation:
    seen, dropped = portable.experience, portable.explained.dropped
    falls = {name: fall for name, fall in found.importance.items() if name not in dropped}
    falls = falls or found.importance
    names = sorted(portable.training, key=lambda name: -falls[name])[:MOST_CURVES]
    noisy, held_out = with_noise(sample, _NOISE, procedure.seed).split(
        plan.tests[0].training, plan.tests[0].test
    )
    beside = procedure.fit(noisy, found.tests[0].tuned, quick=True, threads=threads).models[
        procedure.explained
    ]
    by_part = {name: [test.falls[name] for test in found.tests] for name in falls}
    permutation = Measure(
        id="permutation",
        label=f"Fall in held-out {skill_name(portable)} when shuffled",
        method="Permutation importance on held-out records"
        + ". Lines span the held-out folds" * (len(found.tests) > 1),
        values=_labelled(falls),
        lowest=_labelled({name: min(own) for name, own in by_part.items()}),
        highest=_labelled({name: max(own) for name, own in by_part.items()}),
        random=falls_when_shuffled(
            beside, held_out, procedure.seed, 1, [_NOISE], portable.quantity
        )[_NOISE],
    )
    own = _measures(portable.explained, portable.training | seen.place, seen.weight)
    reference = some_rows(noisy.inputs, noisy.loss_weight, 2000)
    chance = {one.id: one.values[_NOISE] for one in _measures(beside, *reference)}
    by_fold = dependence_of(portable, names, fold_models, threads)
    bands = {name: (lines.min(axis=0), lines.max(axis=0)) for name, lines in by_fold.items()}
    return Explanation(
        output=portable.explained_label,
        importance=[permutation, *(m.model_copy(update={"random": chance.get(m.id)}) for m in own)],
        band=f"the spread among {len(fold_models)} folds' fits, about half the real uncertainty",
        curves=curves_of(portable, bands),
        surface=surface_of(portable, *names[:2]) if len(names) > 1 else None,
    )


def _labelled(values: Mapping[str, float]) -> dict[str, float]:
    return {player_label(name): float(f"{value:.6g}") for name, value in values.items()}


def _measures(model: Model, reference: Columns, weight: Floats) -> list[Measure]:
    explainer = Explainer(model, reference, weight)
    shapley = Measure(
        id="shapley",
        label=f"Mean absolute Shapley value ({explainer.scale})",
        method=f"Shapley values of training rows, {explainer.method}",
        values=_labelled(explainer.mean_sizes(reference, weight)),
        random=None,
    )
    if (native := native_importance(model, *some_rows(reference, weight, 2000))) is None:
        return [shapley]
    own = {"id": "native", "label": "Native importance (%)", "values": _labelled(native.percent)}
    return [shapley, shapley.model_copy(update=own | {"method": f"The fit's own: {native.method}"})]


def _predictor(portable: PortableModel, name: str) -> Predictor:
    return next(one for one in portable.predictors if one.name == name)


def _grids(portable: PortableModel, names: Sequence[str], points: int = 25) -> dict[str, Floats]:
    seen = portable.experience
    grids = {
        name: curves.grid_of(
            seen.columns[name],
            seen.weight,
            categorical=name in portable.categorical,
            points=points,
        )
        for name in names
    }
    return {name: grid for name, grid in grids.items() if len(grid)}


def _rows(portable: PortableModel, count: int) -> tuple[Columns, Floats]:
    seen = portable.experience
    return some_rows(seen.columns | seen.place, seen.weight, count)


def dependence_of(
    portable: PortableModel, names: Sequence[str], fits: Sequence[Model], threads: int
) -> dict[str, Floats]:
    """For each predictor, other fits' partial dependence, as fits × the curve's points."""
    (rows, weight), grids = _rows(portable, _CURVE_ROWS), _grids(portable, names)

    def dependence(model: Model) -> dict[str, Floats]:
        return curves.partial_dependence(model, rows, weight, grids)

    found = list(ordered_map(dependence, fits, threads))
    return {name: np.array([one[name] for one in found]) for name in grids}


def curves_of(portable: PortableModel, bands: Mapping[str, tuple[Floats, Floats]]) -> list[Curve]:
    seen, grids = portable.experience, _grids(portable, list(bands))
    rows, weight = _rows(portable, _CURVE_ROWS)
    classes = portable.categorical
    individual = curves.individual_curves(portable.explained, rows, grids)
    local = curves.accumulated_effects(
        portable.explained, *_rows(portable, _EFFECT_ROWS), grids, classes
    )

    def rug(values: Floats) -> list[float]:
        known = values[~np.isnan(values)]
        shares = np.linspace(0, 1, min(41, len(known)))
        return _written(np.quantile(known, shares, method="nearest")) if len(known) else []

    return [
        Curve(
            predictor=name,
            values=_written(grid),
            classes=list(map(_predictor(portable, name).written, grid))
            if name in classes
            else None,
            partial_dependence=measures(weight @ individual[name] / weight.sum(), 4),
            accumulated_effect=measures(local[name], 4),
            individual=[
                measures(line, 3) for line in individual[name][:: -(-len(weight) // _SHOWN_ROWS)]
            ],
            low=measures(bands[name][0], 4),
            high=measures(bands[name][1], 4),
            rug={
                "presences": rug(seen.columns[name][seen.present]),
                "zeros": rug(seen.columns[name][~seen.present]),
            },
        )
        for name, grid in grids.items()
    ]


def _written(values: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values]


def surface_of(portable: PortableModel, first: str, second: str) -> Surface:
    remedy = "Name two of the model's predictors (--pair)."
    names = list(bind([first, second], portable.training, "predictor", remedy).values())
    if len(grids := _grids(portable, names, 15)) < 2:
        raise InputError(f"These are not two predictors with values. {remedy}")
    joint = curves.joint_dependence(portable.explained, *_rows(portable, _CURVE_ROWS), grids)

    def along(name: str) -> list[float | str]:
        predictor = _predictor(portable, name)
        if predictor.kind == "categorical":
            return list(map(predictor.written, grids[name]))
        return list(_written(grids[name]))

    return Surface(
        predictors=(names[0], names[1]),
        first=along(names[0]),
        second=along(names[1]),
        partial_dependence=[measures(line, 4) for line in joint],
    )
