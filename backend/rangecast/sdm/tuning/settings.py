"""The tuning part of the spec."""

from typing import Annotated

from pydantic import Field

from rangecast.sdm.metrics import FOR_TUNING, METRICS
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.sample import Sample

RARE_PREVALENCE = 0.025

SEARCHES = {
    "race": Option("Race", "Screens all candidates on a few folds; only the best go on."),
    "grid": Option("Full grid", "Fits every candidate in full on every fold. Much slower."),
}
SELECTIONS = {
    "one_se": Option("Simplest good one", "The simplest within one standard error of the best."),
    "best": Option("Best", "The highest mean score."),
}
_AUTO = Option("Automatic", "AUC with background; MCC with absences, or SEDI under 2.5% presences.")


class Tuning(Settings):
    """How the learner's parameters are chosen."""

    search: Annotated[str, OneOf(SEARCHES)] = Field(
        "race", title="Search", description="How candidates are compared."
    )
    candidates: int = Field(
        30, ge=1, le=200, title="Candidates", description="Points in the space-filling design."
    )
    metric: Annotated[
        str, OneOf({"auto": _AUTO, **{name: METRICS[name] for name in FOR_TUNING}})
    ] = Field("auto", title="Metric", description="The score that ranks the candidates.")
    select: Annotated[str, OneOf(SELECTIONS)] = Field(
        "one_se", title="Selection", description="Which of the ranked candidates wins."
    )

    def resolved(self, sample: Sample) -> "Tuning":
        if self.metric != "auto":
            return self
        rare = sample.present.mean() < RARE_PREVALENCE
        metric = "auc" if sample.background else "sedi" if rare else "mcc"
        return self.model_copy(update={"metric": metric})
