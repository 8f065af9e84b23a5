"""``regretlab blend``: from a user's file, and perhaps a state, to a folder of results."""
