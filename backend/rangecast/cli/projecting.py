"""`rangecast project` and `rangecast overlap`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rangecast.cli.display import progress_bar, show_notes, show_table
from rangecast.cli.options import Layers, Threads, TrustUnits, flag, given, names
from rangecast.cli.origins import present_stack
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

if TYPE_CHECKING:
    from rangecast.geo.stack import Stack
    from rangecast.workflow.models.model_file import PortableModel
    from rangecast.workflow.projection.settings import Projection

SCENARIOS = "Scenarios"
Scenarios = Annotated[
    list[str] | None,
    flag(
        "[NAME=]PATH",
        "Layers of another time or region. A folder of multi-band files, or of folders, gives a "
        "scenario for each. Repeatable.",
        SCENARIOS,
    ),
]
Hold = Annotated[str | None, flag("A,B", "Predictors that keep their present values.", SCENARIOS)]
HoldMissing = Annotated[
    bool,
    Option("--hold-missing", help="Hold whatever a scenario lacks.", rich_help_panel=SCENARIOS),
]
Dispersal = Annotated[
    str | None, flag("HOW", "unlimited (the default), none, or a distance in km.", SCENARIOS)
]
Extent = Annotated[
    str | None, flag("auto|own", "With own, a scenario is mapped as another region.", SCENARIOS)
]


def projection_from(
    hold: str | None = None,
    hold_missing: bool = False,
    dispersal: str | None = None,
    extent: str | None = None,
    trust_units: bool = False,
    base: "Projection | None" = None,
) -> "Projection":
    """The flags that were given, over `base`."""
    from rangecast.sdm.options import validated
    from rangecast.workflow.projection.settings import DISPERSALS, Projection

    km = None
    if dispersal is not None and (dispersal := dispersal.lower()) not in DISPERSALS:
        try:
            km = float(dispersal.removesuffix("km"))
        except ValueError:
            raise InputError(
                f"“{dispersal}” is no dispersal. Write none, unlimited or a distance in km "
                "(--dispersal)."
            ) from None
        dispersal, km = ("limited", km) if km else ("none", None)
    flags = given(
        hold=names(hold),
        hold_missing=hold_missing or None,
        dispersal=dispersal,
        dispersal_km=km,
        extent=extent,
        trust_units=trust_units or None,
    )
    return validated(Projection, (base.model_dump() if base else {}) | flags)


def project(
    model: Annotated[Path, Argument(help="A result folder, or its model.zip.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the maps and analysis.json.")],
    scenario: Scenarios = None,
    layers: Layers = None,
    hold: Hold = None,
    hold_missing: HoldMissing = False,
    dispersal: Dispersal = None,
    extent: Extent = None,
    trust_units: TrustUnits = False,
    threads: Threads = None,
) -> None:
    """Map a model under other climates or in other regions. --layers are the present's."""
    from rangecast.workflow.analyses.publishing import replacing
    from rangecast.workflow.models.model_file import load_model
    from rangecast.workflow.projection import running
    from rangecast.workflow.projection.scenarios import scenarios_from

    settings = projection_from(hold, hold_missing, dispersal, extent, trust_units)
    portable, scenarios = load_model(model), scenarios_from(scenario or [])
    present = _present(model, portable, layers or [], trust_units)
    with replacing(out) as draft, progress_bar() as progress:
        result = running.project(
            portable,
            present,
            scenarios,
            settings,
            draft,
            threads=threads or usable_cores(),
            progress=progress,
            announce=lambda cost: show_notes(cost.notes),
        )
    if present is None:
        show_notes(["There is no change map without the present layers (--layers)."])
    show_notes(result.notes)
    print(result.headline)
    for table in result.tables[: len(result.scenarios) > 1]:
        show_table(table.title, table.caption, table.rows)
    print(f"Wrote the maps and figures to {out}.")


def _present(
    model: Path, portable: "PortableModel", layers: list[Path], trust_units: bool
) -> "Stack | None":
    from rangecast.intake.formats.layer_files import layer_files, layers_in
    from rangecast.workflow.models.prediction import stack_for

    if model.is_dir() and (own := present_stack(model, layers)):
        return own
    if not layers:
        return None
    found = [layer for file in layer_files(layers) for layer in layers_in(file)]
    stack, notes = stack_for(portable.for_projection(), found, trust_units=trust_units)
    show_notes(notes)
    return stack


def overlap(
    first: Annotated[Path, Argument(help="A result folder, or a GeoTIFF of suitability.")],
    second: Annotated[Path, Argument(help="Another. It is warped to the first's grid.")],
) -> None:
    """Print Schoener's D and Warren's I of two maps, as JSON."""
    from rangecast.workflow.results import overlap as measuring
    from rangecast.workflow.results.outputs import SUITABILITY

    maps = (path / SUITABILITY.name if path.is_dir() else path for path in (first, second))
    print(measuring.overlap(*maps).model_dump_json(indent=2))
