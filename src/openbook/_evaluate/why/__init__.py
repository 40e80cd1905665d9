"""`why`: where one question lost its answer."""
