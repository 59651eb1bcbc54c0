"""Recipes, the search and the selection."""

import numpy as np
import pytest

from rangecast.sdm.evaluation import evaluate
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.plan import plan_validation
from rangecast.sdm.folds.resampling import Resample
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.recipes import DEFAULT_RECIPE, fit_recipe
from rangecast.sdm.sample import Sample
from rangecast.sdm.tuning.design import space_filling
from rangecast.sdm.tuning.search import Procedure
from rangecast.sdm.tuning.selection import select
from rangecast.sdm.tuning.settings import Tuning
from rangecast.sdm.tuning.trials import Standing


def sample_of(present, background=False, **columns):
    columns = {name: np.asarray(values, "float32") for name, values in columns.items()}
    weight = np.ones(len(present))
    return Sample(columns, frozenset({"habitat"}), np.asarray(present, bool), weight, background)


def test_the_recipe_learns_from_training_rows_only():
    training = sample_of(
        [1, 0, 1, 0, 1],
        heat=[1, 2, np.nan, 4, 13],
        twin=[2, 4, 6, 8, 26],
        flat=[7] * 5,
        habitat=[3, 3, 3, 3, 8],
    )
    recipe = fit_recipe(DEFAULT_RECIPE, training)
    assert recipe.dropped == {"flat": "constant", "twin": "correlated with heat (|r| = 1.00)"}
    new = sample_of(
        [0] * 3, heat=[np.nan, 1000, 4.6], twin=[0] * 3, flat=[0] * 3, habitat=[np.nan, 8, 99]
    )
    spread = np.std([1, 2, 3, 4, 13], ddof=1)
    expected = [[(3 - 4.6) / spread, 1, 0], [(1000 - 4.6) / spread, 0, 1], [0, 0, 0]]
    np.testing.assert_allclose(recipe.matrix(new.columns), expected, rtol=1e-6, atol=1e-6)


def test_the_design_fills_the_stated_ranges():
    design = space_filling(BoostedTrees().search_space(), 30, seed=1)
    values = {name: [point[name] for point in design] for name in design[0]}
    assert np.bincount(values["depth"]).tolist() == [0, 0, 0, 5, 5, 5, 5, 5, 5]
    assert (min(values["min_node_size"]), max(values["min_node_size"])) == (5, 30)
    assert np.histogram(np.log10(values["learning_rate"]), 10, (-3, -1))[0].tolist() == [3] * 10
    assert np.histogram(values["row_share"], 5, (0.5, 0.9))[0].tolist() == [6] * 5


@pytest.mark.parametrize(
    ("presences", "background", "metric"),
    [(25, False, "mcc"), (24, False, "sedi"), (24, True, "auc")],
)
def test_the_metric_follows_the_data(presences, background, metric):
    sample = sample_of(np.arange(1000) < presences, background)
    assert Tuning().resolved(sample).metric == metric


def test_the_simplest_candidate_within_one_standard_error_wins():
    def standing(depth, mean, explained=0.3, flat=False):
        # Two folds 0.04 apart have a standard error of 0.02.
        return Standing(
            depth, {"depth": depth}, [], mean + np.array([-0.02, 0.02]), explained, flat
        )

    field = [standing(8, 0.80), standing(5, 0.785), standing(4, 0.77)]
    field += [standing(3, 0.81, explained=0.1), standing(2, 0.80, flat=True)]
    winners = [
        select(field, rule, lambda p: (p["depth"],)).candidate for rule in ("one_se", "best")
    ]
    assert winners == [5, 8]


def signal(rows, seed=0, slope=2.0, intercept=0.0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    return sample_of(random.random(rows) < 1 / (1 + np.exp(-intercept - slope * a)), a=a, b=b)


def procedure(sample, **tuning):
    return Procedure(DEFAULT_RECIPE, BoostedTrees(), Tuning(**tuning).resolved(sample), seed=1)


def in_turn(rows, folds):
    return [Resample(np.arange(first, rows, folds)) for first in range(folds)]


def test_the_race_narrows_30_to_10_to_4_and_the_grid_does_not():
    sample, folds = signal(300), in_turn(300, 10)
    raced = procedure(sample).tune(sample, folds)
    assert sorted(len(one.merits) for one in raced.standings) == [3] * 20 + [6] * 6 + [10] * 4
    assert len(raced.winner.merits) == 10
    full = procedure(sample, search="grid", candidates=2).tune(sample, folds)
    assert [len(one.merits) for one in full.standings] == [10, 10]


def test_a_rare_species_is_not_judged_at_one_half():
    sample = signal(3000, slope=1.5, intercept=-5.5)
    how = procedure(sample, candidates=6)
    winner = how.tune(sample, in_turn(3000, 5)).winner
    assert how.fit(sample, winner).threshold < 0.1
    assert winner.mean > 0.4


def test_held_out_rows_reach_no_choice():
    sample = signal(400)
    plan = plan_validation(
        Layout(sample.present, np.arange(400)), None, Validation(holdout="random"), 1
    )
    test = plan.final.test
    flipped = sample.present.copy()
    flipped[test] = ~flipped[test]
    tampered = sample_of(flipped, **sample.columns)
    first, second = (
        evaluate(one, plan, procedure(sample, candidates=4)) for one in (sample, tampered)
    )
    np.testing.assert_array_equal(first.held_out_prediction, second.held_out_prediction)
    assert first.model.threshold == second.model.threshold
    # The mapped model, by contrast, is refitted on everything.
    assert not np.array_equal(
        first.model.predict(sample.columns), second.model.predict(sample.columns)
    )
