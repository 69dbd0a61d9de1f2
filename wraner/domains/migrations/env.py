"""Run by Alembic, inside the transaction that `wraner.domains.database` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
