"""Answer with a correction, when the question is one that the owner has corrected."""
