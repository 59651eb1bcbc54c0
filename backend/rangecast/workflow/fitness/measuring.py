"""The evidence that only the run itself can measure, as it needs the rows and the models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Bools, Columns, Floats, take
from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.model import Memo, Model
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.samples.space import some_rows
from rangecast.sdm.scores.coverage import gap_share, range_overlap
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import MAP_SAMPLE, Study


@dataclass(frozen=True)
class Measured:
    """None stands for what could not be measured."""

    places: int
    scarcest: str
    """What those places hold, such as “a presence”."""
    sightings: bool
    """Whether the scores compare presences with background."""
    doubtful: float | None
    gaps: float | None
    refits: float | None
    methods: float | None
    placed: bool
    layered: bool
    """Without layers, no map has an environment to be outside of."""


def measure(
    study: Study,
    sites: Sites,
    plan: Plan,
    found: Evaluation,
    portable: PortableModel,
    fold_models: Sequence[Model],
) -> Measured:
    inputs, memo = _landscape(study, sites, portable), Memo()
    model, explained = portable.model, portable.explained

    def range_of(one: Model) -> Bools:
        return one.predict(inputs, memo) >= one.threshold

    suitable = range_of(model)

    def top(one: Model) -> Bools:
        """Amounts have no threshold, so the best cells are taken, as many as the range has."""
        values = one.predict(inputs, memo)
        return np.asarray(values > np.quantile(values, 1 - suitable.mean()))

    def agreement(own: Bools, others: list[Bools]) -> float | None:
        return float(np.mean([range_overlap(own, one) for one in others])) if others else None

    cut = top if explained.scale else range_of
    # An integrated model's other forms lack a source, and are no rival methods.
    members = [
        found.trained.models[label]
        for label in ([] if study.sources else found.tuned.searches)
        if label in found.trained.models and not found.trained.models[label].scale
    ]
    places, scarcest = _places(study, sites, portable)
    flagged = np.concatenate([np.empty(0, int), *study.flagged.values()])
    return Measured(
        places=places,
        scarcest=scarcest,
        sightings=sites.sample.background,
        # The checks need to know where on Earth a record is.
        doubtful=float(np.isin(study.records.rows, flagged).mean()) if sites.crs else None,
        gaps=_gaps(sites, plan, found.out_of_fold_prediction, model.threshold),
        refits=agreement(cut(explained), [cut(one) for one in fold_models]),
        methods=agreement(suitable, [range_of(one) for one in members if len(members) > 1]),
        placed=model.placed,
        layered=bool(study.inputs.layers),
    )


def _landscape(study: Study, sites: Sites, portable: PortableModel) -> Columns:
    """Cells of the map or, without one, rows of the table."""
    if (stack := study.map_stack) and (cells := study.map_sample()):
        return portable.inputs(cells.columns, cells.x, cells.y, stack.grid.crs)
    return take(sites.sample.inputs, some_rows(len(sites.sample), MAP_SAMPLE))


def _places(study: Study, sites: Sites, portable: PortableModel) -> tuple[int, str]:
    """Repeats at one place add rows, but no knowledge of where the species lives."""
    sample, quantity = sites.sample, portable.quantity
    kinds = [(sample.present, "a presence")]
    if quantity and quantity.classes:
        kinds = [(sample.amounts == code, "the rarest class") for code in np.unique(sample.amounts)]
    elif quantity and quantity.above is not None:
        kinds = [(sample.present, "a large amount"), (~sample.present, "a small amount")]
    elif not study.sources:
        kinds.append((~sample.present, "background" if sample.background else "an absence"))
    return min((len(np.unique(sites.site[rows])), what) for rows, what in kinds)


def _gaps(sites: Sites, plan: Plan, prediction: Floats, threshold: float) -> float | None:
    """Sightings should cover the range, and a survey the whole map.

    The predictions are out of fold, as a model's own range shrinks round the places searched.
    """
    sample, space, targets = sites.sample, sites.space, plan.layout.targets
    if space is None or targets is None:
        return None

    def distinct(rows: Bools) -> Bools:
        first = np.flatnonzero(rows)[np.unique(sites.site[rows], return_index=True)[1]]
        return np.isin(np.arange(len(rows)), first)

    if not sample.background:
        surveyed = np.ones(len(sample), bool) if sample.judged is None else sample.judged
        return gap_share(space[distinct(surveyed)], targets, np.ones(len(targets)))
    # Background that follows effort lies where people looked, so a corrected bias leaves no gaps.
    weight = np.where((prediction >= threshold) & ~sample.present, sample.weight * prediction, 0)
    return gap_share(space[distinct(sample.present)], space, weight)
