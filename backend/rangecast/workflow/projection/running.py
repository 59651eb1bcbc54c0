"""Projecting a model to scenarios, into a folder."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.intake.predictors import Predictor
from rangecast.progress import SILENT, Progress
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.charts.projection import projection_charts
from rangecast.workflow.maps.derived_maps import where_mapped
from rangecast.workflow.maps.mapping import MapTotals
from rangecast.workflow.maps.quantity_maps import styles_of, write_quantities
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.models.prediction import novelty_notes
from rangecast.workflow.projection import wording
from rangecast.workflow.projection.cost import Cost, cost_of, require_room
from rangecast.workflow.projection.dispersal import write_reach
from rangecast.workflow.projection.groups import groups_of, write_group
from rangecast.workflow.projection.map_files import group_maps, scenario_maps
from rangecast.workflow.projection.planning import Plan, plan_scenarios, shared_notes
from rangecast.workflow.projection.results import (
    Expanse,
    PresentResult,
    ProjectionResult,
    ScenarioResult,
)
from rangecast.workflow.projection.scenario_maps import Comparison, write_alone
from rangecast.workflow.projection.scenarios import PRESENT, Scenario, describe, folder_names
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.outputs import RANGE, SUITABILITY
from rangecast.workflow.results.overlap import overlap_of, stack_of


def check_projection(
    predictors: list[Predictor],
    present: Stack | None,
    scenarios: Sequence[Scenario],
    settings: Projection,
) -> list[str]:
    """Raise what `project` would about its input, from a sample of cells. Returns notes."""
    plans = plan_scenarios(predictors, present, scenarios, settings)
    return shared_notes(plans, [plan.notes for plan in plans])


def plans_for(
    portable: PortableModel,
    present: Stack | None,
    scenarios: Sequence[Scenario],
    settings: Projection,
) -> list[Plan]:
    free = portable.for_projection()
    return plan_scenarios(
        free.needed,
        present,
        scenarios,
        settings,
        optional=[one for one in free.predictors if one not in free.needed],
        training=free.experience.columns,
    )


def project(
    portable: PortableModel,
    present: Stack | None,
    scenarios: Sequence[Scenario],
    settings: Projection,
    out: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
    announce: Callable[[Cost], None] | None = None,
    notes: Sequence[str] = (),
) -> ProjectionResult:
    """Write the maps and `analysis.json` into `out`, which should be new or empty."""
    free = portable.for_projection()
    plans = plans_for(free, present, scenarios, settings)
    out.mkdir(parents=True, exist_ok=True)
    cost = cost_of(free, present, plans)
    require_room(cost, out)
    if announce:
        announce(cost)
    work = _Work(free, settings, out, threads)
    mapping, now, baseline = progress.part(0, 0.9), None, None
    steps = [
        mapping.part(i / (len(plans) + 1), (i + 1) / (len(plans) + 1))
        for i in range(len(plans) + 1)
    ]
    folders = folder_names([plan.name for plan in plans])
    with TemporaryDirectory(dir=out, prefix=".reach-") as scratch:
        if present:
            now, baseline = work.present(
                present, Path(scratch), steps[0].part(0, 1, "Mapping the present")
            )
        results = [
            work.scenario(plan, folder, baseline, step)
            for plan, folder, step in zip(plans, folders, steps[1:], strict=True)
        ]
    maps = work.maps(present, plans, results)
    groups = groups_of(results)
    for index, group in enumerate(groups):
        assert present is not None
        members = [out / one.folder for one in results if one.name in group.scenarios]
        step = progress.part(0.9, 1, "Combining climate models").part(
            index / len(groups), (index + 1) / len(groups)
        )
        largest = write_group(members, present, work.folder(group.folder), threads, step)
        maps += group_maps(f"g{index + 1}", group, present.grid.lonlat_bounds, largest)
    notes = [*notes, *shared_notes(plans, [one.notes for one in results])]
    if portable.placeless:
        notes.insert(
            0,
            "The run's own map uses coordinates, which say nothing about another time or region. "
            "Both the present and the scenarios are mapped here by the model's coordinate-free "
            f"form (threshold {free.model.threshold:.4g}), so the present range differs too.",
        )
    present_range = now.range if now else None
    result = ProjectionResult(
        headline=wording.headline(
            results, settings, free.quantity.event if free.quantity else "presence"
        ),
        notes=notes,
        maps=maps,
        charts=projection_charts(present_range.km2 if present_range else None, results),
        tables=wording.tables(results, groups, present_range),
        threshold=free.model.threshold,
        present=now,
        scenarios=results,
        groups=groups,
    )
    result.write(out)
    progress(1)
    return result


def _range_of(totals: MapTotals, stack: Stack) -> Expanse | None:
    share = totals.extrapolated_range_km2 / totals.range_km2 if totals.range_km2 else 0
    return Expanse(km2=totals.range_km2, extrapolated=share) if stack.grid.crs else None


@dataclass(frozen=True)
class _Work:
    portable: PortableModel
    settings: Projection
    out: Path
    threads: int

    def folder(self, name: str) -> Path:
        (self.out / name).mkdir(exist_ok=True)
        return self.out / name

    def quantity(self, stack: Stack, folder: Path, progress: Progress) -> None:
        if quantity := self.portable.quantity:
            main = list(styles_of(quantity))[:1]
            stack = where_mapped(stack.layers, read_layers(folder / SUITABILITY.name)[0])
            write_quantities(self.portable, quantity, stack, folder, self.threads, progress, main)

    def present(
        self, stack: Stack, scratch: Path, progress: Progress
    ) -> tuple[PresentResult, Stack]:
        """Also what scenarios are compared with."""
        folder, km = self.folder(PRESENT), self.settings.dispersal_km
        share = 0.7 if km else 1
        totals = write_alone(self.portable, stack, folder, self.threads, progress.part(0, share))
        self.quantity(stack, folder, progress.part(share, share))
        files = {"range": folder / RANGE.name}
        if km:
            files["reach"] = scratch / "reach.tif"
            rest = progress.part(share, 1)
            write_reach(files["range"], km, files["reach"], threads=self.threads, progress=rest)
        return PresentResult(folder=PRESENT, range=_range_of(totals, stack)), stack_of(files)

    def scenario(
        self, plan: Plan, name: str, baseline: Stack | None, progress: Progress
    ) -> ScenarioResult:
        about, folder, stack = describe(plan.name), self.folder(name), plan.stack
        progress = progress.part(0, 1, f"Mapping {about.label}")
        change = likeness = None
        if baseline is None or plan.own_extent:
            totals = write_alone(self.portable, stack, folder, self.threads, progress)
            area = _range_of(totals, stack)
        else:
            comparison = Comparison(self.portable, stack, baseline, self.settings.dispersal)
            totals = comparison.write(folder, self.threads, progress)
            area = comparison.tally.area("gain", "stable") if stack.grid.crs else None
            change = comparison.tally.change() if stack.grid.crs else None
            pair = {"first": self.out / PRESENT, "second": folder}
            likeness = overlap_of(
                stack_of({key: path / SUITABILITY.name for key, path in pair.items()}), self.threads
            )
        self.quantity(stack, folder, progress.part(1, 1))
        notes = plan.notes + (wording.gap_notes(change) if change else [])
        if totals.range_touches_edge:
            notes.append("Suitable cells touch the edge of the mapped area, and may go on beyond.")
        notes += novelty_notes(self.portable, totals.novel_cells, totals.cells, "cell")
        return ScenarioResult(
            name=plan.name,
            **asdict(about),
            folder=name,
            own_extent=plan.own_extent,
            held=plan.held,
            range=area,
            change=change,
            schoener_d=likeness.schoener_d if likeness else None,
            warren_i=likeness.warren_i if likeness else None,
            notes=notes,
        )

    def maps(
        self, present: Stack | None, plans: Sequence[Plan], results: Sequence[ScenarioResult]
    ) -> list[MapFile]:
        maps = []
        if present:
            bounds = present.grid.lonlat_bounds
            maps += scenario_maps(self.portable, PRESENT, PRESENT, PRESENT, bounds)
        for number, (plan, one) in enumerate(zip(plans, results, strict=True), 1):
            dispersal = None if one.own_extent else self.settings.dispersal
            bounds = plan.stack.grid.lonlat_bounds
            maps += scenario_maps(
                self.portable, f"s{number}", one.name, one.folder, bounds, dispersal
            )
        return maps
