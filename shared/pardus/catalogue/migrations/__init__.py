"""Alembic migrations, which `database.migrate` runs."""
