"""The files that the field reads and writes."""
