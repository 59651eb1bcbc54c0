"""What registries and settings have in common: forms and docs are derived from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema


class Settings(BaseModel):
    """A part of the spec. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Option:
    label: str
    help: str


@dataclass(frozen=True, eq=False)
class OneOf:
    """Restricts `Annotated[str, OneOf(registry)]` to a registry's keys, and describes them."""

    options: Mapping[str, Option]

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.literal_schema(list(self.options))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        described = [
            {"value": key, "label": option.label, "help": option.help}
            for key, option in self.options.items()
        ]
        return {"type": "string", "enum": list(self.options), "x-options": described}
