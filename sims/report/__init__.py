"""A result for readers: tables as text, and the one-file HTML report."""
