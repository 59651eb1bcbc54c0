"""From a spec to the procedure that builds its model."""

from dataclasses import dataclass, replace

from rangecast.sdm.auto import automatic
from rangecast.sdm.blending import BLENDS
from rangecast.sdm.components import Component, Mix
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.procedure import Procedure
from rangecast.sdm.sample import Sample
from rangecast.workflow.frame import within_reach
from rangecast.workflow.other_species import other_species
from rangecast.workflow.sites import Sites
from rangecast.workflow.spec import Spec
from rangecast.workflow.study import Study


@dataclass(frozen=True)
class Modelling:
    sample: Sample
    procedure: Procedure
    label: str
    reasons: list[str]


def modelling_of(study: Study, sites: Sites, plan: Plan, threads: int) -> Modelling:
    spec, sample = study.spec, sites.sample
    if spec.preset == "auto":
        group, about_group = other_species(study, sites, plan, threads)
        sample, against = replace(sample, group=group), _against_coordinates(study, sites, plan)
        chosen = automatic(sample, coordinates=bool(sample.place) and not against)
        mix = _with_recipe(chosen.plan, spec)
        parts: Component | Mix = mix if sample.background else Mix([mix], "stacked")
        label, reasons = "Automatic ensemble", [*chosen.reasons, *about_group, *against]
    elif len(components := spec.components) == 1:
        parts, label = components[0], components[0].label
        reasons = [f"{label}: {components[0].learner.__doc__}"]
    else:
        blend = BLENDS[spec.ensemble.method]
        parts, label = Mix(components, spec.ensemble.method), f"Ensemble ({blend.label.lower()})"
        reasons = [f"An ensemble of {', '.join(one.label for one in components)}. {blend.help}"]
    if not sample.background and not all(one.calibrated for one in parts.components()):
        reasons.append("Predictions were calibrated as probabilities on out-of-fold records.")
    tuning = spec.tuning.resolved(sample)
    procedure = Procedure(parts, tuning, spec.seed, spec.threshold, spec.selection)
    return Modelling(sample, procedure, label, reasons)


def _against_coordinates(study: Study, sites: Sites, plan: Plan) -> list[str]:
    spec, targets = study.spec, plan.layout.targets
    if sites.space is None:
        return []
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
