"""A typed client for the gateway."""
