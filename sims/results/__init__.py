"""Results: their tables, their files, and the verdicts drawn from them."""
