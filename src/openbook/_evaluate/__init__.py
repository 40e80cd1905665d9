"""Measuring: `eval`, `why`, `tune`, `questions` and `report`.

They run the searcher and the answerer that serve real questions, and read their traces, so what is measured is
what is served. Their own questions are never recorded.
"""
