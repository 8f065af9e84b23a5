"""Ways to choose the rows to label next."""
