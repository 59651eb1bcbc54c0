"""`summary.json`: what a run found."""

from pydantic import BaseModel, Field

from rangecast.geo.crs import Bounds
from rangecast.intake.predictors import Kind
from rangecast.sdm.samples.virtual import Recovery
from rangecast.workflow.fitness.verdicts import Fitness
from rangecast.workflow.fitting.assessment import EXTRAPOLATED
from rangecast.workflow.fitting.certainty import Certainty
from rangecast.workflow.integration.summary import IntegrationSummary
from rangecast.workflow.models.model_file import Output
from rangecast.workflow.preparing.folding import FoldsView
from rangecast.workflow.preparing.ledger import CheckResult
from rangecast.workflow.projection.results import ScenarioResult
from rangecast.workflow.results.model_summary import ModelSummary, TuningSummary
from rangecast.workflow.results.quantity_summary import QuantitySummary


class RecordCounts(BaseModel):
    read: int
    used: int = Field(description="Rows of the file; drawn background is not among them.")
    presences: int
    zeros: int
    background_drawn: int
    left_out: dict[str, int] = Field(description="By reason. With `used`, these add up to `read`.")
    checks: list[CheckResult] = Field(description="The cleaning checks that flagged any row.")


class Performance(BaseModel):
    """Scores on records that no fitting or choice saw. Null where undefined."""

    auc: float
    pr_auc: float
    tss: float
    mcc: float | None
    sedi: float | None
    boyce: float | None
    log_loss: float
    rmse: float | None = Field(None, description="With the next four, for amounts.")
    mae: float | None = None
    r2: float | None = None
    deviance: float | None = None
    rank_correlation: float | None = None
    multiclass_mcc: float | None = Field(None, description="With the next, for classes.")
    multiclass_sedi: float | None = None
    intervals: dict[str, tuple[float, float]] = Field(description="95%, from resampling blocks.")
    test_presences: int
    test_zeros: int
    auc_by_part: list[float]


class PredictorSummary(BaseModel):
    name: str
    kind: Kind
    importance: float = Field(description="The fall in held-out AUC when it is shuffled.")
    importance_by_part: list[float]
    dropped: str | None = Field(description="Why the mapped model does not use it.")
    records_lost: int
    cells_lost: int


class MapSummary(BaseModel):
    area: str = Field(description="What the km² are counted within.")
    time: str | None = Field(description="That is mapped, where layers change with time.")
    period: list[int] = Field(description="The same, as a place in each series of layers.")
    crs: str | None
    lonlat_bounds: Bounds | None
    width: int
    height: int
    cells: int
    mapped_km2: float | None
    extrapolated_share: float = Field(description=EXTRAPOLATED)
    range_km2_in_training_area: float | None = Field(
        description="Null where training had no outline."
    )
    range_touches_edge: bool


class TrainingArea(BaseModel):
    name: str
    km2: float | None = Field(
        description="With data in every layer; null unless background was drawn."
    )


class Provenance(BaseModel):
    sha256: dict[str, str] = Field(
        description="Of `records`, each `layer NAME`, and each other `file N`."
    )
    citations: list[str] = Field(description="That came with the records.")
    versions: dict[str, str]
    seconds: float


class Summary(BaseModel):
    headline: str
    fitness: Fitness | None = Field(default=None, description="Null in older results.")
    species: str | None
    objective: str
    seed: int
    output: Output
    records: RecordCounts
    performance: Performance
    quantity: QuantitySummary | None = Field(description="For counts, amounts and classes.")
    integration: IntegrationSummary | None = Field(None, description="For an integrated model.")
    threshold: float
    range_km2: float | None
    extrapolated_share: float | None = Field(description=EXTRAPOLATED)
    certainty: Certainty
    training_area: TrainingArea
    map: MapSummary | None
    scenarios: list[ScenarioResult] = Field(description="Those given to `rangecast run`.")
    validation: FoldsView
    recovery: Recovery | None = Field(description="For a simulated species.")
    model: ModelSummary
    tuning: list[TuningSummary] = Field(description="For each member that was tuned.")
    predictors: list[PredictorSummary] = Field(description="The most important first.")
    warnings: list[str]
    provenance: Provenance
