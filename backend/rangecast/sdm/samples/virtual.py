"""Simulated species: their responses, and how well a map recovers them."""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, StringConstraints, model_validator

from rangecast.arrays import Floats
from rangecast.errors import InputError, listing
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.scores.metrics import roc_auc
from rangecast.sdm.scores.scored import Scored
from rangecast.sdm.selection.collinearity import pearson, spearman

SHAPES = {
    "peak": Option("Peak", "A bell around the centre, with the width as its SD."),
    "rising": Option("Rising", "A logistic curve, half-way at the centre."),
    "falling": Option("Falling", "The same, mirrored."),
    "classes": Option("Classes", "1 in the classes that are listed, otherwise 0.1."),
}
_OTHER_CLASSES = 0.1


class Response(Settings):
    layer: Annotated[str, StringConstraints(min_length=1, max_length=300, pattern=r"^[^\x00]*$")]
    shape: Annotated[str, OneOf(SHAPES)] = "peak"
    centre: float | None = Field(
        None, ge=-1e30, le=1e30, description="By default the layer's median."
    )
    width: float | None = Field(None, ge=1e-30, le=1e30, description="By default half of its SD.")
    classes: list[int] | None = Field(None, min_length=1, max_length=255)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.shape == "classes") != (self.classes is not None):
            raise ValueError("classes go with the shape classes, and it with classes")
        return self

    def resolved(self, values: Floats) -> "Response":
        if self.classes:
            if absent := [str(code) for code in self.classes if code not in values]:
                raise InputError(f"“{self.layer}” has next to no cells of class {listing(absent)}.")
            return self
        centre = float(np.median(values)) if self.centre is None else self.centre
        return self.model_copy(
            update={"centre": centre, "width": self.width or float(values.std()) / 2 or 1}
        )

    def at(self, values: Floats) -> Floats:
        """From 0 to 1, once resolved."""
        if self.classes:
            return np.where(np.isin(values, self.classes), 1, _OTHER_CLASSES)
        z = (values.astype(float) - (self.centre or 0)) / (self.width or 1)
        if self.shape == "peak":
            return np.asarray(np.exp(-(z**2) / 2))
        return np.asarray(0.5 + 0.5 * np.tanh(z if self.shape == "rising" else -z))


def occupancy(suitability: Floats, abundance: float) -> Floats:
    """The chance of at least one individual."""
    return np.asarray(-np.expm1(-abundance * suitability))


def abundance_for(suitability: Floats, prevalence: float) -> float:
    from scipy.optimize import brentq

    def excess(log_abundance: float) -> float:
        return float(occupancy(suitability, np.exp(log_abundance)).mean() - prevalence)

    if excess(25) < 0:
        raise InputError(
            f"These responses leave under {prevalence:.0%} of the area habitable. Widen them, or "
            "lower the prevalence."
        )
    return float(np.exp(brentq(excess, -25, 25)))


class Recovery(BaseModel):
    """A map against the truth, over the area that it was trained in."""

    pearson: float | None
    spearman: float | None
    overlap: float = Field(description="Schoener's D, from 0 to 1.")
    true_auc: float = Field(description="What the headline AUC estimates.")
    best_auc: float = Field(description="What the truth itself would score.")
    occupied_share: float
    suitable_share: float
    sensitivity: float = Field(
        description="The share of the occupied area that is called suitable."
    )
    specificity: float
    rmse: float | None = Field(description="For a probability of presence.")


def recovery(prediction: Floats, truth: Floats, threshold: float, *, background: bool) -> Recovery:
    """Each cell counts as a presence by its true probability, so no sampling blurs the result."""
    truth, suitable = truth.astype(float), prediction >= threshold
    weight = np.append(truth, np.ones(len(truth)) if background else 1 - truth)

    def auc(score: Floats) -> float:
        return roc_auc(
            Scored(np.arange(len(weight)) < len(truth), np.tile(score, 2), weight, weight)
        )

    both = np.column_stack([prediction, truth])
    linear, ranked = (float(correlate(both)[0, 1]) for correlate in (pearson, spearman))
    return Recovery(
        pearson=None if np.isnan(linear) else linear,
        spearman=None if np.isnan(ranked) else ranked,
        overlap=1 - np.abs(prediction / prediction.sum() - truth / truth.sum()).sum() / 2,
        true_auc=auc(prediction),
        best_auc=auc(truth),
        occupied_share=truth.mean(),
        suitable_share=suitable.mean(),
        sensitivity=truth[suitable].sum() / truth.sum(),
        specificity=(1 - truth[~suitable]).sum() / (1 - truth).sum(),
        rmse=None if background else ((prediction - truth) ** 2).mean() ** 0.5,
    )
