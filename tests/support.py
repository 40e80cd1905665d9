"""Small helpers that every area's tests share."""

import os
import socket

import pytest


def unavailable(reason):
    """Skip a test whose server or program is missing. CI installs them all, so there it fails."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
