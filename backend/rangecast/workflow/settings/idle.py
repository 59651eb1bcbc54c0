"""Refusing settings that could have no effect, lest a result seem to have honoured them."""

from rangecast.errors import InputError, listing
from rangecast.intake.names import matches
from rangecast.intake.periods import Time
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.recipes import ClassWeights
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.settings.sampling import Sampling

_OF_DRAWING = ("background", "ratio", "min_km", "max_km", "halving_km")


def refuse_idle_settings(study: Study) -> None:
    for check in (
        _without_layers,
        _without_times,
        _without_drawing,
        _without_absences,
        _without_automation,
        _another_response,
    ):
        if reason := check(study):
            raise InputError(reason)


def _without_automation(study: Study) -> str | None:
    if study.spec.preset != "auto" and study.spec.auto.other_species == "all":
        return (
            "Only the automatic model learns from other species (--other-species). For any "
            "model, their sites can be the background (--target-group others)."
        )
    return None


def _another_response(study: Study) -> str | None:
    records = study.records
    for learner in (one.learner for one in study.spec.components):
        left, tilde, _ = (learner.formula or "" if isinstance(learner, Glm) else "").partition("~")
        named = matches(left.strip(' `"'), records.table.columns) if tilde else []
        # In R's habit, `y` is any response, and here it is often a coordinate.
        if named and records.response not in named and left.strip() != "y":
            return (
                f"The formula's left side is the column “{named[0]}”, which is not the response. "
                "Make it the response (--response), or leave the left side out."
            )
    return None


def _without_absences(study: Study) -> str | None:
    weighs = any(isinstance(step, ClassWeights) for step in study.spec.recipe or [])
    if weighs and study.spec.records.zeros != "absence":
        return (
            "Background always weighs as much as the presences, so class weights would do "
            "nothing. Remove that step, or say that the zeros are absences (--zeros absence)."
        )
    return None


def _without_layers(study: Study) -> str | None:
    layers = study.spec.layers
    asked = {
        "A mask (--mask)": layers.mask,
        "Aggregating (--aggregate)": layers.aggregate > 1,
        "A choice of grid": layers.grid,
        "A mapped area (--map-area)": study.spec.area.map.kind != "auto",
    }
    idle = [setting for setting, value in asked.items() if value]
    idle += ["A map of rivals (--rivals)"] * bool(study.spec.tuning.rivals)
    if study.stacks or not idle:
        return None
    return f"{idle[0]} needs layers, and there are none. Add them (--layers), or leave it out."


def _without_times(study: Study) -> str | None:
    time = study.spec.time
    if study.mapped_time is None and time != Time():
        setting = "A time to map (--time)" if time.mapped else "Matching by time (--matching)"
        return (
            f"{setting} needs predictors that change with time, and none does. Add layers with "
            "names such as ndvi@2015 (--layers), or leave it out."
        )
    if time.mapped and (time.matching, time.span) == ("climatological", "year"):
        return (
            f"Climatological matching maps the mean of all times, so it cannot map {time.mapped}. "
            "Leave the time out (--time), or match another way (--matching)."
        )
    return None


def _without_drawing(study: Study) -> str | None:
    sampling, usual = study.spec.sampling, Sampling()
    changed = listing(
        str(Sampling.model_fields[name].title)
        for name in _OF_DRAWING
        if getattr(sampling, name) != getattr(usual, name)
    )
    if changed and not study.draws_background:
        return (
            f"The records have zeros of their own, so no background is drawn and {changed} would "
            "do nothing. Clear that, or leave the zeros out (--zeros ignore)."
        )
    if changed and sampling.method == "own":
        return (
            f"Your own background points are used as they are, so {changed} would do nothing. "
            "Clear that, or leave the points out (--background)."
        )
    if sampling.halving_km and sampling.method != "near":
        return "A halving distance is only for background weighted by nearness. Clear it."
    return None
