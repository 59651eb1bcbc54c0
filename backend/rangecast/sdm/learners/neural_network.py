"""Networks of one hidden layer with weight decay.

The objective is that of scikit-learn's `MLPClassifier`, minimised by the same SciPy routine. That
class warns whenever it reaches its limit of iterations, and a warning cannot be silenced for one
thread alone.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.arrays import Bools, Floats
from rangecast.sdm.forms.standardised import Standardised, logistic, require_floats
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.drawn_rows import draw_rows
from rangecast.sdm.tuning.tunable import Between, Span, one

MOST_ROWS, QUICK_ROWS = 20_000, 4000
ITERATIONS, QUICK_ITERATIONS = 200, 60
QUICK_STARTS = 2


@dataclass(frozen=True)
class Network(Standardised):
    """logit = intercept + tanh(z·inner + biases)·outer, for standardised features z."""

    family: ClassVar[str] = "network"

    inner: Floats
    biases: Floats
    outer: Floats
    intercept: Floats

    def predict(self, matrix: Floats) -> Floats:
        sums = self.in_blocks(
            matrix, 1024, lambda z: np.tanh(z @ self.inner + self.biases) @ self.outer
        )
        return logistic(sums + self.intercept[0])

    def check(self, features: int) -> None:
        super().check(features)
        units = self.outer.size
        require_floats(
            (self.inner, (features, units)),
            (self.biases, (units,)),
            (self.outer, (units,)),
            (self.intercept, (1,)),
        )


class NeuralNetwork(Learner):
    """The average of a few small networks with one hidden layer, kept smooth by weight decay."""

    model_config = ConfigDict(title="Neural network")
    name: Literal["neural_network"] = "neural_network"
    hidden_units: Annotated[Span, Between(1, 100, (2, 16), whole=True)] = Field(
        8, title="Hidden units", description="More can fit more intricate responses."
    )
    weight_decay: Annotated[Span, Between(0.001, 1000, (0.1, 10), logarithmic=True)] = Field(
        3.0, title="Weight decay", description="The penalty on large weights. Higher is smoother."
    )
    starts: int = Field(
        5, ge=1, le=50, title="Starts", description="Networks fitted from different random weights."
    )

    def fit(self, training: Training) -> Fit:
        quick = training.quick
        rows = draw_rows(training, QUICK_ROWS if quick else MOST_ROWS)
        scaling, random = Standardised.of(rows.matrix), np.random.default_rng(training.seed)
        z = scaling.standardise(rows.matrix)
        starts = min(self.starts, QUICK_STARTS) if quick else self.starts
        networks = []
        for start in range(starts):
            iterations = QUICK_ITERATIONS if quick else ITERATIONS
            networks.append(self._trained(z, rows.present, random, iterations))
            training.progress((start + 1) / starts)
        # The mean of their logits is one wider network.
        inner, biases, outer, intercepts = map(np.hstack, zip(*networks, strict=True))
        arrays = inner, biases, outer / starts, [intercepts.mean() + rows.shift]
        return Fit(Network(*scaling.followed_by(*arrays)), notes=rows.notes)

    def _trained(
        self, z: Floats, present: Bools, random: np.random.Generator, iterations: int
    ) -> list[Floats]:
        """Minimise the summed log loss plus decay·‖weights‖²/2, which leaves the biases free."""
        from scipy.optimize import minimize

        features, units, decay = z.shape[1], one(self.hidden_units), one(self.weight_decay)
        size = features * units
        penalty = np.repeat([decay, 0, decay, 0], [size, units, units, 1])

        def layers(flat: Floats) -> list[Floats]:
            inner = flat[:size].reshape(features, units)
            return [inner, flat[size : size + units], flat[size + units : -1], flat[-1:]]

        def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
            inner, biases, outer, intercept = layers(flat.astype(np.float32))
            # Units × rows, so that NumPy's inner loops are long.
            hidden = np.tanh(inner.T @ z.T + biases[:, None])
            logits = outer @ hidden + intercept
            error = logistic(logits) - present
            back = (1 - hidden * hidden) * error * outer[:, None]
            gradient = [(back @ z).T.ravel(), back.sum(axis=1), hidden @ error, [error.sum()]]
            losses = np.log1p(np.exp(-np.abs(logits))) + logits * ((logits > 0) * 1 - present)
            loss = losses.sum() + penalty @ flat**2 / 2
            return loss / len(z), (np.concatenate(gradient) + penalty * flat) / len(z)

        first = random.normal(size=len(penalty)) / np.sqrt(features + units)
        options = {"maxiter": iterations, "ftol": 1e-7}
        best = minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options)
        return layers(best.x)

    def complexity(self) -> tuple[float, ...]:
        return -one(self.weight_decay), one(self.hidden_units)
