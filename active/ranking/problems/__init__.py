"""Where the answers come from in a simulation."""
