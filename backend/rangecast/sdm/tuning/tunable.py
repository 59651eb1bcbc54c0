"""Settings that take either one value, or a range for tuning to search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from rangecast.sdm.options import OneOf, Option, Settings

Parameters: TypeAlias = dict[str, int | float | str]
Span: TypeAlias = int | float | tuple[float, float]
Picked: TypeAlias = str | tuple[str, ...]


@dataclass(frozen=True)
class Interval:
    """The numbers that tuning may try for one parameter."""

    low: float
    high: float
    logarithmic: bool = False
    whole: bool = False

    def at(self, share: float) -> float:
        """The value that lies `share` (0 to 1) of the way along."""
        if self.logarithmic:
            value = self.low * (self.high / self.low) ** share
            rounded = round(value) if self.whole else float(f"{value:.3g}")
        elif self.whole:
            rounded = int(self.low + share * (self.high - self.low + 1))
        else:
            rounded = round(self.low + share * (self.high - self.low), 3)
        return min(self.high, max(self.low, rounded))


@dataclass(frozen=True)
class Alternatives:
    values: tuple[str, ...]

    def at(self, share: float) -> str:
        return self.values[min(len(self.values) - 1, int(share * len(self.values)))]


Dimension: TypeAlias = Interval | Alternatives


@dataclass(frozen=True)
class Between:
    """`Annotated[Span, Between(1, 12)]` takes a number, or a pair to search between.

    `usual` is searched when the user asks for tuning and gives no pair.
    """

    least: float
    most: float
    usual: tuple[float, float] | None = None
    whole: bool = False
    logarithmic: bool = False

    def dimension(self, pair: tuple[float, float]) -> Interval:
        return Interval(*pair, self.logarithmic, self.whole)

    def _checked(self, given: Any) -> Span:
        ends = list(given) if isinstance(given, list | tuple) else [given, given]
        if not (
            len(ends) == 2
            and all(type(end) in (int, float) for end in ends)
            and self.least <= ends[0] <= ends[1] <= self.most
            and not (self.whole and (ends[0] % 1 or ends[1] % 1))
        ):
            raise ValueError(
                f"give a {'whole ' * self.whole}number from {self.least:g} to {self.most:g}, or a "
                "pair of them with the lower end first"
            )
        low, high = map(int if self.whole else float, ends)
        return low if low == high else (low, high)

    def __get_pydantic_core_schema__(self, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self._checked)

    def __get_pydantic_json_schema__(
        self, _: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        kind = "integer" if self.whole else "number"
        end = {"type": kind, "minimum": self.least, "maximum": self.most}
        pair = {"type": "array", "prefixItems": [end, end], "minItems": 2, "maxItems": 2}
        return {"anyOf": [pair, end], "x-usual": self.usual}


@dataclass(frozen=True, eq=False)
class Among:
    """`Annotated[Picked, Among(options)]` takes one option, or a list of them to search."""

    options: Mapping[str, Option]
    usual: tuple[str, ...] | None = None

    def dimension(self, values: tuple[str, ...]) -> Alternatives:
        return Alternatives(values)

    def _checked(self, given: Any) -> Picked:
        values = list(given) if isinstance(given, list | tuple) else [given]
        if not (values and all(isinstance(one, str) and one in self.options for one in values)):
            raise ValueError(f"give one of {', '.join(self.options)}, or a list of them")
        distinct = tuple(dict.fromkeys(values))
        return distinct if len(distinct) > 1 else distinct[0]

    def __get_pydantic_core_schema__(self, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self._checked)

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        single = OneOf(self.options).__get_pydantic_json_schema__(schema, handler)
        several = {"type": "array", "items": single, "minItems": 1}
        return {"anyOf": [several, single], "x-usual": self.usual}


def one(value: Span | Picked) -> Any:
    """A setting's value in a candidate, where no range is left."""
    if isinstance(value, tuple):
        raise TypeError("A range must be narrowed to one value by `at` before fitting.")
    return value


class Tunable(Settings):
    @classmethod
    def _marked(cls) -> Iterator[tuple[str, Between | Among]]:
        for name, field in cls.model_fields.items():
            yield from ((name, m) for m in field.metadata if isinstance(m, Between | Among))

    def search_space(self) -> dict[str, Dimension]:
        values: dict[str, Any] = dict(self)
        return {
            name: mark.dimension(values[name])
            for name, mark in self._marked()
            if isinstance(values[name], tuple)
        }

    def at(self, parameters: Mapping[str, Any]) -> Self:
        return self.model_copy(update=parameters)

    def with_usual_ranges(self) -> Self:
        """For every setting that the user left at its default."""
        fields = type(self).model_fields
        return self.at(
            {
                name: mark.usual
                for name, mark in self._marked()
                if mark.usual and getattr(self, name) == fields[name].default
            }
        )

    def midway(self) -> Self:
        return self.at({name: along.at(0.5) for name, along in self.search_space().items()})
