from tests.review.sites import _original, studio  # noqa: F401
