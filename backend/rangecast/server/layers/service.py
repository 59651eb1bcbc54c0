"""Storing layers as Cloud Optimized GeoTIFFs, and handing them to the pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError, listing
from rangecast.geo.cog import cog_writer
from rangecast.geo.stack import Layer, Stack
from rangecast.intake.inspection import inspect_layer
from rangecast.intake.kinds import MAX_CLASSES
from rangecast.intake.layers import read_layers, with_suggested_kind
from rangecast.intake.names import name_key
from rangecast.server.access import Access, Action
from rangecast.server.accounts import quotas
from rangecast.server.accounts.tables import User
from rangecast.server.audit import service as audit
from rangecast.server.database import take_turn
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.problems import Refusal
from rangecast.server.site import Site
from rangecast.server.storage import Staged

RASTER = "layer.tif"


def add_layers(site: Site, access: Access, file: Path, label: str) -> list[StoredLayer]:
    """Copy each band into the project, or into the library. Either all are added or none."""
    sources = read_layers(file, label)
    names = [source.name for source in sources]
    with site.transaction() as db:
        _require_free_names(db, access, names)
    # The library is everyone's, and counts towards nobody's quota.
    user, layers = access.caller.user if access.project else None, []
    with site.storage.refusable() as pending:
        for source in sources:
            layer, staged = _convert(site, source, label)
            layers.append(layer)
            pending.append(staged)
            # After each band, since a small file can hold a great many cells.
            with site.transaction() as db:
                _require_room(site, db, user, pending)
        with site.transaction() as db:
            access.confirm(db, Action.EDIT)
            _require_free_names(db, access, names)
            _require_room(site, db, user, pending)
            for layer, staged in zip(layers, pending, strict=True):
                layer.project_id, layer.created_by = access.project_id, user.id if user else None
                staged.give_to(db, layer)
                db.flush()
                audit.record(db, access, "layer.upload", layer.name, layer.id)
    return layers


def _require_room(site: Site, db: Session, user: User | None, pending: list[Staged]) -> None:
    if user:
        quotas.require_room(site, db, user, sum(staged.size for staged in pending))


def _convert(site: Site, source: Layer, label: str) -> tuple[StoredLayer, Staged]:
    """Only cell values are copied, so nothing that the file's tags point at comes along."""
    stack = Stack([source], source.grid)
    with site.storage.scratch() as folder:
        with cog_writer(folder / RASTER, stack, source.name) as write:
            for patch in stack.scan(lambda patch: patch):
                write(patch.window, patch.values[source.name])
        copy = replace(source, path=folder / RASTER, band=1, tiled=True)
        info = inspect_layer(with_suggested_kind(copy))
        if not info.cells_with_data:
            raise InputError(
                f"Layer “{source.name}” of “{label}” has no data. Check its no-data value."
            )
        footprint = source.grid.lonlat_bounds
        layer = StoredLayer(name=source.name, info=info.model_dump(), footprint=footprint)
        return layer, site.storage.stage(folder)


def _require_free_names(db: Session, access: Access, names: Sequence[str]) -> None:
    existing = db.scalars(sa.select(StoredLayer.name).filter_by(project_id=access.project_id))
    keys = set(map(name_key, existing))
    if taken := [name for name in names if name_key(name) in keys]:
        raise Refusal(
            409, f"There is a layer named {listing(taken)} already. Rename or delete it first."
        )


def update_layer(
    db: Session, access: Access, layer: StoredLayer, name: str | None, kind: str | None
) -> None:
    take_turn(db)
    if name and name_key(name) != name_key(layer.name):
        _require_free_names(db, access, [name])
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


def usable_layers(db: Session, access: Access, ids: Sequence[UUID]) -> list[StoredLayer]:
    """The named layers, each of which must be the project's own or the library's."""
    found = db.scalars(sa.select(StoredLayer).where(StoredLayer.id.in_(ids))).all()
    usable = [layer for layer in found if layer.project_id in (None, access.project_id)]
    if missing := set(ids) - {layer.id for layer in usable}:
        raise InputError(f"Neither this project nor the library has a layer {missing.pop()}.")
    return usable


def as_layer(site: Site, stored: StoredLayer, name: str | None = None) -> Layer:
    (layer,) = read_layers(site.storage.path(stored, RASTER))
    categorical = stored.info["kind"] == "categorical"
    return replace(layer, name=name or stored.name, categorical=categorical, tiled=True)
