"""`report`, `traces` and `trace`: what the stored traces show."""
