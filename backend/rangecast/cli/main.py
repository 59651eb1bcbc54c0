"""The commands, and how their failures reach the user."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from rangecast import __version__
from rangecast.cli import (
    administration,
    batches,
    explaining,
    exporting,
    fetching,
    fieldwork,
    files,
    fitness,
    judging,
    models,
    predicting,
    projecting,
    reporting,
    running,
    serving,
    zoning,
)
from rangecast.cli.display import complain
from rangecast.errors import InputError, is_disk_full

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serving.serve,
    serving.worker,
    serving.token,
    serving.check,
    files.inspect,
    running.run,
    models.learners,
    models.show,
    explaining.explain,
    explaining.why,
    explaining.uncertainty,
    explaining.shapley,
    explaining.novelty,
    explaining.mask,
    predicting.predict,
    projecting.project,
    projecting.overlap,
    judging.evaluate,
    judging.compare,
    judging.threshold,
    judging.simulate,
    fitness.fitness,
    fitness.review,
    fitness.view,
    zoning.zones,
    batches.richness,
    batches.priorities,
    fieldwork.survey_sites,
    fieldwork.survey_results,
    reporting.report,
    exporting.figure,
    exporting.polygons,
    exporting.bundle,
    exporting.reproduce,
    files.explore,
    files.derive,
    files.example,
    administration.backup,
    administration.restore,
):
    app.command()(command)
app.add_typer(fetching.fetch, name="fetch")
app.add_typer(administration.users, name="users")
app.add_typer(administration.layers, name="layers")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Species distribution models: records and layers in, validated maps and km² out."""


def start_quickly() -> None:
    """Before any command imports its libraries."""
    # Work is divided among our own threads. Each BLAS would start a team that spins as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make half a million lasting objects, which the collector would search again
    # and again as they load, and several times more at the exit.
    gc.set_threshold(5000, 20, 20)
    atexit.register(gc.freeze)


def main() -> None:
    start_quickly()
    # A terminal that cannot show “km²” is no reason to fail.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")
    try:
        app(prog_name="rangecast")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except (PermissionError, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        complain(f"Cannot use “{error.filename}”: {error.strerror}. Choose another path.")
        sys.exit(2)
    except OSError as error:
        if not is_disk_full(error):
            raise
        complain("The disk is full, so nothing was saved. Make room, or write to another disk.")
        sys.exit(1)
