from uuid import UUID

from pydantic import Field

from rangecast.server.http.schemas import example
from rangecast.server.imports.schemas import Taxon
from rangecast.server.runs.schemas import RunCreate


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
