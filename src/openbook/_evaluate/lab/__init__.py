"""The chunk lab: one document, cut in another way and searched for one question."""
