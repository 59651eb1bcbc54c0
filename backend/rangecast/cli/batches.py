"""Commands that combine many species' maps."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_product
from rangecast.cli.options import flag, given
from rangecast.errors import InputError
from rangecast.parallel import usable_cores
from rangecast.progress import Progress

if TYPE_CHECKING:
    from rangecast.workflow.analyses.products import Product
    from rangecast.workflow.batches.community import Community
    from rangecast.workflow.batches.settings import Inclusion
    from rangecast.workflow.fitness.verdicts import Use

Batch = Annotated[
    list[Path], Argument(help="The folder of a run of many species, or several results.")
]
Out = Annotated[Path | None, flag("DIR", "By default a folder in the batch's.")]
WithoutUnsuitable = Annotated[
    bool, Option("--without-unsuitable", help="Leave out models that are not suitable for this.")
]
WithoutExtrapolated = Annotated[
    bool, Option("--without-extrapolated", help="Leave extrapolated cells out of the ranges.")
]
_ROWS_SHOWN = 15


def richness(
    batch: Batch,
    zones: Annotated[Path | None, flag("FILE", "Polygons that each get a watch list.")] = None,
    zone_column: Annotated[str | None, flag("C", "The column that names them.")] = None,
    without_unsuitable: WithoutUnsuitable = False,
    without_extrapolated: WithoutExtrapolated = False,
    out: Out = None,
    threads: options.Threads = None,
) -> None:
    """Map richness and rarity-weighted richness, and list each zone's species."""
    from rangecast.intake.formats.table_files import read_table
    from rangecast.intake.zones import zones_of
    from rangecast.workflow.batches.richness import map_richness
    from rangecast.workflow.batches.settings import RICHNESS, Inclusion

    if zone_column and not zones:
        raise InputError("--zone-column names a column of the zones. Add them (--zones).")
    asked = Inclusion(
        without_unsuitable=without_unsuitable, without_extrapolated=without_extrapolated
    )
    target, community = _target(batch, out, RICHNESS), _community(batch, "range", asked)
    named = zones_of(read_table(zones), zone_column, community.grid.crs) if zones else None
    _publish(
        target,
        lambda draft, progress: map_richness(
            community, named, draft, threads=threads or usable_cores(), progress=progress
        ),
    )


def priorities(
    batch: Batch,
    target: Annotated[float | None, flag("SHARE", "Of each range. By default 0.3.")] = None,
    cost: Annotated[Path | None, flag("FILE", "A layer of cost per km². By default area.")] = None,
    protected: Annotated[
        Path | None, flag("FILE", "Polygons that are protected already.", None, "--locked-in")
    ] = None,
    seconds: Annotated[float | None, flag("N", "The solver's time limit. By default 60.")] = None,
    gap: Annotated[float | None, flag("SHARE", "To stop at. By default 0.005.")] = None,
    most_units: Annotated[int | None, flag("N", "Planning units. By default 5,000.")] = None,
    without_unsuitable: WithoutUnsuitable = False,
    without_extrapolated: WithoutExtrapolated = False,
    out: Out = None,
    threads: options.Threads = None,
) -> None:
    """Map the cheapest ground that holds a share of every species' range."""
    from rangecast.intake.formats.table_files import read_table
    from rangecast.sdm.options import validated
    from rangecast.workflow.batches.priorities import locked_in, map_priorities
    from rangecast.workflow.batches.settings import PRIORITIES, Priorities

    document = given(
        target=target,
        seconds=seconds,
        gap=gap,
        most_units=most_units,
        without_unsuitable=without_unsuitable,
        without_extrapolated=without_extrapolated,
    )
    asked, folder = validated(Priorities, document), _target(batch, out, PRIORITIES)
    layer = options.one_layer(cost) if cost else None
    community = _community(batch, "sites", asked)
    locked = locked_in(read_table(protected), community) if protected else None
    cores = threads or usable_cores()
    _publish(
        folder,
        lambda draft, progress: map_priorities(
            community, asked, layer, locked, draft, threads=cores, progress=progress
        ),
    )


def _target(batch: list[Path], out: Path | None, name: str) -> Path:
    if out is None and len(batch) > 1:
        raise InputError("With several folders, say where the result goes (--out).")
    return out or batch[0] / name


def _community(batch: list[Path], use: "Use", asked: "Inclusion") -> "Community":
    from rangecast.workflow.batches.community import community_of
    from rangecast.workflow.batches.folders import results_in

    results, lacking = results_in(batch)
    return community_of(results, use, asked, lacking)


def _publish(target: Path, write: Callable[[Path, Progress], "Product"]) -> None:
    from rangecast.workflow.analyses.publishing import replacing

    with replacing(target) as draft, progress_bar() as progress:
        product = write(draft, progress)
    show_product(product, _ROWS_SHOWN)
    print(f"\nThe result is in {target}")
