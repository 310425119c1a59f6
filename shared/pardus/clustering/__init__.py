"""Grouping sightings into flanks from pair scores."""
