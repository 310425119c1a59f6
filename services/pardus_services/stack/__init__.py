"""A whole installation on one machine: `pardus up`."""
