"""The command that counts a result's km² in zones."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_notes, show_product
from rangecast.cli.explaining import Folder, OwnLayers
from rangecast.cli.options import flag, given
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

if TYPE_CHECKING:
    from rangecast.intake.zones import Zones
    from rangecast.workflow.analyses.products import Product
    from rangecast.workflow.preparing.study import Study
    from rangecast.workflow.zones.settings import ZoneSettings

_PRINTED_ROWS = 20


def zones(
    result: Folder,
    file: Annotated[
        Path | None,
        Argument(help="Management units or protected areas. By default countries or provinces."),
    ] = None,
    zone_column: Annotated[str | None, flag("C", "The column that names them.")] = None,
    sheet: Annotated[str | None, flag("NAME", "The layer, if the file has several.")] = None,
    threshold: Annotated[str | None, flag("T", "A value or a rule. By default the run's.")] = None,
    cuts: Annotated[str | None, flag("A,B", "Where medium and high begin.")] = None,
    refits: Annotated[int | None, flag("N", "For intervals; 50 are enough.")] = None,
    scenarios: Annotated[
        Path | None, flag("DIR", "A projection of this result. By default RESULT/scenarios.")
    ] = None,
    out: Annotated[Path | None, flag("DIR", "By default RESULT/zones.")] = None,
    records: Annotated[Path | None, flag("FILE", "The run's, if they have moved.")] = None,
    layers: OwnLayers = None,
    threads: options.Threads = None,
) -> None:
    """Count the suitable km² in each zone, the share protected, and climate refugia."""
    from rangecast.sdm.options import validated
    from rangecast.workflow.analyses.products import MANIFEST
    from rangecast.workflow.results.documents import read_assessment
    from rangecast.workflow.results.recutting import at_threshold
    from rangecast.workflow.zones.settings import ZoneSettings

    thresholds = read_assessment(result).thresholds
    cut = at_threshold(thresholds, threshold).threshold if threshold else None
    if cuts and len(options.names(cuts) or []) != 2:
        raise InputError("--cuts takes where medium and high begin. Give two, such as 0.3,0.6.")
    asked = validated(ZoneSettings, given(threshold=cut, cuts=options.names(cuts), refits=refits))
    if scenarios and not (scenarios / MANIFEST).is_file():
        raise InputError(f"“{scenarios}” holds no projection. Give one that `project` wrote.")
    if not file and (zone_column or sheet):
        raise InputError("--zone-column and --sheet describe a file of zones. Add the file.")
    found = _read(file, zone_column, sheet) if file else _territories(result)
    threads = threads or usable_cores()
    product = _count(asked, found, result, threads, out, scenarios, records, layers)
    show_product(product, _PRINTED_ROWS)
    print(f"\nThe result is in {out or result / 'zones'}")


def for_run(zones: Path, column: str | None) -> Callable[[Path, int], None]:
    """Checks the file before the run, and gives what to do with its folder and threads."""
    return partial(_after_run, _read(zones, column, None))


def before_run(study: "Study", out: Path) -> None:
    """Refuses now what would otherwise stop the count after the fit."""
    from rangecast.workflow.zones.files import refuse_foreign_table
    from rangecast.workflow.zones.settings import require_placed

    stack = study.map_stack
    require_placed(mapped=stack is not None, crs=stack and stack.grid.crs)
    refuse_foreign_table(out)


def _after_run(found: "Zones", result: Path, threads: int) -> None:
    from rangecast.workflow.zones.settings import ZoneSettings

    product = _count(ZoneSettings(), found, result, threads)
    show_notes(product.notes)
    print(product.headline)


def _read(file: Path, column: str | None, layer: str | None) -> "Zones":
    from rangecast.intake.formats.table_files import read_table
    from rangecast.intake.zones import zones_of

    return zones_of(read_table(file, sheet=layer), column)


def _territories(folder: Path) -> "Zones":
    from rangecast.workflow.results.result import Result
    from rangecast.workflow.zones.territories import territories_of

    return territories_of(Result(folder), options.provinces)


def _count(
    asked: "ZoneSettings",
    found: "Zones",
    folder: Path,
    threads: int,
    out: Path | None = None,
    scenarios: Path | None = None,
    records: Path | None = None,
    layers: list[Path] | None = None,
) -> "Product":
    from rangecast.cli.origins import present_stack, study_again
    from rangecast.workflow.analyses.publishing import replacing
    from rangecast.workflow.results.outputs import SCENARIOS
    from rangecast.workflow.results.result import Result
    from rangecast.workflow.zones.files import TABLE, refuse_foreign_table
    from rangecast.workflow.zones.running import count_zones
    from rangecast.workflow.zones.settings import KIND

    result, usual = Result(folder), folder / KIND
    if out and out.resolve() == folder.resolve():
        raise InputError("The maps would mix with the run's own. Choose another folder (--out).")
    if in_result := out is None or out.resolve() == usual.resolve():
        refuse_foreign_table(folder)
    with replacing(out or usual) as draft, progress_bar() as progress:
        product = count_zones(
            asked,
            found,
            result,
            draft,
            projection=scenarios or folder / SCENARIOS,
            inputs=lambda: (study_again(result, records, layers), present_stack(folder, layers)),
            threads=threads,
            progress=progress,
        )
    if in_result:
        shutil.copyfile(usual / TABLE.file, folder / TABLE.file)
    return product
