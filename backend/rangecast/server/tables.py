"""Every table, for migrations, backups and accounting."""

from rangecast.server.accounts.tables import Credential, SignInAttempt, User
from rangecast.server.audit.tables import AuditEvent
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.projects.tables import Member, Project
from rangecast.server.runs.tables import Run, RunLayer
from rangecast.server.shares.tables import Share

__all__ = [
    "AuditEvent",
    "Credential",
    "Job",
    "Member",
    "Project",
    "RunLayer",
    "Share",
    "SignInAttempt",
    "User",
]

# Runs first: they refer to the others, which can only be deleted after them.
STORED: tuple[type[Run | Dataset | StoredLayer], ...] = (Run, Dataset, StoredLayer)
