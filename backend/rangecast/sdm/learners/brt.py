"""Boosted regression trees on XGBoost."""

from typing import TYPE_CHECKING, Literal

from pydantic import ConfigDict

from rangecast.sdm.learners.base import Training
from rangecast.sdm.learners.boosting_settings import Boosting

if TYPE_CHECKING:
    from rangecast.sdm.learners.boosting import Growth


class BoostedTrees(Boosting):
    """Many small trees, each correcting those before it (XGBoost)."""

    model_config = ConfigDict(title="Boosted trees")
    name: Literal["brt"] = "brt"

    def growth(self, training: Training, rate: float) -> "Growth":
        # XGBoost takes over a second to import, and predicting does not need it.
        from rangecast.sdm.learners.xgboost_growth import XgboostGrowth

        return XgboostGrowth(self, training, rate)
