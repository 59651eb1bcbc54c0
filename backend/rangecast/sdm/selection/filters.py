"""Selections that need no learner. Each is a recipe step, so is made anew in every fold."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from rangecast.arrays import Columns, take
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import is_constant, without_gaps
from rangecast.sdm.recipes.step import Names, Step
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.selection.path import FORCED, Path

_FEWEST_ROWS = 3
_SIGNIFICANCE = 0.01


class _Filter(Step):
    model_config = ConfigDict(title="Variable selection")
    forced: Names = ()

    @abstractmethod
    def select(self, bench: Bench, names: list[str]) -> Path:
        """Decide on these predictors, of which none is constant."""

    def learn(self, bench: Bench) -> None:
        bench.forced |= set(self.forced)
        varied = [name for name in bench.predictors if not is_constant(bench.columns[name])]
        path = self.select(bench, varied)
        for name in bench.predictors:
            if name in self.forced and name not in varied:
                path.keep(name, None, FORCED)
            elif not varied:
                path.keep(name, None, "no predictor varies, so there is nothing to choose")
            elif name not in varied:
                path.leave(name, None, "constant")
        bench.drop(path.reasons)
        bench.show(path.listing)


def _keep_classes(bench: Bench, names: list[str], path: Path) -> None:
    for name in names:
        if name in bench.categorical:
            path.keep(name, None, "categorical, so it has no correlation to measure")


class StepwiseVif(_Filter):
    step: Literal["vif"] = "vif"
    limit: float
    over: str

    def _rows(self, sample: Sample, names: list[str]) -> tuple[Columns, str]:
        if sample.background:
            wanted = sample.present if self.over == "records" else ~sample.present
            if wanted.sum() >= _FEWEST_ROWS:
                label = "the presences" if self.over == "records" else "the background"
                return take(sample.columns, wanted), label
        elif self.over == "area" and sample.area and set(names) <= set(sample.area):
            return sample.area, "the study area"
        return sample.columns, "all training rows"

    def select(self, bench: Bench, names: list[str]) -> Path:
        from rangecast.sdm.selection.collinearity import variance_inflation

        kept = [name for name in names if name not in bench.categorical]
        columns, rows = self._rows(bench.sample, kept)
        path = Path(
            "VIF",
            f"Variance inflation over {rows}. While the largest is {self.limit:g} or more, that "
            "predictor leaves and the rest are measured again.",
        )
        # One value at all the presences may be just what marks them out.
        for name in [name for name in kept if is_constant(columns[name])]:
            path.keep(name, None, f"it has one value over {rows}, so no VIF")
            kept.remove(name)
        values = without_gaps([columns[name] for name in kept])
        while kept:
            inflation = variance_inflation(values).round(8)
            free = [index for index, name in enumerate(kept) if name not in self.forced]
            worst = max(reversed(free), key=lambda index: inflation[index], default=None)
            if worst is None or inflation[worst] < self.limit:
                for name, own in zip(kept, inflation, strict=True):
                    below = f"its VIF is below {self.limit:g}"
                    path.keep(name, own, FORCED if name in self.forced else below)
                break
            why = f"largely explained by the other predictors (VIF {inflation[worst]:.1f})"
            if np.isinf(inflation[worst]):
                why = "wholly explained by the other predictors (infinite VIF)"
            path.leave(kept.pop(worst), inflation[worst], why)
            values = np.delete(values, worst, axis=1)
        _keep_classes(bench, names, path)
        return path


class Select07(_Filter):
    step: Literal["select07"] = "select07"
    limit: float

    def select(self, bench: Bench, names: list[str]) -> Path:
        from rangecast.sdm.selection.collinearity import spearman
        from rangecast.sdm.selection.relevance import quadratic_aic

        path = Path(
            "AIC",
            "Predictors are ranked by the AIC of a quadratic GLM on each alone. From the best "
            f"down, each removes those below it with a Spearman |ρ| of {self.limit:g} or more.",
        )
        if measured := [name for name in names if name not in bench.categorical]:
            values = without_gaps([bench.columns[name] for name in measured])
            strength = np.abs(spearman(values)).round(10)
            aic = [round(quadratic_aic(own, bench.sample), 6) for own in values.T]
            kept: list[int] = []
            for index in np.lexsort((aic, [name not in self.forced for name in measured])):
                name = measured[index]
                rival = next((one for one in kept if strength[index, one] >= self.limit), None)
                if rival is None or name in self.forced:
                    why = "not closely correlated with any predictor kept before it"
                    path.keep(name, aic[index], FORCED if name in self.forced else why)
                    kept.append(index)
                else:
                    better = "is always kept" if measured[rival] in self.forced else "fits better"
                    why = f"correlated with {measured[rival]} (|ρ| = {strength[index, rival]:.2f})"
                    path.leave(name, aic[index], f"{why}, which {better}")
        _keep_classes(bench, names, path)
        return path


class InformationGain(_Filter):
    step: Literal["information_gain"] = "information_gain"
    count: int | None
    min_gain: float

    def select(self, bench: Bench, names: list[str]) -> Path:
        from rangecast.sdm.selection.relevance import information_gain

        path = Path(
            "Gain",
            "The share of the uncertainty about presence that each predictor removes on its own, "
            f"less what chance would give. It must pass a G-test at {_SIGNIFICANCE:.0%}.",
        )
        gains = {
            name: information_gain(bench.columns[name], bench.sample, name in bench.categorical)
            for name in names
        }
        kept = 0
        for name in sorted(names, key=lambda name: (name not in self.forced, -gains[name].share)):
            share, chance = gains[name]
            if chance >= _SIGNIFICANCE:
                fault = f"tells no more about presence than chance might (p = {chance:.2f})"
            elif share < self.min_gain:
                fault = f"its information gain of {share:.3f} is below {self.min_gain:g}"
            elif self.count and kept >= self.count:
                fault = f"the limit of {self.count} was reached without it"
            else:
                fault = ""
            if name in self.forced:
                path.keep(name, share, FORCED)
            elif not fault:
                path.keep(name, share, "tells more about presence than chance would")
            elif not kept:
                path.keep(name, share, "the best there is, though it falls short")
            else:
                path.leave(name, share, fault)
            kept += name not in path.reasons
        return path
