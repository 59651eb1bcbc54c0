"""Measures of extrapolation, against CAST, dismo, brute force and worked examples."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

from rangecast.arrays import take
from rangecast.sdm.novelty import search
from rangecast.sdm.novelty.applicability import Applicability, Yardstick, fit_yardstick
from rangecast.sdm.novelty.clamping import Clamp
from rangecast.sdm.novelty.representativeness import Bins
from rangecast.sdm.novelty.similarity import FAMILIAR, NO_PREDICTOR, NOVEL, Similarity

NAN, INF = np.nan, np.inf
SEEDS = st.integers(0, 2**32 - 1)


def read(path):
    return {name: values.to_numpy(float) for name, values in pd.read_csv(path).items()}


def columns(**values):
    return {name: np.array(own, "f") for name, own in values.items()}


def named(matrix):
    return {f"x{i}": values.astype("f") for i, values in enumerate(matrix.T)}


def folds_of(labels):
    return [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in np.unique(labels)]


def area_of(training, categorical=(), weights=None, folds=None):
    fitted = fit_yardstick(training, categorical, weights, folds)
    return Applicability(Yardstick.model_validate_json(fitted.model_dump_json()), training)


@pytest.mark.parametrize("case", ["weighted_folds", "unweighted_folds", "weighted_nofolds"])
def test_applicability_matches_cast(shared, case):
    folder = shared / "reference/aoa"
    training, new, cells = (read(folder / f"{n}.csv") for n in ("train", "new", "new_expected"))
    expected = json.loads((folder / "expected.json").read_text())[case]
    folds = folds_of(training.pop("fold"))
    area = area_of(training, (), expected["weights"], None if "nofolds" in case else folds)
    index, density = area.index_and_density(new)
    mean = area.yardstick.mean_distance * max(expected["weights"].values())
    assert mean == pytest.approx(expected["mean_training_distance"], abs=1e-8)
    assert area.yardstick.threshold == pytest.approx(expected["threshold"], abs=1e-8)
    assert_allclose(index, cells[f"{case}_di"], rtol=0, atol=1e-8)
    assert_array_equal(area.inside(new), cells[f"{case}_aoa"])
    assert_array_equal(density, cells[f"{case}_lpd"])


@given(SEEDS, st.sampled_from([3, 64, 65, 200, 700]), st.integers(1, 9), st.booleans())
def test_applicability_matches_brute_force(seed, count, width, in_folds):
    random = np.random.default_rng(seed)
    known = (random.normal(size=(count, width)) @ random.normal(size=(width, width))).astype("f")
    # A smooth path in and out of the data, as a map's rows are, and then jumps.
    path = np.sin(np.linspace(0, 20, 500)[:, None] * random.random(width)) * 3 * known.std(axis=0)
    new = np.concatenate([path, random.permutation(path)[:100], known]).astype("f")
    weights, labels = random.uniform(0.1, 5, width), np.arange(count) % (3 if in_folds else count)
    # The first fold is never tested.
    folds = folds_of(labels)[1:] if in_folds else None
    area = area_of(named(known), (), dict(zip(named(known), weights, strict=True)), folds)

    factor = weights / known.std(axis=0, ddof=1, dtype=float)
    factor /= pdist(known * factor).mean()
    distances = cdist(new * factor, known * factor)
    own = np.where(labels[:, None] == labels, INF, distances[-count:]).min(axis=1)
    own = own[labels > 0] if in_folds else own
    lower, upper = np.quantile(own, [0.25, 0.75])
    threshold = area.yardstick.threshold
    assert threshold == pytest.approx(min(upper + 1.5 * (upper - lower), own.max()), abs=1e-5)
    index, density = area.index_and_density(named(new))
    assert_allclose(index, distances.min(axis=1), atol=1e-5)
    assert ((distances < threshold - 1e-5).sum(axis=1) <= density).all()
    assert ((distances < threshold + 1e-5).sum(axis=1) >= density).all()
    assert_array_equal(area.index(named(new)), index)
    assert_array_equal(area.inside(named(new)), index <= threshold)


def test_the_threshold_itself_is_inside_but_adds_no_density():
    random = np.random.default_rng(0)
    training, new = named(random.normal(size=(300, 6))), named(random.normal(size=(30, 6)))
    area = area_of(training)
    for row, index in enumerate(area.index(new)):
        at, under = (
            Applicability(area.yardstick.model_copy(update={"threshold": value}), training)
            for value in (index, np.nextafter(index, 0))
        )
        assert at.inside(new)[row]
        assert not under.inside(new)[row]
        assert at.index_and_density(new)[1][row] == 0


def test_threads_and_windows_change_nothing():
    random = np.random.default_rng(0)
    area, new = area_of(named(random.normal(size=(300, 3)))), named(random.normal(size=(20_000, 3)))
    windows = [take(new, rows) for rows in np.split(np.arange(20_000), [0, 1, 777, 9000])]
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(np.concatenate(list(pool.map(area.index, windows))), area.index(new))
    assert_array_equal(area.inside(new), area.index(new) <= area.yardstick.threshold)


def test_the_mean_distance_of_many_rows_is_estimated_closely(monkeypatch):
    training = named(np.random.default_rng(0).lognormal(size=(3000, 5)))
    exact = fit_yardstick(training, (), None, None).mean_distance
    monkeypatch.setattr(search, "MOST_PAIRS", 1500**2)
    assert fit_yardstick(training, (), None, None).mean_distance == pytest.approx(exact, rel=0.02)


def test_classes_are_indicators_and_new_values_are_infinitely_far():
    training = columns(x=[0, 1, 2, 4], soil=[1, 1, 7, 9], flat=[5] * 4)
    new = columns(x=[4, 0, 1, 1], soil=[1, 7, 2, 1], flat=[5, NAN, 5, 6])
    area = area_of(training, ["soil"], {"x": 1, "soil": 2})

    def spread(rows):
        return columns(x=rows["x"], a=rows["soil"] == 1, b=rows["soil"] == 7, c=rows["soil"] == 9)

    by_hand = area_of(spread(training), (), {"x": 1, "a": 2, "b": 2, "c": 2}).index(spread(new))
    index, density = area.index_and_density(new)
    assert_allclose(index, [*by_hand[:2], INF, INF], rtol=1e-6)
    assert not density[2:].any()
    assert area.inside(new).tolist() == [True, True, False, False]


def test_gaps_stand_at_the_mean_and_huge_values_are_outside():
    area = area_of(columns(x=[0, 1, 5, NAN], y=[0, 2, 4, 9], never=[NAN] * 4))
    new = columns(x=[2, NAN, INF, -3e38, 3e38], y=[9] * 5)
    assert_array_equal(area.index(new)[:3], 0)
    assert area.inside(new).tolist() == [True, True, True, False, False]


def test_useless_weights_fall_back_to_equal_ones():
    training = columns(x=[0, 1, 5], y=[0, 2, 4])
    equal = area_of(training).yardstick
    assert area_of(training, (), {"x": 0, "y": -1}).yardstick == equal
    assert area_of(training, (), {"x": 3, "y": -1}).yardstick.names == ["x"]


@pytest.mark.parametrize("values", [[3], [3, 3], [3, 3, 8, 8]])
def test_repeated_rows_admit_only_themselves(values):
    assert area_of(columns(x=values)).inside(columns(x=[3, 4])).tolist() == [True, False]


@pytest.mark.parametrize(
    "damage",
    [
        {"threshold": NAN},
        {"mean_distance": 0},
        {"classes": {"x": [1]}},
        {"axes": [{"name": "x", "centre": 0, "scale": 0, "weight": 1}]},
        {"axes": [{"name": "x", "centre": 0, "scale": 1, "weight": 1}] * 2},
        {"axes": [{"name": "y", "centre": 0, "scale": 1, "weight": 1}]},
    ],
)
def test_a_damaged_yardstick_is_refused(damage):
    area = area_of(columns(x=[0, 1, 5]))
    with pytest.raises(ValueError, match=r"(?i)yardstick"):
        Applicability(Yardstick.model_validate(area.yardstick.model_dump() | damage), area.training)


def test_mess_matches_dismo(shared):
    folder = shared / "reference/bioclim"
    reference, new, expected = (read(folder / f"{n}.csv") for n in ("presences", "new", "expected"))
    mess, worst = Similarity.to(reference).mess(new)
    assert_allclose(mess, expected["mess"], rtol=0, atol=1e-8)
    assert_array_equal(worst, np.argmin([expected[f"mess_{name}"] for name in reference], axis=0))
    for name, values in reference.items():
        alone = Similarity.to({name: values}).mess(new)[0]
        assert_allclose(alone, expected[f"mess_{name}"], rtol=0, atol=1e-8)


@given(SEEDS, st.integers(1, 30))
def test_mess_matches_brute_force(seed, count):
    random = np.random.default_rng(seed)
    known = np.vstack([random.integers(0, 9, (count, 3)), [0] * 3, [8] * 3])
    new = random.integers(-2, 11, (50, 3))
    below = (known[:, None] <= new).sum(axis=0)
    ranked = 200 * np.minimum(below, len(known) - below) / len(known)
    scores = np.select([below == 0, below == len(known)], [new * 12.5, (8 - new) * 12.5], ranked)
    mess, worst = Similarity.to(named(known)).mess(named(new))
    assert_allclose(mess, scores.min(axis=1))
    assert_array_equal(worst, scores.argmin(axis=1))


def test_mess_of_classes_constants_and_gaps():
    reference = columns(x=[0, 10, NAN], soil=[1, 3, 3], flat=[5, 5, 5], never=[NAN] * 3)
    new = columns(
        x=[12, 5, 5, INF, NAN], soil=[1, 2, 1, 3, NAN], flat=[5, 5, 6, 5, NAN], never=[1] * 5
    )
    mess, worst = Similarity.to(reference, ["soil"]).mess(new)
    assert_array_equal(mess, [-20, NOVEL, NOVEL, FAMILIAR, NAN])
    assert worst.tolist() == [0, 1, 2, 1, NO_PREDICTOR]


def test_representativeness_of_a_worked_example():
    # The joint range of x is 0 to 10, so its bins are a unit wide.
    samples = columns(x=[0, 1, 1.5, 9], soil=[1, 1, 1, 4])
    cells = columns(x=[1, 5, 5.5, 9.5, 10, NAN, NAN], soil=[1, 2, 4, 4, NAN, 3, NAN])
    bins = Bins.over(samples, ["soil"], {"x": (1, 10)})
    surface = bins.compared(sum(bins.count(take(cells, rows)) for rows in ([0, 1], [2, 3, 4, 5])))
    x = [2 / 4 - 1 / 5, -2 / 5, -2 / 5, 1 / 4 - 2 / 5, 1 / 4 - 2 / 5, NAN, NAN]
    soil = [3 / 4 - 1 / 5, -2 / 5, 1 / 4 - 2 / 5, 1 / 4 - 2 / 5, NAN, -2 / 5, NAN]
    assert_allclose(surface.difference("x", cells["x"]), x)
    assert_allclose(surface.difference("soil", cells["soil"]), soil)
    assert_allclose(surface.unrepresentativeness(cells), [0.425, 0.4, 0.275, 0.15, 0.15, 0.4, NAN])


def test_constant_and_empty_predictors_leave_a_map_represented():
    cells = columns(flat=[5, 5], never=[NAN, NAN])
    bins = Bins.over(cells, (), {"flat": (5, 5), "never": (NAN, NAN)})
    assert_array_equal(bins.compared(bins.count(cells)).unrepresentativeness(cells), 0)


def test_clamping_counts_predictors_and_isolates_extrapolation():
    clamp = Clamp.to(columns(x=[0, 1, NAN], y=[0, 2, 4], soil=[1, 2, 2]), ["soil"])
    new = columns(x=[1, 3, -1, NAN], y=[0, 2, 9, 5], soil=[9] * 4)

    def predict(rows):
        return np.nan_to_num(rows["x"]) + 10 * rows["y"] + rows["soil"]

    assert clamp.outside(new).tolist() == [0, 1, 2, 1]
    assert clamp.effect(predict, new, predict(new)).tolist() == [0, 2, 49, 10]
