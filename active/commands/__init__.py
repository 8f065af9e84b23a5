"""``regretlab suggest`` and ``regretlab rank``."""

DEFAULT_COUNT = 20  # of rows or sentences to suggest
