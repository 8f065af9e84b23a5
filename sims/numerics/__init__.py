"""The arithmetic that the families share, each routine once."""
