from uuid import UUID

from pydantic import Field

from rangecast.intake.options import Name
from rangecast.server.http.schemas import EntityRead, Label, example
from rangecast.server.runs.schemas import RunCreate
from rangecast.workflow.batches.settings import Inclusion, Priorities
from rangecast.workflow.batches.species import MOST_SPECIES, SpeciesStatus, State


class BatchCreate(RunCreate):
    """A run's request, for every species: the spec's own species is ignored."""

    model_config = example(name="Atlas", spec={"records": {"zeros": "absence"}})
    name: Label | None = Field(None, description="By default the file's name.")
    species: list[Name] | None = Field(
        None, min_length=1, max_length=MOST_SPECIES, description="By default all in the file."
    )


class BatchBrief(EntityRead):
    project_id: UUID
    name: str
    status: State = Field(
        description="Once all have ended: `cancelled` if any was, else `succeeded` if any did."
    )
    counts: dict[State, int] = Field(description="Of species.")


class SpeciesRead(SpeciesStatus):
    run_id: UUID


class BatchRead(BatchBrief):
    species: list[SpeciesRead]


class RichnessCreate(Inclusion):
    model_config = example(without_extrapolated=False)
    zones_id: UUID | None = Field(None, description="A data set of polygons, for watch lists.")
    zone_column: Name | None = Field(None, description="The column that names them.")


class PrioritiesCreate(Priorities):
    model_config = example(target=0.3)
    cost_layer_id: UUID | None = Field(None, description="Of cost per km². By default, area.")
    locked_in_id: UUID | None = Field(None, description="A data set of protected polygons.")
