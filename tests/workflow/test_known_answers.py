"""The whole pipeline on species whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from devtools.small_files import write_raster
from rangecast.intake.example import simulate_layers, true_suitability
from tests.support.rasters import read_raster, sample_raster
from tests.support.species import SIDE, km2_of, records_in, smooth
from tests.support.specs import QUICK


def landscape(folder, count=3):
    return [write_raster(folder / f"climate{i}.tif", smooth(i)) for i in range(count)]


@pytest.mark.parametrize("surveyed", [True, False])
def test_pure_noise_scores_about_one_half(run, tmp_path, surveyed):
    random, layers = np.random.default_rng(5), landscape(tmp_path, 6)
    cells = random.choice(SIDE**2, 800 if surveyed else 400, replace=False)
    columns = {"presence": random.integers(0, 2, 800)} if surveyed else {}
    path = records_in(tmp_path / "noise.csv", cells, **columns)
    summary, _ = run(path, layers, records={"zeros": "absence" if surveyed else None})
    # Three standard errors of an AUC from 400 presences.
    assert summary.performance.auc == pytest.approx(0.5, abs=0.06)
    assert abs(summary.performance.tss) < 0.1
    assert "Do not rely" in summary.headline


@pytest.mark.parametrize(("name", "presences"), [("habitat", 60), ("wetness", 60), ("habitat", 12)])
def test_a_species_of_a_habitat_covering_3_percent_is_found(run, tmp_path, name, presences):
    patches = smooth(9, 1.5)
    habitat = patches > np.quantile(patches, 0.97)
    # As one class among others, and as a 0/1 layer that a near-zero-variance filter would drop.
    values = np.where(habitat, 3, 1 + (smooth(8) > 0) * 4) if name == "habitat" else habitat
    layers = [*landscape(tmp_path), write_raster(tmp_path / f"{name}.tif", values.astype("uint8"))]
    cells = np.random.default_rng(1).choice(np.flatnonzero(habitat), presences, replace=False)
    summary, out = run(records_in(tmp_path / "bog.csv", cells), layers)
    suitable = read_raster(out / "range.tif") == 1
    assert summary.performance.auc > 0.95
    assert summary.predictors[0].name == name
    assert suitable[habitat].mean() > 0.85
    assert suitable[~habitat].mean() < 0.01


def test_the_examples_truth_is_recovered(run, example):
    summary, out = run(*example)
    truth, mapped = true_suitability(simulate_layers()), read_raster(out / "suitability.tif")
    land = ~np.isnan(truth)
    np.testing.assert_array_equal(np.isnan(mapped), ~land)
    # A perfect model of presences against background gives density / (density + 1).
    density = truth[land] / truth[land].mean()
    assert np.corrcoef(density / (density + 1), mapped[land])[0, 1] > 0.95
    importance = {predictor.name: predictor.importance for predictor in summary.predictors}
    assert importance["soil_ph"] < 0.005 < importance["rainfall"]
    assert summary.output == "relative suitability"


def test_five_presences_still_get_a_held_out_score(run, tmp_path):
    warmest = np.argsort(smooth(0).ravel())[-400::80]
    summary, out = run(records_in(tmp_path / "few.csv", warmest), landscape(tmp_path, 1))
    assert summary.performance.test_presences == 5
    assert summary.performance.auc > 0.8
    assert "only 5 held-out presences" in " ".join(summary.warnings)
    assert np.ptp(read_raster(out / "suitability.tif")) > 0.3


def test_the_same_seed_gives_the_same_map_on_any_number_of_threads(run, example):
    records, layers = example
    folders = [
        run(records, order, threads, seed=seed, validation=QUICK["validation"])[1]
        for order, threads, seed in ((layers, 1, 1), (layers[::-1], 3, 1), (layers, 1, 2))
    ]
    first, again, other = (read_raster(folder / "suitability.tif") for folder in folders)
    np.testing.assert_array_equal(first, again)
    assert (folders[0] / "model.zip").read_bytes() == (folders[1] / "model.zip").read_bytes()
    assert not np.array_equal(first, other, equal_nan=True)


def test_the_range_is_the_map_at_the_threshold_in_true_km2(run, tmp_path):
    cells = np.random.default_rng(0).choice(np.flatnonzero(smooth(0) > 0.5), 150)
    summary, out = run(records_in(tmp_path / "warm.csv", cells), landscape(tmp_path), **QUICK)
    suitability, suitable = read_raster(out / "suitability.tif"), read_raster(out / "range.tif")
    np.testing.assert_array_equal(suitable, suitability.astype(float) >= summary.threshold)
    assert summary.range_km2 == pytest.approx(km2_of(suitable), rel=1e-4)
    assert "touches the edge" in summary.headline

    # Cells of 9 km, so three to a side; the last row and column are narrower.
    for name, fine in (("suitability", suitability), ("range", suitable)):
        padded = np.pad(fine.astype(float), (0, 2), constant_values=np.nan).reshape(34, 3, 34, 3)
        coarse = read_raster(out / f"coarse_{name}.tif")
        np.testing.assert_allclose(coarse, np.nanmean(padded, axis=(1, 3)), atol=1e-6)

    sites, counts = pd.read_csv(out / "sites.csv"), summary.records
    mapped = sample_raster(out / "suitability.tif", sites["x"], sites["y"])
    np.testing.assert_array_equal(mapped, sites["prediction"].astype("float32"))
    assert (counts.read, counts.used) == (150, len(set(cells)))
    assert counts.background_drawn == pytest.approx(SIDE**2 - counts.used, rel=0.01)
