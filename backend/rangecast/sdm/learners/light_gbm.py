"""Boosted regression trees on LightGBM, which is an optional extra."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from pydantic import ConfigDict, field_validator

from rangecast.sdm.learners.base import Training
from rangecast.sdm.learners.boosting_settings import Boosting

if TYPE_CHECKING:
    from rangecast.sdm.learners.boosting import Growth


class LightGbm(Boosting):
    """Boosted trees grown by LightGBM, which must be installed separately."""

    model_config = ConfigDict(title="Boosted trees (LightGBM)")
    name: Literal["lightgbm"] = "lightgbm"

    # A default is not validated, so forms and docs can describe the learner without the library.
    @field_validator("name")
    @classmethod
    def _installed(cls, name: str) -> str:
        if find_spec("lightgbm") is None:
            raise ValueError(
                "LightGBM is not installed; run `pip install 'rangecast[lightgbm]'`, or choose brt"
            )
        return name

    def growth(self, training: Training, rate: float) -> "Growth":
        from rangecast.sdm.learners.lightgbm_growth import LightGbmGrowth

        return LightGbmGrowth(self, training, rate)
