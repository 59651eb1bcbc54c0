"""How far predictors repeat one another. Each takes rows × predictors without missing values."""

import numpy as np
import pandas as pd

from rangecast.arrays import Floats


def pearson(values: Floats) -> Floats:
    """NaN for a constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.atleast_2d(np.corrcoef(values, rowvar=False))


def spearman(values: Floats) -> Floats:
    return pearson(pd.DataFrame(values).rank().to_numpy())


def variance_inflation(values: Floats) -> Floats:
    """1 / (1 − R²) of each on the others: infinite if they determine it, NaN for a constant."""
    correlation = pearson(values)
    varied = np.isfinite(np.diag(correlation))
    spread, directions = np.linalg.eigh(correlation[np.ix_(varied, varied)])
    inflation = np.full(len(varied), np.nan)
    inflation[varied] = (directions**2 / spread.clip(1e-14)).sum(axis=1)
    return np.where(inflation > 1e9, np.inf, inflation)
