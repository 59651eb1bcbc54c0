"""`rangecast fetch`: records and layers from outside services."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_notes
from rangecast.cli.options import AREA_HELP, flag, given
from rangecast.errors import InputError, counted

fetch = typer.Typer(no_args_is_help=True, help="Get records and layers from outside services.")
Text = str | None


@fetch.command()
def records(
    name: Annotated[str, Argument(help="The scientific name.")],
    out: Annotated[Path, flag("FILE", "A zip of the records and their citations.")],
    source: Annotated[str, flag("gbif|obis", "The service.")] = "gbif",
    area: Annotated[Text, flag("AREA", f"Only the box around it. {AREA_HELP}")] = None,
) -> None:
    """Get a species' records from GBIF or OBIS."""
    from rangecast.intake.services.records import SOURCES, fetch_records
    from rangecast.intake.services.settings import ServiceSettings
    from rangecast.sdm.options import validated
    from rangecast.workflow.layers.fetching import box_around
    from rangecast.workflow.preparing.areas import Area

    if source not in SOURCES:
        raise InputError(
            f"There is no source “{source}”. Choose {' or '.join(SOURCES)} (--source)."
        )
    if out.suffix.lower() != ".zip":
        raise InputError("The records come as a zip, with their citations. End --out with .zip.")
    bounds = box_around(validated(Area, options.area(area) or {}), options.without_records())
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=out.parent, prefix=".fetching-") as scratch,
        progress_bar() as progress,
    ):
        draft = Path(scratch, "records.zip")
        found = fetch_records(source, name, bounds, ServiceSettings.load(), draft, progress)
        draft.replace(out)
    match = found.match
    show_notes(filter(None, [match.remark]))
    print(
        f"Wrote {counted(found.records, 'record')} of {match.name} "
        f"({', '.join(match.classification)}) to {out}"
    )


@fetch.command()
def layers(
    out: Annotated[Path, flag("DIR", "A folder for the GeoTIFFs.")],
    collection: Annotated[
        Text, Argument(help="worldclim, chelsa, earthenv or bio-oracle. By default, to suit --for.")
    ] = None,
    around: Annotated[
        Path | None, flag("RECORDS", "Cover what a run would map.", None, "--for")
    ] = None,
    species: options.Species = None,
    crs: options.Crs = None,
    area: Annotated[Text, flag("AREA", AREA_HELP)] = None,
    variables: Annotated[Text, flag("A,B", "Such as bio1,bio12.")] = None,
    resolution: Annotated[Text, flag("SIZE", "Such as 10m, 5m, 2.5m or 30s.")] = None,
    depth: Annotated[Text, flag("NAME", "At sea: depthsurf, depthmean or depthmax.")] = None,
    model: Annotated[Text, flag("GCM", "For a future on land, such as MIROC6.")] = None,
    pathway: Annotated[Text, flag("SSP", "For a future, such as ssp245.")] = None,
    period: Annotated[Text, flag("YEARS", "For a future, such as 2041-2060.")] = None,
) -> None:
    """Get published layers, present or future, cut to an area."""
    from rangecast.intake.inspection import table_at
    from rangecast.intake.services.catalogue import LayerOrder
    from rangecast.intake.services.layers import fetch_layers
    from rangecast.intake.services.settings import ServiceSettings
    from rangecast.sdm.options import validated
    from rangecast.workflow.layers.fetching import geography_of, offer_layers
    from rangecast.workflow.preparing.study import Inputs
    from rangecast.workflow.spec import Spec

    spec = Spec().changed(
        {"records": given(species=species, crs=crs), "area": given(training=options.area(area))}
    )
    geography = options.without_records()
    if around:
        geography = geography_of(
            Inputs(table_at(str(around)), [], table_at, options.provinces), spec
        )
    asked = given(
        collection=collection or offer_layers(spec, geography).order.collection,
        variables=options.names(variables),
        resolution=resolution,
        depth=depth,
        model=model,
        pathway=pathway,
        period=period,
    )
    offer = offer_layers(spec, geography, validated(LayerOrder, asked))
    if taken := [path for name in offer.order.names if (path := out / f"{name}.tif").exists()]:
        raise InputError(f"“{taken[0]}” exists already. Give each scenario its own folder (--out).")
    show_notes(
        [f"{offer.label} at {offer.order.resolution}. {offer.licence} Cite {offer.citation}"]
    )
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".fetching-") as scratch, progress_bar() as progress:
        written = fetch_layers(
            offer.order, offer.bounds, ServiceSettings.load(), Path(scratch), progress
        )
        for _, path in written:
            print(path.replace(out / path.name))
