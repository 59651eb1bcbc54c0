"""The hyperparameters, and their penalised-complexity priors (Fuglstad et al. 2019)."""

from dataclasses import dataclass
from math import exp, log
from typing import Self


@dataclass(frozen=True)
class Hyperparameter:
    """A positive number x, of which x ** `power` has an exponential prior."""

    label: str
    rate: float
    power: int
    first_guess: float

    @classmethod
    def range(cls, label: str, short: float, chance: float, first_guess: float) -> Self:
        """P(x < short) = chance, in two dimensions."""
        return cls(label, -short * log(chance), -1, first_guess)

    @classmethod
    def sd(cls, label: str, large: float, chance: float = 0.05) -> Self:
        """P(x > large) = chance."""
        return cls(label, -log(chance) / large, 1, large / 3)

    def log_prior(self, logarithm: float) -> tuple[float, float]:
        """The log density of log x, and its slope."""
        scaled = self.rate * exp(self.power * logarithm)
        return log(scaled) - scaled, self.power * (1 - scaled)
