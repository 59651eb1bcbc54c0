"""What a member is fitted to, where that is not presence: an amount, a quantile or one class.

Every fitted form predicts from 0 to 1. An amount is read from that prediction's logit, so all the
forms, blends and explanations serve for amounts as they are.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rangecast.arrays import Bools, Floats, Ints
from rangecast.sdm.linear import families

Family = Literal["poisson", "negative_binomial", "gaussian", "quantile"]
_TINY = 1e-30


class Scale(BaseModel):
    """link(amount) = centre + spread × logit(prediction)."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    link: Literal["log", "log1p", "plain"]
    centre: float
    spread: float = Field(1, gt=0)
    signed: bool = True
    """Whether plain values can be negative."""

    @classmethod
    def around(cls, amounts: Floats, link: Literal["log", "log1p", "plain"]) -> "Scale":
        """Centred, so that float32 predictions lose no precision. It changes no fit."""
        if link == "log":
            return cls(link=link, centre=float(np.log(amounts.mean() or 1)))
        linked = np.log1p(amounts) if link == "log1p" else amounts
        spread = max(2 * linked.std(), np.abs(linked - linked.mean()).max() / 4)
        signed = bool(amounts.min() < 0)
        return cls(link=link, centre=float(linked.mean()), spread=float(spread) or 1, signed=signed)

    def linked(self, prediction: Floats) -> Floats:
        bounded = prediction.astype(float).clip(_TINY, 1 - 1e-8)
        return np.asarray(self.centre + self.spread * np.log(bounded / (1 - bounded)))

    def unlinked(self, linked: Floats) -> Floats:
        if self.link == "plain":
            return linked if self.signed else linked.clip(0)
        return np.asarray(np.exp(linked) if self.link == "log" else np.expm1(linked).clip(0))

    def amount(self, prediction: Floats) -> Floats:
        return self.unlinked(self.linked(prediction))

    def logit_of(self, amount: Floats) -> Floats:
        link = {"log": np.log, "log1p": np.log1p, "plain": np.positive}[self.link]
        return np.asarray((link(amount) - self.centre) / self.spread)


@dataclass(frozen=True)
class Amount:
    family: Family
    scale: Scale
    only_positive: bool = False
    quantile: float = 0.5

    @property
    def counts(self) -> bool:
        return self.scale.link == "log"


@dataclass(frozen=True)
class OneClass:
    code: int


@dataclass(frozen=True)
class Observed:
    """Rows' amounts, as a likelihood of the prediction's logit sees them."""

    target: Amount
    response: Floats
    offset: Floats

    @classmethod
    def of(cls, target: Amount, amount: Floats, effort: Floats) -> "Observed":
        if target.counts:
            return cls(target, amount, np.log(effort) + target.scale.centre)
        return cls(target, target.scale.logit_of(amount / effort), np.zeros(len(amount)))

    def take(self, rows: Ints | Bools) -> "Observed":
        return replace(self, response=self.response[rows], offset=self.offset[rows])

    def local(self, logits: Floats, size: float = np.inf) -> families.Local:
        """`size` is a negative binomial's. Counts are judged as Poisson, which is fair to any."""
        linear = logits + self.offset
        if self.target.counts:
            return families.negative_binomial(size)(linear, self.response)
        if self.target.family == "quantile":
            return families.pinball(self.target.quantile)(linear, self.response)
        return families.gaussian(1)(linear, self.response)

    def constant(self, weight: Floats) -> float:
        """The logit of the best constant."""
        if self.target.counts:
            return float(
                np.log(max(float(weight @ self.response), 0.1) / (weight @ np.exp(self.offset)))
            )
        if self.target.family == "quantile":
            level = self.target.quantile
            return float(np.quantile(self.response, level, weights=weight, method="inverted_cdf"))
        return float(np.average(self.response, weights=weight))
