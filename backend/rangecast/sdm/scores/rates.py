"""Scores of confusion counts. They take arrays too, so that every cut can be tried at once."""

from typing import Any

import numpy as np

from rangecast.sdm.scores.scored import Confusion, ratio


def sensitivity(counts: Confusion) -> Any:
    return ratio(counts.tp, counts.tp + counts.fn)


def specificity(counts: Confusion) -> Any:
    return ratio(counts.tn, counts.tn + counts.fp)


def false_positive_rate(counts: Confusion) -> Any:
    return ratio(counts.fp, counts.tn + counts.fp)


def false_negative_rate(counts: Confusion) -> Any:
    return ratio(counts.fn, counts.tp + counts.fn)


def tss(counts: Confusion) -> Any:
    return sensitivity(counts) - false_positive_rate(counts)


def mcc(counts: Confusion) -> Any:
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def kappa(counts: Confusion) -> Any:
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    return ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def sedi(counts: Confusion) -> Any:
    """The symmetric extremal dependence index (Ferro & Stephenson 2011)."""
    hit, alarm = sensitivity(counts), false_positive_rate(counts)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([alarm, hit, 1 - alarm, 1 - hit])
        return (logs[0] - logs[1] - logs[2] + logs[3]) / logs.sum(axis=0)


def tempered_sedi(counts: Confusion) -> Any:
    """SEDI for ranking candidates and cuts, which its degenerate ends cannot win.

    With no misses, SEDI tends to 1 however much of the map is called suitable, and clipping
    keeps that reward. One imaginary presence and one zero, each classed without skill, keep
    both rates off 0 and 1 and leave a classifier without skill at 0.
    """
    called = (counts.tp + counts.fp) / counts.total
    return sedi(counts + Confusion(called, called, 1 - called, 1 - called))
