"""Small helpers that every area's tests share."""

import os
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples" / "handbook"


def unavailable(reason):
    """Skip a test whose server or program is missing. CI installs them all, so there it fails."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def write(folder, files):
    """Write {path: text or bytes} under a folder, and return the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def listed(view, **options):
    return [one.document for one in view.list(**options).documents]


def found(view, query, **options):
    """The documents of a search's hits, in order; by keywords alone unless a mode is given."""
    return [hit.document for hit in view.search(query, **{"mode": "keyword", "rerank": False, **options}).hits]


def codes(problems):
    return [problem.code for problem in problems]


def counts(report):
    """The numbers of a sync that are not 0."""
    names = ("added", "updated", "unchanged", "removed", "embedded")
    return {name: getattr(report, name) for name in names if getattr(report, name)}
