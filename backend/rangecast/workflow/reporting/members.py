"""The learners of a finished run, with the settings that they were fitted with."""

from typing import Any

import numpy as np

from rangecast.arrays import Columns
from rangecast.sdm.auto import Automatic, blend_for, for_amounts
from rangecast.sdm.fitting.components import Component
from rangecast.sdm.options import Settings
from rangecast.sdm.samples.sample import Sample
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.phrasing import (
    setting,
)


def automatic_blends(run: Dossier) -> tuple[Automatic, Automatic]:
    """The blends for presence and for amounts, which depend on the sample's size alone."""
    labels, ones = " ".join(run.summary.model.members), np.ones(run.summary.records.presences)
    columns: Columns = dict.fromkeys((one.name for one in run.summary.predictors), ones)
    sized = Sample(columns, frozenset(), ones > 0, ones, background=False)
    grouped, nearby = "against the group" in labels, "Nearby records" in labels
    return blend_for(sized, grouped=grouped, coordinates=nearby), for_amounts(sized)


def members_of(run: Dossier) -> dict[str, Component]:
    """By label, as tuning left them. Spatial terms and the limits of amounts are not among them."""
    summary, of_presence = run.summary, run.spec.components
    if summary.integration:
        return {}
    of_amounts, kind = of_presence, summary.quantity and summary.quantity.response.kind
    if run.spec.preset == "auto":
        of_presence, of_amounts = (list(one.plan.components()) for one in automatic_blends(run))
    chosen, members = {one.member: one.parameters for one in summary.tuning}, {}
    for label in summary.model.members:
        part, _, bare = label.rpartition(": ")
        is_amount = part == "Amount" if kind == "delta" else kind not in (None, "classes")
        for one in of_amounts if is_amount else of_presence:
            if one.label == bare:
                # The response's type sets the link of an amount.
                unlinked: dict[str, Any] = {"link": None} if is_amount else {}
                members[label] = one.at(chosen.get(label, {}) | unlinked)
    if run.spec.preset == "auto" and run.spec.recipe:
        own = run.spec.recipe
        return {n: Component(n, one.learner, [*own, *one.recipe]) for n, one in members.items()}
    return members


def settings_of(of: Settings) -> str:
    """As ODMAP's form reads them."""
    hidden = ("name", "step", "sources", "integrate")
    given = {n: v for n, v in vars(of).items() if n not in hidden and v not in (None, (), [], {})}
    listed = (f"{name.replace('_', ' ')} ({setting(value)})" for name, value in given.items())
    return ", ".join(listed) or "no settings provided"
