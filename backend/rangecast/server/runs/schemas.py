from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, StringConstraints, model_validator

from rangecast.report.charts import Chart
from rangecast.server.http.schemas import Body, EntityRead, Label, Reply, example
from rangecast.server.jobs.tables import Status
from rangecast.server.tiles.legends import MapRead
from rangecast.workflow.layers.exploration import Exploration
from rangecast.workflow.models.model_file import Output
from rangecast.workflow.preparing.estimate import Estimate
from rangecast.workflow.preparing.preview import Preview
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.results.views import View
from rangecast.workflow.spec import Spec

MOST_PREDICTIONS = 10_000
Text = Annotated[str, StringConstraints(max_length=300)]
Point = tuple[Annotated[float, Field(ge=-180, le=360)], Annotated[float, Field(ge=-90, le=90)]]


class RunCreate(Body):
    model_config = example(name="First try", spec={"seed": 1, "validation": {"holdout": "nested"}})
    name: Label | None = Field(None, description="By default the species, or the file's name.")
    dataset_id: UUID | None = Field(None, description="Needed if the project has several.")
    layer_ids: list[UUID] | None = Field(
        None,
        max_length=1000,
        description="Of the project or the library. By default the project's present ones, or none "
        "for records without coordinates. With none, the table's own columns are the predictors.",
    )
    spec: Spec = Field(
        default_factory=Spec, description="Its `records` win over the data set's own options."
    )


class RunCheck(Preview):
    """What a run would use and cost."""

    estimate: Estimate


class ExplorationRead(Exploration):
    charts: list[Chart]


class RunProgress(Reply):
    status: Status
    stage: str
    progress: float = Field(description="From 0 to 1.")
    error: str | None = Field(description="Why it failed.")


class RunBrief(EntityRead, RunProgress):
    project_id: UUID
    dataset_id: UUID
    name: str
    attempts: int
    started_at: datetime | None
    finished_at: datetime | None
    auc: float | None
    range_km2: float | None


class FileRead(Reply):
    name: str
    description: str
    url: str


class RunRead(RunBrief):
    layer_ids: list[UUID]
    spec: Spec | None = Field(
        description="Resolved once it has succeeded. Withheld from a sensitive project's viewers."
    )
    estimate: Estimate
    summary: Summary | None
    files: list[FileRead] = Field(description="Those that the caller may download.")
    maps: list[MapRead]
    map_preview: MapRead | None = Field(
        description="A rough picture while a large map is being made. Each sharper one has a new "
        "`url`. Withheld from a sensitive project's viewers."
    )


class ViewRead(View):
    map: MapRead | None = Field(description="Null where the caller may see none.")
    coarsened: bool = Field(description="Whether the map has larger cells than the km² rest on.")


TRUST_UNITS = "Go on although a column seems to be in other units."
PROJECTION = "For rows of another time or region: the model then uses no coordinates."


class PredictionRequest(Body):
    model_config = example(points=[[-65.4, -10.38], [-70.0, -4.2]])
    points: list[Point] | None = Field(
        None, min_length=1, max_length=MOST_PREDICTIONS, description="Longitude and latitude."
    )
    rows: list[Annotated[dict[Text, float | Text | None], Field(max_length=1000)]] | None = Field(
        None, min_length=1, max_length=MOST_PREDICTIONS, description="A value for each predictor."
    )
    projection: bool = Field(False, description=PROJECTION)
    trust_units: bool = Field(False, description=TRUST_UNITS)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.points is None) == (self.rows is None):
            raise ValueError("send either points or rows")
        return self


class Predictions(Reply):
    output: Output
    threshold: float
    predictions: list[float | None] = Field(description="In order; null where there are no data.")
    more: dict[str, list[float | None]] = Field(
        description="For rows of a model of amounts or classes: limits and probabilities."
    )
    notes: list[str]
