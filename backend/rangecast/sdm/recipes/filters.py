"""Steps that say which predictors take part."""

from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.errors import InputError, listing
from rangecast.sdm.options import OneOf, Option
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import is_constant, known, without_gaps
from rangecast.sdm.recipes.step import Names, Step
from rangecast.sdm.samples.features import EAST, NORTH
from rangecast.sdm.tuning.tunable import Between, Span, one

CORRELATIONS = {
    "pearson": Option("Pearson", "Measures straight-line relations."),
    "spearman": Option("Spearman", "Measures any steady rise or fall, by ranks."),
}


class Roles(Step):
    """Ignores predictors, or changes which are treated as classes. It belongs first."""

    model_config = ConfigDict(title="Column roles")
    step: Literal["roles"] = "roles"
    ignore: Names = Field((), title="Ignore")
    categorical: Names = Field((), title="Treat as categorical")
    continuous: Names = Field((), title="Treat as continuous")

    def learn(self, bench: Bench) -> None:
        ignored, classes, numbers = map(
            bench.find, (self.ignore, self.categorical, self.continuous)
        )
        given = ignored + classes + numbers
        if twice := sorted({name for name in given if given.count(name) > 1}):
            raise InputError(f"It gives {listing(twice)} two roles. Keep one.")
        bench.categorical = (bench.categorical | set(classes)) & set(bench.columns) - set(numbers)
        bench.discrete = (bench.discrete | set(classes)) - set(numbers)
        bench.remove([name for name in bench.columns if bench.feature(name).factor in ignored])
        bench.remove(ignored)
        bench.reasons = dict.fromkeys(ignored, "ignored by the recipe") | bench.reasons


class DropConstant(Step):
    """Drops predictors with a single value. Nearly constant ones stay: they may be rare habitat."""

    model_config = ConfigDict(title="Drop constants")
    step: Literal["drop_constant"] = "drop_constant"

    def learn(self, bench: Bench) -> None:
        names = [name for name in bench.columns if name not in (EAST, NORTH)]
        bench.drop({name: "constant" for name in names if is_constant(bench.columns[name])})


class DropNearConstant(Step):
    """Drops predictors with few distinct values, of which one is far commoner than the next."""

    model_config = ConfigDict(title="Drop near-constants")
    step: Literal["drop_near_constant"] = "drop_near_constant"
    frequency_ratio: Annotated[Span, Between(1, 1000, logarithmic=True)] = Field(
        19.0,
        title="Frequency ratio",
        description="How many times commoner than the next the commonest value may be.",
    )
    distinct_share: float = Field(
        0.1,
        gt=0,
        le=1,
        title="Share of distinct values",
        description="A predictor with more distinct values per row than this always stays.",
    )

    def learn(self, bench: Bench) -> None:
        for name in bench.predictors:
            counts = np.sort(np.unique(known(bench.columns[name]), return_counts=True)[1])
            if len(counts) < 2:
                bench.drop({name: "constant"})
            elif (
                name not in bench.forced
                and counts[-1] > one(self.frequency_ratio) * counts[-2]
                and len(counts) <= self.distinct_share * counts.sum()
            ):
                share = counts[-1] / counts.sum()
                bench.drop({name: f"nearly constant (one value in {share:.1%} of rows)"})


class DropCorrelated(Step):
    """Of two closely correlated predictors, drops the one more correlated with all the others."""

    model_config = ConfigDict(title="Drop correlated predictors")
    step: Literal["drop_correlated"] = "drop_correlated"
    threshold: Annotated[Span, Between(0.01, 1)] = Field(
        0.9, title="Correlation limit", description="The largest absolute correlation allowed."
    )
    method: Annotated[str, OneOf(CORRELATIONS)] = Field("pearson", title="Correlation")

    def learn(self, bench: Bench) -> None:
        if len(names := bench.continuous) < 2:
            return
        from rangecast.sdm.selection.collinearity import pearson, spearman

        correlate, symbol = (pearson, "r") if self.method == "pearson" else (spearman, "ρ")
        correlation = correlate(without_gaps([bench.columns[name] for name in names]))
        # Rounded, so that a tie between duplicates is settled by name and not by noise.
        strength = np.abs(np.nan_to_num(correlation)).round(10)
        np.fill_diagonal(strength, 0)
        free = np.array([name not in bench.forced for name in names])
        while (separable := strength * (free | free[:, None])).max() > one(self.threshold):
            pair = np.unravel_index(separable.argmax(), strength.shape)
            kept, dropped = sorted(pair, key=lambda i: (free[i], round(strength[i].sum(), 8), i))
            reason = f"correlated with {names[kept]} (|{symbol}| = {strength[pair]:.2f})"
            bench.drop({names[dropped]: reason})
            strength[dropped, :] = strength[:, dropped] = 0


class Omit(Step):
    """Leaves out the predictors that a selection by cross-validation has rejected."""

    model_config = ConfigDict(title="Variable selection")
    step: Literal["omit"] = "omit"
    reasons: dict[str, str]
    forced: Names = ()
    """Predictors that later filters must spare."""

    def learn(self, bench: Bench) -> None:
        bench.forced |= set(self.forced)
        bench.drop(self.reasons)
