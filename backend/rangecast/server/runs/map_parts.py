"""Sharing the windows of a large map among workers.

The run offers its parts as jobs and works on them too, so it finishes with no help at all. A part
that is not yet needed becomes a file in the run's scratch folder, as the maps are written in order.
"""

import time
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import sqlalchemy as sa
from affine import Affine
from pydantic import BaseModel, TypeAdapter
from pyproj import CRS
from rasterio.windows import Window
from sqlalchemy.orm import Session
from threadpoolctl import threadpool_limits

from rangecast.geo.formulas import Formula
from rangecast.geo.grid import Grid
from rangecast.geo.reading import Layer
from rangecast.geo.regions import Region
from rangecast.geo.stack import Rule, Stack
from rangecast.progress import Progress
from rangecast.server.database import count
from rangecast.server.jobs.attempt import Attempt, Publish, patiently, scratch_name
from rangecast.server.jobs.tables import ACTIVE, Job
from rangecast.workflow.maps.map_preview import previewed
from rangecast.workflow.maps.mapping import MappedWindow, MapTotals, map_windows
from rangecast.workflow.models.model_file import PortableModel, load_model, save_model

KIND = "map part"
# Smaller maps are finished within seconds.
_PREVIEWED_CELLS = 4_000_000
_TOTALS = TypeAdapter(list[MapTotals])


class _GridText(BaseModel):
    crs: str | None
    transform: tuple[float, ...]
    width: int
    height: int

    @classmethod
    def of(cls, grid: Grid) -> "_GridText":
        crs = grid.crs.to_wkt() if grid.crs else None
        return cls(crs=crs, transform=grid.transform[:6], width=grid.width, height=grid.height)

    def grid(self) -> Grid:
        crs = CRS.from_wkt(self.crs) if self.crs else None
        return Grid(crs, Affine(*self.transform), self.width, self.height)


_LayerText = tuple[str, Path, _GridText, bool]


class _Order(BaseModel):
    """The stack, with paths within the data folder: hosts may mount it at different places."""

    layers: list[_LayerText]
    grid: _GridText
    region: Region | None
    rule: tuple[str, list[_LayerText]] | None

    @classmethod
    def of(cls, stack: Stack, root: Path) -> "_Order":
        def written(layers: Sequence[Layer]) -> list[_LayerText]:
            return [
                (one.name, one.path.relative_to(root), _GridText.of(one.grid), one.categorical)
                for one in layers
            ]

        rule = (stack.rule.formula.text, written(stack.rule.layers)) if stack.rule else None
        grid = _GridText.of(stack.grid)
        return cls(layers=written(stack.layers), grid=grid, region=stack.region, rule=rule)

    def stack(self, root: Path) -> Stack:
        def read(layers: list[_LayerText]) -> list[Layer]:
            return [
                Layer(name, root / path, 1, grid.grid(), kind) for name, path, grid, kind in layers
            ]

        rule = Rule(Formula(self.rule[0]), read(self.rule[1])) if self.rule else None
        return Stack(read(self.layers), self.grid.grid(), self.region, rule)


def _part_path(folder: Path, start: int) -> Path:
    return folder / f"part-{start}.npz"


def _compute(
    attempt: Attempt,
    portable: PortableModel,
    stack: Stack,
    folder: Path,
    span: Sequence[int],
    progress: Progress,
) -> None:
    start, stop = span
    windows, threads = stack.windows()[start:stop], attempt.site.settings.threads
    mapped = list(map_windows(portable, stack, progress, threads=threads, windows=windows))
    totals = np.frombuffer(_TOTALS.dump_json([one.totals for one in mapped]), np.uint8)
    draft = attempt.folder / f"{uuid4().hex}.npz"
    np.savez(
        draft,
        *(array for one in mapped for array in (one.suitability, one.applicability)),
        totals=totals,
    )
    draft.rename(_part_path(folder, start))


def execute(attempt: Attempt) -> Publish:
    folder = attempt.site.storage.scratch_root / scratch_name(attempt.job.parent_claim)
    order = _Order.model_validate_json((folder / "order.json").read_bytes())
    portable, stack = load_model(folder / "model.zip"), order.stack(attempt.site.storage.root)
    span, progress = attempt.job.payload["windows"], attempt.progress.part(0, 1, "Mapping")
    with threadpool_limits(1):
        _compute(attempt, portable, stack, folder, span, progress)
    return lambda db: None


def shared_mapping(
    attempt: Attempt, portable: PortableModel, stack: Stack, progress: Progress
) -> Generator[MappedWindow, None, None]:
    windows, grid = _shared(attempt, portable, stack, progress), stack.grid
    large = grid.width * grid.height > min(_PREVIEWED_CELLS, attempt.site.settings.map_part_cells)
    return previewed(portable, stack, windows, attempt.folder) if large and grid.crs else windows


def _shared(
    attempt: Attempt, portable: PortableModel, stack: Stack, progress: Progress
) -> Generator[MappedWindow, None, None]:
    site, job, folder, windows = attempt.site, attempt.job, attempt.folder, stack.windows()
    per_part = max(1, site.settings.map_part_cells // int(np.prod(stack.window_shape)))
    if len(windows) <= per_part:
        yield from map_windows(portable, stack, progress, threads=site.settings.threads)
        return

    save_model(portable, folder / "model.zip")
    (folder / "order.json").write_text(
        _Order.of(stack, site.storage.root).model_dump_json(), "utf-8"
    )
    starts = range(0, len(windows), per_part)
    common = {"kind": KIND, "user_id": job.user_id, "parent_claim": job.claim, "long": True}
    patiently(
        site,
        lambda db: db.add_all(
            Job(payload={"windows": [s, s + per_part]}, **common) for s in starts
        ),
    )
    site.broker.wake(min(len(starts), 32))

    for index, start in enumerate(starts):
        path, standing = _part_path(folder, start), index / len(starts)
        awaited = [start, start + per_part]
        while not path.exists():
            progress(standing)
            span = patiently(site, partial(_next_span, job, awaited))
            if span == awaited and not path.exists():
                # No file is needed, and the maps are written while the threads go on predicting.
                own = progress.part(standing, (index + 1) / len(starts))
                part, threads = windows[start : start + per_part], site.settings.threads
                yield from map_windows(portable, stack, own, threads=threads, windows=part)
                break
            if span is None:
                time.sleep(0.1)
            elif not _part_path(folder, span[0]).exists():
                _compute(attempt, portable, stack, folder, span, progress.part(standing, standing))
        else:
            yield from _stored(path, windows[start : start + per_part])


def _stored(path: Path, windows: Sequence[Window]) -> Generator[MappedWindow, None, None]:
    with np.load(path) as stored:
        for offset, totals in enumerate(_TOTALS.validate_json(stored["totals"].tobytes())):
            suitability, applicability = (stored[f"arr_{2 * offset + i}"] for i in (0, 1))
            yield MappedWindow(windows[offset], suitability, applicability, totals)
    path.unlink()


def _next_span(run: Job, awaited: list[int], db: Session) -> list[int] | None:
    """A part that nobody has begun, or the awaited one if its helper has given up."""
    parts = sa.select(Job.id).where(Job.parent_claim == run.claim)
    first = parts.where(Job.status == "queued").order_by(Job.created_at).limit(1).scalar_subquery()
    take = sa.delete(Job).where(Job.id == first, Job.status == "queued").returning(Job.payload)
    if payload := db.scalar(take):
        return list(payload["windows"])
    return None if count(db, parts.where(Job.status.in_(ACTIVE))) else awaited
