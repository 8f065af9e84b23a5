"""What keeps other people's code to its meaning as plain Python, from a fresh copy in each run."""
