"""Open WebUI's habits.

After each turn it asks the same model for a title, tags and follow-ups, in prompts that start with `### Task:`. Those
are no questions for the book, so they get their JSON at once, and leave no trace.
"""

import json
import re
import textwrap

_TASK = "### Task:"
_TITLE_CHARACTERS = 50
_NOTHING = {"tags": ["General"], "follow_ups": [], "queries": [], "text": "", "prompt": ""}


def question_in(message: str) -> str:
    """With a file attached, Open WebUI puts its own instructions and excerpts before the user's words."""
    if not message.lstrip().startswith(_TASK) or "</context>" not in message or "<chat_history>" in message:
        return message
    return re.sub(r"</?user_query>", "", message.rpartition("</context>")[2]).strip() or message


def reply_to_chore(message: str) -> str | None:
    if not message.lstrip().startswith(_TASK):
        return None
    instructions, _, chat = message.partition("<chat_history>")
    if '"title"' in instructions:
        asked = re.search(r"^USER: (.{1,500})", chat, re.MULTILINE)
        title = textwrap.shorten(asked[1], _TITLE_CHARACTERS, placeholder="…") if asked else ""
        return json.dumps({"title": title if title.strip("…") else "Question"})
    return json.dumps({key: value for key, value in _NOTHING.items() if f'"{key}"' in instructions})
