"""The public API, the review page, and the reconciler."""
