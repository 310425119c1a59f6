"""The stages, joining the algorithms to storage."""
