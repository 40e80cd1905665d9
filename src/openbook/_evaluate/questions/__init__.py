"""`questions`: draft a golden set."""
