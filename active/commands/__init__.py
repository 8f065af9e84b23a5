"""``regretlab suggest`` and ``regretlab rank``."""

DEFAULT_COUNT = 20  # of rows or sentences to suggest
MERGES = {"dawid-skene": 20, "majority": 0}  # the rounds that each --merge takes
