"""Check what an asker sends, before any work is spent on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from openbook import _limits
from openbook._errors import UsageError
from openbook._scope import storable
from openbook._types import Message


def checked_question(question: Any) -> str:
    if not isinstance(question, str) or not storable(question).strip():
        raise UsageError("The question is empty. Give it as a text.", code="bad_question")
    if len(question) > _limits.QUESTION_CHARACTERS:
        raise UsageError(
            f"The question is past the limit of {_limits.QUESTION_CHARACTERS:,} characters. Shorten it.",
            code="too_large",
        )
    return storable(question)


def checked_history(history: Any) -> tuple[Message, ...]:
    if history is None:
        return ()
    if isinstance(history, str) or not isinstance(history, Sequence) or not all(map(_is_turn, history)):
        raise UsageError(
            'History is a list such as [{"role": "user", "content": "..."}]. A role is user, assistant or system.',
            code="bad_history",
        )
    if sum(len(turn["content"]) + 1 for turn in history) > _limits.HISTORY_CHARACTERS:
        raise UsageError(
            f"The history is past the limit of {_limits.HISTORY_CHARACTERS:,} characters. Leave out its early turns.",
            code="too_large",
        )
    return tuple({"role": turn["role"], "content": storable(turn["content"])} for turn in history)


def checked_count(name: str, count: Any, least: int, most: int = 2**31) -> int:
    if isinstance(count, bool) or not isinstance(count, int) or not least <= count <= most:
        raise UsageError(
            f"{name} must be a whole number from {least} to {most:,}, not {count!r:.40}.", code="bad_argument"
        )
    return count


def _is_turn(turn: Any) -> bool:
    roles = ("user", "assistant", "system")
    return isinstance(turn, Mapping) and turn.get("role") in roles and isinstance(turn.get("content"), str)
