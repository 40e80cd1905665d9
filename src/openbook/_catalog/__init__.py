"""The truth: all that a book can't rebuild, in one SQLite file or one PostgreSQL database.

`store` opens it. Every other module is a set of plain functions over an open transaction, in SQL that
both databases run.
"""
