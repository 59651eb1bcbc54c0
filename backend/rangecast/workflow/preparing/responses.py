"""Deciding whether records are modelled as presence, as amounts or as classes."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from rangecast.errors import InputError, listing
from rangecast.intake import ebird
from rangecast.intake.combining import has_counted_zeros
from rangecast.intake.records import Records
from rangecast.sdm.fitting.quantities import MOST_CLASSES, Kind
from rangecast.workflow.spec import Spec

# With fewer zeros than this share, presence tells places apart too little to draw a range.
_LEAST_ZERO_SHARE = 0.05
_DELTA_ZERO_SHARE = 0.5
_LEAST_PER_CLASS = 5
# A column that nobody named is effort if it is positive in this share of the rows.
_LEAST_EFFORT_SHARE = 0.8
UNCOUNTED_BIRDS = "An X in eBird counts as one bird, so expected counts are low where Xs are many."


@dataclass(frozen=True)
class Modelled:
    """A response other than presence."""

    kind: Kind
    above: float | None = None
    """The amount that `present` marks rows above, where zeros are too few."""
    effort_column: str | None = None
    notes: list[str] = field(default_factory=list)


def settle_response(records: Records, spec: Spec) -> tuple[Records, Spec, Modelled | None]:
    asked, amounts = spec.records.response_type, records.amounts
    kind = _recognised(records, spec) if asked == "auto" else asked
    if kind == "presence":
        return records, spec.changed({"records": {"response_type": kind}}), None
    if records.response is None:
        raise InputError(f"Modelling {kind} needs the column that holds them (--response).")
    if spec.records.zeros in ("background", "ignore") or spec.sampling.method != "random":
        raise InputError(
            "Amounts and classes come from surveys, so they take no background. Leave that out "
            "(--zeros, --background), or model presence (--response-type presence)."
        )
    _require_suitable(spec, kind)
    spec = spec.changed({"records": {"response_type": kind, "zeros": "absence"}})
    if kind == "classes":
        return _by_rarest_class(records, spec)
    if len(np.unique(amounts)) < 2:
        raise InputError(
            f"“{records.response}” has one value throughout, so there is nothing to learn."
        )
    if kind in ("counts", "poisson") and (amounts % 1).any():
        raise InputError(
            f"“{records.response}” holds fractions, so it is no count. Model it as an amount "
            "(--response-type delta or continuous)."
        )
    records, effort, notes = _with_effort(records, spec, kind)
    if records.table.about.format == ebird.FORMAT:
        notes.append(UNCOUNTED_BIRDS)
    rates = records.amounts / records.efforts(effort)
    if rates.min() >= 0 and (rates == 0).mean() >= _LEAST_ZERO_SHARE:
        return records, spec, Modelled(cast(Kind, kind), None, effort, notes)
    if kind == "delta":
        raise InputError(
            f"“{records.response}” has too few zeros for a delta model. Model it as continuous "
            "(--response-type continuous)."
        )
    if asked == "auto" and not (spec.records.response or records.species_columns):
        notes.append(
            f"“{records.response}” has few zeros, and was taken as a survey's results. If the rows "
            "are sightings, say so (--response-type presence)."
        )
    elif asked == "auto" and kind == "counts" and len(np.unique(amounts)) <= MOST_CLASSES:
        notes.append(
            f"“{records.response}” was taken as a count. If its numbers are codes, model them as "
            "classes (--response-type classes)."
        )
    middle = min(np.median(rates), np.unique(rates)[-2])
    modelled = Modelled(cast(Kind, kind), float(middle), effort, notes)
    return replace(records, present=rates > middle), spec, modelled


def _recognised(records: Records, spec: Spec) -> str:
    if records.classes:
        return "classes"
    zeros, options = records.amounts == 0, spec.records
    # Tallies without a survey's zeros are sightings, unless the user points at them.
    surveyed = (
        has_counted_zeros(records)
        or bool(options.response or records.species_columns)
        or (options.zeros == "absence" and zeros.any())
    )
    if (
        records.response_type not in ("counts", "continuous")
        or not surveyed
        or records.amounts.max() <= 1 >= len(np.unique(records.amounts[~zeros]))
        or options.zeros in ("background", "ignore")
        or spec.sampling.method != "random"
        or records.table.about.format == ebird.FORMAT
        or not all(learner.takes_amounts for learner in spec.learners)
    ):
        return "presence"
    if not (records.amounts % 1).any() and records.amounts.min() >= 0:
        return "counts"
    return (
        "delta"
        if zeros.mean() >= _DELTA_ZERO_SHARE and records.amounts.min() >= 0
        else "continuous"
    )


def _require_suitable(spec: Spec, kind: str) -> None:
    if spec.ensemble.method == "committee":
        raise InputError("Votes are no amounts or chances. Choose another blend (--blend).")
    if kind == "classes":
        return
    if unfit := [learner.label for learner in spec.learners if not learner.takes_amounts]:
        raise InputError(
            f"{listing(unfit)} can only model presence. Choose boosted trees, a forest, a GLM or a "
            "GAM (--learner), or model presence (--response-type presence)."
        )
    if any(step.rebalances for step in spec.recipe or []):
        raise InputError("Rebalancing would bias amounts. Remove that step (--recipe).")


def passes_for_effort(records: Records, column: str) -> bool:
    """A few gaps cost their rows, and not the whole offset."""
    return bool((records.efforts(column) > 0).sum() >= _LEAST_EFFORT_SHARE * len(records))


def unused_effort(column: str) -> str:
    return (
        f"“{column}” is often 0 or missing, so it was not taken as survey effort. To use it and "
        "leave those rows out, name it (--effort-column)."
    )


def _with_effort(records: Records, spec: Spec, kind: str) -> tuple[Records, str | None, list[str]]:
    column, named = records.effort_column, bool(spec.records.effort_column)
    if kind not in ("counts", "poisson") or column is None:
        if named and column:
            raise InputError(
                "Only counts take an effort offset. Divide the amounts by their effort, and leave "
                "the column out (--effort-column)."
            )
        return records, None, []
    if not named and not passes_for_effort(records, column):
        return records, None, [unused_effort(column)]
    records = records.without(~(records.efforts(column) > 0), "no effort")
    records.require_some()
    # Left among the predictors, it would count twice.
    return (
        replace(records, offset_column=column),
        column,
        [f"Counts are modelled per unit of “{column}”."],
    )


def _by_rarest_class(records: Records, spec: Spec) -> tuple[Records, Spec, Modelled]:
    seen, codes, counts = np.unique(records.amounts, return_inverse=True, return_counts=True)
    classes = [records.classes[int(code)] for code in seen]
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"“{records.response}” has {len(classes)} classes, and 2 to {MOST_CLASSES} can be "
            "modelled together. Merge some, or model one of them (--presence-class)."
        )
    if scarce := [name for name, n in zip(classes, counts, strict=True) if n < _LEAST_PER_CLASS]:
        raise InputError(
            f"In “{records.response}”, {listing(scarce)} has under {_LEAST_PER_CLASS} rows. "
            "Correct or merge it, or leave it out (--filter)."
        )
    rarest = int(counts.argmin())
    records = replace(records, amounts=codes * 1.0, classes=classes, present=codes == rarest)
    return records, spec, Modelled("classes")
