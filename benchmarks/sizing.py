"""Runs beside their estimates, and what the unit costs imply for 10,000 species at 1 km."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio

from benchmarks.common import CASES, heading, inputs, part, row
from benchmarks.large_layers import RECORDS, resampled
from benchmarks.records import survey
from benchmarks.staged_run import MAPPING, SAMPLING, Staged, staged_run

SPECIES, LAYERS = 10_000, 19
GLOBAL_CELLS = 43_200 * 21_600
_MEASURED_MILLIONS = 10
_EVERYWHERE = {"training": {"kind": "layers"}, "map": {"kind": "layers"}}
# The stages that read every cell. A run finds its records' cells while it reads its inputs.
_PER_CELL = ("Reading", SAMPLING, MAPPING)


def _report(label: str, run: Staged) -> Staged:
    guess = run.estimate
    row(
        label,
        f"{sum(run.cpu_seconds.values()):.1f} s ({guess.seconds:.1f})",
        f"{run.process.peak_bytes / 1e6:,.0f} MB ({guess.memory_bytes / 1e6:,.0f})",
        f"{run.result_bytes / 1e6:.0f} MB ({guess.result_bytes / 1e6:.0f})",
    )
    return run


def _on_paper(measured: dict[str, tuple[Staged, Path, Path]]) -> None:
    heading("Layers", "Land", "Each run", "Sampling", "Mapping", "Layers on disk", "Maps on disk")
    units = {}
    for name, (run, layers, out) in measured.items():
        with rasterio.open(out / "suitability.tif") as file:
            cells, land = file.width * file.height, np.isfinite(file.read(1)).mean()
        stored, maps = (
            sum(file.stat().st_size for file in folder.glob("*.tif")) for folder in (layers, out)
        )
        scanning, mapping = sum(run.cpu_seconds[one] for one in _PER_CELL), run.cpu_seconds[MAPPING]
        fixed = sum(run.cpu_seconds.values()) - scanning
        units[name] = fixed, scanning / cells, stored / cells, maps / cells, run.result_bytes - maps
        per_cell = (f"{cpu / cells * 1e6:.2f} µs" for cpu in (scanning - mapping, mapping))
        sizes = (f"{size / cells:.1f} bytes" for size in (stored, maps))
        row(name.capitalize(), f"{land:.0%}", f"{fixed:.1f} s", *per_cell, *sizes)

    part("paper")
    heading(
        *("Each species is trained and mapped on", "CPU per species", "CPU in all"),
        *("On 64 cores", "Results", "Layers"),
    )
    global_layers = units["world"][2] * GLOBAL_CELLS
    for label, name, cells in (
        (f"The globe, {GLOBAL_CELLS / 1e6:.0f} million cells", "world", GLOBAL_CELLS),
        ("A continent, 50 million", "continent", 50e6),
        ("A region, 5 million", "continent", 5e6),
    ):
        fixed, per_cell, _, map_bytes, other_bytes = units[name]
        each = fixed + per_cell * cells
        hours, results = SPECIES * each / 3600, SPECIES * (map_bytes * cells + other_bytes)
        disk = f"{results / 1e12:.1f} TB", f"{global_layers / 1e9:.0f} GB"
        row(label, f"{each:,.0f} s", f"{hours:,.0f} h", f"{hours / 64:.1f} h", *disk)


def main() -> None:
    heading("Run", "CPU time (estimate)", "Memory (estimate)", "Result (estimate)")
    with TemporaryDirectory() as scratch:
        folder, out, (records, layers) = Path(scratch), Path(scratch, "out"), inputs(CASES[0])
        _report("bradypus", staged_run(records, layers, out, 1))
        _report("bradypus, `--preset brt`", staged_run(records, layers, out, 1, preset="brt"))
        maxent = staged_run(records, layers, out, 1, learner="maxent")
        _report("bradypus, `--learner maxent`", maxent)
        for rows in (10_000, 100_000):
            survey(table := folder / "survey.csv", rows)
            run = staged_run(table, None, out, 1, records={"zeros": "absence"})
            _report(f"{rows:,} survey rows × 10 predictors", run)
        measured = {}
        for name in ("continent", "world"):
            layers = resampled(name, _MEASURED_MILLIONS)
            label = f"sasquatch, the {name} in {_MEASURED_MILLIONS} million cells × {LAYERS} layers"
            run = _report(label, staged_run(RECORDS, layers, folder / name, 1, area=_EVERYWHERE))
            measured[name] = run, layers, folder / name
        part("units")
        _on_paper(measured)
