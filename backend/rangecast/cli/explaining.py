"""Commands that ask a finished run why, and how surely."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_notes, show_product, show_table
from rangecast.cli.options import flag, given
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

Folder = Annotated[Path, Argument(help="A result folder.")]
OwnLayers = Annotated[
    list[Path] | None, flag("PATH", "The run's layers, if they have moved. Repeatable.")
]
Coarser = Annotated[int | None, flag("N", "Merge N × N cells. By default, to take a minute.")]


def explain(
    result: Folder,
    pair: Annotated[str | None, flag("A,B", "Print their joint partial dependence.")] = None,
    table: Annotated[Path | None, flag("FILE", "Rows to give Shapley values for.")] = None,
    out: Annotated[Path | None, flag("FILE", "Where those rows go.")] = None,
    trust_units: options.TrustUnits = False,
) -> None:
    """Print what the model relies on. Its response curves are in explanation.json."""
    from rangecast.intake.formats.table_files import read_table
    from rangecast.workflow.analyses.row_explanations import explain_table
    from rangecast.workflow.charts.explanation import importance_chart
    from rangecast.workflow.fitting.explanation import surface_of
    from rangecast.workflow.results.result import Result

    opened = Result(result)
    if bool(table) != bool(out):
        raise InputError("--table and --out go together.")
    if table and out:
        options.refuse_overwriting([out], [table])
        show_notes(explain_table(opened.portable, read_table(table), out, trust_units=trust_units))
    elif pair:
        if len(names := options.names(pair) or []) != 2:
            raise InputError("Name two predictors, such as bio1,bio12 (--pair).")
        print(surface_of(opened.portable, *names).model_dump_json(indent=2, ensure_ascii=True))
    else:
        for measure in opened.explanation.importance:
            rows = importance_chart(measure).rows
            show_table(measure.label, f"{measure.method}.", rows)


def why(
    result: Folder,
    at: Annotated[str, flag("LON,LAT", "In degrees, or without a CRS in map units.")],
    layers: OwnLayers = None,
) -> None:
    """Print, as JSON, the prediction at one place, how sure it is, and why."""
    from rangecast.cli.origins import present_stack
    from rangecast.workflow.analyses.why import why_at
    from rangecast.workflow.results.result import Result

    try:
        x, y = map(float, at.split(","))
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise InputError(f"“{at}” is no place. Write it as -65.4,-10.38 (--at).")
    if (stack := present_stack(result, layers)) is None:
        raise InputError("This run has no map. Explain rows instead, with `explain --table`.")
    found = why_at(Result(result), stack, x, y, result / "uncertainty")
    print(found.model_dump_json(indent=2, ensure_ascii=True))


def uncertainty(
    result: Folder,
    refits: Annotated[int | None, flag("N", "On resampled blocks. By default 50.")] = None,
    level: Annotated[float | None, flag("SHARE", "Of conformal sets. By default 0.9.")] = None,
    aggregate: Coarser = None,
    records: Annotated[Path | None, flag("FILE", "The run's, if they have moved.")] = None,
    layers: OwnLayers = None,
    threads: options.Threads = None,
) -> None:
    """Add intervals of the map, the curves and the km², in RESULT/uncertainty."""
    asked = given(kind="uncertainty", refits=refits, level=level, aggregate=aggregate)
    _analyse(asked, result, layers, threads, records)


def shapley(
    result: Folder,
    aggregate: Coarser = None,
    layers: OwnLayers = None,
    threads: options.Threads = None,
) -> None:
    """Add a map of what each predictor contributes, in RESULT/shapley."""
    _analyse(given(kind="shapley", aggregate=aggregate), result, layers, threads)


def novelty(
    result: Folder,
    aggregate: Coarser = None,
    layers: OwnLayers = None,
    threads: options.Threads = None,
) -> None:
    """Add maps of dissimilarity, MESS, clamping and representativeness, in RESULT/novelty."""
    _analyse(given(kind="novelty", aggregate=aggregate), result, layers, threads)


def _analyse(
    document: dict[str, Any],
    folder: Path,
    layers: list[Path] | None,
    threads: int | None,
    records: Path | None = None,
) -> None:
    from rangecast.cli.origins import present_stack, study_again
    from rangecast.sdm.options import validated
    from rangecast.workflow.analyses.publishing import replacing
    from rangecast.workflow.analyses.running import analyse
    from rangecast.workflow.analyses.settings import KINDS
    from rangecast.workflow.results.result import Result

    asked, result = validated(KINDS[document["kind"]], document), Result(folder)
    stack, target = present_stack(folder, layers), folder / asked.kind
    with replacing(target) as draft, progress_bar() as progress:
        product = analyse(
            asked,
            result,
            stack,
            lambda: study_again(result, records, layers),
            draft,
            threads=threads or usable_cores(),
            progress=progress,
        )
    show_product(product)
    print(f"\nThe result is in {target}")


def mask(
    map_file: Annotated[Path, Argument(metavar="MAP", help="A GeoTIFF of a result or a scenario.")],
    out: Annotated[Path, flag("FILE", "The masked GeoTIFF.")],
) -> None:
    """Copy a map without the cells that lie outside the area of applicability."""
    from rangecast.workflow.results.masking import write_masked
    from rangecast.workflow.results.outputs import APPLICABILITY, OUTPUTS

    options.refuse_overwriting([out], [map_file, *(map_file.parent / name for name in OUTPUTS)])
    out.parent.mkdir(parents=True, exist_ok=True)
    write_masked(map_file, map_file.parent / APPLICABILITY.name, out)
