"""Errors. Programs tell them apart by `code`; the message is for people, and names the next step."""

import importlib
import importlib.util
import sys
from types import ModuleType
from typing import Any


class OpenbookError(Exception):
    """Something failed. `code` is stable between releases, and the message is not."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.message = message
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        # Errors cross process boundaries, and the default would lose the code.
        return type(self), (self.message, self.code)


class UsageError(OpenbookError):
    """The request itself is wrong, so trying it again cannot help."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OpenbookError(
            f"This needs {module}, which could not be imported ({error}). Run: {install_command(extra)}",
            code="missing_extra",
        ) from error


def install_command(extra: str) -> str:
    """It names this Python. In any other, openbook is not installed, and pip would look for that name on PyPI."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if importlib.util.find_spec("pip"):
        return f'{python} -m pip install "openbook[{extra}]"'
    return f'uv pip install "openbook[{extra}]" --python {python}'  # uv makes environments without pip.
