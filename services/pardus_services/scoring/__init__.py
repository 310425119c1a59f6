"""The service that shortlists and compares sightings."""
