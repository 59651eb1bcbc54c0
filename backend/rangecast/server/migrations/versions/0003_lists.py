"""Indexes in the order of the lists that grow."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("runs", "analyses", "batches", "datasets", "imports", "audit_events"):
        owners = ["project_id", "batch_id"] if table == "runs" else ["project_id"]
        op.drop_index(f"ix_{table}_project_id", table)
        op.create_index(f"ix_{table}_project_id", table, [*owners, "created_at"])
    op.create_index("ix_audit_events_created_at", "audit_events", ["created_at"])
