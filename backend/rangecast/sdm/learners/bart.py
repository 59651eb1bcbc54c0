"""Bayesian additive regression trees with a probit link, under the priors of dbarts."""

from statistics import NormalDist
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.sdm.forms.posterior import MOST_DRAWS, Posterior, binned
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.drawn_rows import draw_rows
from rangecast.sdm.learners.influence import shares_by_predictor
from rangecast.sdm.listing import Listing
from rangecast.sdm.tuning.tunable import Between, Span, one

MOST_ROWS, QUICK_ROWS = 20_000, 4000
QUICK_ITERATIONS, QUICK_DRAWS = 200, 40


class BayesianTrees(Learner):
    """A sum of small trees under a cautious prior, with credible limits for every prediction."""

    model_config = ConfigDict(title="Bayesian trees (BART)")
    name: Literal["bart"] = "bart"
    trees: Annotated[Span, Between(1, 1000, (50, 200), whole=True)] = Field(200, title="Trees")
    k: Annotated[Span, Between(0.5, 10, (1, 3))] = Field(
        2.0, title="Shrinkage (k)", description="Higher keeps predictions away from 0 and 1."
    )
    base: Annotated[Span, Between(0.01, 0.99)] = Field(
        0.95, title="Base", description="The prior chance that a tree splits at all."
    )
    power: Annotated[Span, Between(0, 10)] = Field(
        2.0, title="Power", description="Higher makes deep trees less likely."
    )
    burn_in: int = Field(
        100, ge=0, le=100_000, title="Burn-in", description="Iterations that are discarded."
    )
    iterations: int = Field(
        1000, ge=1, le=100_000, title="Iterations", description="Those after the burn-in."
    )
    draws: int = Field(
        200,
        ge=1,
        le=MOST_DRAWS,
        title="Draws kept",
        description="Spread evenly over the iterations. A map's time grows with them.",
    )

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.learners.bart_chain import Chain

        rows = draw_rows(training, QUICK_ROWS if training.quick else MOST_ROWS)
        iterations, wanted = self.iterations, self.draws
        if training.quick:
            iterations, wanted = min(iterations, QUICK_ITERATIONS), min(wanted, QUICK_DRAWS)
        lowest, highest = rows.matrix.min(axis=0), rows.matrix.max(axis=0)
        chain = Chain(
            binned(rows.matrix, lowest, highest).astype(np.uint8),
            rows.present,
            trees=one(self.trees),
            k=one(self.k),
            base=one(self.base),
            power=one(self.power),
            # So that the prior is centred on 0.5 once the classes' odds are restored.
            offset=NormalDist().inv_cdf(1 / (1 + np.exp(rows.shift))),
            seed=training.seed,
        )
        last = self.burn_in + iterations
        kept = set(np.linspace(last, self.burn_in + 1, wanted).round().tolist())
        draws = []
        for iteration in range(1, last + 1):
            chain.advance()
            if iteration in kept:
                draws.append(chain.draw())
            if iteration % 20 == 0:
                training.progress(iteration / last)
        posterior = Posterior(
            lowest.astype(np.float32),
            highest.astype(np.float32),
            np.array([rows.shift], np.float32),
            np.cumsum([len(draw.step) for draw in draws], dtype=np.int32),
            *map(np.concatenate, zip(*draws, strict=True)),
        )
        uses = np.bincount(posterior.feature, minlength=len(training.features))
        listing = Listing(
            id="split_shares",
            title="Share of splits",
            caption="How often the trees split on each predictor, with a factor's classes summed. "
            "With many trees, idle predictors get splits too.",
            rows=shares_by_predictor(training.features, uses, "Splits (%)"),
        )
        return Fit(posterior, [listing], rows.notes)

    def complexity(self) -> tuple[float, ...]:
        return -one(self.k), one(self.trees), -one(self.power), one(self.base)
