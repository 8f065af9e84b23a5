"""Figures of a result. Only the modules in here import matplotlib."""
