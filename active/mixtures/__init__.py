"""Clusters in the unlabelled rows, for density weighting and cold starts."""
