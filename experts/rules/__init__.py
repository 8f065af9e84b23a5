"""Rules that combine the advice of experts, one algorithm a file."""
