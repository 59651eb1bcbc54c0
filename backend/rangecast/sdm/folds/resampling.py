"""Each scheme's folds."""

from dataclasses import dataclass, field, replace

import numpy as np

from rangecast.arrays import Bools, Floats, Ints
from rangecast.errors import InputError
from rangecast.sdm.folds.dealing import deal
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.matching import nndm_radii
from rangecast.sdm.folds.neighbours import neighbour_folds
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.folds.tile_folds import balanced, tile_folds
from rangecast.sdm.samples.space import some_rows

MOST_LEFT_OUT = 2_000
_MOST_CLUSTERED, _STARTS = 5_000, 10
SITE_BY_SITE = ("leave_one_out", "nndm")


def in_folds(settings: Validation) -> str:
    """Leaving out one site at a time is for testing. Tuning uses the scheme's k-fold kin."""
    if settings.scheme == "leave_one_out":
        # A buffer around a random fifth of the sites would leave nothing.
        return "clusters" if settings.buffer_km else "random"
    return "knndm" if settings.scheme == "nndm" else settings.scheme


@dataclass(frozen=True)
class Resample:
    test: Ints
    excluded: Ints = field(default_factory=lambda: np.empty(0, int))
    """Rows that neither test nor train."""
    drawn: Ints | None = None
    """The training rows, where some repeat."""

    def training(self, rows: int) -> Ints:
        usable = np.ones(rows, dtype=bool)
        usable[self.test] = usable[self.excluded] = False
        return np.flatnonzero(usable) if self.drawn is None else self.drawn[usable[self.drawn]]


def resamples(layout: Layout, settings: Validation, folds: int, seed: int) -> list[Resample]:
    """At most `folds`, each with presences and zeros on both sides."""
    if settings.scheme == "bootstrap":
        found = _bootstrap(layout, folds, seed)
    else:
        forward = settings.scheme == "forward"
        fold = fold_labels(layout, settings, folds + forward, seed)
        found = [
            Resample(np.flatnonzero(fold == index), np.flatnonzero((fold > index) & forward))
            for index in range(forward, fold.max() + 1)
        ]
    return usable(layout, [buffered(layout, one, settings.buffer_km) for one in found])


def usable(layout: Layout, found: list[Resample]) -> list[Resample]:
    def mixed(rows: Ints) -> bool:
        return bool(0 < layout.present[rows].sum() < len(rows))

    return [one for one in found if mixed(one.test) and mixed(one.training(len(layout)))]


def buffered(layout: Layout, fold: Resample, km: float | None) -> Resample:
    """Measured from the test's records. Background lies everywhere, and would leave nothing."""
    records = fold.test[layout.is_record[fold.test]]
    if km is None or not len(records):
        return fold
    near = np.flatnonzero(layout.located.nearest(layout.located[records])[0] <= km)
    return replace(fold, excluded=np.union1d(fold.excluded, np.setdiff1d(near, fold.test)))


def fold_labels(layout: Layout, settings: Validation, folds: int, seed: int) -> Ints:
    scheme, present = in_folds(settings), layout.present
    fold = None
    if scheme == "blocks" and layout.tiles is not None:
        if settings.assignment == "neighbours":
            fold = neighbour_folds(layout, layout.tiles, folds)
        if fold is None:
            fold = tile_folds(layout.tiles, present, folds, settings.assignment, seed)
        fold = balanced(fold, layout.tiles, present, seed) if settings.balance else fold
    elif scheme == "group" and layout.groups is not None:
        fold = deal(layout.groups, present, folds, seed)
    elif scheme in ("time", "forward") and layout.times is not None:
        fold = _stretches(layout.times, present, folds)
    elif scheme == "clusters":
        # Standing in for single sites, clusters follow the presences, so that each has some.
        around = replace(layout, background=True) if settings.scheme != scheme else layout
        fold = _clusters(layout.located.points, around, folds, seed)
    elif scheme == "environment" and layout.environment is not None:
        values = layout.environment
        scaled = np.nan_to_num((values - np.nanmean(values, 0)) / (np.nanstd(values, 0) + 1e-30))
        fold = _by_site(_clusters(scaled, layout, folds, seed), layout.sites)
    elif scheme == "knndm" and (matched := layout.matched_folds(folds)) is not None:
        fold = matched[layout.owners()].astype(int)
    return _mended(deal(layout.sites, present, folds, seed) if fold is None else fold, present)


def _by_site(fold: Ints, sites: Ints) -> Ints:
    _, first, site = np.unique(sites, return_index=True, return_inverse=True)
    return np.asarray(fold[first][site])


def _mended(fold: Ints, present: Bools) -> Ints:
    """A fold that lacks a class joins the smaller of the folds numbered next to it."""
    while True:
        fold = np.unique(fold, return_inverse=True)[1]
        rows, found = np.bincount(fold), np.bincount(fold, present)
        lacking = np.flatnonzero((found == 0) | (found == rows))
        if not len(lacking) or len(rows) == 1:
            return fold
        neighbours = [other for other in (lacking[0] - 1, lacking[0] + 1) if 0 <= other < len(rows)]
        fold = np.where(fold == lacking[0], min(neighbours, key=lambda other: found[other]), fold)


def _stretches(times: Floats, present: Bools, folds: int) -> Ints:
    """Of about equally many presences, never cut within one date."""
    cuts = np.quantile(times[present], np.arange(1, folds) / folds, method="higher")
    distinct = np.unique(times[present])
    cuts = distinct[1:] if len(distinct) <= folds else np.unique(cuts)
    return np.searchsorted(cuts, times, "right")


def _clusters(values: Floats, layout: Layout, folds: int, seed: int) -> Ints:
    """k-means of the records, whose clusters the other rows then join."""
    from sklearn.cluster import KMeans

    records = np.unique(
        values[layout.anchors[some_rows(len(layout.anchors), _MOST_CLUSTERED)]], axis=0
    )
    means = KMeans(min(folds, len(records)), n_init=_STARTS, random_state=seed).fit(
        records.astype(float)
    )
    # Numbered along the first axis, so that a fold that must be merged joins a near one.
    place = np.argsort(np.argsort(means.cluster_centers_[:, 0]))
    return np.asarray(place[means.predict(values.astype(float))])


def _bootstrap(layout: Layout, count: int, seed: int) -> list[Resample]:
    site, random = np.unique(layout.sites, return_inverse=True)[1], np.random.default_rng(seed)
    occupied, found = np.bincount(site, layout.present) > 0, []
    for _ in range(count):
        strata = (np.flatnonzero(occupied), np.flatnonzero(~occupied))
        drawn = np.concatenate([random.choice(sites, len(sites)) for sites in strata if len(sites)])
        times = np.bincount(drawn, minlength=len(occupied))[site]
        found.append(Resample(np.flatnonzero(times == 0), drawn=np.arange(len(site)).repeat(times)))
    return found


def each_site(layout: Layout, settings: Validation, seed: int) -> tuple[Ints, list[Resample]]:
    """Each row's anchor, and a fold for each anchor, which takes its share of any background."""
    anchors = layout.anchors
    if len(anchors) > MOST_LEFT_OUT:
        raise InputError(
            f"Leaving out each of {len(anchors):,} sites needs as many fits, and the limit is "
            f"{MOST_LEFT_OUT:,}. Use kNNDM or random folds (--scheme)."
        )
    radii = np.full(
        len(anchors), np.nextafter(settings.buffer_km, np.inf) if settings.buffer_km else 0
    )
    if settings.scheme == "nndm" and layout.targets is not None:
        radii = np.maximum(radii, nndm_radii(layout.located[anchors], layout.targets) * (1 - 1e-9))
    if radii.any():
        owner = layout.owners()
    else:
        site = np.unique(layout.sites, return_inverse=True)[1]
        of_site = np.random.default_rng(seed).permutation(site.max() + 1) % len(anchors)
        of_site[site[anchors]] = np.arange(len(anchors))
        owner = of_site[site]
    folds = []
    for index, (anchor, radius) in enumerate(zip(anchors, radii, strict=True)):
        near = (
            layout.located[anchor : anchor + 1].to_all(layout.located)[0] < radius
            if radius
            else False
        )
        folds.append(
            Resample(np.flatnonzero(owner == index), np.flatnonzero(near & (owner != index)))
        )
    return owner, folds
