"""The bridge from plain classes and functions to numba."""
