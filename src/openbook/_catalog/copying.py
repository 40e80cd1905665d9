"""Copy one catalog over another of the same format, between any two stores."""

from itertools import islice

from openbook._catalog import schema
from openbook._catalog.store import Transaction

_ROWS = 500
_LARGE_ROWS = {"originals": 1}  # One may be hundreds of megabytes.


def copy_catalog(source: Transaction, target: Transaction) -> None:
    for table in schema.TABLES:
        target.run(f"DELETE FROM {table}")
        rows = source.stream(f"SELECT * FROM {table}")
        while batch := list(islice(rows, _LARGE_ROWS.get(table, _ROWS))):
            target.many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(batch[0]))})", batch)
