import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from rangecast.geo.crs import WGS84
from rangecast.sdm.folds.blocks import Blocks, Plane
from rangecast.sdm.folds.plan import Validation, plan_validation

places = st.tuples(st.sampled_from([-60.0, 20.0, 179.5]), st.sampled_from([-45.0, 0.0, 78.0]))


def survey(presences, seed=0, centre=(20, 0), zeros=600):
    """Presences clustered among zeros."""
    random = np.random.default_rng(seed)
    offsets = np.vstack([random.normal(1, 0.6, (presences, 2)), random.uniform(-4, 4, (zeros, 2))])
    lon, lat = (offsets + centre).T
    return np.arange(len(lon)) < presences, (lon + 180) % 360 - 180, lat


def plan_for(present, lon, lat, seed=0, sites=None, **settings):
    sites = np.arange(len(present)) if sites is None else sites
    return plan_validation(present, sites, Plane.of(lon, lat, WGS84), Validation(**settings), seed)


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
        assert len(set(zip(block[split.training], split.folds, strict=True))) == len(
            set(block[split.training])
        )
        for fold in range(split.folds.max() + 1):
            assert set(present[split.training][split.folds == fold]) == {True, False}


@given(places)
def test_blocks_have_their_size_in_metres_anywhere(centre):
    _, lon, lat = survey(50, centre=centre)
    blocks = Blocks(Plane.of(lon, lat, WGS84), 50_000, (0.3, 0.6))
    for ring in blocks.outlines(np.unique(blocks.of_points()))[::9]:
        area, perimeter = Geod(ellps="WGS84").polygon_area_perimeter(*ring.T)
        assert (abs(area), perimeter) == pytest.approx((50_000**2, 200_000), rel=0.002)
        assert np.ptp(ring[:, 0]) < 10


def test_the_hold_out_follows_the_number_of_presences():
    few, many = plan_for(*survey(300)), plan_for(*(data := survey(600)))
    assert (few.settings.holdout, many.settings.holdout) == ("nested", "blocks")
    present, split = data[0], many.final
    assert present[split.test].sum() == pytest.approx(120, abs=10)
    assert many.fold_count == 10
    assert np.bincount(split.folds, present[split.training]).min() > 30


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
