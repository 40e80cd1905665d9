"""Documents in: list, compare, parse, chunk, store, embed."""
