"""`report` and `trace`: what the stored traces show."""
