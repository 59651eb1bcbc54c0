"""What every step of a recipe is."""

from abc import abstractmethod
from typing import Annotated, ClassVar

from pydantic import Field

from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.tuning.tunable import Tunable

Names = Annotated[tuple[str, ...], Field(max_length=1000)]
Chosen = Annotated[
    Names, Field(title="Predictors", description="Leave it empty for all that the step applies to.")
]


class Step(Tunable):
    """A step's title and docstring are its label and help in forms and docs."""

    step: str
    rebalances: ClassVar[bool] = False
    """Whether it changes the share of presences, so that outputs need recalibrating."""

    @property
    def label(self) -> str:
        return str(self.model_config.get("title"))

    @abstractmethod
    def learn(self, bench: Bench) -> None:
        """Columns may have gaps. A step that cannot take any calls `bench.fill` first."""
