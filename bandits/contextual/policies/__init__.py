"""Contextual policies, one a file."""
