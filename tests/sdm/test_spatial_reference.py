import json

import numpy as np
import pandas as pd
import pytest

from rangecast.sdm.folds.matching import knndm_folds, mismatch, nndm_radii, to_other_folds
from rangecast.sdm.samples.space import Space
from rangecast.sdm.spatial.autocorrelation import (
    Pairs,
    autocorrelation_range,
    correlogram,
    fit_variogram,
)


def space_of(table):
    return Space(table[["x", "y"]].to_numpy(float))


def pairs_of(points, classes):
    return Pairs.of(space_of(points), np.append(0.0, classes["upper_m"]))


@pytest.mark.parametrize("weights", ["binary", "row"])
def test_morans_i_equals_spdeps(shared, weights):
    points = pd.read_csv(shared / "reference/moran/points.csv")
    known = pd.read_csv(shared / "reference/moran/correlogram.csv")
    known = known[known["weights"] == weights]
    pairs = pairs_of(points, known)
    found = correlogram(pairs, points["residual"].to_numpy(), by_row=weights == "row")
    assert pairs.counts.tolist() == known["pairs"].tolist()
    assert np.array([(one.i, one.expected, one.variance, one.p) for one in found]) == pytest.approx(
        known[["moran_i", "expected", "variance", "p_two_sided"]].to_numpy(), rel=1e-6
    )


@pytest.mark.parametrize("variable", ["occ", "residual", "bio_5"])
def test_the_variogram_equals_gstats_and_its_range_is_near_automaps(shared, variable):
    folder = shared / "reference/moran"
    points, known = pd.read_csv(folder / "points.csv"), pd.read_csv(folder / "variogram.csv")
    known, values = known[known["variable"] == variable], points[variable].to_numpy(float)
    assert pairs_of(points, known).semivariance(values) == pytest.approx(
        known["semivariance"].tolist()
    )
    fitted = json.loads((folder / "variogram_range.json").read_text())[variable]
    reach = fit_variogram(Pairs.of(space_of(points)), values).practical_range
    assert 0.5 < reach / fitted["distance_at_95_percent_of_partial_sill_m"] < 2


def test_the_range_of_a_simulated_field_is_found_and_noise_has_none():
    random = np.random.default_rng(1)
    space = Space(random.uniform(0, 1000, (700, 2)))
    # An exponential covariance falls to 5% at three times its scale.
    fields = np.linalg.cholesky(np.exp(-space.to_all(space) / 50)) @ random.normal(size=(700, 9))
    assert autocorrelation_range(space, fields) == pytest.approx(150, rel=0.35)
    assert autocorrelation_range(space, random.normal(size=(700, 9))) == 0


def test_distance_matching_agrees_with_cast(shared):
    folder = shared / "reference/nndm"
    points, targets = (
        space_of(pd.read_csv(folder / f"{name}_points.csv")) for name in ("train", "prediction")
    )
    known, rows = (
        json.loads((folder / "expected.json").read_text()),
        pd.read_csv(folder / "train_expected.csv"),
    )
    wanted = targets.nearest(points)[0]
    assert wanted == pytest.approx(
        pd.read_csv(folder / "prediction_expected.csv").iloc[:, 0].tolist()
    )
    interleaved = to_other_folds(points, rows["interleaved_fold"].to_numpy())
    assert interleaved == pytest.approx(rows["interleaved_distance"].tolist())
    assert mismatch(interleaved, wanted) == pytest.approx(known["w_interleaved"])
    assert mismatch(nndm_radii(points, targets), wanted) == pytest.approx(known["w_nndm"], rel=0.05)
    folds = knndm_folds(points, targets, rows["cast_knndm_fold"].nunique())
    assert mismatch(to_other_folds(points, folds), wanted) <= 1.1 * known["cast_knndm"]["w"]


def test_points_that_are_spread_evenly_need_no_clusters():
    points, targets = (Space(np.random.default_rng(seed).random((300, 2))) for seed in (1, 2))
    assert knndm_folds(points, targets, 5) is None
