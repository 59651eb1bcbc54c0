"""Every table, for migrations, backups and accounting."""

from rangecast.server.accounts.tables import Credential, SignInAttempt, User
from rangecast.server.analyses.tables import ImportedModel, StoredAnalysis
from rangecast.server.audit.tables import AuditEvent
from rangecast.server.batches.tables import Batch
from rangecast.server.datasets.tables import Dataset
from rangecast.server.imports.tables import Import
from rangecast.server.jobs.tables import Job
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.projects.tables import Member, Project
from rangecast.server.reports.tables import StoredAnswers
from rangecast.server.reviews.tables import StoredReview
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
    "StoredAnswers",
    "StoredReview",
    "User",
]

# In the order in which they can be deleted: each may refer to those after it.
STORED: tuple[
    type[StoredAnalysis | ImportedModel | Run | Batch | Dataset | StoredLayer | Import], ...
] = (
    StoredAnalysis,
    ImportedModel,
    Run,
    Batch,
    Dataset,
    StoredLayer,
    Import,
)
