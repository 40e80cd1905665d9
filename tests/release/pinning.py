"""Pin what a release's docs show, and find what has broken since.

At a release, give CHANGELOG.md's "Unreleased" section its version, then renew surface.txt:

    PYTHONPATH=src:tests python tests/release/pinning.py
"""

import hashlib
import re
import sys
from pathlib import Path

from release import surface

from openbook._catalog import schema

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("surface.txt")
CHANGELOG = ROOT / "CHANGELOG.md"

_WORD = re.compile(r"--?[a-z][\w-]*|\w+")
# Parts of a fact that the docs spell in their own way, as in `recall@k`, or not at all.
_UNSPELT = re.compile(r" operand \d+| (?:request|reply|query)\b| path \w+|\{\w+\}|@\d+|__init__|^failure")


def subject(fact):
    """A fact reads `KIND SUBJECT` or `KIND SUBJECT: DETAIL`."""
    return fact.split(" ", 1)[1].partition(": ")[0]


def shown_in(pages, facts):
    """The facts whose every name stands in these pages' code. In doubt, a fact counts as shown."""
    code = " ".join(piece for page in pages for piece in re.findall(r"```.*?```|`[^`\n]+`", page, re.S))
    words = set(_WORD.findall(code))
    # The docs also say that a command is the method of the same name, and that `openbook.__all__` holds the classes.
    words |= {word.lstrip("-").replace("-", "_") for word in words}
    words |= {subject(fact).rpartition(".")[2] for fact in facts if fact.startswith("class ")}

    def is_shown(fact):
        if fact.startswith("setting "):
            return subject(fact) in code
        return words.issuperset(_WORD.findall(_UNSPELT.sub("", subject(fact))))

    return set(filter(is_shown, facts))


def broken(pinned, facts, changelog):
    """The pinned facts that no longer hold, and new demands on a pinned call, less those with an upgrade step."""
    lost = {fact for fact in pinned - facts if not fact.startswith("needs ")}
    lost |= {fact for fact in facts - pinned if fact.startswith("needs ") and f"call {subject(fact)}" in pinned}
    named = with_upgrade_steps(changelog)
    # What is gone takes its parts along. Naming what is still there excuses none of its parts.
    gone = (named & set(map(subject, pinned))) - set(map(subject, facts))
    parts = tuple(name + joint for name in gone for joint in (".", "(", " "))
    return sorted(fact for fact in lost if subject(fact) not in named and not subject(fact).startswith(parts))


def with_upgrade_steps(changelog):
    """The names in the rows of the "Unreleased" section's table `| Name | Upgrade step |` that give a step."""
    tables = re.findall(r"^\| Name \| Upgrade step \|\n((?:\|.*\n?)+)", sections(changelog).get("Unreleased", ""), re.M)
    rows = [row.split("|", 2)[1:] for table in tables for row in table.splitlines()]
    return {name for names, step in rows if step.strip("| ") for name in re.findall(r"`([^`]+)`", names)}


def sections(changelog):
    """Each version's text, newest first."""
    _, *pieces = re.split(r"^## (\S+).*\n", changelog, flags=re.M)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def formats():
    return [hashlib.sha256(migration.encode()).hexdigest()[:16] for migration in schema.MIGRATIONS]


def read():
    """The release that was pinned, the digests of its migrations, and its facts."""
    release, digests, *facts = PINNED.read_text(encoding="utf-8").splitlines()
    return release.split()[1], digests.split()[1:], set(facts)


def renew():
    release = next(iter(sections(CHANGELOG.read_text(encoding="utf-8"))))
    if release == "Unreleased":
        sys.exit('Between releases this would hide what broke. Give "Unreleased" in CHANGELOG.md its version first.')
    pages = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))]
    lines = [f"release {release}", f"formats {' '.join(formats())}", *sorted(shown_in(pages, surface.facts()))]
    PINNED.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    renew()
