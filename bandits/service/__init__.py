"""The parts of ``Live``."""
