"""What was built and how its parts did, as `summary.json` and `details.json` tell it."""

from pydantic import BaseModel, Field

from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.procedure import PLACELESS, WHOLE
from rangecast.sdm.listing import Listing
from rangecast.sdm.samples.targets import Amount
from rangecast.sdm.scores import scoring
from rangecast.sdm.scores.metrics import FOR_CANDIDATES, roc_auc
from rangecast.sdm.tuning.search import Search
from rangecast.sdm.tuning.tunable import Parameters
from rangecast.workflow.fitting.assessment import Numbers, number, numbers
from rangecast.workflow.fitting.modelling import Modelling

ON_THE_LEADERBOARD = ("auc", "average_precision", "tss", "mcc", "sedi", "log_loss")


class Entry(BaseModel):
    label: str
    whole: bool = Field(description="False for a member alone.")
    threshold: float
    scores: dict[str, float | None] = Field(description="On the same held-out rows for all.")
    auc_by_part: Numbers


class ModelSummary(BaseModel):
    label: str
    reasons: list[str] = Field(description="What was chosen, in plain words.")
    members: list[str]
    other_species: int = Field(description="How many it learned from.")
    leaderboard: list[Entry] = Field(description="Empty for a single learner.")
    coordinate_free: Entry | None = Field(
        description="The form that projections use, where the model itself uses coordinates."
    )


class Candidate(BaseModel):
    parameters: Parameters
    folds: int = Field(description="How many it was scored on before it left the search.")
    mean: float
    standard_error: float
    deviance_explained: float
    threshold: float
    aicc: float | None
    selected: bool
    equally_good: bool = Field(description="Met every fold, within a standard error of the best.")


class TuningSummary(BaseModel):
    """These scores made the choice, so they flatter it. SEDI is the tempered form."""

    member: str
    metric: str
    parameters: Parameters
    candidates: list[Candidate] = Field(description="In the order in which they were tried.")


class Details(BaseModel):
    tables: list[Listing] = Field(description="Of the mapped model: coefficients, paths and more.")


def model_summary(modelling: Modelling, found: Evaluation) -> ModelSummary:
    def entry(label: str) -> Entry:
        parts = [test.forms[label] for test in found.tests]
        scores = scoring.scores(parts, ON_THE_LEADERBOARD)
        return Entry(
            label=label,
            whole=label in (WHOLE, PLACELESS),
            threshold=found.trained.models[label].threshold,
            scores={name: number(value) for name, value in scores.items()},
            auc_by_part=numbers([roc_auc(part.scored) for part in parts]),
        )

    ranked = {WHOLE, PLACELESS, *found.tuned.searches}
    entries, group = (
        {label: entry(label) for label in found.tuned.forms if label in ranked},
        modelling.sample.group,
    )
    board = sorted(entries.values(), key=lambda one: -(one.scores["auc"] or 0))
    return ModelSummary(
        label=modelling.label,
        reasons=modelling.reasons,
        members=list(found.tuned.searches),
        other_species=group.species.shape[1] if group else 0,
        leaderboard=board if len(board) > 1 and not modelling.integrated else [],
        coordinate_free=entries.get(PLACELESS),
    )


def tuning_summaries(found: Evaluation, metric: str) -> list[TuningSummary]:
    """For each member that had a choice to make."""

    def metric_of(search: Search) -> str:
        return "deviance" if isinstance(search.component.target, Amount) else metric

    def candidates(search: Search) -> list[Candidate]:
        sign = 1 if FOR_CANDIDATES[metric_of(search)].higher_is_better else -1
        good = {standing.candidate for standing in search.as_good}
        return [
            Candidate(
                parameters=standing.parameters,
                folds=len(standing.merits),
                mean=sign * standing.mean,
                standard_error=standing.standard_error,
                deviance_explained=standing.explained,
                threshold=standing.threshold,
                aicc=standing.aicc,
                selected=standing.candidate == search.winner.candidate,
                equally_good=standing.candidate in good,
            )
            for standing in search.standings
        ]

    return [
        TuningSummary(
            member=label,
            metric=metric_of(search),
            parameters=search.winner.parameters,
            candidates=candidates(search),
        )
        for label, search in found.tuned.searches.items()
        if search.winner.parameters
    ]


def details_of(found: Evaluation) -> Details:
    """A table that all members share, such as a filter's path, is given once."""
    fits, tables = found.trained.fits, list(found.tuned.listings)
    for label, fit in fits.items():
        for table in fit.listings:
            if not all(table in other.listings for other in fits.values()):
                tables.append(table.model_copy(update={"title": f"{label}: {table.title}"}))
            elif table not in tables:
                tables.append(table)
    return Details(tables=tables)


def fitting_notes(found: Evaluation) -> list[str]:
    fits = found.trained.fits
    return [
        f"{label}: {note}" if len(fits) > 1 else note
        for label, fit in fits.items()
        for note in fit.notes
    ]
