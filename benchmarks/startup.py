"""Where the shortest tuned run's time goes, and what starting and first use cost the commands."""

import builtins
import compileall
import importlib
import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import rangecast
from benchmarks.common import CASES, heading, inputs, measure, part, row
from devtools.deployment import RANGECAST

TUNED = ("--preset", "brt", "--holdout", "random", "--threads", "1")
LIBRARIES = {
    "Importing NumPy, pandas and PyArrow": ("numpy", "pandas", "pyarrow"),
    "Importing GDAL, PROJ and GEOS": ("rasterio", "pyproj", "shapely"),
    "Importing SciPy": ("scipy",),
    "Importing Numba": ("numba",),
    "Importing XGBoost": ("xgboost",),
    "Importing Matplotlib": ("matplotlib",),
}
STEPS = {
    "Tuning and fitting": ("workflow.pipeline", "evaluate"),
    "The rest of the run: maps, intervals, explanations": ("workflow.pipeline", "run_study"),
    "The report's charts (vl-convert)": ("workflow.reporting.pictures", "chart_svg"),
    "The report's maps (Matplotlib)": ("workflow.reporting.pictures", "draw_figure"),
}
OTHER_IMPORTS, REST = (
    "Importing Rangecast and the rest",
    "Reading, the report's text, start and exit",
)


def as_installed() -> None:
    """With bytecode, as pip leaves it, and the kernels that a first run leaves."""
    compileall.compile_dir(Path(rangecast.__file__).parent, quiet=1)
    measure(sys.executable, "-m", "rangecast.workflow.warming")


def _profile(report: Path) -> None:
    """Run the command in this process, and charge each moment to the innermost step."""
    spent, open_steps, since = defaultdict[str, float](float), [REST], time.perf_counter()
    libraries = {name: label for label, names in LIBRARIES.items() for name in names}
    plain_import = builtins.__import__

    def charge() -> None:
        nonlocal since
        spent[open_steps[-1]] -= since - (since := time.perf_counter())

    def timed(label: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            charge()
            open_steps.append(label)
            try:
                return work(*arguments, **options)
            finally:
                charge()
                open_steps.pop()

        return call

    def importing(name: str, *arguments: Any, **options: Any) -> Any:
        if name in sys.modules:
            return plain_import(name, *arguments, **options)
        within = open_steps[-1] if open_steps[-1] in LIBRARIES else OTHER_IMPORTS
        label = libraries.get(name.partition(".")[0], within)
        return timed(label, plain_import)(name, *arguments, **options)

    builtins.__import__ = importing
    from rangecast.cli import main as cli

    cli.start_quickly()
    for label, (name, function) in STEPS.items():
        module = timed(OTHER_IMPORTS, importlib.import_module)(f"rangecast.{name}")
        setattr(module, function, timed(label, getattr(module, function)))
    try:
        cli.main()
    finally:
        report.write_text(json.dumps(spent))


def _shares(folder: Path) -> None:
    records, layers = inputs(CASES[-1])
    run, report = ("run", records, "--layers", layers, "--out", folder, *TUNED), folder / "profile"
    profiles = []
    for _ in range(3):
        whole = measure(sys.executable, "-m", __name__, report, *run).seconds
        spent = json.loads(report.read_text()) | {REST: 0}
        profiles.append(spent | {REST: whole - sum(spent.values()), "**All**": whole})
    heading("Step", "Time")
    for label in (*LIBRARIES, OTHER_IMPORTS, *STEPS, REST, "**All**"):
        row(label, f"{median(one[label] for one in profiles):.2f} s")


def _commands(folder: Path) -> None:
    records, layers = inputs(CASES[0])
    run = ("run", records, "--layers", layers, "--out", folder, "--threads")
    predict = ("predict", folder / "model.zip", "--layers", layers, "--out", folder / "new.tif")
    heading("`rangecast`, on bradypus", "First use", "Later")
    for label, command in {
        "`--help`": ("--help",),
        "`inspect`": ("inspect", records),
        "`run`, one thread": (*run, 1),
        "`run`, two threads": (*run, 2),
        "`predict`": predict,
    }.items():
        with TemporaryDirectory() as cache:
            costs = [measure(*RANGECAST, *command, NUMBA_CACHE_DIR=cache) for _ in range(2)]
        row(label, *(f"{cost.seconds:.1f} s" for cost in costs))


def main() -> None:
    as_installed()
    with TemporaryDirectory() as scratch:
        _shares(Path(scratch))
        part("commands")
        _commands(Path(scratch))


if __name__ == "__main__":
    _profile(Path(sys.argv.pop(1)))
