"""Finding each animal's outline; one module a method."""
