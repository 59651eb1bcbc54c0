"""Responses other than presence: what is predicted, from which members, and how it is read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Columns, Floats
from rangecast.sdm.fitting.components import Component, Mix, Plan
from rangecast.sdm.fitting.model import Memo, Model
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.recipes import PLAIN_RECIPE
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.samples.targets import Amount, OneClass, Scale

Kind = Literal["counts", "poisson", "continuous", "delta", "classes"]
EXPECTED, LOWER, UPPER = "expected", "lower", "upper"
INTERVAL_LEVEL = 0.9
MOST_CLASSES = 12
_QUANTILE_TREES = BoostedTrees(
    trees=120,
    tree_count="fixed",
    depth=3,
    min_node_size=20,
    learning_rate=0.08,
    predictor_share=0.7,
    row_share=0.7,
    loss_reduction=0,
)


def class_form(code: int) -> str:
    return f"class_{code + 1}"


class Quantity(BaseModel):
    """Plain data, stored in `model.zip`."""

    kind: Kind
    column: str
    effort_column: str | None = None
    scale: Scale | None = None
    interval_scale: Scale | None = None
    classes: list[str] = Field([], max_length=MOST_CLASSES)
    rarest: int = 0
    above: float | None = None
    """Where zeros are too few to draw a range, it is drawn where amounts exceed this."""
    least: float = 0
    """The smallest amount above 0, where there are zeros."""
    usual: tuple[float, float] = (0, 1)
    """For legends."""

    @classmethod
    def of(
        cls,
        kind: Kind,
        sample: Sample,
        column: str,
        effort: str | None,
        classes: list[str],
        above: float | None,
    ) -> "Quantity":
        if kind == "classes":
            return cls(
                kind=kind,
                column=column,
                classes=classes,
                rarest=int(sample.amounts[sample.present][0]),
            )
        rates = sample.amounts / sample.efforts
        wide = Scale.around(rates, "plain" if kind == "continuous" else "log1p")
        scale = wide if kind in ("continuous", "delta") else Scale.around(rates, "log")
        low, high = (float(f"{end:.2g}") for end in np.quantile(rates, (0.02, 0.98)))
        low = low if kind == "continuous" else 0
        return cls(
            kind=kind,
            column=column,
            effort_column=effort,
            scale=scale,
            interval_scale=wide,
            above=above,
            least=float(rates[rates > 0].min()) if rates.min() == 0 else 0,
            usual=(low, high if high > low else float(rates.max())),
        )

    @property
    def event(self) -> str:
        """What the range is drawn for."""
        if self.classes:
            return f"class “{self.classes[self.rarest]}”"
        return "presence" if self.above is None else f"more than {self.above:.4g}"

    @property
    def label(self) -> str:
        if self.kind == "classes":
            return f"class of {self.column}"
        unit = f" per unit of {self.effort_column}" * bool(self.effort_column)
        return f"expected {'count' if self.kind in ('counts', 'poisson') else 'amount'}{unit}"

    @property
    def forms(self) -> list[str]:
        return [class_form(code) for code in range(len(self.classes))] or [EXPECTED, LOWER, UPPER]

    def read(self, predictions: Mapping[str, Floats]) -> dict[str, Floats]:
        """From each form's prediction: amounts per unit of effort, or the classes' chances."""
        if self.scale is None or self.interval_scale is None:
            return {name: predictions[name] for name in self.forms}
        expected = self.scale.amount(predictions[EXPECTED])
        low, high = (self.interval_scale.amount(predictions[name]) for name in (LOWER, UPPER))
        # The quantiles are fitted apart, so they can cross.
        low, high = np.minimum(low, high), np.maximum(low, high)
        # A limit just above 0 would exclude every zero, and nothing else.
        low = np.where((low > 0) & (low < self.least), 0, low)
        return {EXPECTED: expected, LOWER: low, UPPER: high}

    def predict(self, models: Mapping[str, Model], columns: Columns) -> dict[str, Floats]:
        memo: Memo = {}
        return self.read({name: models[name].predict(columns, memo) for name in self.forms})


@dataclass(frozen=True)
class Plans:
    whole: Plan
    """For the chance of presence, which decides the range."""
    others: dict[str, Plan]


def plans_for(quantity: Quantity, of_presence: Plan, of_amounts: Plan) -> Plans:
    if quantity.scale is None or quantity.interval_scale is None:
        each = [
            _aimed(of_presence, OneClass(code), f"{name}: ")
            for code, name in enumerate(quantity.classes)
        ]
        shares: dict[str, Plan] = {
            class_form(code): Mix(each[code:] + each[:code], "share") for code in range(len(each))
        }
        return Plans(shares[class_form(quantity.rarest)], shares)

    tail = (1 - INTERVAL_LEVEL) / 2
    limits: dict[str, Plan] = {}
    for name, level in ((LOWER, tail), (UPPER, 1 - tail)):
        target = Amount("quantile", quantity.interval_scale, quantile=level)
        trees = Component(f"{level:.0%} quantile", _QUANTILE_TREES, PLAIN_RECIPE, target=target)
        limits[name] = Mix([trees], "widened")
    if quantity.kind == "delta":
        presence = _aimed(of_presence, None, "Presence: ")
        amount = _aimed(of_amounts, Amount("gaussian", quantity.scale, True), "Amount: ")
        return Plans(presence, {EXPECTED: Mix([presence, amount], "delta")} | limits)
    family: dict[Kind, Literal["negative_binomial", "poisson", "gaussian"]] = {
        "counts": "negative_binomial",
        "poisson": "poisson",
        "continuous": "gaussian",
    }
    expected = _aimed(of_amounts, Amount(family[quantity.kind], quantity.scale), "")
    return Plans(Mix([expected], "occurrence"), {EXPECTED: expected} | limits)


def _aimed(plan: Plan, target: Amount | OneClass | None, prefix: str) -> Plan:
    if isinstance(plan, Mix):
        return replace(plan, parts=[_aimed(part, target, prefix) for part in plan.parts])

    def aimed(one: Component) -> Component:
        twin = one.twin and aimed(one.twin)
        return replace(one, label=prefix + one.label, target=target, twin=twin)

    return aimed(plan)
