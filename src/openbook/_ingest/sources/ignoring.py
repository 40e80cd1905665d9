"""Which files are not documents: clutter by its name, and what .gitignore files or --exclude rule out."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pathspec import GitIgnoreSpec

from openbook._errors import UsageError

SOURCE_FILE_ENDING = ".source.toml"

# Hidden files, then what Office, Emacs, Vim, JetBrains, browsers and Windows leave beside real files.
_STARTS = (".", "~$")
_ENDS = ("~", ".swp", ".swo", ".tmp", "___jb_tmp___", "___jb_old___", ".crdownload", ".part", SOURCE_FILE_ENDING)
_NAMES = frozenset({"thumbs.db", "desktop.ini", "4913"})  # Vim writes 4913 to see whether it may.
_NOT_PLAIN = re.compile(r"[*?/!\s]|[\[\\].*")


def is_clutter(filename: str) -> bool:
    name = filename.lower()
    return name.startswith(_STARTS) or name.endswith(_ENDS) or name in _NAMES or name[-1:] == "#" == name[0]


def is_clutter_path(path: str) -> bool:
    *folders, filename = path.split("/")
    return is_clutter(filename) or any(folder.startswith(".") for folder in folders)


class Rules:
    """Patterns in .gitignore's syntax, for the paths that start with `prefix`."""

    def __init__(self, lines: Iterable[str], prefix: str = "") -> None:
        patterns = [line for line in lines if line.strip() and not line.startswith("#")]
        self._spec = GitIgnoreSpec.from_lines(patterns)
        # Trying each pattern on each path costs several times the listing itself. But a path can match only if it
        # holds the longest plain stretch of some pattern, and most hold none.
        stretches = {max(_NOT_PLAIN.split(pattern), key=len) for pattern in patterns}
        self._may_match = re.compile("|".join(map(re.escape, sorted(stretches)))).search
        self._start = len(prefix)
        self.spelled = "\n".join([prefix, *patterns])

    def verdict(self, path: str) -> bool | None:
        """True for ignored, False for let back in, None when no pattern matches. A folder's path ends in a slash."""
        return self._spec.check_file(path[self._start :]).include if self._may_match(path, self._start) else None

    def covers(self, path: str) -> bool:
        """Whether it, or a folder or an archive above it, is ignored. A file that is let back in brings its members."""
        if not self._may_match(path, self._start):
            return False
        for cut in (at for at, character in enumerate(path) if character == "/"):
            above = path[:cut]
            if "." in above.rpartition("/")[2] and self.verdict(above) is False:
                return False
            if self.verdict(f"{above}/"):
                return True
        return bool(self.verdict(path))


def excluding(globs: Sequence[str]) -> Rules | None:
    for glob in globs:
        if not _is_pattern(glob):
            raise UsageError(f"--exclude {glob!r} is not a valid pattern. Write it as in .gitignore.", code="bad_glob")
    # On a command line, ./drafts means the same as /drafts does in a .gitignore.
    return Rules(glob[1:] if glob.startswith("./") else glob for glob in globs) if globs else None


def literally(path: str) -> str:
    """The pattern for just this path."""
    return "/" + re.sub(r"[*?\[\\]| $", r"\\\g<0>", path)


def gitignore(text: str, prefix: str) -> Rules:
    """As in git, a line that is no valid pattern matches nothing."""
    return Rules(filter(_is_pattern, text.splitlines()), prefix)


def is_ignored(path: str, layers: Sequence[Rules]) -> bool:
    """The first layer with an opinion decides, so the nearest .gitignore comes before its parents'."""
    for rules in layers:
        verdict = rules.verdict(path)
        if verdict is not None:
            return verdict
    return False


def _is_pattern(line: str) -> bool:
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
