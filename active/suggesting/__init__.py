"""The work behind ``regretlab suggest``."""
