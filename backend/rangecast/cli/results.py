"""Finding again the files that a result was made from."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from rangecast.cli import options
from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.geo.reading import Layer
    from rangecast.geo.stack import Stack
    from rangecast.workflow.results import Result
    from rangecast.workflow.study import Study

ORIGINS = "inputs.json"


class Origins(BaseModel):
    folder: Path
    """That the paths here and in the spec start from."""
    records: Path
    layers: list[Path]

    def write(self, result: Path) -> None:
        (result / ORIGINS).write_text(self.model_dump_json(indent=2), "utf-8")


def _origins(result: Path, flag: str) -> Origins:
    if not (result / ORIGINS).is_file():
        raise InputError(f"“{result}” does not say what it was made from. Name the files ({flag}).")
    return Origins.model_validate_json((result / ORIGINS).read_bytes())


def _layers(result: "Result", given: Sequence[Path] | None) -> list["Layer"]:
    from rangecast.intake.formats.layer_files import open_layers

    if result.summary.map is None or result.portable.field_alone:
        return []
    if not given:
        origins = _origins(result.folder, "--layers")
        given = [origins.folder / path for path in origins.layers]
        if moved := [path for path in given if not path.exists()]:
            raise InputError(f"“{moved[0]}” has moved since the run. Name the layers (--layers).")
    return open_layers(given)


def present_stack(folder: Path, layers: Sequence[Path] | None) -> "Stack | None":
    from rangecast.workflow.results import Result

    result = Result(folder)
    if stack := result.present(_layers(result, layers)):
        result.require_own(stack)
    return stack


def study_again(result: "Result", records: Path | None, layers: Sequence[Path] | None) -> "Study":
    from rangecast.intake.formats.table_files import read_table
    from rangecast.intake.inspection import table_at
    from rangecast.workflow.preparation import prepare_study
    from rangecast.workflow.study import Inputs

    start = Path()
    if records is None:
        origins = _origins(result.folder, "--records")
        start, records = origins.folder, origins.folder / origins.records
        if not records.exists():
            raise InputError(f"“{records}” has moved since the run. Name the records (--records).")
    inputs = Inputs(
        read_table(records, sheet=result.spec.records.sheet),
        _layers(result, layers),
        lambda source: table_at(str(start / source)),
        options.provinces,
    )
    return prepare_study(inputs, result.spec)
