"""The elastic net: the settings and the path of penalties."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.arrays import Floats
from rangecast.sdm.learners.base import LEAST_GAIN, Fit, Learner, Training
from rangecast.sdm.learners.basis_settings import Clamp
from rangecast.sdm.tuning.tunable import Between, Parameters, Span, one

_STAGES_PER_DECADE = 5


class PenalisedGlm(Learner):
    """A logistic regression on linear and quadratic terms, shrunk by the elastic net."""

    model_config = ConfigDict(title="Penalised GLM")
    name: Literal["penalised_glm"] = "penalised_glm"
    penalty: float = Field(
        0.001,
        ge=1e-6,
        le=10,
        title="Least penalty",
        description="A larger one is used when that predicts held-out rows better.",
    )
    lasso_share: Annotated[Span, Between(0, 1, usual=(0.05, 1.0))] = Field(
        0.5,
        title="Lasso share",
        description="1 is the lasso, which drops terms; 0 is ridge regression, which keeps all.",
    )
    clamp: Clamp = True

    def fit(self, training: Training) -> Fit:
        from rangecast.sdm.linear.elastic_net import ElasticNet

        net = ElasticNet(training, one(self.lasso_share), self.clamp)
        model = net.at(self.penalty)
        return Fit(model, [net.listing(self.penalty)])

    def stages(self, training: Training, new: Floats) -> Iterator[tuple[Parameters, Floats]]:
        from rangecast.sdm.linear.elastic_net import ElasticNet

        net = ElasticNet(training, one(self.lasso_share), self.clamp)
        # Every fold takes the same path. At 0.5, the lasso keeps no term whatever the data.
        top = 0.5 / max(one(self.lasso_share), 0.05)
        larger = (float(f"{10 ** (1 - i / _STAGES_PER_DECADE):.2g}") for i in range(36))
        for penalty in [*(p for p in larger if self.penalty < p <= top), self.penalty]:
            yield {"penalty": penalty}, net.at(penalty).predict(new)

    def has_grown_enough(self, losses: Sequence[float], null_loss: float) -> bool:
        """The path is flat until the first term enters, which is no reason to stop."""
        moved = max(losses) - min(losses) > LEAST_GAIN
        since_best = int(np.argmax(np.array(losses)[::-1] <= min(losses) + LEAST_GAIN))
        return moved and since_best >= _STAGES_PER_DECADE

    def complexity(self) -> tuple[float, ...]:
        return -self.penalty, -one(self.lasso_share)
