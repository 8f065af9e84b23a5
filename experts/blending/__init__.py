"""Blending a table of forecasts, from arrays or from a file."""
