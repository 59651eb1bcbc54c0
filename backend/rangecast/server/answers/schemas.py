from typing import Any
from uuid import UUID

from pydantic import Field

from rangecast.server.http.schemas import Body, Reply, example
from rangecast.server.imports.schemas import Taxon
from rangecast.server.runs.schemas import RunCreate
from rangecast.workflow.preparing.areas import Areas


class AnswerCreate(RunCreate):
    model_config = example(
        species={"name": "Bradypus variegatus"},
        spec={"area": {"map": {"kind": "place", "place": "Peru"}}},
    )
    species: Taxon | None = Field(
        None, description="Whose records are fetched, around the training area if one is given."
    )
    zones_id: UUID | None = Field(
        None, description="An uploaded file of polygons. By default countries or provinces."
    )


class OutlineRequest(Body):
    model_config = example(area={"map": {"kind": "place", "place": "Peru"}})
    area: Areas
    layer_ids: list[UUID] = Field([], max_length=1000, description="The layers in use.")


class OutlineRead(Reply):
    outline: dict[str, Any] | None = Field(
        description="GeoJSON geometry. Null where the area rests on records or layers."
    )
    fetch_again: bool = Field(description="Whether an answer would fetch the layers anew.")
    zones_elsewhere: list[UUID] = Field(
        description="The project's files of zones whose bounding boxes miss the outline."
    )
