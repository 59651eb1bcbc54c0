"""Time and memory as rasters and records grow tenfold, beside the estimate shown before a run."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from scipy.special import expit

from benchmarks.common import CASES, DATA, heading, inputs, row, run_rangecast
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.workflow.estimate import estimate_run
from rangecast.workflow.preparation import prepare_study
from rangecast.workflow.spec import Spec
from rangecast.workflow.study import Inputs

THREADS = 2


def _north_america(folder: Path, metres: int) -> Path:
    """Eight WorldClim layers, resampled to an equal-area grid of 6,000 × 5,000 km."""
    folder.mkdir()
    grid = {"width": 6_000_000 // metres, "height": 5_000_000 // metres, "crs": "ESRI:102008"}
    transform = rasterio.Affine(metres, 0, -3.2e6, 0, -metres, 3e6)
    for number in (1, 2, 4, 5, 12, 14, 15, 18):
        with (
            rasterio.open(DATA / f"worldclim/wc2.1_10m_bio_{number}.tif") as source,
            WarpedVRT(
                source, transform=transform, resampling=Resampling.bilinear, **grid
            ) as warped,
        ):
            rasterio.shutil.copy(
                warped, folder / f"bio{number}.tif", tiled=True, compress="deflate", zlevel=1
            )
    return folder


def _survey(path: Path, rows: int) -> Path:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 10)).round(3), columns=list("abcdefghij"))
    table["lon"], table["lat"] = random.uniform(0, 20, (2, rows)).round(4)
    table["presence"] = random.random(rows) < expit(table["a"] - table["b"] ** 2)
    table.to_csv(path, index=False)
    return path


def _report(label: str, records: Path, layers: list[Path], out: Path, /, **spec: Any) -> None:
    settings = Spec(**spec)
    study = prepare_study(Inputs(read_table(records), open_layers(layers)), settings)
    guess = estimate_run(study, THREADS)
    options = [part for path in layers for part in ("--layers", path)]
    cost, _ = run_rangecast(records, out, *options, "--threads", THREADS, **spec)
    stored = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    row(
        label,
        f"{cost.seconds:.0f} s ({guess.seconds:.0f})",
        f"{cost.peak_bytes / 1e6:.0f} MB ({guess.memory_bytes / 1e6:.0f})",
        f"{stored / 1e6:.0f} MB ({guess.result_bytes / 1e6:.0f})",
    )


def main() -> None:
    heading("Run", "Time (estimate)", "Memory (estimate)", "Result (estimate)")
    with TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "out")
        records, layers = inputs(CASES[0])
        _report("bradypus", records, [layers], out)
        _report("bradypus, `--preset brt`", records, [layers], out, preset="brt")
        _report("bradypus, `--learner maxent`", records, [layers], out, learner="maxent")
        for metres, label in ((2000, "7.5"), (632, "75")):
            layers = _north_america(folder / label, metres)
            _report(
                f"sasquatch, {label} million cells × 8 layers",
                DATA / "sasquatch/occurrences.csv",
                [layers],
                out,
            )
        for rows in (10_000, 100_000):
            table = _survey(folder / "survey.csv", rows)
            _report(
                f"{rows:,} survey rows × 10 predictors",
                table,
                [],
                out,
                records={"zeros": "absence"},
            )
