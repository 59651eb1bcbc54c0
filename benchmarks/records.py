"""The default run as records grow to a million: a survey table, and sightings on world layers."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import rasterio
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.common import DATA, heading, row, run_rangecast

SIZES = (100_000, 1_000_000)
THREADS = 2
WORLD = DATA / "worldclim"


def survey(path: Path, rows: int) -> float:
    """Write ten predictors, of which two matter. Returns the AUC of the true chances."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 10)).round(3), columns=list("abcdefghij"))
    table["lon"], table["lat"] = random.uniform(0, 20, (2, rows)).round(4)
    chance = expit(table["a"] - table["b"] ** 2)
    table["presence"] = random.random(rows) < chance
    table.to_csv(path, index=False)
    return float(roc_auc_score(table["presence"], chance))


def sightings(path: Path, rows: int) -> None:
    """Write places of a species that likes a mean temperature of 12 °C, on any continent."""
    with rasterio.open(WORLD / "wc2.1_10m_bio_1.tif") as layer:
        warmth, transform = layer.read(1, masked=True).astype(float), layer.transform
    liking = np.exp(-(((warmth.filled(1000) - 12) / 6) ** 2)).ravel()
    random = np.random.default_rng(0)
    cells = np.divmod(random.choice(len(liking), rows, p=liking / liking.sum()), warmth.shape[1])
    down, across = cells + random.uniform(0.01, 0.99, (2, rows))
    lon, lat = transform.c + across * transform.a, transform.f + down * transform.e
    pd.DataFrame({"lon": lon.round(5), "lat": lat.round(5)}).to_csv(path, index=False)


def _report(label: str, records: Path, *options: object, best: float | None = None) -> None:
    cost, summary = run_rangecast(records, records.with_name("out"), *options, "--threads", THREADS)
    row(
        label,
        *(f"{summary['records'][count]:,}" for count in ("read", "used")),
        f"{cost.seconds:.0f} s",
        f"{cost.peak_bytes / 1e6:,.0f} MB",
        f"{summary['performance']['auc']:.3f}" + (f" of a possible {best:.3f}" if best else ""),
    )


def main() -> None:
    heading("Records", "Read", "Used", "Time", "Peak memory", "AUC")
    layers = [part for path in sorted(WORLD.glob("*bio_*.tif")) for part in ("--layers", path)]
    with TemporaryDirectory() as scratch:
        records = Path(scratch, "records.csv")
        for rows in SIZES:
            best = survey(records, rows)
            _report("A survey with 10 predictors", records, "--zeros", "absence", best=best)
        for rows in SIZES:
            sightings(records, rows)
            _report(f"Sightings on {len(layers) // 2} world layers", records, *layers)
