"""The searches, and choosing the winner."""

from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats
from scipy.special import expit

from rangecast.errors import InputError
from rangecast.sdm.fitting.components import Component
from rangecast.sdm.fitting.evaluation import evaluate
from rangecast.sdm.fitting.procedure import WHOLE, Procedure
from rangecast.sdm.folds.layout import Layout
from rangecast.sdm.folds.plan import plan_validation
from rangecast.sdm.folds.settings import Validation
from rangecast.sdm.learners.base import Fit, Learner
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.learners.naive_bayes import NaiveBayes
from rangecast.sdm.recipes import PLAIN_RECIPE, PrincipalComponents
from rangecast.sdm.scores.thresholds import Threshold
from rangecast.sdm.tuning.design import full_grid, space_filling
from rangecast.sdm.tuning.ranking import clearly_behind, select
from rangecast.sdm.tuning.settings import Tuning
from rangecast.sdm.tuning.trials import Standing
from rangecast.sdm.tuning.tunable import Alternatives, Between, Interval, Span
from tests.support.learning import in_turn, sample_of, signal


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


def procedure(sample, learner=None, recipe=PLAIN_RECIPE, threshold=None, **tuning):
    plan = Component("it", learner or BoostedTrees(), recipe)
    return Procedure(plan, Tuning(**tuning).resolved(sample), 1, threshold or Threshold())


def searched(sample, folds, *model, **tuning):
    how = procedure(sample, *model, **tuning)
    return how.tune(sample, in_turn(len(sample), folds)).searches["it"]


class Slope(Learner):
    """It learns nothing, so the best settings are known: the truth's slope 2 and shift 0."""

    name: Literal["slope"] = "slope"
    slope: Annotated[Span, Between(-9, 9)] = (-1, 7)
    shift: Annotated[Span, Between(-9, 9)] = (-4, 2)

    def fit(self, training):
        return Fit(self, aicc=(self.slope - 5) ** 2)

    def predict(self, matrix):
        return expit(self.shift + self.slope * matrix[:, 0]).astype("float32")


@pytest.mark.parametrize("search", ["race", "anova", "space_filling", "grid", "bayes"])
def test_every_search_finds_the_known_best(search):
    found = searched(signal(4000), 6, Slope(), search=search, metric="log_loss", select="best")
    assert found.winner.parameters == pytest.approx({"slope": 2, "shift": 0}, abs=1.01)
    assert len(found.winner.merits) == 6
    assert found.as_good[0] is found.winner


def test_a_bayesian_search_closes_in_and_racing_anova_saves_fits():
    sample, how = signal(4000), {"metric": "log_loss", "select": "best"}
    bayes, spread, anova = (
        searched(sample, 8, Slope(), search=s, **how) for s in ("bayes", "space_filling", "anova")
    )
    assert bayes.winner.parameters == pytest.approx({"slope": 2, "shift": 0}, abs=0.25)
    assert bayes.winner.mean > spread.winner.mean == anova.winner.mean
    assert sum(len(one.merits) for one in anova.standings) < 0.6 * 30 * 8


def test_with_two_candidates_the_anova_is_a_one_sided_paired_t_test():
    for seed in range(60):
        merits = np.random.default_rng(seed).normal([[0.5], [0]], 0.5, (2, 5)) + np.arange(5)
        expected = stats.ttest_rel(*merits, alternative="greater").pvalue < 0.05
        assert clearly_behind(merits).tolist() == [False, expected]


def test_a_full_grid_has_every_combination():
    space = {"a": Interval(1, 100, logarithmic=True), "b": Interval(1, 2, whole=True)}
    grid = full_grid(space | {"c": Alternatives(("x", "y"))}, 3, 30)
    expected = [(a, b, c) for a in (1, 10, 100) for b in (1, 2) for c in "xy"]
    assert [tuple(one.values()) for one in grid] == expected
    assert len(full_grid(space, None, 11)) == 10
    with pytest.raises(InputError, match="over the limit"):
        full_grid(BoostedTrees().search_space(), 4, 30)


@pytest.mark.parametrize("value", [[3, 1], 99, "deep", [1, 2, 3], True, 2.5, float("nan")])
def test_a_bad_range_is_refused_with_what_would_do(value):
    with pytest.raises(ValidationError, match="whole number from 1 to 12"):
        BoostedTrees(depth=value)


def test_aicc_can_overrule_the_folds():
    found = searched(signal(500), 10, Slope(shift=0), select="aicc", metric="log_loss")
    assert found.winner.parameters["slope"] == pytest.approx(5, abs=0.2)
    assert len(found.winner.merits) == 10


def test_the_recipe_is_tuned_with_the_learner():
    # The signal lies along the third component, and the fourth adds only noise.
    random = np.random.default_rng(0)
    u, v, w, z = random.normal(size=(4, 1500)) * [[3], [2], [1], [0.3]]
    columns = {"a": u + v + w + z, "b": u + v - w - z, "c": u - v + w - z, "d": u - v - w + z}
    sample = sample_of(random.random(1500) < expit(3 * w), **columns)
    recipe = [PrincipalComponents(components=(1, 3))]
    found = searched(sample, 3, NaiveBayes(), recipe, search="grid")
    assert found.winner.parameters == {"pca.components": 3}


def test_candidates_are_judged_at_the_threshold_that_the_model_will_have():
    # At a fixed 0.8, the best shift is the one that moves the truth's 0.5 there: ln 4.
    cut = Threshold(rule="fixed", value=0.8)
    found = searched(signal(6000), 3, Slope(slope=2), PLAIN_RECIPE, cut, select="best")
    assert found.winner.parameters["shift"] == pytest.approx(np.log(4), abs=0.45)


def test_the_race_narrows_30_to_10_to_4():
    raced = searched(signal(300), 10)
    assert sorted(len(one.merits) for one in raced.standings) == [3] * 20 + [6] * 6 + [10] * 4
    assert len(raced.winner.merits) == 10


def test_a_rare_species_is_not_judged_at_one_half():
    sample = signal(3000, slope=1.5, intercept=-5.5)
    how = procedure(sample, candidates=6)
    tuned = how.tune(sample, in_turn(3000, 5))
    assert how.fit(sample, tuned).models[WHOLE].threshold < 0.1
    assert tuned.searches["it"].winner.mean > 0.4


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
