"""What a run can say of how its predictors were prepared and chosen."""

from rangecast.sdm.fitting.components import Component
from rangecast.sdm.recipes import DropCorrelated, Omit, PrincipalComponents, Step, Whiten
from rangecast.sdm.selection.settings import ROWS
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.members import members_of, settings_of
from rangecast.workflow.reporting.phrasing import (
    Sentences,
    in_sentence,
    joined,
    series,
)


def on_recipes(run: Dossier) -> Sentences:
    members = members_of(run)
    return {
        "d_pred_10": joined(*(_step(one) + "." for one in _steps(members) if _rotates(one))),
        "m_preselect_1": _selection(run),
        "m_multicol_1": _collinearity(run, members),
        "recipe": _recipe(members),
    }


def _steps(members: dict[str, Component]) -> list[Step]:
    every = (step for one in members.values() for step in one.recipe)
    return list({repr(step): step for step in every if not isinstance(step, Omit)}.values())


def _step(step: Step) -> str:
    own = settings_of(step)
    return step.label if own == "no settings provided" else f"{step.label}, with {own}"


def _rotates(step: Step) -> bool:
    return isinstance(step, PrincipalComponents | Whiten)


def _recipe(members: dict[str, Component]) -> str:
    if not (steps := _steps(members)):
        return ""
    differ = len({repr(list(one.recipe)) for one in members.values() if not one.placed}) > 1
    return (
        f"Predictors were prepared anew in every fold{', as each member needed' * differ}, by "
        f"these steps: {'; '.join(in_sentence(_step(step)) for step in steps)}."
    )


def _selection(run: Dossier) -> str:
    asked, gain = run.spec.selection, run.spec.selection.min_gain
    search = f"a {asked.method} search by cross-validation, with a least gain of "
    how = {
        "vif": f"stepwise removal until every variance inflation factor was under "
        f"{asked.limit or 10:g}, measured over the {ROWS[asked.over].label.lower()}",
        "select07": f"select07 (Dormann et al. 2013), at |ρ| < {asked.limit or 0.7:g}",
        "information_gain": "information gain",
    }.get(asked.method, f"{search}{0.005 if gain is None else gain:g}")
    dropped = [f"{one.name} ({one.dropped})" for one in run.summary.predictors if one.dropped]
    return joined(
        asked.method != "none" and f"Predictors were selected on training rows only, by {how}.",
        asked.count and f"At most {asked.count} could stay.",
        asked.forced and f"{series(asked.forced)} always stayed.",
        dropped and f"The final model does not use {series(dropped)}.",
    )


def _collinearity(run: Dossier, members: dict[str, Component]) -> str:
    steps = [one for one in _steps(members) if isinstance(one, DropCorrelated) or _rotates(one)]
    ways = [f"the step “{one.label}”" for one in steps]
    if run.spec.selection.method in ("vif", "select07"):
        ways.insert(0, "variable selection")
    if len(run.summary.predictors) == 1:
        return "With no more than one predictor, there was no collinearity."
    if ways:
        return f"Collinearity was dealt with by {series(ways)}."
    return (
        "Predictors were not screened for collinearity, so the importance and the response curve "
        "of one that is correlated with others should be read with care."
    )
