"""What a shared link opens."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends

from rangecast.server.access import Access, Action, Caller
from rangecast.server.accounts.credentials import digest, note_use, unexpired
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import Address, Held, ThisSite
from rangecast.server.problems import Refusal
from rangecast.server.projects.tables import Project
from rangecast.server.runs.tables import Run
from rangecast.server.shares.tables import Share


def _shared_run(site: ThisSite, address: Address, secret: str) -> Held[Run]:
    """Its holder is a viewer, on the few routes that take a link at all."""
    query = sa.select(Share, Run, Project).join(Run, Run.id == Share.run_id).join(Project)
    usable = Share.secret_hash == digest(secret), unexpired(Share.expires_at)
    with site.transaction() as db:
        if (found := db.execute(query.where(*usable)).first()) is None:
            raise Refusal(
                404, "This link has expired or been revoked. Ask its sender for a new one."
            )
        share, run, project = found
        access = Access(Caller(f"link “{share.name}”", address), project, "viewer").require(
            Action.VIEW
        )
        # Not for every tile, which would bury the rest of the log.
        if note_use(share):
            audit.record(db, access, "link.use", run.name, run.id)
    return Held(run, access)


SharedRun = Annotated[Held[Run], Depends(_shared_run)]
