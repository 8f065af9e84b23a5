"""Models that learn from the labels bought so far."""
