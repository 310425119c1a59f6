"""The database: tables, migrations, stable names and decisions."""
