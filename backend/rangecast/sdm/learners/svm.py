"""Support vector machines, on scikit-learn."""

from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.forms.radial import RadialKernel
from rangecast.sdm.forms.standardised import Standardised
from rangecast.sdm.learners.base import Fit, Learner, Training
from rangecast.sdm.learners.drawn_rows import draw_rows, intended_log_odds
from rangecast.sdm.options import Option
from rangecast.sdm.tuning.tunable import Among, Between, Picked, Span, one

KERNELS = {
    "radial": Option("Radial", "Curved responses and interactions."),
    "linear": Option("Linear", "One flat boundary between presences and zeros."),
}
MOST_ROWS, QUICK_ROWS = 5000, 1500
# A decision value is no logit. This puts the two margins at 0.12 and 0.88.
LOGITS_PER_MARGIN = 2.0


class SupportVectorMachine(Learner):
    """The boundary that separates presences from zeros by the widest margin."""

    model_config = ConfigDict(title="Support vector machine")
    calibrated = False
    name: Literal["svm"] = "svm"
    kernel: Annotated[Picked, Among(KERNELS)] = Field("radial", title="Kernel")
    cost: Annotated[Span, Between(0.001, 1000, (0.1, 30), logarithmic=True)] = Field(
        1.0, title="Cost", description="The price of a row inside the margin. Higher fits closer."
    )
    gamma: Annotated[Span, Between(0.001, 100, (0.1, 4), logarithmic=True)] = Field(
        0.5,
        title="Kernel sharpness",
        description="The radial kernel's gamma, times the features' total variance. "
        "Higher is more local.",
    )

    def fit(self, training: Training) -> Fit:
        from sklearn.svm import SVC, LinearSVC

        rows = draw_rows(training, QUICK_ROWS if training.quick else MOST_ROWS)
        scaling, prior = Standardised.of(rows.matrix), intended_log_odds(training)
        z = scaling.standardise(rows.matrix).astype(float)
        variance = z.var(axis=0).sum()
        if rows.present.all() or not rows.present.any() or variance < 1e-12:
            return Fit(Quadratic.flat(z.shape[1], prior))

        # Unbalanced, the cheapest boundary for a rare species calls every row absent.
        shared = {"C": one(self.cost), "class_weight": "balanced", "random_state": 0}
        if one(self.kernel) == "linear":
            # The primal solver draws nothing from liblinear's generator, which threads share.
            machine = LinearSVC(dual=False, intercept_scaling=10, **shared).fit(z, rows.present)
            slopes = LOGITS_PER_MARGIN * machine.coef_[0]
            intercept = LOGITS_PER_MARGIN * machine.intercept_ + prior
            line = Quadratic(*scaling.followed_by(slopes, np.zeros_like(slopes), intercept))
            return Fit(line, notes=rows.notes)

        gamma = one(self.gamma) / variance
        machine = SVC(gamma=gamma, cache_size=100, **shared).fit(z, rows.present)
        fitted = RadialKernel.on(
            scaling,
            machine.support_vectors_,
            LOGITS_PER_MARGIN * machine.dual_coef_[0],
            gamma,
            LOGITS_PER_MARGIN * machine.intercept_[0] + prior,
        )
        return Fit(fitted, notes=rows.notes)

    def complexity(self) -> tuple[float, ...]:
        return one(self.gamma) * (one(self.kernel) == "radial"), one(self.cost)
