"""`eval`: score a golden set, and fail on a regression."""
