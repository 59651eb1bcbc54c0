"""`rangecast predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rangecast.cli.display import progress_bar, show_notes
from rangecast.cli.options import Layers, Threads, TrustUnits, flag, refuse_overwriting
from rangecast.errors import InputError
from rangecast.parallel import usable_cores


def predict(
    model: Annotated[Path, Argument(help="A run's model.zip.")],
    out: Annotated[Path, Option(metavar="FILE", help="A GeoTIFF for layers, a CSV for a table.")],
    more_layers: Annotated[
        list[Path] | None, Argument(help="Further paths after --layers.", show_default=False)
    ] = None,
    layers: Layers = None,
    table: Annotated[
        Path | None, Option(metavar="FILE", help="A table with a column per predictor.")
    ] = None,
    time: Annotated[str | None, flag("DATE", "For layers that have several times.")] = None,
    projection: Annotated[
        bool, Option("--projection", help="Use no coordinates, as for another time or region.")
    ] = False,
    trust_units: TrustUnits = False,
    threads: Threads = None,
) -> None:
    """Apply a model to other layers, or to a table. Predictors are matched by name."""
    from rangecast.intake.formats.layer_files import layer_files, layers_in
    from rangecast.intake.formats.table_files import read_table
    from rangecast.workflow.models.model_file import load_model
    from rangecast.workflow.models.prediction import predict_layers, predict_table

    if bool(layers) == bool(table):
        raise InputError("Give either --layers or --table.")
    if table and more_layers:
        raise InputError(f"--table takes one file, so leave out “{more_layers[0]}”.")
    # An option takes one value, so the rest of `--layers *.tif` arrives as arguments.
    portable, files = load_model(model), layer_files([*(layers or []), *(more_layers or [])])
    portable = portable.for_projection() if projection else portable
    refuse_overwriting([out], [model, table, *files])
    out.parent.mkdir(parents=True, exist_ok=True)
    if table:
        predicted = predict_table(portable, read_table(table), out, trust_units=trust_units)
    else:
        with progress_bar() as progress:
            predicted = predict_layers(
                portable,
                [layer for file in files for layer in layers_in(file)],
                out,
                time=time,
                trust_units=trust_units,
                threads=threads or usable_cores(),
                progress=progress.part(0, 1, "Mapping"),
            )
    show_notes(predicted.notes)
    if portable.quantity:
        # A note says which effort a table's counts are for.
        label = (
            portable.quantity.label.partition(" per unit")[0] if table else portable.quantity.label
        )
        print(f"Wrote the {label} to {out}.")
    else:
        print(f"Wrote {portable.output} to {out}. Its threshold is {predicted.threshold:.4g}.")
