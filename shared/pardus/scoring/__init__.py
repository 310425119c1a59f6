"""Shortlisting and scoring pairs of sightings."""
