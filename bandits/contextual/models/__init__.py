"""What a contextual policy predicts rewards with."""
