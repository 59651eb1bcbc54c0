"""Storing layers as Cloud Optimized GeoTIFFs, and handing them to the pipeline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError, listing
from rangecast.geo.cog import cog_writer
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.intake.formats.layer_files import layers_in
from rangecast.intake.inspection import inspect_layer
from rangecast.intake.kinds import MAX_CLASSES
from rangecast.intake.layers import read_layers, with_suggested_kinds
from rangecast.intake.names import bind
from rangecast.intake.periods import variable_of
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.tables import User
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import Refusal
from rangecast.server.site import Site
from rangecast.server.storage import Staged
from rangecast.spelling import name_key

RASTER = "layer.tif"
# The scenario that keeps simulated species' true maps from being predictors.
TRUTH = "Simulated truth"
# Where a published layer's `info` keeps what was ordered.
ORDER = "order"


Converted = tuple[StoredLayer, Staged]


def add_layers(
    site: Site, access: Access, file: Path, label: str, scenario: str | None = None
) -> list[StoredLayer]:
    """Copy each layer into the project, or into the library. Either all are added or none."""
    # The library is everyone's, and counts towards nobody's quota.
    user, converted = access.caller.user if access.project else None, list[Converted]()
    with site.storage.scratch() as folder, site.storage.refusable() as pending:
        sources = layers_in(file, label, folder)
        with site.transaction() as db:
            require_free_names(db, access.project_id, scenario, [one.name for one in sources])
        for layer, staged in convert(site, sources, label, scenario):
            converted.append((layer, staged))
            pending.append(staged)
            # After each band, since a small file can hold a great many cells.
            with site.transaction() as db:
                _require_room(site, db, user, converted)
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            keep_layers(site, db, access, user, converted)
    return [layer for layer, _ in converted]


def keep_layers(
    site: Site, db: Session, access: Access, user: User | None, converted: Sequence[Converted]
) -> None:
    names = [layer.name for layer, _ in converted]
    require_free_names(db, access.project_id, converted[0][0].scenario, names)
    _require_room(site, db, user, converted)
    for layer, staged in converted:
        layer.project_id, layer.created_by = access.project_id, user.id if user else None
        staged.give_to(db, layer)
        db.flush()
        audit.record(db, access, "layer.upload", layer.name, layer.id)


def _require_room(
    site: Site, db: Session, user: User | None, converted: Sequence[Converted]
) -> None:
    if user:
        quotas.require_room(site, db, user, sum(staged.size for _, staged in converted))


def convert(
    site: Site, sources: Sequence[Layer], origin: str, scenario: str | None
) -> Iterator[Converted]:
    """Only cell values are copied, so nothing that a file's tags point at comes along."""
    for source in with_suggested_kinds(sources):
        stack = Stack([source], source.grid)
        with site.storage.scratch() as folder:
            with cog_writer(folder / RASTER, stack, source.name) as write:
                for patch in stack.scan(lambda patch: patch):
                    write(patch.window, patch.values[source.name])
            info = inspect_layer(replace(source, path=folder / RASTER, band=1, tiled=True))
            # A slice may be empty, as a month under cloud is.
            if not info.cells_with_data and variable_of(source.name) == source.name:
                raise InputError(
                    f"Layer “{source.name}” of “{origin}” has no data. Check its no-data value."
                )
            layer = StoredLayer(
                name=source.name,
                scenario=scenario,
                origin=origin,
                info=info.model_dump(),
                footprint=source.grid.lonlat_bounds if info.cells_with_data else None,
            )
            yield layer, site.storage.stage(folder)


def require_free_names(
    db: Session, project_id: UUID | None, scenario: str | None, names: Sequence[str]
) -> None:
    existing = sa.select(StoredLayer.name).filter_by(project_id=project_id, scenario=scenario)
    keys = Counter(map(name_key, [*db.scalars(existing), *names]))
    if taken := sorted({name for name in names if keys[name_key(name)] > 1}):
        raise Refusal(
            409,
            f"There is a layer named {listing(taken)} already. Rename or delete it first, or add "
            "these as a scenario.",
        )


def update_layer(
    db: Session, access: Access, layer: StoredLayer, name: str | None, kind: str | None
) -> None:
    take_turn(db)
    if name and name_key(name) != name_key(layer.name):
        require_free_names(db, layer.project_id, layer.scenario, [name])
    if kind == "categorical" and layer.info["classes"] is None:
        raise InputError(
            f"“{layer.name}” cannot be categorical: classes are at most {MAX_CLASSES} whole "
            "numbers."
        )
    db.add(layer)
    layer.name = name or layer.name
    layer.info = layer.info | {"name": layer.name, "kind": kind or layer.info["kind"]}
    audit.record(db, access, "layer.update", f"{layer.name}: {layer.info['kind']}", layer.id)


def layers_of(project_id: UUID | None) -> sa.Select[StoredLayer]:
    query = sa.select(StoredLayer).filter_by(project_id=project_id)
    return query.order_by(StoredLayer.name, StoredLayer.id)


def present_layers(db: Session, project_id: UUID) -> dict[str, StoredLayer]:
    """By name: the project's own, and those of the library that they do not hide."""
    found = [*db.scalars(layers_of(None)), *db.scalars(layers_of(project_id))]
    by_key = {name_key(layer.name): layer for layer in found if layer.scenario is None}
    return {layer.name: layer for layer in by_key.values()}


def named_layers(db: Session, project_id: UUID, names: Sequence[str]) -> list[StoredLayer]:
    present = present_layers(db, project_id)
    found = (bind([name], present, "layer", "Correct the name.")[name] for name in names)
    return [present[name] for name in dict.fromkeys(found)]


def usable_layers(db: Session, project_id: UUID | None, ids: Sequence[UUID]) -> list[StoredLayer]:
    """The named layers, each of which must be the project's own or the library's."""
    found = db.scalars(sa.select(StoredLayer).where(StoredLayer.id.in_(ids))).all()
    usable = [layer for layer in found if layer.project_id in (None, project_id)]
    if missing := set(ids) - {layer.id for layer in usable}:
        raise InputError(f"Neither this project nor the library has a layer {missing.pop()}.")
    return usable


def as_layer(site: Site, stored: StoredLayer, name: str | None = None) -> Layer:
    (layer,) = read_layers(site.storage.path(stored, RASTER))
    categorical = stored.info["kind"] == "categorical"
    return replace(layer, name=name or stored.name, categorical=categorical, tiled=True)
