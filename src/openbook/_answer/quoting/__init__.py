"""Drafting with no LLM: choose the passage that answers, and quote it.

`passages` cuts the hits into sentences and grows the likeliest into passages. `choosing` has the reading model judge
those, `near_misses` vetoes the ones about something else, and `confidence` turns the signals into one probability.
`composing` then quotes. Outside English, shared words and the embedder take the place of both models.
"""
