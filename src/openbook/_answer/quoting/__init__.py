"""The parts of an answer with no LLM. `extract.py` puts them together."""
