"""Which rows tune a model and which are kept aside to score it."""

from dataclasses import dataclass, field, replace

import numpy as np

from rangecast.arrays import Bools, Ints
from rangecast.errors import InputError
from rangecast.sdm.folds.block_size import block_caution, chosen_blocks
from rangecast.sdm.folds.blocks import Blocks, Plane
from rangecast.sdm.folds.held_out import (
    contrasting_folds,
    hold_outs,
    left_out,
    outer_folds,
    too_few_places,
)
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.neighbours import needs_neighbours
from rangecast.sdm.folds.resampling import SITE_BY_SITE, Resample, fold_labels, resamples
from rangecast.sdm.folds.settings import UNASKED, Validation
from rangecast.sdm.seeds import derive_seed

# Below about 100 test rows of either class, one split's AUC depends mostly on the seed.
ENOUGH_TEST_ROWS = 90
# With fewer, its interval is too wide to tell a good model from chance.
ENOUGH_TEST_BLOCKS = 20
PRESENCES_PER_FOLD = 3
SPATIAL = ("blocks", "clusters", "knndm", "nndm")


@dataclass(frozen=True)
class Split:
    """Rows to train on, their tuning folds, and the rows that will score the result."""

    training: Ints
    folds: list[Resample]
    """Of the training rows, by their place among them."""
    test: Ints
    refits: list[Resample] = field(default_factory=list)
    """If there are any, each predicts its own few of the test rows, with this split's choices."""


@dataclass(frozen=True)
class Plan:
    settings: Validation
    """As resolved: asking for these again gives the same plan."""
    layout: Layout
    tests: list[Split]
    final: Split
    """The split whose tuning decides the mapped model."""
    blocks: Blocks | None
    """Wherever there are coordinates, whatever the scheme: intervals resample them."""
    block_reason: str | None
    contrast: tuple[list[Resample], list[Resample]] | None
    """Random folds and spatial ones, of all rows."""
    tuned: bool
    notes: list[str] = field(default_factory=list)

    @property
    def fold_count(self) -> int:
        return len(self.final.folds)

    def covering_folds(self) -> list[tuple[Ints, Ints]]:
        """The training and test rows of folds that between them test most rows."""
        if self.settings.holdout == "nested":
            return [
                (split.training, split.test) for split in self.tests[: self.settings.test_folds]
            ]
        rows = self.final.training
        return [(rows[fold.training(len(rows))], rows[fold.test]) for fold in self.final.folds]

    @property
    def units(self) -> Ints:
        """What is resampled as one: blocks, or else groups or sites."""
        layout = self.layout
        return next(one for one in (layout.tiles, layout.groups, layout.sites) if one is not None)

    @property
    def block_of(self) -> Ints | None:
        return self.layout.tiles


def resolve_holdout(settings: Validation, present: Bools, *, located: bool) -> str:
    if settings.holdout != "auto":
        return settings.holdout
    plain = settings.scheme in ("blocks", "random") and settings.assignment in ("auto", "even")
    enough = min(present.sum(), (~present).sum()) * settings.test_share >= ENOUGH_TEST_ROWS
    if not (plain and enough) or settings.balance or settings.repeats > 1:
        return "nested"
    return "blocks" if located and settings.scheme == "blocks" else "random"


def plan_validation(
    layout: Layout, plane: Plane | None, asked: Validation, seed: int, *, tuned: bool = True
) -> Plan:
    settings, notes, blocks, reason = asked, [], None, None
    if plane is None:
        settings = _without_coordinates(asked)
        notes += [
            "The records have no coordinates, so folds are random. If sites lie close together, "
            "the scores are higher than they would be in a new area."
        ] * (settings.scheme == "random")
    else:
        if plane.crs is None and (asked.block_km or asked.buffer_km):
            raise InputError(
                "A size in km needs a CRS, and these data have none. Set the records' CRS (--crs), "
                "or leave the block size and the buffer empty."
            )
        blocks, reason = chosen_blocks(plane, layout, asked, seed)
        layout = replace(layout, tiles=(tiles := blocks.of_points()))
        settings = _assigned(layout, tiles, asked)

    holdout = resolve_holdout(settings, layout.present, located=plane is not None)
    single = [] if holdout == "nested" else hold_outs(layout, settings, holdout, seed)
    if asked.holdout == "auto" and single:
        # With clusters, no part may come close to the share.
        share = layout.present[single[0].test].sum() / layout.present.sum()
        tested = single[0].test[layout.is_record[single[0].test]]
        units = layout.sites if layout.tiles is None or holdout != "blocks" else layout.tiles
        few = len(np.unique(units[tested])) < ENOUGH_TEST_BLOCKS
        holdout = "nested" if few or abs(share / settings.test_share - 1) > 0.25 else holdout

    inner_folds = settings.inner_folds(tuned=tuned)

    def split(outer: Resample, index: int) -> Split:
        rows = outer.training(len(layout))
        inner = layout.take(rows)
        if not 0 < inner.present.sum() < len(inner):
            raise too_few_places(settings)
        wanted = int(np.clip(inner.present.sum() // PRESENCES_PER_FOLD, 2, inner_folds))
        folds = resamples(inner, settings, wanted, derive_seed(seed, "folds", index))
        if len(folds) < 2 and settings.scheme != "random":
            # Tuning only chooses; it is the outer test that must keep the scheme's distance.
            notes.append(
                "Some training rows could not be divided by the scheme, so they were tuned on "
                "random folds."
            )
            folds = resamples(
                inner, Validation(scheme="random"), wanted, derive_seed(seed, "folds", index)
            )
        if len(folds) < 2:
            raise too_few_places(settings)
        return Split(rows, folds, outer.test)

    if settings.scheme in SITE_BY_SITE:
        tests = [
            replace(split(outer, i), refits=own)
            for i, (outer, own) in enumerate(left_out(layout, settings, seed))
        ]
    else:
        outer = single if holdout != "nested" else outer_folds(layout, settings, seed)
        tests = [split(one, index) for index, one in enumerate(outer)]
    if not tests:
        raise too_few_places(settings)
    whole = holdout == "nested" or len(tests) > 1
    final = split(Resample(np.empty(0, int)), 1000) if whole else tests[0]

    block_km = blocks.side / 1000 if blocks and blocks.plane.crs else None
    settings = settings.model_copy(update={"holdout": holdout, "block_km": block_km})
    contrast = contrasting_folds(layout, settings, seed)
    plan = Plan(settings, layout, tests, final, blocks, reason, contrast, tuned)
    return replace(plan, notes=list(dict.fromkeys(notes + _cautions(plan))))


def _assigned(layout: Layout, tiles: Ints, asked: Validation) -> Validation:
    """A user who asks for one hold-out, a buffer or a balance has chosen another kind of test."""
    if asked.scheme != "blocks" or asked.assignment != "auto":
        return asked
    free = asked.holdout in ("auto", "nested") and not (asked.buffer_km or asked.balance)
    clustered = free and needs_neighbours(
        layout, tiles, fold_labels(layout, asked, asked.test_folds, 0)
    )
    return asked.model_copy(update={"assignment": "neighbours" if clustered else "even"})


def _without_coordinates(asked: Validation) -> Validation:
    tiled = (
        asked.holdout == "blocks"
        or asked.block_km
        or asked.assignment not in UNASKED
        or asked.balance
    )
    if tiled or asked.buffer_km or asked.scheme in SPATIAL[1:]:
        raise InputError(
            "Blocks, buffers and spatial folds need coordinates, and the records have none. Choose "
            "another hold-out (--holdout) or scheme (--scheme), or add coordinate columns."
        )
    return asked.model_copy(update={"scheme": "random"}) if asked.scheme == "blocks" else asked


def _cautions(plan: Plan) -> list[str]:
    settings, present, notes = plan.settings, plan.layout.present, []
    if plan.tuned and plan.fold_count < (wanted := settings.inner_folds(tuned=True)):
        notes.append(
            f"{present.sum()} presences in these places cannot fill {wanted} folds, "
            f"so tuning used {plan.fold_count}. The headline score still comes from records that "
            "no choice has seen."
        )
    if settings.holdout == "nested" and len(plan.tests) < settings.test_folds:
        notes.append(
            f"Only {len(plan.tests)} outer folds, not {settings.test_folds}, could have presences "
            "and zeros on both sides."
        )
    tested = present[np.unique(np.concatenate([split.test for split in plan.tests]))]
    for noun, count in (("presences", tested.sum()), ("zeros", (~tested).sum())):
        if count < ENOUGH_TEST_ROWS / 2:
            notes.append(f"The scores rest on only {count} held-out {noun}, so they are uncertain.")
    matching = settings.scheme == "knndm" and plan.layout.targets
    if matching and plan.layout.matched_folds(settings.test_folds) is None:
        notes.append("kNNDM found no clusters that resemble the map, so its folds are random.")
    by_blocks = settings.scheme == "blocks" or settings.holdout == "blocks"
    if (
        by_blocks
        and settings.assignment != "neighbours"
        and plan.blocks
        and (caution := block_caution(plan.blocks, present))
    ):
        notes.append(caution)
    among = settings.holdout == "random" or (
        settings.holdout == "nested" and settings.scheme in ("random", "leave_one_out", "bootstrap")
    )
    if plan.blocks and among and not settings.buffer_km:
        notes.append(
            "The held-out records were picked at random, so they lie among the training records. "
            "Expect lower scores in a new area."
        )
    return notes
