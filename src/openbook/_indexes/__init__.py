"""Copies of the catalog that make it searchable."""
