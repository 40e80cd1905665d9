"""The settings of one source, as its NAME.source.toml gives them.

Any text setting `x` can be given as `x_env`, the name of a variable that holds it, and a secret must be.
A source reads all of its settings when it is built, so a wrong one is named before any request is made.
"""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, urlsplit

from openbook._errors import OpenbookError, UsageError
from openbook._ingest.sources.addresses import Address, take_apart
from openbook._ingest.sources.items import digest

_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_SHORT_SECRET = 8  # Characters. A password such as "a" is hidden only as a whole word, or no message could be read.
_USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


class Options:
    def __init__(self, values: Mapping[str, Any], *, origin: str, folder: Path) -> None:
        self.folder = folder  # Relative paths start here, so a sync works from any directory.
        self._values = values
        self._origin = origin
        self._known: set[str] = set()
        self._texts: dict[str, str] = {}
        self._secrets: set[str] = set()

    @classmethod
    def from_file(cls, path: Path) -> "Options":
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            message = f"Can't read the source file {path}: {error.strerror}. Put it back, or remove the source."
            raise OpenbookError(message, code="source_missing") from error
        except UnicodeError:
            raise UsageError(f"{path} is not valid TOML. Save it as UTF-8.", code="bad_source_file") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path} is not valid TOML: {error}.", code="bad_source_file") from None
        return cls(values, origin=str(path), folder=path.parent)

    def optional(self, key: str) -> str | None:
        variable = self._typed(f"{key}_env", str, "the name of a variable")
        value = self._typed(key, str | int, "text in quotes")
        if variable is not None and value is not None:
            raise self.wrong(f"give `{key}` or `{key}_env`, not both.")
        text = self._variable(f"{key}_env", variable) if variable is not None else "" if value is None else str(value)
        self._texts[key] = text
        return text or None

    def text(self, key: str, default: str | None = None) -> str:
        value = self.optional(key) or default
        if value is None:
            raise self.missing(key)
        return value

    def secret(self, key: str) -> str | None:
        if key in self._values:
            raise self.wrong(f'`{key}` is a secret. Put it in a variable, and write {key}_env = "VARIABLE".')
        value = self.optional(key)
        if value and not value.isprintable():
            raise self.wrong(f"the variable that `{key}_env` names holds a line break or control character.")
        return value and self.conceal(value)

    def url(self, key: str = "url", default: str | None = None) -> Address:
        return self.web_address(key, self.text(key, default))

    def web_address(self, key: str, url: str) -> Address:
        try:
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
                return self.address(url)
        except ValueError:
            pass
        raise self.wrong(f"`{key}` must be an address that starts with https:// or http://.")

    def address(self, url: str) -> Address:
        """Take any URL apart, and keep its secret parts out of every message."""
        try:
            address = take_apart(url)
        except ValueError:
            raise self.wrong("`url` is not a valid URL.") from None
        for secret in address.secrets:
            self.conceal(secret)
        return address

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str:
        value = self.text(key, default)
        if value not in choices:
            raise self.wrong(f"`{key}` must be one of {', '.join(choices)}; not {value!r}.")
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self._typed(key, bool, "true or false")
        return default if value is None else bool(value)

    def number(self, key: str, default: float) -> float:
        value = self._typed(key, int | float, "a number above 0")
        if value is not None and not 0 < value < 1e12:
            raise self.wrong(f"`{key}` must be a number above 0.")
        return float(value or default)

    def texts(self, key: str, default: Sequence[str] | None = None) -> list[str]:
        """A list; one value alone counts as a list of one."""
        value = self._typed(key, list | str | int, "a list")
        if value in (None, [], ""):
            if default is None:
                raise self.missing(key)
            return list(default)
        return self._as_texts(key, value)

    def table(self, key: str) -> dict[str, Any]:
        """A table of the user's own keys, as they were written."""
        return self._typed(key, dict, f"a table, [{key}]") or {}

    def table_with_secrets(self, key: str) -> dict[str, Any]:
        """A table in which a key that ends in `_env` names the variable that holds its secret value."""
        table = {}
        for name, value in self.table(key).items():
            if name.endswith("_env"):
                name, value = name.removesuffix("_env"), self.conceal(self._variable(f"{key}.{name}", str(value)))
            table[name] = value
        return table

    def table_of_texts(self, key: str) -> dict[str, list[str]]:
        return {name: self._as_texts(f"{key}.{name}", value) for name, value in self.table(key).items()}

    def refuse_unknown(self) -> None:
        for key in sorted(self._values.keys() - self._known):
            close = get_close_matches(key, self._known, n=1)
            known = ", ".join(sorted(name for name in self._known if not name.endswith("_env")))
            advice = f"Did you mean `{close[0]}`?" if close else f"It has: {known}."
            raise self.wrong(f"this kind of source has no setting `{key}`. {advice}")

    def fingerprint(self) -> str:
        """Changes with the settings, and not with the secrets."""
        return digest(self.scrub(repr((self._values, self._texts))))

    def conceal(self, secret: str) -> str:
        self._secrets |= {secret, quote(secret, safe=""), quote_plus(secret)} - {""}
        return secret

    def scrub(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            pattern = re.escape(secret)
            text = re.sub(rf"(?<!\w){pattern}(?!\w)" if len(secret) < _SHORT_SECRET else pattern, "***", text)
        return _USER_IN_URL.sub("", text)

    def missing(self, key: str) -> UsageError:
        close = get_close_matches(key, self._values.keys() - self._known, n=1)
        return self.wrong(f"`{key}` is missing." + (f" Is `{close[0]}` a misspelling of it?" if close else ""))

    def wrong(self, problem: str) -> UsageError:
        return UsageError(self.scrub(f"In {self._origin}: {problem}"), code="bad_source_file")

    def _typed(self, key: str, kind: Any, expected: str) -> Any:
        self._known.add(key)
        value = self._values.get(key)
        if value is not None and (not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool)):
            raise self.wrong(f"`{key}` must be {expected}.")
        if _holds_nul(value):  # No path, argument or variable's name can.
            raise self.wrong(f"`{key}` holds a NUL character. Take it out.")
        return value

    def _as_texts(self, key: str, value: Any) -> list[str]:
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str | int) and item != "" for item in values):
            raise self.wrong(f"`{key}` must be text, or a list of texts.")
        return [str(item) for item in values]

    def _variable(self, key: str, name: str) -> str:
        if value := os.environ.get(name, "").strip():
            return value
        # People paste the secret itself where its variable's name belongs, so only what looks like a name is shown.
        which = f"the variable {name}" if _VARIABLE.fullmatch(name) else "a variable"
        message = f"In {self._origin}: `{key}` names {which}, which is not set. Set it, then try again."
        raise UsageError(message, code="missing_variable")


def _holds_nul(value: object) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return any(map(_holds_nul, value)) if isinstance(value, list) else isinstance(value, str) and "\0" in value
