"""An integrated model's own maps: intervals, expected counts, the field and the bias."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.geo.map_sets import Band, Values
from rangecast.geo.stack import Stack
from rangecast.progress import Progress
from rangecast.sdm.integrated import form
from rangecast.sdm.samples.features import EAST, NORTH
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.integration.building import Integrated
from rangecast.workflow.integration.sources import Sources
from rangecast.workflow.maps.derived_maps import write_derived
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.results import outputs

_ENDS = ("2.5%", "mean", "97.5%")
_MOST_LOG_COUNT = 80


@dataclass(frozen=True)
class _Set:
    """Maps that are read together, on one scale."""

    title: str
    files: tuple[outputs.OutputFile, ...]
    values: Callable[[Floats], tuple[Floats, ...]]
    ramp: Callable[[Floats], dict[str, object]] = lambda _: {}
    """Given the middle map's values at the sample's rows."""


def _counted(model: Integrated) -> int | None:
    """The count source that found most, those with zeros first."""
    integrand = model.integrand
    sources = [at for at, one in enumerate(integrand.templates) if one.kind == "counts"]
    return min(
        sources,
        key=lambda at: (integrand.templates[at].truncated, -(integrand.owner == at).sum()),
        default=None,
    )


def scale_of(model: Integrated) -> str:
    joint, names = model.whole.fitted, model.whole.sources
    if joint.relative:
        return (
            "No source is a survey, so the map is relative suitability: 0.5 where records are as "
            "dense as on average."
        )
    said = f"Suitability is the chance of presence at a site of “{names[joint.reference[0]]}”"
    area = np.exp(joint.log_area[0])
    said += "." if area == 1 else f" with the median area or effort, {area:.3g}."
    if joint.kinds[joint.reference[0], 0] == form.TRUNCATED_COUNT:
        said += " That source has no zeros, so the level of this chance is only inferred."
    if (counted := _counted(model)) is not None:
        said += f" Expected counts are those of “{names[counted]}”, per unit of effort."
    return said


def _sets(model: Integrated) -> list[_Set]:
    joint, counted = model.whole.fitted, _counted(model)

    def suitability(own: form.Joint) -> Callable[[Floats], tuple[Floats, ...]]:
        def values(matrix: Floats) -> tuple[Floats, ...]:
            linear, sd = own.linear(matrix), own.sd(matrix)
            low, high = (own.suitability(linear + z * sd) for z in (-form.Z_95, form.Z_95))
            return low, own.mean_suitability(linear, sd), high

        return values

    def counts(matrix: Floats) -> tuple[Floats, ...]:
        linear, sd = joint.linear(matrix, counted), joint.sd(matrix, counted)
        shifts = -form.Z_95 * sd, sd**2 / 2, form.Z_95 * sd
        return tuple(np.exp((linear + shift).clip(max=_MOST_LOG_COUNT)) for shift in shifts)

    title = "Relative suitability" if joint.relative else "Suitability"
    sets = [_Set(title, outputs.SUITABILITY_INTERVAL, suitability(joint))]
    # With a sighting's intercept it would be the chance of a record, not of the species.
    if not joint.relative and joint.log_area[0]:
        free = suitability(joint.with_area(1))
        sets.append(_Set("Scale-free suitability", outputs.SCALE_FREE_INTERVAL, free))
    if counted is not None:
        sets.append(_Set("Expected count", outputs.EXPECTED_INTERVAL, counts, _from_zero))
    if model.integrand.settings.field:
        sets.append(_Set("Spatial field", (outputs.FIELD,), lambda m: (joint.field(m),), _around_0))
    return sets


def _bias(model: Integrated) -> list[_Set]:
    integrand = model.integrand
    biased = [at for at, one in enumerate(integrand.templates) if one.bias or one.bias_field]
    if not biased:
        return []
    at = max(biased, key=lambda at: (integrand.owner == at).sum())
    title = f"Sampling bias of {integrand.templates[at].name}"
    return [_Set(title, (outputs.BIAS,), lambda m: (model.whole.fitted.bias(m, at),), _around_0)]


def _from_zero(values: Floats) -> dict[str, object]:
    return {"high": float(f"{np.quantile(values, 0.98):.2g}") or 1}


def _around_0(values: Floats) -> dict[str, object]:
    reach = float(f"{np.quantile(abs(values), 0.99):.2g}") or 1
    return {"low": -reach, "high": reach, "palette": "rdbu_r"}


def write_integrated_maps(
    model: Integrated,
    sources: Sources,
    sites: Sites,
    portable: PortableModel,
    stack: Stack,
    folder: Path,
    threads: int,
    progress: Progress,
) -> list[MapFile]:
    (member,), integrand = portable.model.members, model.integrand
    # The bias field needs coordinates even where the map does not.
    portable = replace(portable, frame=sites.frame)

    def matrix(columns: Mapping[str, Floats]) -> Floats:
        shared = member.recipe.matrix(dict(columns))[:, : -2 if member.placed else None]
        bias = [columns.get(name, np.zeros(len(shared))) for name in integrand.bias]
        return np.column_stack([shared, *bias, columns[EAST], columns[NORTH]]).astype(np.float32)

    def write(sets: list[_Set], layers: Stack) -> None:
        def compute(columns: Columns, _: Floats) -> tuple[Values, None]:
            cells = matrix(columns)
            each = (zip(one.files, one.values(cells), strict=True) for one in sets)
            return {file.name: values for pairs in each for file, values in pairs}, None

        if bands := {file.name: Band(file.description) for one in sets for file in one.files}:
            write_derived(portable, layers, bands, compute, folder, threads, progress)

    sets, bias = _sets(model), _bias(model)
    write(sets, stack)
    # Apart, so that gaps in a bias layer leave none in the species' maps.
    write(bias, replace(stack, layers=[*stack.layers, *sources.bias]))
    rows, maps = matrix(model.sample.inputs | integrand.bias), []
    for one in (*sets, *bias):
        three = len(one.files) > 1
        ramp = one.ramp(one.values(rows)[three])
        for file, end in zip(one.files, _ENDS, strict=False):
            described = {
                "name": Path(file.name).stem.replace("_", "-"),
                "title": f"{one.title}, {end}" if three else one.title,
                "file": file.name,
                "bounds": stack.grid.lonlat_bounds,
                "interval": {"of": one.title, "end": end} if three else None,
            }
            maps.append(MapFile.model_validate(described | ramp))
    return maps
