"""Rankers, one a file."""
