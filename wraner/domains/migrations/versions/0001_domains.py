"""Domains, their versions, and the parts that a version is made of."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "domains",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("last_version", sa.Integer, nullable=False),
    )
    op.create_table(
        "versions",
        sa.Column("domain", sa.String, sa.ForeignKey("domains.name"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("created_utc", sa.DateTime, nullable=False),
    )
    op.create_table(
        "contents",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("json", sa.Text, nullable=False),
    )
    op.create_table(
        "parts",
        sa.Column("domain", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("digest", sa.String, sa.ForeignKey("contents.digest"), nullable=False),
        sa.ForeignKeyConstraint(["domain", "version"], ["versions.domain", "versions.number"]),
    )
