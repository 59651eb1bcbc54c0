"""From a study's sources to the model's component, and the rows that score and cut it."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError, listing
from rangecast.geo.stack import Stack
from rangecast.intake.options import NONE
from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.folds.judging import judged_on
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.integrated.fitting import JointFit
from rangecast.sdm.integrated.learning import BACKGROUND, Integrand, component_of
from rangecast.sdm.integrated.sources import Kind, Source
from rangecast.sdm.samples.features import EAST, NORTH
from rangecast.sdm.samples.sample import Sample
from rangecast.workflow.integration.kinds import SIGHTINGS
from rangecast.workflow.integration.settings import KINDS
from rangecast.workflow.integration.sources import Sources
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study

# Of presences and of absences. With fewer, a survey's threshold depends mostly on the folds.
_LEAST_TO_JUDGE = 20


@dataclass(frozen=True)
class Integrated:
    integrand: Integrand
    component: Component
    sample: Sample
    whole: JointFit
    """Of every row, with its bias terms."""
    judged_by: str
    reasons: list[str]


def integrated_of(
    study: Study, sources: Sources, sites: Sites, plan: Plan, threads: int
) -> Integrated:
    integrand = _integrand(study, sources, sites, threads)
    component = component_of(integrand)
    sample = replace(sites.sample, ids=np.arange(len(sites.sample)))
    whole = integrand.fit(Rows(sample, 0).prepared(component).training)
    integrand.start = whole.hyperparameters

    with_zeros = np.unique(integrand.owner[~sample.present & (integrand.owner != BACKGROUND)])
    surveys = np.isin(integrand.owner, with_zeros)
    if _can_judge(surveys, sample.present, plan):
        sample = replace(sample, judged=surveys, background=False)
        named = listing(sources.labels[at] for at in with_zeros)
        judged_by = f"The AUC and the threshold come from the held-out sites of {named}."
    else:
        judged_by = (
            "No survey has enough presences and absences in every fold, so the AUC and the "
            "threshold come from all held-out presences, against any zeros and background."
        )
    reasons = [*_reasons(sources, integrand), judged_by]
    return Integrated(integrand, component, sample, whole, judged_by, reasons)


def _integrand(study: Study, sources: Sources, sites: Sites, threads: int) -> Integrand:
    records, sample, nothing = study.records, sites.sample, np.zeros(sites.drawn)
    owner: Ints = np.append(sources.of(records), np.full(sites.drawn, BACKGROUND))
    response = np.append(records.amounts, nothing)
    # Without a CRS, an area is a share of the whole.
    areas = sample.weight[len(records) :] * (sites.training_km2 or 1) / max(sites.drawn, 1)
    exposure: Floats = np.append(sources.exposure[records.rows], areas)
    bias = {}
    for layer in sources.bias:
        stack = Stack([layer], study.stacks[0].grid)
        values = stack.values_at(sites.site, threads=threads)[layer.name]
        if np.isnan(values).all():
            raise InputError(
                f"The bias layer “{layer.name}” has no data at any record. Give one that covers "
                "them (--bias)."
            )
        bias[layer.name] = np.nan_to_num(values, nan=float(np.nanmedian(values)))
    place = np.column_stack([sample.place[EAST], sample.place[NORTH]])
    templates = [
        replace(
            Source.of(one.label or "", cast(Kind, one.kind), place[:0], response[owner == at]),
            weight=one.weight,
            bias=tuple(one.bias_layers or ()),
            bias_field=bool(one.bias_field),
        )
        for at, one in enumerate(sources.each)
    ]
    return Integrand(templates, owner, response, exposure, bias, place, study.spec.integration)


def _can_judge(rows: Bools, present: Bools, plan: Plan) -> bool:
    if min(present[rows].sum(), (~present[rows]).sum()) < _LEAST_TO_JUDGE:
        return False
    judged = judged_on(plan, rows)
    enough = all(len(split.folds) > 1 for split in (*judged.tests, judged.final))
    return enough and all(len(np.unique(present[one.test])) == 2 for one in judged.tests)


def _reasons(sources: Sources, integrand: Integrand) -> list[str]:
    settings, each = integrand.settings, sources.each
    described = "; ".join(
        f"“{one.label}” as {KINDS[one.kind or ''].label.lower()}"
        + f", per unit of “{one.exposure_column}”" * (one.exposure_column != NONE)
        for one in each
    )
    shared = (
        f"{settings.effects} effects of the predictors" + " and a spatial field" * settings.field
    )
    reasons = [
        f"One likelihood integrates {described}. Each has its own intercept, and they share "
        f"{shared}."
    ]
    if fielded := [one.label or "" for one in each if one.bias_field]:
        reasons.append(
            f"A bias field takes up the uneven effort behind {listing(fielded)}, and maps leave it "
            "out."
        )
    if integrand.bias:
        reasons.append(
            f"The effects of {listing(integrand.bias)} are bias, and maps leave them out."
        )
    elif any(one.kind == SIGHTINGS for one in each):
        reasons.append(
            "Effort that follows a predictor still passes into its effect. If you have a layer of "
            "effort or access, give it (--bias)."
        )
    return reasons
