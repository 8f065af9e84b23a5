"""Runs problems against policies, in blocks of runs."""
