"""Choosing where suitable begins."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.scores import rates
from rangecast.sdm.scores.scored import Confusion, Scored


def best_cut(scored: Scored, merit: Callable[[Confusion], Any]) -> float:
    """The lowest cut with the highest merit, midway to the next score below.

    Every cut in that gap classes these rows alike, and the middle is safest for a refitted
    model. The result is a float32, like the maps, so `>=` agrees at any precision.
    """
    scores, tp, fp = scored.curve
    merits = np.nan_to_num(merit(Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp)), nan=-np.inf)
    best = int(np.flatnonzero(merits >= merits.max() - 1e-12)[-1])
    if best + 1 == len(scores):
        return float(np.float32(scores[best]))
    middle = np.float32((float(scores[best]) + float(scores[best + 1])) / 2)
    return float(middle if middle > scores[best + 1] else np.float32(scores[best]))


def max_tss_threshold(scored: Scored) -> float:
    return best_cut(scored, rates.tss)


def _finding(scored: Scored, share: float) -> float:
    scores, tp, _ = scored.curve
    return float(scores[np.argmax(tp >= share * tp[-1] - 1e-9)])


def _cheapest(scored: Scored, cost: float) -> float:
    # The amount of background is arbitrary, so the classes weigh as they do in a loss.
    balanced = Scored(scored.present, scored.score, scored.loss_weight, scored.loss_weight)
    return best_cut(balanced, lambda counts: -(cost * counts.fn + counts.fp) / counts.total)


@dataclass(frozen=True)
class Rule(Option):
    choose: Callable[[Scored, float], float]
    default: float | None = None
    """Of its value, if it takes one."""


def _maximum(name: str, merit: Callable[[Confusion], Any], remark: str) -> Rule:
    return Rule(f"Maximum {name}", remark, lambda scored, _: best_cut(scored, merit))


RULES = {
    "tss": _maximum("TSS", rates.tss, "Weighs missed presences and false alarms by their rates."),
    "mcc": _maximum("MCC", rates.mcc, "Stricter than TSS for a rare species."),
    "sedi": _maximum("SEDI", rates.tempered_sedi, "For a very rare species."),
    "kappa": _maximum("kappa", rates.kappa, "Depends on prevalence."),
    "equal": Rule(
        "Equal sensitivity and specificity",
        "Errs as often on presences as on zeros.",
        lambda scored, _: best_cut(
            scored, lambda c: -abs(rates.sensitivity(c) - rates.specificity(c))
        ),
    ),
    "sensitivity": Rule(
        "Target sensitivity", "Finds `value` of the presences; 0.9 by default.", _finding, 0.9
    ),
    "minimum_presence": Rule(
        "Minimum presence", "Finds every presence.", lambda scored, _: _finding(scored, 1)
    ),
    "presence_10": Rule(
        "10th-percentile presence",
        "Leaves out the lowest tenth of the presences.",
        lambda scored, _: float(np.percentile(scored.score[scored.present], 10)),
    ),
    "cost": Rule(
        "Cost ratio", "A missed presence costs `value` false alarms; 2 by default.", _cheapest, 2
    ),
    "fixed": Rule("Fixed value", "`value` itself; 0.5 by default.", lambda _, value: value, 0.5),
}


class Threshold(Settings):
    """Where suitable begins. It is chosen from out-of-fold predictions."""

    rule: Annotated[str, OneOf(RULES)] = Field("tss", title="Rule")
    value: float | None = Field(
        None,
        gt=0,
        le=1e6,
        title="Value",
        description="For a sensitivity, a cost ratio or a fixed cut.",
    )

    @model_validator(mode="after")
    def _fits_the_rule(self) -> Self:
        if self.value and RULES[self.rule].default is None:
            raise ValueError(f"the rule {self.rule} takes no value")
        if self.rule != "cost" and (self.value or 0) > 1:
            raise ValueError(f"the value of the rule {self.rule} is at most 1")
        return self

    def choose(self, scored: Scored) -> float:
        rule = RULES[self.rule]
        return float(np.float32(rule.choose(scored, self.value or rule.default or 0)))
