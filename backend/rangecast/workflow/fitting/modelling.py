"""From a spec to the procedure that builds its model."""

from dataclasses import dataclass, replace

from rangecast.errors import InputError
from rangecast.sdm.auto import automatic, for_amounts
from rangecast.sdm.fitting.blending import BLENDS
from rangecast.sdm.fitting.components import Mix
from rangecast.sdm.fitting.components import Plan as Parts
from rangecast.sdm.fitting.procedure import Procedure
from rangecast.sdm.fitting.quantities import Plans, Quantity, plans_for
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.samples.sample import Sample
from rangecast.workflow.integration.building import Integrated, integrated_of
from rangecast.workflow.models.frame import within_reach
from rangecast.workflow.preparing.other_species import other_species
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.spec import Spec

_KINDS = {
    "counts": "The response is a count, modelled as negative binomial, which allows for clumping.",
    "poisson": "The response is a count, modelled as Poisson.",
    "continuous": "The response is a continuous value, modelled with normal errors.",
    "delta": "The response is an amount with many zeros. One model gives the chance of presence, "
    "another the amount where present, and the expected amount is their product.",
    "classes": "The response is a class. Each is modelled against the rest, and their chances are "
    "scaled to add up to 1. The range is that of the rarest.",
}


@dataclass(frozen=True)
class Modelling:
    sample: Sample
    procedure: Procedure
    label: str
    reasons: list[str]
    integrated: Integrated | None = None


def modelling_of(study: Study, sites: Sites, plan: Plan, threads: int) -> Modelling:
    spec, sample, quantity = study.spec, sites.sample, _quantity(study, sites.sample)
    if study.sources:
        own = integrated_of(study, study.sources, sites, plan, threads)
        joint = Procedure(own.component, spec.tuning.resolved(sample), spec.seed, spec.threshold)
        return Modelling(own.sample, joint, own.component.label, own.reasons, own)
    if spec.spatial.wanted and not sample.place:
        raise InputError(
            "A spatial term needs coordinates, and the records have none. Name their columns "
            "(--x-column, --y-column), or leave the term out (--spatial)."
        )
    if spec.preset == "auto":
        group, about_group = other_species(study, sites, plan, threads)
        sample, against = replace(sample, group=group), _against_coordinates(study, sites, plan)
        chosen = automatic(sample, coordinates=bool(sample.place) and not (against or quantity))
        mix, amounts = _with_recipe(chosen.plan, spec), for_amounts(sample)
        of_presence: Parts = mix if sample.background else Mix([mix], "stacked")
        of_amounts: Parts = _with_recipe(amounts.plan, spec)
        label, reasons = "Automatic ensemble", [*chosen.reasons, *about_group, *against]
        if quantity:
            by_presence = chosen.reasons[:1] * (quantity.kind in ("delta", "classes"))
            reasons = by_presence + amounts.reasons * (quantity.kind != "classes")
    else:
        of_presence, label, reasons = _chosen(spec)
        of_amounts = of_presence
    if spec.spatial.wanted:
        reasons.append(spec.spatial.reason(sample))
    of_presence, of_amounts = (
        spec.spatial.added_to(one, sample) for one in (of_presence, of_amounts)
    )
    plans = plans_for(quantity, of_presence, of_amounts) if quantity else Plans(of_presence, {})
    if quantity:
        reasons.insert(0, _KINDS[quantity.kind])
    elif not sample.background and not all(one.calibrated for one in of_presence.components()):
        reasons.append("Predictions were calibrated as probabilities on out-of-fold records.")
    tuning = spec.tuning.resolved(sample)
    procedure = Procedure(
        plans.whole, tuning, spec.seed, spec.threshold, spec.selection, plans.others, quantity
    )
    return Modelling(sample, procedure, label, reasons)


def _chosen(spec: Spec) -> tuple[Parts, str, list[str]]:
    first, *others = components = spec.components
    if not others:
        return first, first.label, [f"{first.label}: {first.learner.__doc__}"]
    blend, names = BLENDS[spec.ensemble.method], ", ".join(one.label for one in components)
    label = f"Ensemble ({blend.label.lower()})"
    return Mix(components, spec.ensemble.method), label, [f"An ensemble of {names}. {blend.help}"]


def _quantity(study: Study, sample: Sample) -> Quantity | None:
    if (modelled := study.modelled) is None:
        return None
    column, classes = study.records.response or "", study.records.classes
    return Quantity.of(
        modelled.kind, sample, column, modelled.effort_column, classes, modelled.above
    )


def _against_coordinates(study: Study, sites: Sites, plan: Plan) -> list[str]:
    spec, targets = study.spec, plan.layout.targets
    if sites.space is None:
        return []
    if spec.spatial.wanted:
        return ["The spatial term is the only part that uses coordinates."]
    if not spec.auto.coordinates:
        why = "they were switched off"
    elif spec.question.objective != "map":
        why = f"the objective is to {spec.question.objective}"
    elif study.inputs.scenarios:
        why = "scenarios are compared with the present"
    elif study.mapped_time:
        why = "the layers change with time"
    elif targets and not within_reach(targets, sites.space):
        why = "the map reaches far beyond the training area"
    else:
        return []
    return [f"Coordinates were not used, as {why}."]


def _with_recipe(mix: Mix, spec: Spec) -> Mix:
    """The user's steps come first, and each member still gets those that it needs."""
    steps = spec.recipe or []
    return replace(
        mix,
        parts=[
            _with_recipe(part, spec)
            if isinstance(part, Mix)
            else replace(part, recipe=[*steps, *part.recipe])
            for part in mix.parts
        ],
    )
