"""The service that finds and outlines animals. The only one that loads torch."""
