"""Rounds with a context, and rewards that come late."""
