"""The example project, made through the same services as any other."""

from rangecast.intake.example import TITLE, write_example
from rangecast.server.access import Access, Caller
from rangecast.server.accounts import quotas
from rangecast.server.datasets.service import add_dataset
from rangecast.server.layers.service import add_layers
from rangecast.server.projects.service import create_project
from rangecast.server.runs.schemas import RunCreate
from rangecast.server.runs.submission import submit
from rangecast.server.site import Site

_EXAMPLE_BYTES = 3_000_000


def create_example(site: Site, caller: Caller) -> Access:
    with site.transaction() as db:
        quotas.require_room(site, db, caller.user, _EXAMPLE_BYTES)
        access = create_project(db, caller, TITLE)
    with site.storage.scratch() as folder:
        records, layers = write_example(folder)
        for path in layers:
            add_layers(site, access, path, path.name)
        dataset = add_dataset(site, access, records, records.name)
    submit(site, access, RunCreate(dataset_id=dataset.id))
    return access
