"""Explanations against XGBoost's own, enumeration of all coalitions, and closed forms."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from rangecast.arrays import take
from rangecast.sdm.auto import automatic
from rangecast.sdm.explain import curves
from rangecast.sdm.explain.native import native_importance
from rangecast.sdm.explain.players import PLACE
from rangecast.sdm.explain.rows import some_rows
from rangecast.sdm.explain.shapley import Explainer
from rangecast.sdm.fitting.blending import Combination
from rangecast.sdm.fitting.components import Rows
from rangecast.sdm.fitting.model import Blend, Member, Model
from rangecast.sdm.forms.basis import BasisModel, Piece
from rangecast.sdm.forms.trees import LEAF, TreeEnsemble
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.learners.xgboost_export import export_booster
from rangecast.sdm.recipes import FILTERED_RECIPE, FittedRecipe, PrincipalComponents
from rangecast.sdm.recipes.transforms import Fill, Indicators
from rangecast.sdm.samples.features import EAST, NORTH
from tests.sdm.test_learners import NEW, landscape, usual
from tests.support.learning import fitted, sample_of, simulate

X, PRESENT, _ = simulate(600)
WEIGHT = np.random.default_rng(0).uniform(0.5, 2, len(X))


def columns_of(x):
    return dict(zip("abcd", np.asarray(x, "float32").T, strict=False))


def model_of(learner, names="abcd"):
    fill = Fill(values=dict.fromkeys(names, 0))
    recipe = FittedRecipe(inputs=[*names], dropped={}, transforms=[fill], features=[*names])
    return Model(Member("Member", recipe, learner), 0.5)


@dataclass(frozen=True)
class Formula:
    """A learner that only predicts."""

    def predict(self, matrix):
        return self.of(*matrix.T).astype("float32")


def formula(function, names="abcd"):
    return model_of(type("Own", (Formula,), {"of": staticmethod(function)})(), names)


def enumerated(worth, count):
    """Shapley's definition: the mean gain over every order of the players."""
    worth, values, orders = cache(worth), np.zeros(count), list(permutations(range(count)))
    for order in orders:
        for turn, player in enumerate(order):
            values[player] += worth(frozenset(order[: turn + 1])) - worth(frozenset(order[:turn]))
    return values / len(orders)


def by_replacement(predict, row, reference, weight):
    def worth(known):
        mixed = np.where([player in known for player in range(4)], row, reference)
        return np.average(predict(mixed), weights=weight)

    return enumerated(worth, 4)


def adds_up(model, reference, rows):
    """Also in any company."""
    explainer = Explainer(model, reference, np.ones(len(next(iter(reference.values())))))
    values = explainer.values(rows)
    predicted = explainer.to_prediction(explainer.base + values.sum(axis=1))
    np.testing.assert_allclose(predicted, model.predict(rows), atol=1e-5)
    np.testing.assert_allclose(explainer.values(take(rows, [7])), values[[7]], atol=1e-6)
    assert explainer.values(take(rows, np.empty(0, int))).shape == (0, len(explainer.names))
    return explainer, values


def boosted(depth, **more):
    settings = {"objective": "binary:logistic", "base_score": 0.5, "nthread": 1, "max_depth": depth}
    return xgboost.train(settings | more, xgboost.DMatrix(X, PRESENT, nthread=1), 40)


@pytest.mark.parametrize("depth", [1, 3, 9])
def test_trees_equal_xgboost(depth):
    booster = boosted(depth, min_child_weight=0.1)
    explainer = Explainer(model_of(export_booster(booster, 0)), columns_of(X), WEIGHT)
    expected = booster.predict(xgboost.DMatrix(X, nthread=1), pred_contribs=True)
    assert (explainer.scale, explainer.method) == ("logit", "exact")
    assert explainer.base == pytest.approx(expected[0, -1], abs=1e-5)
    np.testing.assert_allclose(explainer.values(columns_of(X)), expected[:, :-1], atol=1e-5)


def random_trees(random, depth, cuts):
    nodes = []

    def grow(level):
        index, feature = len(nodes), random.integers(len(cuts))
        nodes.append([0, 0, LEAF, LEAF, random.normal(), random.integers(20)])
        if level < depth and random.random() < 0.8:
            cut, left, right = random.choice(cuts[feature]), grow(level + 1), grow(level + 1)
            nodes[index] = [feature, cut, left, right, 0, nodes[left][5] + nodes[right][5]]
        return index

    roots = np.array([grow(0) for _ in range(3)], "int32")
    kinds = "int32", "float32", "int32", "int32", "float32", "float32"
    arrays = map(np.array, zip(*nodes, strict=True), kinds)
    return TreeEnsemble(roots, *arrays, np.ones(1, "float32"))


@given(st.integers(0, 9999), st.integers(0, 7))
def test_random_trees_equal_enumeration_with_a_factor_as_one_player(seed, depth):
    random, owners = np.random.default_rng(seed), [0, 1, 2, 3, 3]
    trees = random_trees(random, depth, [[0, 1, 2]] * 3 + [[0.5]] * 2)
    marks, fill = Indicators(classes={"d": [0, 1]}), Fill(values=dict.fromkeys("abcd", 0))
    recipe = FittedRecipe(
        inputs=[*"abcd"], dropped={}, transforms=[fill, marks], features=[*"abc", *marks.sources()]
    )
    columns = columns_of(random.integers(-1, 3, (1, 4)))
    (row,) = recipe.matrix(columns)

    def expected(node, known):
        left, right, feature = trees.left[node], trees.right[node], trees.feature[node]
        if left == LEAF:
            return float(trees.value[node])
        if owners[feature] in known:
            return expected(left if row[feature] < trees.threshold[node] else right, known)
        share = trees.cover[left] / trees.cover[node] if trees.cover[node] else 0.5
        return share * expected(left, known) + (1 - share) * expected(right, known)

    explainer = Explainer(Model(Member("Trees", recipe, trees), 0.5), columns, np.ones(1))
    truth = enumerated(lambda known: sum(expected(root, known) for root in trees.roots), 4)
    np.testing.assert_allclose(explainer.values(columns)[0], truth, atol=1e-5)
    assert explainer.base == pytest.approx(1 + sum(expected(r, ()) for r in trees.roots), abs=1e-5)


@pytest.mark.parametrize("limits", [(-np.inf, np.inf), (-0.4, 0.7), (0.2, np.inf)])
def test_terms_and_clamped_products_equal_enumeration(limits):
    a, b, c, d = map(Piece, range(4))
    terms = [(a,), (b, b), (a, b), (Piece.ramp(2, 0, 1), a), (c, d, d)]
    ranges = np.tile(limits, (5, 1))
    basis = BasisModel.of(terms, [1, -1, 0.5, 2, -0.3], X, link="cloglog", term_range=ranges)
    explainer, values = adds_up(model_of(basis), columns_of(X), columns_of(2 * X[:8]))
    assert (explainer.scale, explainer.method) == ("cloglog", "exact")
    values = Explainer(model_of(basis), columns_of(X), WEIGHT).values(columns_of(2 * X[:8]))
    expected = [by_replacement(basis.linear, row, X, WEIGHT) for row in 2 * X[:8]]
    np.testing.assert_allclose(values, expected, atol=1e-5)


def test_sampled_values_approach_enumeration_and_are_exact_for_pairs():
    def compare(model, reference, weight, tolerance, **more):
        explainer = Explainer(model, columns_of(reference), weight, **more)
        predict = model.root.learner.predict
        expected = [by_replacement(predict, row, reference, weight) for row in X[:8]]
        assert explainer.method == "sampled"
        np.testing.assert_allclose(explainer.values(columns_of(X[:8])), expected, atol=tolerance)

    tangled = formula(lambda a, b, c, d: expit(a + b * c * a - d**2))
    compare(tangled, X, WEIGHT, 0.04)
    compare(tangled, X, WEIGHT, 0.005, orders=4000)
    compare(formula(lambda a, b, c, d: 0.5 + (a * b + c * a - d) / 50), X[9:10], WEIGHT[:1], 1e-6)


@pytest.mark.parametrize("kind", LEARNERS, ids=lambda kind: kind().name)
def test_every_learner_adds_up_and_has_its_own_importance_or_none(kind):
    model = usual(kind)
    explainer, values = adds_up(model, NEW.columns, take(NEW.columns, np.arange(20)))
    assert explainer.names == list(NEW.columns)
    assert explainer.names[abs(values).mean(axis=0).argmax()] in ("heat", "rain")
    native = native_importance(model, NEW.columns, NEW.weight)
    without = ("radial_kernel", "network", "neighbours", "envelope")
    assert (native is None) == (model.root.learner.family in without)
    if native:
        assert sum(native.percent.values()) == pytest.approx(100)
        # BART's many trees split on idle features too, and a factor has one for each class.
        first = max(native.percent, key=native.percent.get)
        assert first in ("heat", "rain") or native.method == "share of splits"


@cache
def default_blend():
    sample = landscape(400, 0, background=True)[0]
    sample = replace(sample, place={EAST: X[:400, 3], NORTH: X[200:, 2]})
    plan, rows = automatic(sample, coordinates=True).plan, Rows(sample, 0)
    weights = [weight / sum(plan.weights) for weight in plan.weights]
    members = [rows.fit(part, quick=True)[0] for part in plan.parts]
    return Blend(members, Combination(arithmetic="logit", weights=weights)), sample.inputs


def test_the_default_blend_adds_up_in_threads_with_place_as_one_player():
    blend, inputs = default_blend()
    explainer, values = adds_up(Model(blend, 0.5), inputs, inputs)
    assert explainer.names == [*NEW.columns, PLACE]
    assert explainer.scale == "logit"
    assert "rescaled" in explainer.method
    with ThreadPoolExecutor(3) as pool:
        assert all((again == values).all() for again in pool.map(explainer.values, [inputs] * 3))
    native = native_importance(Model(blend, 0.5), inputs, np.ones(400))
    assert 0 < native.percent[PLACE] < 100 * blend.combination.weights[-1]


@pytest.mark.parametrize("arithmetic", ["mean", "logit", "median", "votes"])
def test_nested_blends_add_up(arithmetic):
    blend, inputs = default_blend()
    outer = Combination(arithmetic=arithmetic, weights=[0.7, 0.3], cuts=[0.5, 0.5])
    model = Model(Blend([blend, blend.parts[0]], outer), 0.5)
    explainer, _ = adds_up(model, inputs, take(inputs, np.arange(10)))
    assert (explainer.method == "sampled") == (arithmetic in ("median", "votes"))


def test_calibration_scales_the_values_even_beside_certain_predictions():
    line = model_of(BasisModel.of([(Piece(0),), (Piece(1),)], [8, 1], X))
    platt = Combination(arithmetic="logit", weights=[0.25], shift=-1)
    explainer, values = adds_up(Model(Blend([line.root], platt), 0.5), *[columns_of(X)] * 2)
    mild = abs(X[:, 0]) < 0.5
    assert explainer.method == "exact"
    np.testing.assert_allclose(values[mild, 0], 2 * (X[mild, 0] - X[:, 0].mean()), atol=1e-4)


def test_components_are_sampled_and_have_no_importance_of_their_own():
    model = fitted(Glm(), NEW, [*FILTERED_RECIPE, PrincipalComponents().midway()])[0]
    assert adds_up(model, NEW.columns, take(NEW.columns, np.arange(20)))[0].method == "sampled"
    assert native_importance(model, NEW.columns, NEW.weight) is None


@pytest.mark.parametrize("heat", [X[:, 0], np.ones(len(X))], ids=["one", "none"])
def test_an_unused_predictor_gets_nothing(heat):
    sample = sample_of(PRESENT, heat=heat, level=np.ones(len(X)))
    model = fitted(Glm(), sample)[0]
    assert not adds_up(model, sample.columns, sample.columns)[1][:, 1].any()
    assert native_importance(model, sample.columns, sample.weight).percent["level"] == 0


def test_gain_equals_xgboosts_without_penalties():
    booster = boosted(3, reg_lambda=0)
    gains = np.array(list(booster.get_score(importance_type="total_gain").values()))
    native = native_importance(model_of(export_booster(booster, 0)), columns_of(X), WEIGHT)
    np.testing.assert_allclose(list(native.percent.values()), 100 * gains / gains.sum(), atol=1e-3)


def test_grids_follow_the_weights_and_skip_gaps():
    values = np.append(np.arange(100), np.nan).astype("float32")
    weight = np.where(values < 50, 1.0, 3.0)
    assert curves.grid_of(values, weight, points=5).tolist() == [0, 49, 66, 83, 99]
    assert len(curves.grid_of(values, weight, categorical=True, points=5)) == 100
    rows, drawn = some_rows({"a": values[:100]}, weight[:100], 20)
    assert drawn[rows["a"] < 50].sum() == 5


def test_partial_dependence_equals_its_closed_form():
    model, rows = formula(lambda a, b, c, d: 0.5 + (a * b**2 + c) / 100), columns_of(X)
    grids = {name: curves.grid_of(rows[name], WEIGHT, points=150) for name in "ac"}
    square, c = np.average([X[:, 1] ** 2, X[:, 2]], axis=1, weights=WEIGHT)
    each = curves.individual_curves(model, rows, grids)["a"]
    np.testing.assert_allclose(each[3], 0.5 + (grids["a"] * X[3, 1] ** 2 + X[3, 2]) / 100, 1e-6)
    mean = curves.partial_dependence(model, rows, WEIGHT, grids)["a"]
    np.testing.assert_allclose(mean, 0.5 + (grids["a"] * square + c) / 100, 1e-6)
    grids["c"] = grids["c"][:3]
    both = curves.joint_dependence(model, rows, WEIGHT, grids)
    np.testing.assert_allclose(
        both, 0.5 + np.add.outer(grids["a"] * square, grids["c"]) / 100, 1e-6
    )


def test_local_effects_recover_what_partial_dependence_misses_under_correlation():
    # The model is a / 10 wherever there are rows, and something else far from them.
    model = formula(lambda a, b: 0.5 + a / 10 + (abs(a - b) > 1) * 0.2, "ab")
    a = np.random.default_rng(0).uniform(-2, 2, len(X))
    rows = columns_of(np.column_stack([a, a + X[:, 0] / 20]))
    grids = {"a": curves.grid_of(rows["a"], WEIGHT)}
    truth = (grids["a"] - np.average(a, weights=WEIGHT)) / 10
    local = curves.accumulated_effects(model, rows, WEIGHT, grids)["a"]
    np.testing.assert_allclose(local, truth, atol=1e-6)
    assert np.ptp(curves.partial_dependence(model, rows, WEIGHT, grids)["a"] - truth) > 0.04
    sparse = curves.accumulated_effects(model, *some_rows(rows, WEIGHT, 15), grids)["a"]
    assert np.ptp(sparse - truth) < 1e-6


def test_local_effects_step_between_classes_that_are_alike():
    place, effect = np.array([2, 0, 3, 1]), np.array([0.1, 0.4, 0.2, 0.3])
    model = formula(
        lambda a, b: effect[a.astype(int)] + (abs(place[a.astype(int)] - b) > 1.5) * 0.5, "ab"
    )
    codes = np.arange(len(X)) % 4
    rows = columns_of(np.column_stack([codes, place[codes] + X[:, 0] / 20]))
    grids = {"a": np.arange(4, dtype="float32"), "b": np.ones(1, "float32")}
    local = curves.accumulated_effects(model, rows, np.ones(len(X)), grids, {"a"})
    np.testing.assert_allclose(local["a"], effect - effect.mean(), atol=1e-6)
    assert local["b"].tolist() == [0]
