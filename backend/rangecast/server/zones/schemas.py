from uuid import UUID

from pydantic import ConfigDict, Field

from rangecast.server.http.schemas import Label
from rangecast.workflow.zones.settings import ZoneSettings


class ZonesCreate(ZoneSettings):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"dataset_id": "5f0c2f6e-6c1b-4a52-9a55-0d6a3c1f7b10"}]}
    )
    dataset_id: UUID | None = Field(
        None,
        description="An uploaded file of polygons. By default the map's countries, or a mapped "
        "country's provinces.",
    )
    column: Label | None = Field(None, description="That names them. By default, the likeliest.")
