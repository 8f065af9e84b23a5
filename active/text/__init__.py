"""From documents to features."""
