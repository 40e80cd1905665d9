"""Golden sets: reading them, and finding their evidence in the book."""
