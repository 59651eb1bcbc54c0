import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from rangecast.sdm import metrics
from rangecast.sdm.metrics import Confusion, Scored
from rangecast.sdm.thresholds import max_tss_threshold


def scored(present, score, weight=None):
    weight = np.ones(len(score)) if weight is None else weight
    return Scored(np.asarray(present, bool), np.asarray(score), weight, weight)


@pytest.mark.parametrize("case", ["tiny", "balanced", "ties", "rare", "inverted"])
def test_scores_equal_the_r_packages(shared, case):
    folder = shared / "reference/metrics"
    expected = json.loads((folder / "expected.json").read_text())[case]
    table = pd.read_csv(folder / f"{case}.csv")
    rows = scored(table["observed"], table["score"])
    for name in ("roc_auc", "pr_auc", "log_loss"):
        assert getattr(metrics, name)(rows) == pytest.approx(expected[name], abs=1e-9)
    for at in expected["at_threshold"]:
        counts = rows.confusion(at["threshold"])
        assert counts == Confusion(at["tp"], at["fp"], at["fn"], at["tn"])
        for name in ("tss", "mcc", "sedi"):
            known = np.nan if at[name] is None else at[name]
            assert getattr(metrics, name)(counts) == pytest.approx(known, abs=1e-9, nan_ok=True)
    # Ours lies midway to the next score below theirs, and so classes every row alike.
    counts = rows.confusion(max_tss_threshold(rows))
    assert counts == rows.confusion(expected["exact"]["max_tss_threshold"])
    assert metrics.tss(counts) == pytest.approx(expected["exact"]["max_tss"], abs=1e-9)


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
    assert metrics.tss(rows.confusion(threshold)) == pytest.approx((hits - alarms).max())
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
    assert np.isnan(metrics.sedi(degenerate))
    assert np.nan_to_num(metrics.tempered_sedi(degenerate)) < metrics.tempered_sedi(useful)


def test_tempering_leaves_no_skill_at_zero_and_large_samples_alone():
    assert metrics.tempered_sedi(Confusion(3, 300, 7, 700)) == pytest.approx(0, abs=1e-12)
    large = Confusion(800, 10_000, 200, 90_000)
    assert metrics.tempered_sedi(large) == pytest.approx(metrics.sedi(large), abs=0.001)
