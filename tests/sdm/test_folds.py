import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pyproj import Geod

from rangecast.geo.crs import WGS84
from rangecast.sdm.folds.blocks import Blocks, Plane
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.matching import knndm_folds
from rangecast.sdm.folds.plan import plan_validation
from rangecast.sdm.folds.resampling import resamples
from rangecast.sdm.folds.settings import ASSIGNMENTS, SHAPES, Validation
from rangecast.sdm.folds.tile_folds import balanced, tile_folds
from rangecast.sdm.samples.space import Space

places = st.tuples(st.sampled_from([-60.0, 20.0, 179.5]), st.sampled_from([-45.0, 0.0, 78.0]))


def survey(presences, seed=0, centre=(20, 0), zeros=600):
    """Presences clustered among zeros."""
    random = np.random.default_rng(seed)
    offsets = np.vstack([random.normal(1, 0.6, (presences, 2)), random.uniform(-4, 4, (zeros, 2))])
    lon, lat = (offsets + centre).T
    return np.arange(len(lon)) < presences, (lon + 180) % 360 - 180, lat


def imbalance(fold, present):
    """The sum over folds of the squared distance from their prevalence to the whole's."""
    rows = np.bincount(fold)
    return float(
        ((np.bincount(fold, present)[rows > 0] / rows[rows > 0] - present.mean()) ** 2).sum()
    )


def plan_for(present, lon, lat, seed=0, sites=None, **settings):
    sites = np.arange(len(present)) if sites is None else sites
    layout = Layout(present, sites, space=Space.of(lon, lat, WGS84))
    return plan_validation(layout, Plane.of(lon, lat, WGS84), Validation(**settings), seed)


@given(st.integers(5, 300), st.integers(0, 999), places)
def test_every_split_keeps_blocks_whole_and_both_classes_on_each_side(presences, seed, centre):
    present, lon, lat = survey(presences, seed, centre)
    plan = plan_for(present, lon, lat, seed)
    block = plan.blocks.of_points()
    assert sorted(np.concatenate([split.test for split in plan.tests])) == list(range(len(present)))
    for split in plan.tests:
        assert not set(block[split.training]) & set(block[split.test])
        assert len(split.training) + len(split.test) == len(present)
        assert set(present[split.test]) == {True, False}
        tested = np.concatenate([fold.test for fold in split.folds])
        assert sorted(tested) == list(range(len(split.training)))
        for fold in split.folds:
            test, training = split.training[fold.test], split.training[fold.training(len(tested))]
            assert not set(block[test]) & set(block[training])
            assert set(present[test]) == {True, False}


@given(places, st.sampled_from(list(SHAPES)))
def test_blocks_have_their_size_in_metres_anywhere_and_hold_their_points(centre, shape):
    _, lon, lat = survey(50, centre=centre)
    blocks = Blocks(Plane.of(lon, lat, WGS84), 50_000, (0.3, 0.6), shape)
    # A hexagon of that width between its flat sides has six sides of width / √3.
    known = (
        (50_000**2, 200_000) if shape == "square" else (50_000**2 * 3**0.5 / 2, 100_000 * 3**0.5)
    )
    for ring, x, y in list(zip(blocks.outlines(blocks.of_points()), lon, lat, strict=True))[::30]:
        area, perimeter = Geod(ellps="WGS84").polygon_area_perimeter(*ring.T)
        assert (abs(area), perimeter) == pytest.approx(known, rel=0.002)
        assert np.ptp(ring[:, 0]) < 10
        assert shapely.intersects_xy(
            shapely.Polygon(ring).buffer(1e-3), x + np.array([-360, 0, 360]), y
        ).any()


def test_the_hold_out_follows_the_number_of_presences():
    few, many = plan_for(*survey(300)), plan_for(*(data := survey(600)))
    assert (few.settings.holdout, many.settings.holdout) == ("nested", "blocks")
    present, split = data[0], many.final
    assert present[split.test].sum() == pytest.approx(120, abs=10)
    assert many.fold_count == 10
    assert min(present[split.training[fold.test]].sum() for fold in split.folds) > 30


def test_few_presences_get_fewer_folds_and_a_note():
    plan = plan_for(*survey(12))
    assert (plan.fold_count, len(plan.tests)) == (4, 5)
    assert "cannot fill 10 folds, so tuning used 4" in plan.notes[0]


def test_a_random_hold_out_is_stratified_and_keeps_repeat_visits_together():
    present, lon, lat = (np.repeat(values, 2) for values in survey(100))
    sites = np.repeat(np.arange(700), 2)
    split = plan_for(present, lon, lat, sites=sites, holdout="random").final
    assert (present[split.test].sum(), len(split.test)) == (40, 280)
    assert not set(sites[split.test]) & set(sites[split.training])


def test_clusters_get_fewer_folds_and_a_caution_before_small_blocks():
    present, lon, lat = survey(200)
    corners = np.repeat([[17, -3], [17, 3], [23, -3], [23, 3]], 50, axis=0)
    lon[present], lat[present] = np.random.default_rng(0).normal(corners, 0.05).T
    plan = plan_for(present, lon, lat)
    assert plan.settings.block_km >= 60
    assert plan.fold_count < 10
    assert "a few clusters" in " ".join(plan.notes)


def test_few_zeros_count_like_few_presences():
    plan = plan_for(*survey(950, zeros=40))
    assert plan.settings.holdout == "nested"
    assert "only 40 held-out zeros" in " ".join(plan.notes)


def everything_known(seed):
    present, lon, lat = survey(80, seed, zeros=200)
    random = np.random.default_rng(seed)
    return Layout(
        present,
        np.arange(280),
        space=Space.of(lon, lat, WGS84),
        tiles=Blocks(Plane.of(lon, lat, WGS84), 60_000, (0.5, 0.5)).of_points(),
        groups=random.integers(12, size=280),
        times=random.integers(2000, 2020, 280).astype(float),
        environment=random.normal(size=(280, 3)),
        targets=Space.of(*random.uniform((10, -10), (30, 10), (300, 2)).T, WGS84),
    )


@pytest.mark.parametrize(
    "scheme", ["blocks", "clusters", "knndm", "environment", "group", "time", "random"]
)
@settings(max_examples=8)
@given(seed=st.integers(0, 999))
def test_folds_partition_the_rows(scheme, seed):
    layout = everything_known(seed)
    asked = Validation(scheme=scheme, group_column="g" if scheme == "group" else None)
    folds = resamples(layout, asked, 4, seed)
    assume(folds)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(280))
    together = {"blocks": layout.tiles, "group": layout.groups, "time": layout.times}
    for fold in folds:
        assert sorted([*fold.test, *fold.training(280)]) == list(range(280))
        unit = together.get(scheme, layout.sites)
        assert not set(unit[fold.test]) & set(unit[fold.training(280)])


@pytest.mark.parametrize("asked", [{"holdout": "blocks"}, {"repeats": 2}])
def test_a_setting_that_would_undo_folds_by_time_is_refused(asked):
    with pytest.raises(ValueError, match="scheme forward"):
        Validation(scheme="forward", **asked)


def test_forward_folds_train_on_the_past_alone():
    layout = everything_known(0)
    folds = resamples(layout, Validation(scheme="forward"), 4, 0)
    assert len(folds) == 4
    for fold in folds:
        assert layout.times[fold.training(280)].max() < layout.times[fold.test].min()


def test_a_bootstrap_tests_on_the_third_that_it_did_not_draw():
    folds = resamples(everything_known(0), Validation(scheme="bootstrap"), 20, 0)
    assert np.mean([len(fold.test) for fold in folds]) == pytest.approx(280 / np.e, rel=0.05)
    for fold in folds:
        assert len(fold.training(280)) == 280
        assert not set(fold.test) & set(fold.training(280))


def test_leaving_one_out_tests_each_site_once_on_a_fit_to_all_the_others():
    plan = plan_for(*survey(20, zeros=30), scheme="leave_one_out")
    folds = [fold for split in plan.tests for fold in split.refits]
    assert sorted(fold.test.tolist() for fold in folds) == [[row] for row in range(50)]
    assert {len(fold.training(50)) for fold in folds} == {49}


def test_repeats_draw_other_folds_and_test_every_row_each_time():
    plan = plan_for(*survey(60), repeats=3)
    assert len(plan.tests) == 15
    assert set(np.bincount(np.concatenate([split.test for split in plan.tests]))) == {3}


@settings(max_examples=12)
@given(places, st.integers(0, 999), st.floats(2, 15), st.sampled_from(["blocks", "leave_one_out"]))
def test_a_buffer_excludes_exactly_the_rows_within_its_distance(centre, seed, km, scheme):
    present, lon, lat = survey(40, seed, centre, zeros=80)
    plan = plan_for(present, lon, lat, seed, scheme=scheme, buffer_km=km, folds=2)
    a, b = np.indices((120, 120))
    metres = Geod(ellps="WGS84").inv(lon[a], lat[a], lon[b], lat[b])[2]
    for split in plan.tests:
        sides = [(one.test, one.training(120)) for one in split.refits]
        for test, training in [*sides, (split.test, split.training)]:
            nearest = metres[test].min(axis=0)
            assert nearest[training].min() >= 1000 * km - 1
            assert set(np.flatnonzero(nearest > 1000 * km + 1)) <= set(training)


@given(st.integers(0, 999), st.integers(2, 8), st.sampled_from(list(ASSIGNMENTS)))
def test_balancing_keeps_each_folds_number_of_tiles_and_never_worsens(seed, folds, assignment):
    layout = everything_known(seed)
    before = tile_folds(layout.tiles, layout.present, folds, assignment, seed)
    after = balanced(before, layout.tiles, layout.present, seed)
    first = np.unique(layout.tiles, return_index=True)[1]
    assert np.bincount(after[first]).tolist() == np.bincount(before[first]).tolist()
    assert len(set(zip(layout.tiles, after, strict=True))) == len(first)
    assert imbalance(after, layout.present) <= imbalance(before, layout.present)
    if assignment == "horizontal":
        assert imbalance(after, layout.present) < imbalance(before, layout.present) / 4


@pytest.mark.parametrize(
    ("assignment", "known"),
    [
        ("horizontal", lambda x, y: y // 2),
        ("vertical", lambda x, y: x // 2),
        ("horizontal_alternating", lambda x, y: y % 3),
        ("vertical_alternating", lambda x, y: x % 3),
    ],
)
def test_bands_lie_as_they_are_named(assignment, known):
    x, y = np.indices((6, 6)).reshape(2, -1)
    tiles = Blocks(Plane(x * 1.0, y * 1.0), 1, (0.5, 0.5)).of_points()
    assert tile_folds(tiles, x > 2, 3, assignment, 0).tolist() == known(x, y).tolist()


def sightings(clustered, seed, zeros=2000, **settings):
    """A plan for 300 sightings, in ten clusters or anywhere, and each one's cluster."""
    random = np.random.default_rng(seed)
    cluster = np.arange(300) % 10
    centres = np.column_stack([np.arange(10) % 5 * 4 - 8, np.arange(10) // 5 * 10 - 5])
    seen = centres[cluster] + random.normal(0, 0.3, (300, 2))
    lon, lat = np.vstack([seen[: 300 * clustered], random.uniform(-10, 10, (zeros, 2))]).T
    rows = np.arange(len(lon))
    layout = Layout(rows < 300, rows, background=True, space=Space.of(lon, lat, WGS84))
    asked = Validation(block_km=100, **settings)
    return plan_validation(layout, Plane.of(lon, lat, WGS84), asked, seed), cluster


@pytest.mark.parametrize("seed", range(3))
def test_clusters_of_sightings_are_held_out_whole_by_default(seed):
    def split_clusters(plan, cluster):
        tested = [set(cluster[one.test[one.test < 300]]) for one in plan.tests]
        trained = [set(cluster[one.training[one.training < 300]]) for one in plan.tests]
        return set().union(*map(set.intersection, tested, trained))

    plan, cluster = sightings(True, seed)
    assert (plan.settings.assignment, len(plan.tests)) == ("neighbours", 5)
    assert not split_clusters(plan, cluster)
    for split in plan.tests:
        assert not set(plan.block_of[split.test]) & set(plan.block_of[split.training])
    assert len(split_clusters(*sightings(True, seed, assignment="even", holdout="nested"))) > 5
    assert sightings(False, seed)[0].settings.assignment == "even"
    assert sightings(True, seed, zeros=100)[0].settings.assignment == "even"


@pytest.mark.parametrize("clustered", [True, False])
def test_knndm_searches_all_the_rows_once_and_says_when_it_finds_nothing(monkeypatch, clustered):
    searched = []

    def counting(points, targets, folds):
        searched.append((len(points), folds))
        return knndm_folds(points, targets, folds)

    monkeypatch.setattr("rangecast.sdm.folds.layout.knndm_folds", counting)
    random = np.random.default_rng(0)
    lon, lat = np.meshgrid(np.linspace(16, 24, 12), np.linspace(-4, 4, 12))
    places = np.array([lon.ravel(), lat.ravel()])
    if clustered:
        places = random.normal(random.permutation(places, axis=1)[:, :12].repeat(12, axis=1), 0.05)
    targets = Space.of(*random.uniform((16, -4), (24, 4), (300, 2)).T, WGS84)
    layout = Layout(
        np.arange(144) % 2 == 0, np.arange(144), space=Space.of(*places, WGS84), targets=targets
    )
    asked = Validation(scheme="knndm", repeats=2)
    plan = plan_validation(layout, Plane.of(*places, WGS84), asked, 0)
    assert searched.count((144, asked.test_folds)) == 1
    assert ("found no clusters" in " ".join(plan.notes)) != clustered
