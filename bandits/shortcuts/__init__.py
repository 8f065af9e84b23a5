"""Exact ways to do less work than one full scan for each pull."""
