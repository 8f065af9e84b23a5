"""What could have been done with hindsight."""
