"""Finding again the files that a result was made from."""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel

from rangecast.cli import options
from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.geo.reading import Layer
    from rangecast.geo.stack import Stack
    from rangecast.workflow.bundles.opening import Unpacked
    from rangecast.workflow.bundles.packing import Materials
    from rangecast.workflow.preparing.study import Study
    from rangecast.workflow.projection.scenarios import Scenario
    from rangecast.workflow.results.result import Result
    from rangecast.workflow.results.summary import Summary

ORIGINS, UNPACKED = "inputs.json", "inputs"


class Origins(BaseModel):
    folder: Path
    """That the paths here and in the spec start from."""
    records: Path
    layers: list[Path]
    scenarios: list[str] = []
    """As `--scenario` gave them."""
    projection: dict[str, Any] = {}
    bundled: bool = False
    """Whether `folder` is an unpacked bundle, whose manifest names the files."""

    @classmethod
    def found_in(cls, result: Path) -> Self | None:
        path = result / ORIGINS
        return cls.model_validate_json(path.read_bytes()) if path.is_file() else None

    def write(self, result: Path) -> None:
        (result / ORIGINS).write_text(self.model_dump_json(indent=2), "utf-8")


def _origins(result: Path, flag: str) -> Origins:
    if not (origins := Origins.found_in(result)):
        raise InputError(f"“{result}” does not say what it was made from. Name the files ({flag}).")
    return origins


def _unpacked(result: Path) -> "Unpacked | None":
    """The inputs of a result that was reproduced from a bundle. They move with it."""
    if not ((origins := Origins.found_in(result)) and origins.bundled):
        return None
    from rangecast.workflow.bundles.opening import Unpacked

    return Unpacked(result / UNPACKED)


def _layers(
    result: "Result", given: Sequence[Path] | None, *, always: bool = False
) -> list["Layer"]:
    from rangecast.intake.formats.layer_files import open_layers

    if not always and (result.summary.map is None or result.portable.field_alone):
        return []
    if not given and (unpacked := _unpacked(result.folder)):
        return list(unpacked.materials().layers)
    if not given:
        origins = _origins(result.folder, "--layers")
        given = [origins.folder / path for path in origins.layers]
        if moved := [path for path in given if not path.exists()]:
            raise InputError(f"“{moved[0]}” has moved since the run. Name the layers (--layers).")
    return open_layers(given)


def present_stack(folder: Path, layers: Sequence[Path] | None) -> "Stack | None":
    from rangecast.workflow.results.result import Result

    result = Result(folder)
    if stack := result.present(_layers(result, layers)):
        result.require_own(stack)
    return stack


def study_again(result: "Result", records: Path | None, layers: Sequence[Path] | None) -> "Study":
    from rangecast.intake.formats.table_files import read_table
    from rangecast.intake.inspection import table_at
    from rangecast.workflow.preparing.preparation import prepare_study
    from rangecast.workflow.preparing.study import Inputs

    if unpacked := _unpacked(result.folder):
        inputs = replace(unpacked.inputs(), layers=_layers(result, layers))
        if records:
            inputs = replace(inputs, records=read_table(records, sheet=result.spec.records.sheet))
        return prepare_study(inputs, result.spec)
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


def materials_of(
    result: "Result",
    records: Path | None,
    layers: Sequence[Path] | None,
    scenarios: list[str] | None,
    others: Sequence[Path],
) -> "Materials":
    """All of a run's files. Those that are given stand for those that have moved."""
    from rangecast.intake.checksums import checksum
    from rangecast.workflow.bundles.packing import Materials, TableFile
    from rangecast.workflow.projection.settings import Projection
    from rangecast.workflow.results.outputs import SCENARIOS

    summary, spec, projected = result.summary, result.spec, result.folder / SCENARIOS
    if unpacked := _unpacked(result.folder):
        found = unpacked.materials()
        return replace(found, projected=projected if found.scenarios else None)
    if not (origins := Origins.found_in(result.folder)):
        raise InputError(
            f"“{result.folder}” does not say what it was made from. Bundle the folder that "
            "`rangecast run` wrote, or a server's run on that server."
        )
    if absent := [path for path in (records, *others) if path and not path.is_file()]:
        raise InputError(f"There is no file “{absent[0]}”. Check the path.")
    by_checksum = {checksum(path): path for path in others}

    def table(path: Path, role: str, flag: str, sheet: str | None = None) -> TableFile:
        if not (found := by_checksum.get(summary.provenance.sha256[role], path)).is_file():
            raise InputError(f"“{path}” has moved since the run. Name the file ({flag}).")
        return TableFile(found, path.name, sheet)

    first = records or origins.folder / origins.records
    return Materials(
        table(first, "records", "--records", spec.records.sheet),
        {
            source: table(origins.folder / source, f"file {number}", "--file")
            for number, source in enumerate(spec.sources, 1)
        },
        _layers(result, layers, always=bool(origins.layers)),
        options.provinces,
        _scenarios(origins, scenarios) if summary.scenarios else (),
        Projection(**origins.projection),
        projected if _still_the_runs(projected, summary) else None,
    )


def _still_the_runs(projected: Path, summary: "Summary") -> bool:
    """A later projection may have taken the folder, and its maps are not those to compare with."""
    from rangecast.workflow.projection.results import ProjectionResult

    found = ProjectionResult.found_in(projected)
    return found is not None and found.scenarios == summary.scenarios


def _scenarios(origins: Origins, given: list[str] | None) -> list["Scenario"]:
    from rangecast.workflow.projection.scenarios import Scenario, scenarios_from

    start = origins.folder if not given and origins.folder.is_dir() else Path()
    with chdir(start):
        found = [
            Scenario(one.name, [replace(layer, path=layer.path.resolve()) for layer in one.layers])
            for one in scenarios_from(given or origins.scenarios)
        ]
    if not found:
        raise InputError("The result does not say where its scenarios are. Name them (--scenario).")
    return found
