"""BART beside dbarts on the Anguilla data: fit, posterior mean and 95% limits, on one thread.

Both run one chain of 200 trees for 100 + 1,000 iterations under the same priors, and predict the
same rows from the same number of draws. Times are the least CPU seconds of three runs, without
starting the interpreter, loading libraries or compiled code, or reading files.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio

from benchmarks.common import DATA, heading, measure, row
from benchmarks.targets import Gap, compare
from rangecast.arrays import Floats
from rangecast.sdm.forms.posterior import Posterior
from rangecast.sdm.learners.bart import BayesianTrees
from rangecast.sdm.learners.base import Training
from rangecast.sdm.samples.features import Feature

REFERENCE = DATA.parent / "reference/bart"
RUNS = 3
DBARTS = """
given <- commandArgs(TRUE)
train <- as.matrix(read.csv(given[1]))
new <- as.matrix(read.csv(given[2]))
library(dbarts)
seconds <- Inf
for (seed in seq_len(as.integer(given[4]))) {
  set.seed(seed)
  spent <- system.time({
    fit <- bart(train[, -1], train[, 1], new, keepevery = 1000L %/% as.integer(given[3]),
                keeptrainfits = FALSE, verbose = FALSE)
    p <- pnorm(fit$yhat.test)
    result <- cbind(colMeans(p), t(apply(p, 2, quantile, c(0.025, 0.975), names = FALSE)))
  })
  seconds <- min(seconds, spent[["user.self"]] + spent[["sys.self"]])
}
stopifnot(nrow(p) == as.integer(given[3]))
write.csv(cbind(result, seconds), given[5], row.names = FALSE)
"""


def _cells(columns: list[str]) -> pd.DataFrame:
    """The map's complete cells, as if fished electrically."""
    cells = {}
    for name in columns:
        if not name.startswith("Method"):
            with rasterio.open(DATA / f"anguilla/layers/{name}.tif") as layer:
                cells[name] = layer.read(1, masked=True).astype(float).filled(np.nan).ravel()
    return pd.DataFrame(cells).dropna().assign(Method_electric=1).reindex(columns=columns).fillna(0)


def _theirs(new: pd.DataFrame, draws: int) -> tuple[float, Floats]:
    with tempfile.TemporaryDirectory() as folder:
        script, rows, out = (Path(folder, name) for name in ("bart.R", "new.csv", "out.csv"))
        script.write_text(DBARTS)
        new.to_csv(rows, index=False)
        arguments = REFERENCE / "train.csv", rows, draws, RUNS, out
        measure("Rscript", script, *arguments, OMP_NUM_THREADS="1")
        result = pd.read_csv(out).to_numpy().T
    return result[3, 0], result[:3]


def _ours(train: pd.DataFrame, new: pd.DataFrame, draws: int) -> tuple[float, Floats]:
    matrix, rows = (table[new.columns].to_numpy(np.float32) for table in (train, new))
    present, features = (
        train["Angaus"].to_numpy(bool),
        [Feature(name, name) for name in new.columns],
    )
    seconds = []
    for seed in range(RUNS):
        training = Training(matrix, present, np.ones(len(matrix)), features, seed=seed)
        started = time.process_time()
        fitted = BayesianTrees(draws=draws).fit(training).fitted
        assert isinstance(fitted, Posterior)
        result = np.vstack([fitted.predict(rows), fitted.quantiles(rows, [0.025, 0.975])])
        seconds.append(time.process_time() - started)
    return min(seconds), result


def main() -> None:
    train, test = (pd.read_csv(REFERENCE / f"{name}.csv") for name in ("train", "test"))
    columns = list(train.columns[1:])
    heading(
        *("Predicted", "Draws", "dbarts", "Rangecast", "Ratio", "Pearson", "Mean difference"),
        "Interval width (dbarts, Rangecast)",
    )
    for label, new in (("test rows", test[columns]), ("map cells", _cells(columns))):
        for draws in (1000, 200):
            their_seconds, theirs = _theirs(new, draws)
            our_seconds, ours = _ours(train, new, draws)
            pearson, gap = np.corrcoef(ours[0], theirs[0])[0, 1], np.abs(ours - theirs)[0].mean()
            widths = [(upper - lower).mean() for _, lower, upper in (theirs, ours)]
            gaps = [
                Gap("1 − Pearson", 1 - pearson, 0.01),
                Gap("interval width", np.ptp(widths), 0.04),
            ]
            # On the map, two chains of either program come close to this gap by chance alone.
            if label == "test rows":
                gaps.append(Gap("mean difference on test rows", gap, 0.02))
            case = f"{len(new):,} {label}, {draws:,} draws"
            row(
                f"{len(new):,} {label}",
                f"{draws:,}",
                f"{their_seconds:.2f} s",
                f"{our_seconds:.2f} s",
                compare("bart", case, their_seconds, our_seconds, *gaps),
                f"{pearson:.4f}",
                f"{gap:.3f}",
                ", ".join(f"{width:.3f}" for width in widths),
            )
