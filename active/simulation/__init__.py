"""One run on a pool: the split, the loop and the scores."""
