from typing import Annotated
from uuid import UUID

from pydantic import Field

from rangecast.geo.crs import Bounds
from rangecast.intake.services.catalogue import LayerOrder
from rangecast.intake.services.occurrences import NameMatch
from rangecast.intake.services.records import SOURCES
from rangecast.sdm.options import OneOf
from rangecast.server.http.schemas import Body, EntityRead, Label, Reply, example
from rangecast.server.runs.schemas import RunProgress
from rangecast.workflow.preparing.areas import Area
from rangecast.workflow.spec import Spec


class Taxon(Body):
    name: Label = Field(description="The scientific name.")
    source: Annotated[str, OneOf(SOURCES)] = "gbif"


class RecordsRequest(Taxon):
    model_config = example(name="Bradypus variegatus", source="gbif")
    area: Area = Field(Area(), description="Only records in the box of whole degrees around it.")


class LayersRequest(Body):
    model_config = example(order={"collection": "worldclim", "variables": ["bio1", "bio12"]})
    order: LayerOrder | None = Field(None, description="By default what suits the records.")
    dataset_id: UUID | None = Field(None, description="Needed if the project has several.")
    spec: Spec = Field(default_factory=Spec, description="Its areas say what must be covered.")


class RecordsJob(Body):
    name: str
    source: str
    bounds: Bounds | None


class LayersJob(Body):
    order: LayerOrder
    bounds: Bounds


class Operation(Reply):
    value: str
    label: str
    help: str


class ImportRead(EntityRead, RunProgress):
    project_id: UUID
    kind: str
    title: str
    dataset_id: UUID | None = Field(None, description="The records that it added.")
    match: NameMatch | None = None
    layer_ids: list[UUID] = Field([], description="The layers that it added.")
    run_id: UUID | None = Field(None, description="The run that it queued, for an answer.")
