"""The service that groups sightings into flanks, and verifies the groups."""
