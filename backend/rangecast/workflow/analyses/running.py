"""Carrying out an analysis of a finished run."""

from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from rangecast.errors import InputError
from rangecast.geo.stack import Stack
from rangecast.progress import SILENT, Progress
from rangecast.workflow.analyses.drawing import Drawing
from rangecast.workflow.analyses.novelty_maps import novelty_maps
from rangecast.workflow.analyses.products import Product
from rangecast.workflow.analyses.settings import Analysis, ShapleyMaps, Uncertainty
from rangecast.workflow.analyses.shapley_maps import shapley_maps
from rangecast.workflow.analyses.uncertainty import uncertainty
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results.result import Result
from rangecast.workflow.results.summary import Summary


def require_possible(asked: Analysis, summary: Summary) -> None:
    if summary.map is None and not (isinstance(asked, Uncertainty) and asked.refits):
        raise InputError("This run has no map. Run the model with layers (--layers).")


def analyse(
    asked: Analysis,
    result: Result,
    stack: Stack | None,
    study: Callable[[], Study],
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Product:
    """`study` prepares the run's inputs again, which only refits need."""
    require_possible(asked, result.summary)
    drawing = Drawing(result, stack, folder, threads, progress) if stack else None
    with threadpool_limits(1):
        if isinstance(asked, Uncertainty):
            product = uncertainty(asked, result, study, drawing, threads, progress)
        elif drawing is None:
            raise InputError("This needs the layers that the run was made from (--layers).")
        elif isinstance(asked, ShapleyMaps):
            product = shapley_maps(asked, drawing)
        else:
            product = novelty_maps(asked, drawing)
    product.write(folder)
    return product
