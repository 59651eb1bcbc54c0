import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import decomposition, impute, preprocessing

from rangecast.arrays import take
from rangecast.errors import InputError
from rangecast.sdm import recipes as r
from rangecast.sdm.recipes import FittedRecipe, fit_recipe
from rangecast.sdm.samples.features import EAST, indicator_name
from tests.support.learning import sample_of

NAN = np.nan


def table(rows=80, seed=0):
    random = np.random.default_rng(seed)
    mixed = random.normal(size=(rows, 3)) @ [[1, 0.5, 0.2], [0, 1, 0.4], [0, 0, 1]]
    return np.exp(mixed / 2).astype("float32") * np.float32([1, 30, 1000])


def abc(x):
    return sample_of(np.arange(len(x)) % 5 == 0, **dict(zip("abc", x.T, strict=True)))


def cook(steps, x, new=None):
    return fit_recipe(steps, abc(x)).recipe.matrix(abc(x if new is None else new).columns)


def one_column(step, training, new, name="a"):
    recipe = fit_recipe([step], sample_of([0] * len(training), **{name: training})).recipe
    return recipe.matrix({name: np.float32(new)})


def awkward(seed=0):
    random = np.random.default_rng(seed)
    heat = random.normal(size=60)
    columns = {
        "heat": np.where(random.random(60) < 0.1, NAN, heat),
        "twin": 2 * heat,
        "PC1": random.poisson(1, 60),
        "flat": np.full(60, 7),
        "empty": np.full(60, NAN),
        "dam": np.arange(60) == 3,
        "habitat": random.choice([1, 2, 5, NAN], 60, p=[0.6, 0.3, 0.04, 0.06]),
        EAST: np.arange(60),
    }
    sample = sample_of(np.arange(60) < 8, **columns)
    return replace(sample, place={EAST: sample.columns[EAST]}, others=np.eye(60, dtype=bool))


def test_the_recipe_learns_from_training_rows_only():
    training = sample_of(
        [1, 0, 1, 0, 1],
        heat=[1, 2, NAN, 4, 13],
        twin=[2, 4, 6, 8, 26],
        flat=[7] * 5,
        habitat=[3, 3, 3, 3, 8],
    )
    recipe = fit_recipe(r.FILTERED_RECIPE, training).recipe
    assert recipe.dropped == {"flat": "constant", "twin": "correlated with heat (|r| = 1.00)"}
    new = sample_of([0] * 3, heat=[NAN, 1000, 4.6], habitat=[NAN, 8, 99])
    spread = np.std([1, 2, 3, 4, 13], ddof=1)
    expected = [[(3 - 4.6) / spread, 1, 0], [(1000 - 4.6) / spread, 0, 1], [0, 0, 0]]
    np.testing.assert_allclose(recipe.matrix(new.columns), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("step", "peer"),
    [
        (r.ImputeMedian(), impute.SimpleImputer(strategy="median")),
        (r.ImputeMean(), impute.SimpleImputer()),
        (r.Centre(), preprocessing.StandardScaler(with_std=False)),
        (r.Range(), preprocessing.MinMaxScaler()),
    ],
)
def test_simple_steps_agree_with_scikit_learn(step, peer):
    x, new = table(), table(seed=1)
    if isinstance(peer, impute.SimpleImputer):
        x[0, 0] = new[:3] = NAN
    np.testing.assert_allclose(cook([step], x, new), peer.fit(x).transform(new), 1e-5, 1e-3)


def test_neighbours_agree_with_scikit_learn_even_after_a_step_that_passes_gaps():
    x, new = table(), table(seed=1)
    new[:20, 0] = new[10:30, 2] = NAN
    scaler = preprocessing.StandardScaler().fit(np.log(x))
    peer = impute.KNNImputer(n_neighbors=3).fit(scaler.transform(np.log(x)))
    expected = scaler.inverse_transform(peer.transform(scaler.transform(np.log(new))))
    ours = cook([r.Log(), r.ImputeNeighbours(neighbours=3)], x, np.maximum(new, 0))
    inside = ~(new < x.min(axis=0) / 2).any(axis=1)
    np.testing.assert_allclose(ours[inside], expected[inside], atol=1e-5)


def test_neighbours_vote_on_a_class():
    sample = sample_of([0] * 7, a=[0, 1, 2, 3, 10, 11, 12], habitat=[1, 1, 1, 1, 9, 5, 5])
    recipe = fit_recipe([r.ImputeNeighbours(neighbours=3)], sample).recipe
    new = {"a": np.float32([10, NAN]), "habitat": np.float32([NAN, NAN])}
    assert recipe.matrix(new).tolist() == [[10, 0, 1, 0], [3, 1, 0, 0]]


def test_box_cox_agrees_with_scipy():
    x = table()
    for ours, values in zip(cook([r.BoxCox()], x).T, x.T.astype(float), strict=True):
        np.testing.assert_allclose(ours, stats.boxcox(values / stats.gmean(values))[0], atol=1e-4)


@pytest.mark.parametrize(
    ("step", "training", "expected"),
    [
        (r.Log(), [2, 8], np.log([1, 1, 3])),
        (r.Log(), [0, 8], np.log([0.5, 1, 4])),
        (r.SquareRoot(), [2, 8], np.sqrt([0, 0, 3])),
        (r.SquareRoot(), [-1, 8], [0, 1, 2]),
    ],
)
def test_values_at_or_below_zero_follow_the_stated_rule(step, training, expected):
    np.testing.assert_allclose(one_column(step, training, [-5, 0, 3])[:, 0], expected, atol=1e-6)


def test_rare_and_unseen_classes():
    training, new = [4] * 6 + [9] * 3 + [7], [4, 7, 9, 99, NAN]
    assert one_column(r.IntegerCode(), training, new, "habitat")[:, 0].tolist() == [1, 2, 3, 0, 1]
    pooled = one_column(r.PoolRare(min_share=0.2), training, new, "habitat")
    assert pooled.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0]]


def test_roles_and_filters():
    roles = r.Roles(ignore=["Heat", "twin"], categorical=["pc_01"], continuous=["habitat"])
    recipe = fit_recipe([roles, r.DropNearConstant(), r.Log(predictors=["dam"])], awkward()).recipe
    assert recipe.features[:3] == [EAST, "habitat", indicator_name("PC1", 0.0)]
    assert recipe.dropped["heat"] == "ignored by the recipe"
    assert recipe.dropped["dam"] == "nearly constant (one value in 98.3% of rows)"
    curved = sample_of([0] * 20, a=np.arange(20), b=np.exp(np.arange(20)))
    for method, dropped in (("pearson", []), ("spearman", ["b"])):
        assert list(fit_recipe([r.DropCorrelated(method=method)], curved).recipe.dropped) == dropped
    spared = [r.Omit(reasons={}, forced=["b"]), r.DropCorrelated(method="spearman")]
    assert list(fit_recipe(spared, curved).recipe.dropped) == ["a"]


def test_products_are_of_standardised_predictors():
    x = table()
    recipe = fit_recipe(
        [r.Interactions(), r.Polynomials(predictors=["a"], degree=3)], abc(x)
    ).recipe
    assert recipe.features[3:] == ["a_x_b", "a_x_c", "b_x_c", "a_pow2", "a_pow3"]
    a, b, c = stats.zscore(x.astype(float), ddof=1).T
    expected = [a * b, a * c, b * c, a**2, a**3]
    np.testing.assert_allclose(recipe.matrix(abc(x).columns).T[3:], expected, 1e-5, 1e-6)
    steps = [r.DummyCode(), r.Interactions(predictors=["heat", "habitat"])]
    assert "habitat_2_x_heat" in fit_recipe(steps, awkward()).recipe.features


@pytest.mark.parametrize("whiten", [False, True])
def test_components_agree_with_scikit_learn(whiten):
    x = table()
    peer = decomposition.PCA(0.8, whiten=whiten)
    expected = peer.fit_transform(stats.zscore(x.astype(float), ddof=1))
    recipe, _, (listing,) = fit_recipe([r.PrincipalComponents(variance=0.8, whiten=whiten)], abc(x))
    np.testing.assert_allclose(recipe.matrix(abc(x).columns), expected, atol=1e-5)
    shown = [[row["PC1"], row["PC2"]] for row in listing.rows]
    np.testing.assert_allclose(shown[0], 100 * peer.explained_variance_ratio_, atol=1e-3)
    np.testing.assert_allclose(shown[2:], peer.components_.T, atol=1e-3)


def test_whitening_leaves_no_correlation():
    np.testing.assert_allclose(np.cov(cook([r.Whiten()], table()).T), np.eye(3), atol=1e-5)


@pytest.mark.parametrize("step", [r.ImputeNeighbours(), r.Interactions(), r.Whiten()])
def test_a_predictor_that_others_are_made_from_is_not_dropped(step):
    omit = r.Omit(reasons={"a": "unwanted"})
    assert fit_recipe([step, omit], abc(table())).recipe.dropped == {}
    assert fit_recipe([omit, step], abc(table())).recipe.dropped == {"a": "unwanted"}


def test_a_component_does_not_take_a_predictors_name():
    step = r.PrincipalComponents(predictors=["heat", "twin"], components=1)
    assert {"PC1", "PC1_2"} < set(fit_recipe([step], awkward()).recipe.features)


@pytest.mark.parametrize(
    ("kind", "counts"),
    [(r.UpSample, (26, 52)), (r.Smote, (26, 52)), (r.Adasyn, (26, 52)), (r.DownSample, (8, 16))],
)
def test_resampling_reaches_the_ratio_with_valid_rows(kind, counts):
    sample = awkward()
    rows = fit_recipe([r.DummyCode(), kind(ratio=0.5)], sample).rows
    assert (rows.presences, len(rows) - rows.presences) == counts
    marks = np.array([values for name, values in rows.columns.items() if "habitat" in name])
    assert (np.sort(marks, axis=0).T == [0, 0, 1]).all()
    assert set(rows.columns["dam"]) == {0, 1}
    assert (rows.columns[EAST] == rows.place[EAST]).all()
    assert (rows.others.argmax(axis=1) == rows.place[EAST]).all()
    assert (sample.present[rows.others.argmax(axis=1)] == rows.present).all()


def test_class_weights_keep_the_total():
    rows = fit_recipe([r.ClassWeights()], awkward()).rows
    np.testing.assert_allclose(np.bincount(rows.present, rows.weight), [30, 30])


@pytest.mark.parametrize("kind", [r.Smote, r.Adasyn])
def test_two_rare_rows_give_points_on_the_line_between_them(kind):
    sample = sample_of(np.arange(30) > 1, a=np.r_[0, 1, 2:30], b=np.r_[10, 30, 2:30])
    new = take(fit_recipe([kind()], sample).rows.columns, np.arange(30, 56))
    np.testing.assert_allclose(new["b"], 10 + 20 * new["a"], rtol=1e-6)
    assert len(set(new["a"][(new["a"] > 0) & (new["a"] < 1)])) == 26


def test_adasyn_adds_where_the_classes_meet():
    a = np.r_[-50:-45, 0.1, 5.1, 0:40]
    rows = fit_recipe([r.Adasyn(neighbours=1)], sample_of(np.arange(47) < 7, a=a)).rows
    assert len(rows) == 80
    assert rows.columns["a"][47:].min() > 0


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([r.Log(predictors=["haet"])], "“Logarithm”.*no predictor named “haet”.*“heat”"),
        ([r.Log(predictors=["habitat"])], "takes continuous predictors"),
        ([r.Interactions(predictors=["heat", "habitat"])], "Dummy-code “habitat” first"),
        ([r.Roles(ignore=["heat"], categorical=["HEAT"])], "two roles"),
        ([r.Interactions()] * 3, "the limit is 500"),
    ],
)
def test_what_cannot_be_fitted_says_why(steps, message):
    with pytest.raises(InputError, match=message):
        fit_recipe(steps, awkward())


@pytest.mark.parametrize(
    "damage",
    [
        lambda doc: doc["features"].append("other"),
        lambda doc: doc["dropped"].update(a="constant"),
        lambda doc: doc["transforms"].pop(0),
        lambda doc: doc["transforms"][0]["donors"]["a"].pop(),
        lambda doc: doc["transforms"][0]["fallback"]["values"].update(a=1e300),
        lambda doc: doc["transforms"][1]["weights"]["PC1"].pop(),
        lambda doc: doc["transforms"][1]["centre_and_scale"].update(a=[0, 0]),
    ],
)
def test_a_damaged_recipe_is_refused(damage):
    recipe = fit_recipe([r.ImputeNeighbours(), r.PrincipalComponents()], abc(table())).recipe
    damage(document := json.loads(recipe.model_dump_json()))
    with pytest.raises(ValueError, match="validation error"):
        FittedRecipe.model_validate(document)


ANY_STEP = [kind() for kind in r.STEPS] + [
    r.Roles(ignore=["twin"], categorical=["PC1"]),
    r.Roles(continuous=["habitat"]),
    r.ImputeNeighbours(predictors=["heat"]),
    r.PrincipalComponents(predictors=["heat", "twin"], components=1, whiten=True),
    r.Polynomials(predictors=["heat"], degree=5),
]


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@settings(max_examples=70, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(ANY_STEP), max_size=7))
def test_any_order_of_steps_works(steps):
    sample, new = awkward(), awkward(1).columns
    for shift, values in enumerate(new.values()):
        values[shift : shift + 7] = [NAN, NAN, -3e38, 3e38, np.inf, 0, -1]
    try:
        recipe, rows, _ = fit_recipe(steps, sample)
    except InputError as error:
        if "the limit is" in str(error):
            return
        raise
    matrix = recipe.matrix(new)
    training = recipe.features_of(rows.columns, len(rows))
    assert np.isfinite(matrix).all()
    assert np.isfinite(training).all()
    if not any(step.rebalances for step in steps):
        assert np.array_equal(training, recipe.matrix(sample.columns))
    assert np.array_equal(recipe.matrix(sample.columns)[:, 0], sample.columns[EAST])
    restored = FittedRecipe.model_validate_json(recipe.model_dump_json())
    needed = {name: values for name, values in new.items() if name not in recipe.dropped}
    assert np.array_equal(restored.matrix(needed), matrix)
    assert np.array_equal(recipe.matrix(take(new, np.array([1]))), matrix[[1]])
    assert np.array_equal(sample.columns["heat"], awkward().columns["heat"], equal_nan=True)
