"""Drafting with an LLM."""
