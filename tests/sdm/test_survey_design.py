from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import fieldwork
from rangecast.sdm.deciding import survey_design as design


@given(st.integers(0, 999), st.integers(1, 9))
def test_each_tile_keeps_its_best_cell(seed, side):
    random = np.random.default_rng(seed)
    cells, score = random.choice(600, 200, replace=False), random.random(200)
    best = {}
    for cell in cells[np.argsort(score)]:
        best[cell // 30 // side, cell % 30 // side] = cell
    assert sorted(cells[design.best_of_tiles(cells, score, 30, side)]) == sorted(best.values())


def test_each_site_lowers_the_variance_most_by_inverting_anew():
    random = np.random.default_rng(1)
    old, new = (
        design.Predicted({"a": random.normal(size=n)}, random.uniform(0.1, 0.9, n))
        for n in (15, 40)
    )
    order = design.most_informative(
        new,
        random.random((40, 3)),
        0,
        training=old,
        weight=np.ones(15),
        landscape=new,
        categorical=(),
    )
    seen, terms = (design._terms(one.columns, new.columns, ()) for one in (old, new))
    known, slope = (one.prediction * (1 - one.prediction) for one in (old, new))
    information, left = seen.T * known @ seen + np.eye(3) / 1.5**2, set(range(40))

    def with_visit(at):
        return information + slope[at] * np.outer(terms[at], terms[at])

    def variance(at):
        return slope**2 @ np.diag(terms @ np.linalg.inv(with_visit(at)) @ terms.T)

    for site in islice(order, 8):
        assert site == min(left, key=variance)
        information, left = with_visit(site), left - {site}


def test_a_visit_is_worth_its_finds_over_the_intensity_there():
    # Sightings are three times as dense as average in the upper quarter of the land.
    background, sighted = np.repeat([0.1, 0.9], [3000, 1000]), np.repeat([0.1, 0.9], [1000, 3000])
    worth = design.visit_worth(np.arange(10) < 6, np.full(10, 0.9), sighted, background)
    assert worth == pytest.approx(0.6 / 3, rel=0.01)


@pytest.mark.slow
def test_sites_to_improve_the_model_beat_random_ones():
    gains = fieldwork.gains("sightings", "GLM", 30)
    assert np.mean(gains["Least variance"]) > np.mean(gains["Random"])
