"""What the rest of the product asks of a learner."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from rangecast.arrays import Bools, Floats
from rangecast.progress import SILENT, Progress
from rangecast.sdm.options import Settings

Parameters = dict[str, float]


class Fitted(Protocol):
    """A fitted learner as a dataclass of arrays, with no library's object inside."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    family: ClassVar[str]

    def predict(self, matrix: Floats) -> Floats: ...

    def check(self, features: int) -> None: ...


class Estimator(Protocol):
    """A scikit-learn classifier that can also export itself and report on its way."""

    fitted_: Any

    def fit(
        self, X: Floats, y: Bools, sample_weight: Floats | None = None, progress: Progress = SILENT
    ) -> Self: ...

    def stages(
        self, X: Floats, y: Bools, sample_weight: Floats, X_new: Floats, *, quick: bool
    ) -> Iterator[tuple[Parameters, Floats]]:
        """Predict `X_new` at ever larger sizes of one fit, naming the parameters of each size.

        `quick` allows a cheaper approximation. A learner without sizes yields once.
        """
        ...


@dataclass(frozen=True)
class Dimension:
    """The values that tuning may try for one parameter."""

    low: float
    high: float
    logarithmic: bool = False
    whole: bool = False

    def at(self, share: float) -> float:
        """The value that lies `share` (0 to 1) of the way along."""
        if self.whole:
            return int(min(self.high, self.low + share * (self.high - self.low + 1)))
        if self.logarithmic:
            return float(f"{self.low * (self.high / self.low) ** share:.3g}")
        return round(self.low + share * (self.high - self.low), 3)


class Learner(Settings):
    """A learner's settings in the spec. Its title and docstring are its label and help."""

    @abstractmethod
    def search_space(self) -> dict[str, Dimension]: ...

    @abstractmethod
    def estimator(self, parameters: Parameters, *, background: bool, seed: int) -> Estimator: ...

    @abstractmethod
    def complexity(self, parameters: Parameters) -> tuple[float, ...]:
        """A key that sorts candidates from the simplest up."""
