"""What a log of past choices says of another policy."""
