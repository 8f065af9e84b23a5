"""From tables, text and labels as users have them to numbers."""
