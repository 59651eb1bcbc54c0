"""Alembic's entry point. `runner` supplies the connection."""

from alembic import context

from rangecast.server.database import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
context.run_migrations()
