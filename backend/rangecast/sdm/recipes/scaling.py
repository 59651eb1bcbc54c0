"""Steps that change one continuous predictor at a time."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from rangecast.arrays import Floats
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import extremes, known, mean_and_spread
from rangecast.sdm.recipes.step import Chosen, Step
from rangecast.sdm.recipes.transforms import MOST_EXPONENT, Bend, Curve, Rescale, box_cox


class _Rescaling(Step):
    predictors: Chosen = ()

    @abstractmethod
    def scaling(self, values: Floats) -> tuple[float, float]:
        """What to subtract, and what then to divide by."""

    def learn(self, bench: Bench) -> None:
        names = bench.choose(self.predictors)
        bench.add(Rescale(centre_and_scale={n: self.scaling(bench.columns[n]) for n in names}))


class Centre(_Rescaling):
    """Gives continuous predictors a mean of 0."""

    model_config = ConfigDict(title="Centre")
    step: Literal["centre"] = "centre"

    def scaling(self, values: Floats) -> tuple[float, float]:
        return mean_and_spread(values)[0], 1.0


class Standardise(_Rescaling):
    """Gives continuous predictors a mean of 0 and a standard deviation of 1."""

    model_config = ConfigDict(title="Scale")
    step: Literal["scale"] = "scale"

    def scaling(self, values: Floats) -> tuple[float, float]:
        return mean_and_spread(values)


class Range(_Rescaling):
    """Makes the training values run from 0 to 1. New values may lie beyond."""

    model_config = ConfigDict(title="Rescale to 0–1")
    step: Literal["range"] = "range"

    def scaling(self, values: Floats) -> tuple[float, float]:
        low, high = extremes(values)
        return low, high - low or 1.0


class _Bending(Step):
    predictors: Chosen = ()

    @abstractmethod
    def curve(self, values: Floats) -> Curve: ...

    def learn(self, bench: Bench) -> None:
        names = bench.choose(self.predictors)
        bench.add(Bend(curves={name: self.curve(bench.columns[name]) for name in names}))


def _logarithm(values: Floats) -> Curve:
    """New values are held at half of the least training value, after any shift."""
    low, _ = extremes(values)
    shift, least = (0.0, low) if low > 0 else (1 - low, 1.0)
    return Curve(shift=shift, floor=least / 2, exponent=0)


class Log(_Bending):
    """Takes natural logarithms. A predictor that reaches 0 or less is first moved to start at 1."""

    model_config = ConfigDict(title="Logarithm")
    step: Literal["log"] = "log"

    def curve(self, values: Floats) -> Curve:
        return _logarithm(values)


class SquareRoot(_Bending):
    """Takes square roots. A predictor with negative values is first moved to start at 0."""

    model_config = ConfigDict(title="Square root")
    step: Literal["sqrt"] = "sqrt"

    def curve(self, values: Floats) -> Curve:
        return Curve(shift=max(0.0, -extremes(values)[0]), floor=0, exponent=None)


class BoxCox(_Bending):
    """Takes the power that makes a predictor most nearly normal, after the logarithm's shift."""

    model_config = ConfigDict(title="Box-Cox")
    step: Literal["box_cox"] = "box_cox"

    def curve(self, values: Floats) -> Curve:
        from scipy.optimize import minimize_scalar

        curve = _logarithm(values)
        logarithms = np.log(curve.lifted(known(values)))
        if len(np.unique(logarithms)) < 3:
            return curve.model_copy(update={"exponent": 1.0})
        # In units of the geometric mean, the likeliest exponent is that of least variance, and a
        # negative one cannot round large values all to the same float32.
        centre = logarithms.mean()
        with np.errstate(over="ignore", invalid="ignore"):
            best = minimize_scalar(
                lambda exponent: np.log(box_cox(logarithms - centre, exponent).var()),
                bounds=(-MOST_EXPONENT, MOST_EXPONENT),
            )
        return curve.model_copy(update={"unit": float(np.exp(centre)), "exponent": float(best.x)})
