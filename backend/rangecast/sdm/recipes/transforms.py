"""What recipe steps learn: plain data that makes columns, and is stored in `model.zip`."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence, Set
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rangecast.arrays import Columns, Floats
from rangecast.sdm.recipes.statistics import standardised
from rangecast.sdm.samples.features import indicator_name

MOST_DERIVED = 500
MOST_DEGREE = 5
MOST_EXPONENT = 5.0
_LARGEST_RESULT = 1e30
_LARGEST_INPUT = float(np.finfo(np.float32).max)
_ROWS_IN_CACHE = 4096

# Within these bounds no arithmetic below can give NaN, whatever file the numbers come from.
Number = Annotated[float, Field(ge=-_LARGEST_INPUT, le=_LARGEST_INPUT)]
Positive = Annotated[float, Field(ge=1e-60, le=1e60)]
Scaling = tuple[Number, Positive]
Sources = Mapping[str, Sequence[str]]


def bounded(values: Floats) -> Floats:
    """As float32, which would otherwise overflow to infinity."""
    return values.clip(-_LARGEST_RESULT, _LARGEST_RESULT).astype(np.float32)


class Transform(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    fills: ClassVar[bool] = False
    """Whether it imputes. The others give missing values wherever they are given any."""

    @abstractmethod
    def sources(self) -> Sources:
        """For each column that it makes, the columns that it is made from."""

    @abstractmethod
    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        """Make the wanted columns, reading only their sources."""

    def follow(self, marked: Set[str]) -> set[str]:
        """Update a set of columns whose quality passes to what is made from them alone."""
        sources = self.sources()
        heirs = {name for name, own in sources.items() if all(one in marked for one in own)}
        return set(marked) - set(sources) | heirs

    def complete_after(self, complete: Set[str]) -> set[str]:
        """The columns that can have no gaps, in any data."""
        return {*complete, *self.sources()} if self.fills else self.follow(complete)


class Fill(Transform):
    kind: Literal["fill"] = "fill"
    values: dict[str, Number]
    fills = True

    def sources(self) -> Sources:
        return {name: [name] for name in self.values}

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        made = {name: columns[name] for name in wanted}
        for name, values in made.items():
            if (missing := np.isnan(values)).any():
                made[name] = np.where(missing, np.float32(self.values[name]), values)
        return made


class Rescale(Transform):
    kind: Literal["rescale"] = "rescale"
    centre_and_scale: dict[str, Scaling]

    def sources(self) -> Sources:
        return {name: [name] for name in self.centre_and_scale}

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        scalings = self.centre_and_scale
        return {name: bounded(standardised(columns[name], scalings[name])) for name in wanted}


def box_cox(logarithms: Floats, exponent: float) -> Floats:
    return np.expm1(exponent * logarithms) / exponent if exponent else logarithms


class Curve(BaseModel):
    """Box-Cox of max(x + shift, floor) / unit; without an exponent, the square root."""

    shift: Number
    floor: float = Field(ge=0, le=_LARGEST_INPUT)
    unit: Positive = 1.0
    exponent: float | None = Field(ge=-MOST_EXPONENT, le=MOST_EXPONENT)

    def lifted(self, values: Floats) -> Floats:
        return np.asarray(np.maximum(values.astype(float) + self.shift, self.floor) / self.unit)

    def of(self, values: Floats) -> Floats:
        if self.exponent is None:
            return bounded(np.sqrt(self.lifted(values)))
        with np.errstate(over="ignore", divide="ignore"):
            return bounded(box_cox(np.log(self.lifted(values)), self.exponent))


class Bend(Transform):
    kind: Literal["bend"] = "bend"
    curves: dict[str, Curve]

    def sources(self) -> Sources:
        return {name: [name] for name in self.curves}

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        return {name: self.curves[name].of(columns[name]) for name in wanted}


class Indicators(Transform):
    """A 0/1 column per class. A class that training never saw is 0 in all of them."""

    kind: Literal["indicators"] = "indicators"
    classes: dict[str, Annotated[list[Number], Field(max_length=MOST_DERIVED)]]

    def _marks(self) -> dict[str, tuple[str, float]]:
        pairs = ((name, code) for name, codes in self.classes.items() for code in codes)
        return {indicator_name(*pair): pair for pair in pairs}

    def sources(self) -> Sources:
        return {made: [name] for made, (name, _) in self._marks().items()}

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        return {
            made: (columns[name] == np.float32(code)).astype(np.float32)
            for made, (name, code) in self._marks().items()
            if made in wanted
        }


class Codes(BaseModel):
    old: list[Number] = Field(min_length=1)
    new: list[Number]
    otherwise: Number

    @model_validator(mode="after")
    def _pairs_up(self) -> Self:
        if len(self.old) != len(self.new) or self.old != sorted(self.old):
            raise ValueError("the classes must ascend, each with one new code")
        return self

    def of(self, values: Floats) -> Floats:
        old, new = np.array([self.old, self.new], np.float32)
        nearest = np.searchsorted(old, values).clip(max=len(old) - 1)
        codes = np.where(old[nearest] == values, new[nearest], np.float32(self.otherwise))
        return np.where(np.isnan(values), values, codes)


class Recode(Transform):
    kind: Literal["recode"] = "recode"
    codes: dict[str, Codes]

    def sources(self) -> Sources:
        return {name: [name] for name in self.codes}

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        return {name: self.codes[name].of(columns[name]) for name in wanted}


class Products(Transform):
    """Products of standardised columns. A column repeated in a term is raised to a power."""

    kind: Literal["products"] = "products"
    centre_and_scale: dict[str, Scaling]
    terms: dict[str, Annotated[list[str], Field(min_length=2, max_length=MOST_DEGREE)]]

    @model_validator(mode="after")
    def _scales_every_factor(self) -> Self:
        if any(name not in self.centre_and_scale for own in self.terms.values() for name in own):
            raise ValueError("a product has a factor without a scale")
        return self

    def sources(self) -> Sources:
        return self.terms

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        factors = {
            name: bounded(standardised(columns[name], self.centre_and_scale[name]))
            for name in {name for made in wanted for name in self.terms[made]}
        }
        products = {}
        for made in wanted:
            first, *others = self.terms[made]
            product = factors[first].astype(float)
            for name in others:
                product *= factors[name]
            products[made] = bounded(product)
        return products


class Rotate(Transform):
    """Weighted sums of standardised columns."""

    kind: Literal["rotate"] = "rotate"
    centre_and_scale: dict[str, Scaling] = Field(min_length=1)
    weights: dict[str, list[Number]]

    @model_validator(mode="after")
    def _weighs_every_column(self) -> Self:
        if any(len(own) != len(self.centre_and_scale) for own in self.weights.values()):
            raise ValueError("a component needs one weight for each of its columns")
        return self

    def sources(self) -> Sources:
        return dict.fromkeys(self.weights, tuple(self.centre_and_scale))

    def apply(self, columns: Columns, wanted: Collection[str]) -> Columns:
        weights = np.array([self.weights[name] for name in wanted]).T[:, :, None]
        rows = len(columns[next(iter(self.centre_and_scale))])
        made = np.empty((len(wanted), rows), np.float32)
        # Summed column by column: how a matrix product rounds a row depends on the other rows.
        for start in range(0, rows, _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            total = np.zeros(made[:, part].shape)
            for own, (name, scaling) in zip(weights, self.centre_and_scale.items(), strict=True):
                total += own * standardised(columns[name][part], scaling)
            made[:, part] = bounded(total)
        return dict(zip(wanted, made, strict=True))
