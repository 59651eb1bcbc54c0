"""Conformal sets keep their promise in each class."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from rangecast.sdm.scores.conformal import (
    BOTH,
    EMPTY,
    ONLY_ABSENCE,
    ONLY_PRESENCE,
    Conformal,
    entropy,
    fit_conformal,
)
from rangecast.sdm.scores.scored import Scored


def scored(presences, zeros, zero_weights=None):
    score = np.append(presences, zeros).astype("f")
    weight = np.ones(len(score))
    if zero_weights is not None:
        weight[len(presences) :] = zero_weights
    return Scored(np.arange(len(score)) < len(presences), score, weight, weight)


@pytest.mark.parametrize(
    ("count", "level", "rank"), [(9, 0.9, 9), (19, 0.9, 18), (20, 0.9, 19), (99, 0.55, 55)]
)
def test_the_cuts_are_order_statistics(count, level, rank):
    scores = np.arange(1, count + 1) / 128
    sets = fit_conformal(scored(scores, scores[::-1], 0.3), level)
    assert (sets.presence_from, sets.absence_to) == (scores[-rank], scores[rank - 1])


@pytest.mark.parametrize("count", [0, 1, 8])
def test_too_few_rows_rule_nothing_out(count):
    sets = fit_conformal(scored([0.9] * count, [0.1] * count))
    assert (sets.classes(np.array([0, 0.5, 1], "f")) == BOTH).all()


def test_sets_include_their_cuts():
    values = np.array([0.1, 0.3, 0.5, 0.7, 0.9, np.nan], "f")
    overlapping = fit_conformal(scored([0.3] * 9, [0.7] * 9))
    apart = fit_conformal(scored([0.7] * 9, [0.3] * 9))
    low, high = ONLY_ABSENCE, ONLY_PRESENCE
    assert overlapping.classes(values).tolist() == [low, BOTH, BOTH, BOTH, high, BOTH]
    assert apart.classes(values).tolist() == [low, low, EMPTY, high, high, BOTH]
    assert apart.classes(values).dtype == np.uint8
    assert Conformal.model_validate_json(apart.model_dump_json()) == apart


def test_a_rare_species_is_covered_where_a_pooled_quantile_fails():
    random = np.random.default_rng(0)

    def draw(presences, zeros):
        return expit(random.normal(-2, 1, presences)), expit(random.normal(-4, 1, zeros))

    covered = []
    for _ in range(600):
        ones, zeros = draw(19, 999)
        sets, pooled = fit_conformal(scored(ones, zeros)), np.quantile([*1 - ones, *zeros], 0.9)
        ones, zeros = draw(200, 200)
        covered.append(
            [
                np.isin(sets.classes(ones), [ONLY_PRESENCE, BOTH]).mean(),
                np.isin(sets.classes(zeros), [ONLY_ABSENCE, BOTH]).mean(),
                (1 - ones <= pooled).mean(),
            ]
        )
    assert_allclose(np.mean(covered, axis=0), [0.9, 0.9, 0], atol=0.01)


def test_background_is_covered_by_area():
    random = np.random.default_rng(0)
    # A cell's area grows with its score, so the share of the area below a cut is its square.
    draws = random.random((400, 200))
    cuts = [fit_conformal(scored([], zeros, zeros)).absence_to for zeros in draws]
    assert 0.9 <= np.square(cuts).mean() < 0.915


@pytest.mark.parametrize("level", [0, 1, np.nan])
def test_an_impossible_level_is_refused(level):
    with pytest.raises(ValueError, match="level"):
        fit_conformal(scored([0.5], [0.5]), level)


def test_entropy_is_in_bits():
    found = entropy(np.array([0, 0.25, 0.5, 1, np.nan], "f"))
    assert_allclose(found, [0, 2 - 0.75 * np.log2(3), 1, 0, np.nan], rtol=1e-6)
