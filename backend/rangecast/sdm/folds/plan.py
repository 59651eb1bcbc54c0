"""Which rows tune a model and which are kept aside to score it."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field

from rangecast.arrays import Bools, Ints
from rangecast.errors import InputError
from rangecast.sdm.folds.block_size import block_caution, fitting_blocks
from rangecast.sdm.folds.blocks import Blocks, Plane
from rangecast.sdm.folds.dealing import deal
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.seeds import derive_seed

# One part in five is kept aside: once for a hold-out, each in turn for nested folds.
PARTS = 5
# Below about 100 test rows of either class, one split's AUC depends mostly on the seed.
ENOUGH_TEST_ROWS = 90
PRESENCES_PER_FOLD = 3

SCHEMES = {
    "blocks": Option("Spatial blocks", "Whole squares of land go to each fold."),
    "random": Option("Random", "Sites go to folds at random. Flatters where records cluster."),
}
HOLDOUTS = {
    "auto": Option(
        "Automatic", "A fifth of the data where that holds about 100 presences; otherwise nested."
    ),
    "blocks": Option("20% in whole blocks", "One fifth of the data is kept aside, in blocks."),
    "nested": Option("Nested folds", "Each fifth is scored by a model tuned without it."),
    "random": Option("Random 20%", "A stratified random fifth. Flatters where records cluster."),
}


class Validation(Settings):
    """How the model is tested."""

    holdout: Annotated[str, OneOf(HOLDOUTS)] = Field(
        "auto", title="Held-out data", description="The rows behind the headline score."
    )
    scheme: Annotated[str, OneOf(SCHEMES)] = Field(
        "blocks", title="Fold scheme", description="Records without coordinates get random folds."
    )
    folds: int = Field(
        10, ge=2, le=20, title="Folds", description="For tuning. Fewer when presences are few."
    )
    block_km: float | None = Field(
        None,
        ge=0.001,
        le=20_000,
        title="Block size (km)",
        description="By default a tenth of the data's extent, or less if presences are clustered.",
    )


@dataclass(frozen=True)
class Split:
    """Rows to train on, their tuning folds, and the rows that will score the result."""

    training: Ints
    folds: Ints
    test: Ints


@dataclass(frozen=True)
class Plan:
    settings: Validation
    """As resolved: asking for these again gives the same plan."""
    tests: list[Split]
    final: Split
    """The split whose tuning decides the mapped model."""
    blocks: Blocks | None
    notes: list[str] = field(default_factory=list)

    @property
    def fold_count(self) -> int:
        return int(self.final.folds.max()) + 1


def resolve_holdout(asked: str, present: Bools, *, spatial: bool) -> str:
    if asked != "auto":
        return asked
    if min(present.sum(), (~present).sum()) / PARTS < ENOUGH_TEST_ROWS:
        return "nested"
    return "blocks" if spatial else "random"


def plan_validation(
    present: Bools, sites: Ints, plane: Plane | None, settings: Validation, seed: int
) -> Plan:
    """Rows that share one of `sites` never end up on both sides of a split."""
    notes = []
    blocks = None
    if plane is None and settings.holdout == "blocks":
        raise InputError(
            "Blocks cannot be held out, because the records have no coordinates. "
            "Choose another hold-out (--holdout), or add coordinate columns."
        )
    if plane is None:
        notes.append(
            "The records have no coordinates, so folds are random. If sites lie close together, "
            "the scores are higher than they would be in a new area."
        )
    elif settings.scheme == "blocks" or settings.holdout == "blocks":
        blocks = _usable_blocks(plane, present, sites, settings, seed)
    block_of = blocks.of_points() if blocks else sites
    groups = block_of if settings.scheme == "blocks" else sites
    spatial = blocks is not None and settings.scheme == "blocks"

    holdout = resolve_holdout(settings.holdout, present, spatial=spatial)
    outer_groups = {"blocks": block_of, "random": sites, "nested": groups}[holdout]
    part = deal(outer_groups, present, PARTS, derive_seed(seed, "holdout"))
    presences_in = np.bincount(part, present)
    # The part that comes closest to a fifth of the presences; with clusters, none may be close.
    closest = np.abs(presences_in - present.sum() / PARTS).argmin()
    if settings.holdout == "auto" and not 0.15 <= presences_in[closest] / present.sum() <= 0.25:
        holdout = "nested"

    def split(test: Bools, index: int) -> Split:
        rows = np.flatnonzero(~test)
        wanted = int(np.clip(present[rows].sum() // PRESENCES_PER_FOLD, 2, settings.folds))
        folds = deal(groups[rows], present[rows], wanted, derive_seed(seed, "folds", index))
        if not folds.any():
            raise InputError(
                "Presences and zeros lie in too few separate places to test a model. "
                "Add records from more sites, or use smaller blocks."
            )
        return Split(rows, folds, np.flatnonzero(test))

    if holdout == "nested":
        tests = [split(part == index, index) for index in range(part.max() + 1)]
        final = split(np.zeros(len(present), dtype=bool), PARTS)
    else:
        final = split(part == closest, 0)
        tests = [final]

    block_km = blocks.side / 1000 if blocks and blocks.plane.crs else None
    resolved = {"holdout": holdout, "scheme": "blocks" if spatial else "random"}
    plan = Plan(
        settings.model_copy(update=resolved | {"block_km": block_km}), tests, final, blocks, notes
    )
    notes.extend(_cautions(plan, present, located=plane is not None))
    return plan


def _cautions(plan: Plan, present: Bools, *, located: bool) -> list[str]:
    notes = []
    if plan.fold_count < plan.settings.folds:
        notes.append(
            f"{present.sum()} presences in these places cannot fill {plan.settings.folds} folds, "
            f"so tuning used {plan.fold_count}. The headline score still comes from records that "
            "no choice has seen."
        )
    tested = present[np.concatenate([split.test for split in plan.tests])]
    for noun, count in (("presences", tested.sum()), ("zeros", (~tested).sum())):
        if count < ENOUGH_TEST_ROWS / 2:
            notes.append(f"The scores rest on only {count} held-out {noun}, so they are uncertain.")
    if plan.blocks and (caution := block_caution(plan.blocks, present)):
        notes.append(caution)
    random_test = plan.settings.holdout == "random" or plan.blocks is None
    if located and random_test:
        notes.append(
            "The held-out records were picked at random, so they lie among the training records. "
            "Expect lower scores in a new area."
        )
    return notes


def _usable_blocks(
    plane: Plane, present: Bools, sites: Ints, settings: Validation, seed: int
) -> Blocks:
    x_shift, y_shift = np.random.default_rng(derive_seed(seed, "blocks")).random(2)
    shift = float(x_shift), float(y_shift)
    if settings.block_km is not None:
        if plane.crs is None:
            raise InputError(
                "A block size in km needs a CRS, and these data have none. "
                "Set the records' CRS (--crs), or leave the block size empty."
            )
        return Blocks(plane, round(settings.block_km * 1000, 6), shift)

    return fitting_blocks(plane, present, sites, settings.folds, shift)
