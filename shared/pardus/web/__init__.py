"""The review pages: one app for a local result and for the gateway."""
