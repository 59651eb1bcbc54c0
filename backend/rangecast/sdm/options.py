"""What registries and settings have in common: forms and docs are derived from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationError,
)
from pydantic_core import CoreSchema, core_schema

from rangecast.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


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


def validated(kind: type[Model], document: Mapping[str, Any]) -> Model:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        raise InputError(explain_invalid(error.errors())) from None


def explain_invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one message that names each setting."""
    return " ".join(
        f"{'.'.join(map(str, error['loc'])).removeprefix('body.') or 'Settings'}: "
        + (
            "there is no such setting; check its spelling."
            if error["type"] == "extra_forbidden"
            else error["msg"].removeprefix("Value error, ") + "."
        )
        for error in list(errors)[:5]
    )
