"""Contextual problems."""
