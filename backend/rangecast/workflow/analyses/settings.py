"""What each analysis can be asked."""

from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from rangecast.sdm.options import Settings


def _none_or_enough(refits: int) -> int:
    if 0 < refits < 10:
        raise ValueError("give 0, or at least 10")
    return refits


RefitCount = Annotated[int, AfterValidator(_none_or_enough)]


class _OnCells(Settings):
    aggregate: int | None = Field(
        None,
        ge=1,
        le=1000,
        title="Aggregate",
        description="Cells along the side of a coarser one. By default as few as take about a "
        "minute.",
    )


class Uncertainty(_OnCells):
    """Refits on resampled blocks, for intervals of the map, the curves and the km²."""

    model_config = ConfigDict(title="Uncertainty")
    kind: Literal["uncertainty"] = "uncertainty"
    refits: RefitCount = Field(
        50, ge=0, le=500, title="Refits", description="0 gives only the maps that need none."
    )
    level: float = Field(
        0.9, ge=0.5, le=0.99, title="Conformal level", description="The coverage in each class."
    )


class ShapleyMaps(_OnCells):
    """What each predictor adds at each place, and which decides most."""

    model_config = ConfigDict(title="Shapley maps")
    kind: Literal["shapley"] = "shapley"


class NoveltyMaps(_OnCells):
    """How far, and in which predictor, each place differs from the training data."""

    model_config = ConfigDict(title="Extrapolation")
    kind: Literal["novelty"] = "novelty"


Analysis = Uncertainty | ShapleyMaps | NoveltyMaps
KINDS: dict[str, type[Analysis]] = {
    kind().kind: kind for kind in (Uncertainty, ShapleyMaps, NoveltyMaps)
}
