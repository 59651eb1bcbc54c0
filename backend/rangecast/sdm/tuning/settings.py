"""The tuning part of the spec."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.metrics import FOR_TUNING, METRICS

RARE_PREVALENCE = 0.025

SEARCHES = {
    "auto": Option("Automatic", "A race through the settings that are given as ranges, if any."),
    "race": Option("Race", "Screens all candidates by quick fits; only the best meet every fold."),
    "anova": Option("Racing ANOVA", "Full fits. After each fold, those clearly behind leave."),
    "space_filling": Option("Space-filling", "Every candidate in full on every fold. Slow."),
    "grid": Option("Full grid", "Every combination of a few values of each setting. Slowest."),
    "bayes": Option("Bayesian", "Each new candidate is the most promising, given those before."),
}
SELECTIONS = {
    "one_se": Option("Simplest good one", "The simplest within one standard error of the best."),
    "best": Option("Best", "The highest mean score."),
    "aicc": Option("Lowest AICc", "For Maxent, as in ENMeval. It ignores the folds' scores."),
}
_AUTO = Option("Automatic", "AUC with background; MCC with absences, or SEDI under 2.5% presences.")


class Tuning(Settings):
    """How settings that are given as ranges are chosen. With none, a search takes usual ones."""

    search: Annotated[str, OneOf(SEARCHES)] = Field(
        "auto", title="Search", description="How candidates are compared."
    )
    candidates: int = Field(
        30, ge=1, le=200, title="Candidates", description="At most. A full grid goes by its levels."
    )
    levels: int | None = Field(
        None,
        ge=2,
        le=50,
        title="Levels",
        description="Values of each range in a full grid. By default as many as the number of "
        "candidates allows, and at least 2.",
    )
    metric: Annotated[
        str, OneOf({"auto": _AUTO, **{name: METRICS[name] for name in FOR_TUNING}})
    ] = Field(
        "auto",
        title="Metric",
        description="The score that ranks the candidates, each at its own threshold.",
    )
    select: Annotated[str, OneOf(SELECTIONS)] = Field(
        "one_se", title="Selection", description="Which of the ranked candidates wins."
    )
    rivals: int = Field(
        0,
        ge=0,
        le=20,
        title="Rivals to map",
        description="Up to so many equally good candidates are fitted too, for a map of where "
        "they disagree with the winner.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.levels and self.search != "grid":
            raise ValueError("levels go with the search grid")
        return self

    @property
    def asks_for_a_search(self) -> bool:
        return self != Tuning(metric=self.metric)

    def resolved(self, sample: Sample) -> "Tuning":
        if self.metric != "auto":
            return self
        rare = sample.present.mean() < RARE_PREVALENCE
        metric = "auc" if sample.background else "sedi" if rare else "mcc"
        return self.model_copy(update={"metric": metric})
