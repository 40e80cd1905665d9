"""`tune`: look for better settings."""
