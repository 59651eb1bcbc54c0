"""The automatic model and the members that only it uses, on species whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rangecast.sdm.auto import automatic
from rangecast.sdm.auto.curves import Curves, SmallModels
from rangecast.sdm.auto.nearby import PRIOR, WIDTHS, NearbyRecords
from rangecast.sdm.fitting.components import Rows, without_place
from rangecast.sdm.samples.features import EAST, NORTH, Feature
from rangecast.sdm.samples.group import Group
from rangecast.sdm.samples.space import Space
from tests.support.learning import sample_of, simulate, training_of


def predicted(sample, columns, *, quick=True):
    plan, rows = automatic(sample, coordinates=True).plan, Rows(sample, 0)
    members = [rows.fit(part, quick=quick)[0] for part in plan.parts]
    logits = [logit(member.predict(columns, {}).clip(1e-6, 1 - 1e-6)) for member in members]
    return expit(np.average(logits, axis=0, weights=plan.weights))


def shifted_species(presences=400):
    """Presences are N(1, 1) in a landscape of N(0, 1), so the log density ratio is x − ½."""
    present = np.arange(presences + 4000) < presences
    return np.random.default_rng(0).normal(size=len(present)) + present, present


def roadside_species(sites=600):
    """It likes heat. Everybody looks near roads, which do not matter to it."""
    random = np.random.default_rng(0)
    heat, road = random.normal(size=(2, sites + 2000)).astype("float32")
    road[:sites] -= 1.5
    found = np.flatnonzero(random.random(sites) < expit(2 * heat[:sites] - 1))
    others = np.setdiff1d(np.arange(sites), found)
    rows = np.append(found, np.arange(sites, len(heat)))
    group = Group(
        columns={"heat": heat[others], "road": road[others]},
        place={},
        species=np.ones((len(others), 1), bool),
        space=Space(np.zeros((len(others), 2))),
        rows=Space(np.zeros((len(rows), 2))),
        companion=np.full(len(others), len(found)),
        same_site=np.zeros(len(others), bool),
    )
    return replace(sample_of(rows < sites, True, heat=heat[rows], road=road[rows]), group=group)


def test_a_half_is_where_presences_are_as_dense_as_on_average_and_far_values_stay_level():
    heat, present = shifted_species()
    sample = sample_of(present, True, heat=heat)
    new = {"heat": np.linspace(-1, 2, 200, dtype="float32")}
    full, quick = (predicted(sample, new, quick=quick) for quick in (False, True))
    assert abs((full - expit(new["heat"] - 0.5)).mean()) < 0.04
    assert abs(full - expit(new["heat"] - 0.5)).mean() < 0.1
    assert abs(full - quick).mean() < 0.03
    edge, beyond = predicted(sample, {"heat": np.array([heat.max(), 1e6], "float32")})
    assert edge == pytest.approx(beyond)


def test_other_species_take_most_of_the_sampling_bias_away():
    sample = roadside_species()
    heat = np.tile(np.linspace(-1, 1, 50, dtype="float32"), 2)
    new = {"heat": heat, "road": np.repeat([-1.5, 0], 50).astype("float32")}
    alone, grouped = (
        np.subtract(*logit(predicted(one, new)).reshape(2, -1)).mean()
        for one in (replace(sample, group=None), sample)
    )
    assert alone > 1.5
    assert abs(grouped) < alone / 3


def test_too_few_other_sites_are_not_used():
    chosen = automatic(roadside_species(sites=20), coordinates=False)
    assert not any(part.view for part in chosen.plan.parts)


def test_coordinates_are_one_separable_member_that_finds_what_predictors_miss():
    east, north, heat = np.random.default_rng(0).uniform(-1, 1, (3, 1100)).astype("float32")
    present = np.arange(1100) < 100
    east[present] = abs(east[present])
    sample = replace(sample_of(present, True, heat=heat), place={EAST: east, NORTH: north})
    placed, free = (automatic(sample, coordinates=use).plan for use in (True, False))
    assert without_place(placed) == free
    assert not any(part.search_space() for part in placed.parts)
    mirrored = (sample.inputs | {EAST: sign * abs(east)} for sign in (1, -1))
    right, left = (predicted(sample, columns).mean() for columns in mirrored)
    assert right > left + 0.08


def nearby(places, present):
    features = [Feature(EAST, "east"), Feature(NORTH, "north")]
    training = replace(training_of(places, present, background=True), features=features)
    return NearbyRecords().fit(training).fitted


def test_nearby_records_equal_the_kernel_sums_and_say_nothing_far_away():
    places = np.random.default_rng(0).normal(size=(1200, 2)).astype("float32") * (2, 1)
    present = np.arange(1200) < 200
    places[present] = places[present] / 2 + (1, 0)
    surface, new = nearby(places, present), places[::5] + 0.1
    squares = np.square(new[:, None] - places).sum(axis=2) / places.var(axis=0).sum()
    kernels = np.exp(-squares / 2 / np.square(WIDTHS)[:, None, None])
    ratio = (kernels @ present + PRIOR) / (kernels @ ~present / 5 + PRIOR)
    assert abs(surface.predict(new) - expit(np.log(ratio).mean(axis=0))).mean() < 0.03
    far = np.array([[1e9, 0], [-40, -40], [np.nan, np.inf]], "float32")
    np.testing.assert_allclose(surface.predict(far), 0.5, atol=0.01)


def test_a_surface_of_one_place_fits_and_a_damaged_one_is_refused():
    surface = nearby(np.ones((20, 2), "float32"), np.arange(20) < 5)
    surface.check(2)
    assert surface.predict(np.ones((1, 2), "float32")) == pytest.approx(0.5)
    for damage in ({"axes": surface.axes + 1}, {"step": surface.step * 0}):
        with pytest.raises(ValueError, match="impossible"):
            replace(surface, **damage).check(2)


def test_small_models_are_separate_ridge_regressions():
    x, y, _ = simulate(600, intercept=-1)
    weight = np.where(y, 1 / y.sum(), 1 / (~y).sum()) * y.sum() ** 0.5
    expected = np.zeros(len(y))
    for values in x.T.astype(float):
        centred = values - np.average(values, weights=weight)
        z = centred / np.average(centred**2, weights=weight) ** 0.5
        design = np.column_stack([z, z**2 / 2])
        expected += LogisticRegression(C=10).fit(design, y, weight).decision_function(design) / 2
    model = SmallModels().fit(training_of(x, y)).fitted
    assert np.std(model.linear(x) - expected) < 0.02
    assert np.average(model.predict(x), weights=weight) == pytest.approx(0.5, abs=1e-3)


def test_curves_recover_a_known_density_ratio():
    heat, present = shifted_species(2000)
    model = Curves().fit(training_of(heat[:, None].astype("float32"), present)).fitted
    new = np.linspace(-1, 2, 7, dtype="float32")
    np.testing.assert_allclose(model.linear(new[:, None]), new - 0.5, atol=0.2)


@pytest.mark.parametrize("column", ["flat", "habitat"])
def test_two_presences_and_a_constant_or_a_class_alone_fit(column):
    values = np.arange(60) % 3 * (column == "habitat")
    sample = sample_of(np.isin(np.arange(60), [1, 4]), True, **{column: values})
    prediction = predicted(sample, sample.columns)
    assert np.isfinite(prediction).all()
    assert (prediction[1] > prediction[0] + 0.2) == (column == "habitat")


def test_it_matches_boosted_trees_on_the_eel_survey(shared):
    train, test = (pd.read_csv(shared / f"data/anguilla/{name}.csv") for name in ("train", "test"))
    names = train.columns.drop(["Site", "Angaus", "Method"])
    sample = sample_of(train["Angaus"], **{name: train[name] for name in names})
    new = {name: test[name].to_numpy("float32") for name in names}
    assert roc_auc_score(test["Angaus_obs"], predicted(sample, new, quick=False)) > 0.855
