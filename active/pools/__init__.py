"""Labelled tables on which strategies are raced."""
