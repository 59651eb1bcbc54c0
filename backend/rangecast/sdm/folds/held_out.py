"""The rows that are held out: one part, outer folds, or each site in turn."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from rangecast.errors import InputError
from rangecast.sdm.folds.dealing import deal
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.resampling import (
    Resample,
    buffered,
    each_site,
    fold_labels,
    resamples,
    usable,
)
from rangecast.sdm.folds.settings import SCHEMES, Validation
from rangecast.sdm.seeds import derive_seed

_CONTRAST_FOLDS = 5


def too_few_places(settings: Validation) -> InputError:
    return InputError(
        "Presences and zeros lie in too few separate places, groups or times to test a model by "
        f"“{SCHEMES[settings.scheme].label}”. Add records, use smaller blocks or a smaller buffer, "
        "or choose another scheme (--scheme)."
    )


def hold_outs(layout: Layout, settings: Validation, holdout: str, seed: int) -> list[Resample]:
    groups = layout.tiles if holdout == "blocks" and layout.tiles is not None else layout.sites
    fraction, found = Fraction(settings.test_share).limit_denominator(20), []
    for repeat in range(settings.repeats):
        part = deal(
            groups,
            layout.present,
            fraction.denominator,
            derive_seed(seed, "holdout", *[repeat] * bool(repeat)),
        )
        shares = np.bincount(part, layout.present) / layout.present.sum()
        count = max(1, round(settings.test_share * len(shares)))
        # The parts that come closest to their share of the presences.
        closest = np.argsort(np.abs(shares - settings.test_share / count), kind="stable")[:count]
        found.append(
            buffered(layout, Resample(np.flatnonzero(np.isin(part, closest))), settings.buffer_km)
        )
    return usable(layout, found)


def outer_folds(layout: Layout, settings: Validation, seed: int) -> list[Resample]:
    seeds = (derive_seed(seed, "holdout", *[one] * bool(one)) for one in range(settings.repeats))
    found = [
        fold for one in seeds for fold in resamples(layout, settings, settings.test_folds, one)
    ]
    # A scheme that draws nothing gives the same folds each time.
    return list({fold.test.tobytes(): fold for fold in found}.values())


def left_out(
    layout: Layout, settings: Validation, seed: int
) -> list[tuple[Resample, list[Resample]]]:
    """Tuning for every site would take too long, so sites in one outer fold share a tuning."""
    owner, folds = each_site(layout, settings, derive_seed(seed, "sites"))
    for fold in folds:
        if len(np.unique(layout.present[fold.training(len(layout))])) < 2:
            raise too_few_places(settings)
    part = fold_labels(
        replace(layout, sites=owner), settings, settings.test_folds, derive_seed(seed, "holdout")
    )
    part_of = part[layout.anchors]
    return [
        (
            buffered(layout, Resample(np.flatnonzero(part_of[owner] == index)), settings.buffer_km),
            [folds[site] for site in np.flatnonzero(part_of == index)],
        )
        for index in np.unique(part_of)
    ]


def contrasting_folds(
    layout: Layout, settings: Validation, seed: int
) -> tuple[list[Resample], list[Resample]] | None:
    if layout.tiles is None:
        return None
    random, spatial = (
        resamples(layout, one, _CONTRAST_FOLDS, derive_seed(seed, "holdout"))
        for one in (
            Validation(scheme="random"),
            settings if settings.scheme in ("blocks", "clusters") else Validation(),
        )
    )
    return (random, spatial) if random and spatial else None
