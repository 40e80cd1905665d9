"""Drafting with no LLM: choose the passage that answers, and quote it."""
