"""Local descriptors of a coat."""
