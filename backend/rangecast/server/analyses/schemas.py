from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import ConfigDict, Field, RootModel

from rangecast.intake.predictors import Predictor
from rangecast.report.charts import Chart
from rangecast.sdm.listing import Listing
from rangecast.server.http.schemas import EntityRead, Label, Reply
from rangecast.server.runs.schemas import FileRead, RunProgress
from rangecast.server.tiles.legends import MapRead
from rangecast.workflow.analyses.products import Features
from rangecast.workflow.analyses.settings import NoveltyMaps, ShapleyMaps, Uncertainty
from rangecast.workflow.analyses.why import Why
from rangecast.workflow.models.model_file import Output
from rangecast.workflow.projection.results import PresentResult, ScenarioResult
from rangecast.workflow.projection.scenarios import MOST_SCENARIOS
from rangecast.workflow.projection.settings import Projection


class ProjectionRequest(Projection):
    """The model under other climates, or in other regions."""

    model_config = ConfigDict(title="Projection", json_schema_extra={"examples": [{}]})
    kind: Literal["projection"] = "projection"
    scenarios: list[Label] | None = Field(
        None,
        min_length=1,
        max_length=MOST_SCENARIOS,
        title="Scenarios",
        description="Of the project or the library, by name. By default all of the project's.",
    )


Asked = Annotated[
    Uncertainty | ShapleyMaps | NoveltyMaps | ProjectionRequest, Field(discriminator="kind")
]


class AnalysisCreate(RootModel[Asked]):
    model_config = ConfigDict(json_schema_extra={"examples": [{"kind": "novelty"}]})


class AnalysisBrief(EntityRead, RunProgress):
    project_id: UUID
    run_id: UUID | None
    model_id: UUID | None
    batch_id: UUID | None
    kind: str
    request: dict[str, Any]


class Findings(Reply):
    headline: str
    notes: list[str]
    maps: list[MapRead]
    charts: list[Chart]
    tables: list[Listing]
    files: list[FileRead]
    features: Features | None
    present: PresentResult | None = Field(None, description="With `scenarios`, of a projection.")
    scenarios: list[ScenarioResult] = Field([])


class AnalysisRead(AnalysisBrief):
    result: Findings | None


class ModelInfo(Reply):
    species: str | None
    output: Output
    predictors: list[Predictor]


class ModelRead(EntityRead):
    project_id: UUID
    name: str
    info: ModelInfo


class WhyRead(Why):
    waterfall: Chart
