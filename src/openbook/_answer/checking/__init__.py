"""The parts of checking: what a sentence claims, which text bears on it, and the exact rules."""
