"""Every table, for migrations, backups and accounting."""

from rangecast.server.accounts.tables import Credential, SignInAttempt, User
from rangecast.server.audit.tables import AuditEvent
from rangecast.server.datasets.tables import Dataset
from rangecast.server.imports.tables import Import
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.projects.tables import Member, Project
from rangecast.server.runs.tables import Run, RunDataset, RunLayer
from rangecast.server.shares.tables import Share

__all__ = [
    "AuditEvent",
    "Credential",
    "Job",
    "Member",
    "Project",
    "RunDataset",
    "RunLayer",
    "Share",
    "SignInAttempt",
    "User",
]

# Runs first: they refer to the others, which can only be deleted after them.
STORED: tuple[type[Run | Dataset | StoredLayer | Import], ...] = (Run, Dataset, StoredLayer, Import)
