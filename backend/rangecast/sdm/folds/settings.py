"""The validation part of the spec."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from rangecast.sdm.options import OneOf, Option, Settings

TUNING_FOLDS, CUTTING_FOLDS = 10, 4
SCHEMES = {
    "blocks": Option("Spatial blocks", "Whole tiles of land go to each fold."),
    "clusters": Option("Spatial clusters", "Each fold is one k-means cluster of the records."),
    "knndm": Option(
        "kNNDM", "Clusters chosen so that tests lie as far from training as the map does."
    ),
    "nndm": Option(
        "NNDM", "Leaves out each record in turn, with neighbours to the same end. Slow."
    ),
    "environment": Option("Environmental clusters", "Each fold is one kind of conditions."),
    "group": Option("By group", "Rows with the same value in a column stay together."),
    "time": Option("By time", "Each fold is one stretch of time."),
    "forward": Option("Forward in time", "Each stretch of time is predicted from those before it."),
    "random": Option("Random", "Sites go to folds at random. Flatters where records cluster."),
    "leave_one_out": Option(
        "Leave one out", "Each site in turn. Slow, and flatters without a buffer."
    ),
    "bootstrap": Option("Bootstrap", "Sites are drawn with replacement, and those not drawn test."),
}
HOLDOUTS = {
    "auto": Option(
        "Automatic",
        "One hold-out where that has about 100 presences in 20 blocks; otherwise nested.",
    ),
    "blocks": Option("A share in whole blocks", "Kept aside, and scored once."),
    "nested": Option("Nested folds", "Each outer fold is scored by a model tuned without it."),
    "random": Option("A random share", "Stratified. Flatters where records cluster."),
}
SHAPES = {
    "square": Option("Squares", "The size is their side."),
    "hexagon_pointy": Option("Hexagons, point up", "The size is the distance between flat sides."),
    "hexagon_flat": Option("Hexagons, flat top", "The size is the distance between flat sides."),
}
ASSIGNMENTS = {
    "auto": Option("Automatic", "Evenly, unless sightings are clustered: then with neighbours."),
    "even": Option("Evenly", "At random, but so that each fold has about as many presences."),
    "neighbours": Option(
        "With their neighbours", "So that a cluster of records is held out whole."
    ),
    "random": Option("At random", "Each fold gets as many tiles."),
    "horizontal": Option("Horizontal bands", "One band for each fold, from south to north."),
    "vertical": Option("Vertical bands", "One band for each fold, from west to east."),
    "horizontal_alternating": Option("Alternating rows", "Rows of tiles go to the folds in turn."),
    "vertical_alternating": Option(
        "Alternating columns", "Columns of tiles go to the folds in turn."
    ),
}
# The default and what it resolves to, so that a finished run's spec can take another scheme.
UNASKED = ("auto", "even", "neighbours")
_ONLY_NESTED = ("group", "time", "forward", "leave_one_out", "nndm")


class Validation(Settings):
    """How the model is tested."""

    scheme: Annotated[str, OneOf(SCHEMES)] = Field(
        "blocks", title="Fold scheme", description="Records without coordinates get random folds."
    )
    holdout: Annotated[str, OneOf(HOLDOUTS)] = Field(
        "auto", title="Held-out data", description="The rows behind the headline score."
    )
    test_share: float = Field(
        0.2, ge=0.05, le=0.5, title="Held-out share", description="For one hold-out."
    )
    test_folds: int = Field(5, ge=2, le=50, title="Outer folds", description="For nested folds.")
    repeats: int = Field(
        1,
        ge=1,
        le=20,
        title="Repeats",
        description="Of the outer folds or the hold-out, drawn anew.",
    )
    folds: int | None = Field(
        None,
        ge=2,
        le=20,
        title="Tuning folds",
        description=f"By default {TUNING_FOLDS}, or {CUTTING_FOLDS} where nothing is tuned and "
        "they only set the threshold. Fewer when presences are few.",
    )
    block_km: float | None = Field(
        None,
        ge=0.001,
        le=20_000,
        title="Block size (km)",
        description="By default the predictors' autocorrelation range, as far as the folds allow.",
    )
    shape: Annotated[str, OneOf(SHAPES)] = Field("square", title="Tiles")
    assignment: Annotated[str, OneOf(ASSIGNMENTS)] = Field("auto", title="Tiles go to folds")
    balance: bool = Field(
        False,
        title="Balance",
        description="Swaps tiles until each fold's prevalence nears the whole's.",
    )
    buffer_km: float | None = Field(
        None,
        ge=0.001,
        le=20_000,
        title="Buffer (km)",
        description="No row this near a test row trains.",
    )
    group_column: (
        Annotated[str, StringConstraints(min_length=1, max_length=300, pattern=r"^[^\x00]*$")]
        | None
    ) = Field(None, title="Group column", description="For folds by group.")
    null_models: int = Field(
        0,
        ge=0,
        le=999,
        title="Null models",
        description="Fits to random presences, to test against. 99 is usual.",
    )

    def inner_folds(self, *, tuned: bool) -> int:
        return self.folds or (TUNING_FOLDS if tuned else CUTTING_FOLDS)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.scheme == "group") != (self.group_column is not None):
            raise ValueError("group_column goes with the scheme group, and it with group_column")
        if self.scheme != "blocks" and (self.balance or self.assignment not in UNASKED):
            raise ValueError("assignment and balance are for the scheme blocks")
        if self.scheme in _ONLY_NESTED and self.holdout not in ("auto", "nested"):
            raise ValueError(f"another holdout than nested would ignore the scheme {self.scheme}")
        if self.scheme in _ONLY_NESTED and self.scheme != "group" and self.repeats > 1:
            raise ValueError(f"the scheme {self.scheme} draws nothing, so it has no repeats")
        return self
