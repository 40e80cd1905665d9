"""Markdown comes through as written, but for its front matter and what `markdown_text` changes."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from openbook import _limits
from openbook._document.dates import date_in_field, doubt_about
from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers.facts import iso_date, top_heading
from openbook._ingest.parsers.figures import Figures
from openbook._ingest.parsers.file import File, Found
from openbook._ingest.parsers.markdown_text import as_shown
from openbook._ingest.parsers.writing import one_line
from openbook._types import Problem

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$\n*", re.DOTALL | re.MULTILINE)
_SETTING = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[\"']?\w[\w .-]*[\"']?[ \t]*[:=]")
_DATE_KEYS = ("date", "published", "publishdate", "pubdate", "created", "updated", "last_updated", "lastmod")
_FRONT_MATTER_VALUES = 20_000  # Aliases let a few lines of YAML stand for billions of values.


def read(file: File) -> Iterator[Found]:
    text = file.text()
    settings: dict[str, Any] = {}
    if (front := _FRONT_MATTER.match(text)) and _SETTING.match(front[2]):
        try:
            settings = _toml(front[2]) if front[1] == "+++" else _yaml(front[2])
            text = text[front.end() :] or front[2]  # A page that is all front matter still says something.
        except (ValueError, RecursionError) as error:
            yield Problem(
                code="front_matter",
                message=f"Its front matter was read as text, because it is not valid ({one_line(str(error))[:200]}). "
                "Correct it to get its title, date and metadata.",
            )
    figures = Figures()
    text = as_shown(text, figures)
    keys = {key.lower(): key for key in settings}
    title = settings.pop(keys.get("title", "title"), None)
    dates = (iso_date(settings[keys[key]]) or date_in_field(settings[keys[key]]) for key in _DATE_KEYS if key in keys)
    date = next(filter(None, dates), None)
    if date and "date" in keys:
        del settings[keys["date"]]
    elif "date" in keys and (doubt := doubt_about(settings[keys["date"]])):
        yield Problem(code="front_matter", message=doubt)
    title = one_line(str(title)) if isinstance(title, str | int | float) else None
    yield from figures.finish(Parsed(text=text, title=title or top_heading(text), date=date, metadata=settings))


def _toml(source: str) -> dict[str, Any]:
    return dict(json.loads(json.dumps(tomllib.loads(source), default=str), parse_constant=str))


def _yaml(source: str) -> dict[str, Any]:
    import yaml

    values = 0

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal values
        values += 1
        if values > _FRONT_MATTER_VALUES or depth >= _limits.METADATA_NESTING:
            raise ValueError("it is too large or too deeply nested")
        if isinstance(node, yaml.MappingNode):
            pairs = ((key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode))
            return {key.value: convert(value, depth + 1) for key, value in pairs}
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        return node.value if getattr(node, "style", None) else _scalar(node.value)

    try:
        root = yaml.compose(source, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", None) or str(error)) from error
    if not isinstance(root, yaml.MappingNode):
        raise ValueError("it is not a list of keys and values")
    return dict(convert(root, 0))


def _scalar(written: str) -> Any:
    """A number only where nothing is lost. YAML's own rules make 34 of 0042, 1.1 of 1.10 and false of NO."""
    if written.lower() in ("true", "false"):
        return written.lower() == "true"
    if written in ("", "~", "null"):
        return None
    if re.fullmatch(r"-?\d{1,18}(\.\d{1,18})?", written):
        number = float(written) if "." in written else int(written)
        return number if str(number) == written else written
    return written
