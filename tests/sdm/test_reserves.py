from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangecast.sdm.deciding.reserves import cheapest_reserve


def problem(seed, species, units):
    random = np.random.default_rng(seed)
    amounts = random.random((species, units)) * (random.random((species, units)) < 0.5)
    costs = random.random(units) * (random.random(units) < 0.9)
    return amounts, costs


@given(
    st.integers(0, 10**6),
    st.integers(1, 5),
    st.integers(1, 10),
    st.sampled_from([0.1, 0.3, 0.7, 1]),
    st.sampled_from([1e-9, 1, 1e12]),
)
def test_the_plan_costs_what_the_best_of_all_plans_does(seed, species, units, target, currency):
    amounts, costs = problem(seed, species, units)
    needs, costs = target * amounts.sum(axis=1), costs * currency
    plans = np.array(list(product([0, 1], repeat=units)))
    least = (plans[(plans @ amounts.T >= needs * (1 - 1e-9)).all(axis=1)] @ costs).min()
    reserve = cheapest_reserve(amounts, needs, costs, seconds=20, gap=0.5)
    assert (amounts @ reserve.chosen >= needs * (1 - 1e-6)).all()
    assert [costs @ reserve.chosen, reserve.cost] == pytest.approx([least] * 2, rel=1e-6, abs=0)
    assert reserve.gap < 1e-5


def test_out_of_time_it_still_meets_the_needs_and_its_bound_holds():
    amounts, costs = problem(1, 30, 400)
    needs = 0.3 * amounts.sum(axis=1)
    hurried = cheapest_reserve(amounts, needs, costs, seconds=1e-9, gap=0)
    patient = cheapest_reserve(amounts, needs, costs, seconds=20, gap=0.05)
    assert hurried.timed_out
    assert (amounts @ hurried.chosen >= needs * (1 - 1e-6)).all()
    assert 0 < hurried.bound <= patient.cost
    assert patient.bound <= hurried.cost < 0.5 * costs.sum()
    assert hurried.gap > patient.gap
