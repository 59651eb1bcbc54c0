"""The parameter names of R's dismo and gbm, as boosting settings."""

from collections.abc import Mapping
from typing import Any

OURS = {
    "tree_complexity": "splits",
    "interaction_depth": "splits",
    "learning_rate": "learning_rate",
    "shrinkage": "learning_rate",
    "bag_fraction": "row_share",
    "n_minobsinnode": "min_node_size",
    "n_trees": "trees",
    "max_trees": "trees",
    "step_size": "step",
}
GBM_STEP_DEFAULTS = {
    "splits": 1,
    "learning_rate": 0.01,
    "row_share": 0.75,
    "min_node_size": 10,
    "predictor_share": 1,
    "loss_reduction": 0,
    "tree_count": "gbm_step",
}
# Beside dismo's names, an `n.trees` up to this may well be meant as gbm.step's step.
_LARGEST_USUAL_STEP = 100


def r_names(given: Mapping[str, Any]) -> set[str]:
    """With underscores. Only with a dot is `learning.rate` R's name rather than our own."""
    return {str(key).replace(".", "_") for key in given if key != "learning_rate"} & set(OURS)


def translated(given: Mapping[str, Any]) -> dict[str, Any]:
    """Where any name is R's, the settings not given are those of `gbm.step`."""
    plain = {key: str(key).replace(".", "_") for key in given}
    if not (foreign := r_names(given)):
        return dict(given)

    ours, defaults = dict(OURS), dict(GBM_STEP_DEFAULTS)
    if "n_trees" in foreign:
        # It is the number of trees to gbm, and the size of a step to gbm.step.
        count = next(given[key] for key in given if plain[key] == "n_trees")
        stepping = foreign & {"max_trees", "step_size"}
        if given.get("tree_count", "gbm_step" if stepping else None) == "gbm_step":
            ours["n_trees"] = "step"
        elif "tree_count" not in given:
            defaults["tree_count"] = "fixed"
            if "tree_complexity" in foreign and count in range(_LARGEST_USUAL_STEP + 1):
                raise ValueError(
                    f"n.trees = {count} may be the number of trees or gbm.step's step; "
                    "set tree_count to fixed or to gbm_step"
                )

    settings: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for key, value in given.items():
        name = ours.get(plain[key], key)
        if name in settings and settings[name] != value:
            raise ValueError(f"{sources[name]} and {key} set the same thing; give only one of them")
        settings[name], sources[name] = value, key
    return defaults | settings
