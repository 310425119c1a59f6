"""The service that describes coats."""
