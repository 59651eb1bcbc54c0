"""`summary.json`: what a run found."""

from pydantic import BaseModel, Field

from rangecast.geo.crs import Bounds
from rangecast.intake.predictors import Kind
from rangecast.workflow.model_file import Output


class RecordCounts(BaseModel):
    read: int
    used: int = Field(description="Rows of the file; drawn background is not among them.")
    presences: int
    zeros: int
    background_drawn: int
    left_out: dict[str, int] = Field(description="By reason. With `used`, these add up to `read`.")


class Performance(BaseModel):
    """Scores on records that no fitting or choice saw. Null where undefined."""

    auc: float
    pr_auc: float
    tss: float
    mcc: float | None
    sedi: float | None
    log_loss: float
    test_presences: int
    test_zeros: int
    auc_by_part: list[float]


class FoldCounts(BaseModel):
    fold: int
    presences: int
    zeros: int


class ValidationSummary(BaseModel):
    holdout: str
    scheme: str
    block_km: float | None
    description: str
    folds: list[FoldCounts] = Field(description="The folds that tuned the mapped model.")


class Candidate(BaseModel):
    parameters: dict[str, int | float]
    folds: int = Field(description="How many it was scored on before it left the search.")
    mean: float
    standard_error: float
    deviance_explained: float
    selected: bool


class TuningSummary(BaseModel):
    """These scores made the choice, so they flatter it. SEDI is the tempered form."""

    metric: str
    parameters: dict[str, int | float]
    candidates: list[Candidate]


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
    crs: str | None
    lonlat_bounds: Bounds | None
    width: int
    height: int
    cells: int
    mapped_km2: float | None
    range_touches_edge: bool


class Provenance(BaseModel):
    sha256: dict[str, str] = Field(description="Of `records`, and of each `layer NAME`'s file.")
    versions: dict[str, str]
    seconds: float


class Summary(BaseModel):
    headline: str
    species: str | None
    output: Output
    records: RecordCounts
    performance: Performance
    threshold: float
    range_km2: float | None
    map: MapSummary | None
    validation: ValidationSummary
    tuning: TuningSummary
    predictors: list[PredictorSummary] = Field(description="The most important first.")
    warnings: list[str]
    provenance: Provenance
