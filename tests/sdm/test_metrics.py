import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from rangecast.sdm.scores import metrics, rates
from rangecast.sdm.scores.boyce import boyce_curve, boyce_index
from rangecast.sdm.scores.scored import Confusion, Scored
from rangecast.sdm.scores.scoring import Part, baselines, interval, replicates
from rangecast.sdm.scores.thresholds import Threshold, max_tss_threshold


def scored(present, score, weight=None):
    weight = np.ones(len(score)) if weight is None else weight
    return Scored(np.asarray(present, bool), np.asarray(score), weight, weight)


@pytest.mark.parametrize("case", ["tiny", "balanced", "ties", "rare", "inverted"])
def test_scores_equal_the_r_packages(shared, case):
    folder = shared / "reference/metrics"
    expected = json.loads((folder / "expected.json").read_text())[case]
    table = pd.read_csv(folder / f"{case}.csv")
    rows = scored(table["observed"], table["score"])
    for name in ("roc_auc", "pr_auc", "average_precision", "log_loss", "brier"):
        assert getattr(metrics, name)(rows) == pytest.approx(expected[name], abs=1e-9)
    for at in expected["at_threshold"]:
        counts = rows.confusion(at["threshold"])
        assert counts == Confusion(at["tp"], at["fp"], at["fn"], at["tn"])
        for name in at.keys() - {"threshold", "tp", "fp", "fn", "tn"}:
            known = np.nan if at[name] is None else at[name]
            assert metrics.METRICS[name].compute(counts) == pytest.approx(
                known, abs=1e-9, nan_ok=True
            )
    # Ours lies midway to the next score below theirs, and so classes every row alike.
    counts = rows.confusion(max_tss_threshold(rows))
    assert counts == rows.confusion(expected["exact"]["max_tss_threshold"])
    assert rates.tss(counts) == pytest.approx(expected["exact"]["max_tss"], abs=1e-9)

    def cut(rule):
        return Threshold(rule=rule).choose(replace(rows, score=rows.score.astype("float32")))

    assert cut("minimum_presence") == pytest.approx(expected["exact"]["minimum_presence_score"])
    assert cut("presence_10") == pytest.approx(expected["exact"]["presence_score_10th_percentile"])
    assert rates.kappa(rows.confusion(cut("kappa"))) >= expected["dismo_max_kappa"] - 1e-9

    assert boyce_index(rows) == pytest.approx(
        expected["boyce_absence_rows"]["index_unrounded"], abs=1e-6
    )
    rows = replace(rows, landscape=rows)
    assert boyce_index(rows) == pytest.approx(
        expected["boyce_all_rows"]["index_unrounded"], abs=1e-6
    )
    curve = pd.read_csv(folder / f"{case}_boyce_curve.csv").to_numpy()
    found = np.column_stack(boyce_curve(rows))
    assert found[~np.isnan(found[:, 1])] == pytest.approx(curve, abs=1e-6)


@given(st.integers(0, 10**6), st.integers(4, 80))
def test_weighted_scores_equal_scikit_learns(seed, size):
    random = np.random.default_rng(seed)
    present = np.append([True, False], random.random(size) < 0.3)
    score = (random.integers(1, 12, size + 2) / 12).astype("float32")
    weight = random.uniform(0.1, 3, size + 2)
    rows, known = scored(present, score, weight), {"sample_weight": weight}
    assert metrics.roc_auc(rows) == pytest.approx(sklearn.roc_auc_score(present, score, **known))
    assert metrics.log_loss(rows) == pytest.approx(
        sklearn.log_loss(present, score.astype(float), **known)
    )
    alarms, hits, _ = sklearn.roc_curve(present, score, **known)
    threshold = max_tss_threshold(rows)
    assert rates.tss(rows.confusion(threshold)) == pytest.approx((hits - alarms).max())
    assert np.float32(threshold) == threshold


@pytest.mark.parametrize(
    "degenerate",
    [
        Confusion(10, 900, 0, 100),
        Confusion(10, 1000, 0, 0),
        Confusion(1, 0, 9, 1000),
        Confusion(0, 0, 10, 1000),
    ],
)
def test_sedis_degenerate_ends_lose_to_a_useful_model(degenerate):
    useful = Confusion(8, 100, 2, 900)
    assert np.isnan(rates.sedi(degenerate))
    assert np.nan_to_num(rates.tempered_sedi(degenerate)) < rates.tempered_sedi(useful)


def test_tempering_leaves_no_skill_at_zero_and_large_samples_alone():
    assert rates.tempered_sedi(Confusion(3, 300, 7, 700)) == pytest.approx(0, abs=1e-12)
    large = Confusion(800, 10_000, 200, 90_000)
    assert rates.tempered_sedi(large) == pytest.approx(rates.sedi(large), abs=0.001)


@given(st.integers(0, 10**6))
def test_each_threshold_rule_equals_a_search_of_every_cut(seed):
    random = np.random.default_rng(seed)
    present = np.append([True, False], random.random(40) < 0.4)
    rows = scored(present, (random.integers(1, 15, 42) / 16).astype("float32"))
    merits = {
        "mcc": lambda called: (
            sklearn.matthews_corrcoef(present, called) if not called.all() else -2
        ),
        "equal": lambda called: -abs(called[present].mean() - (~called[~present]).mean()),
        "cost": lambda called: -2 * (present & ~called).sum() - (~present & called).sum(),
        "sensitivity": lambda called: -called.sum() if called[present].mean() >= 0.9 else -99,
    }
    for rule, merit in merits.items():
        best = max(merit(rows.score >= cut) for cut in np.unique(rows.score))
        assert merit(rows.score >= Threshold(rule=rule).choose(rows)) == pytest.approx(best)


def test_losses_and_omission_by_hand():
    rows = replace(
        scored([1, 0, 0, 1], [0.8, 0.4, 0.1, 0.3]),
        block=np.array([7, 7, 7, 9]),
        training_presences=np.array([0.5, 0.9]),
    )
    logs = np.log([0.8, 0.6, 0.9, 0.3])
    assert metrics.block_log_likelihood(rows) == pytest.approx((logs[:3].mean() + logs[3]) / 2)
    assert metrics.deviance_explained(rows) == pytest.approx(1 - logs.mean() / np.log(0.5))
    assert metrics.METRICS["omission_minimum"].compute(rows) == 0.5


def test_classifiers_without_predictors_score_what_the_prevalence_gives():
    found = baselines([Part(scored(np.arange(10) < 2, np.linspace(0, 1, 10)), 0.5)])
    accuracy = {name: own["accuracy"] for name, own in found.items()}
    assert accuracy == pytest.approx(
        {"coin_flip": 0.5, "no_skill": 0.2**2 + 0.8**2, "always_present": 0.2, "always_absent": 0.8}
    )
    assert {(own["auc"], round(own["tss"], 9)) for own in found.values()} == {(0.5, 0)}
    assert found["no_skill"]["brier"] == pytest.approx(0.16)


def test_an_interval_has_the_known_width_and_copies_within_a_block_do_not_narrow_it():
    present = np.arange(400) < 200
    score = np.random.default_rng(0).random(400)

    def width(copies):
        part = Part(scored(present.repeat(copies), score.repeat(copies)), 0.5)
        return np.ptp(interval(replicates([part], [np.arange(400).repeat(copies)], 1)["auc"], 400))

    # The Mann–Whitney statistic's standard error where there is no skill.
    assert width(1) == pytest.approx(2 * 1.96 * (401 / (12 * 200 * 200)) ** 0.5, rel=0.15)
    assert width(9) == pytest.approx(width(1))


@pytest.mark.parametrize("name", ["tss", "false_positive_rate", "false_negative_rate", "brier"])
def test_a_right_prediction_has_more_merit_than_a_wrong_one(name):
    right, wrong = scored([1, 0], [0.9, 0.1]), scored([1, 0], [0.1, 0.9])
    assert metrics.METRICS[name].merit(right, 0.5) > metrics.METRICS[name].merit(wrong, 0.5)
