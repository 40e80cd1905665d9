"""The files of one branch of a git repository.

A remote branch is fetched, one commit deep, into a temporary folder, and only when a file is needed. No clone is
kept, so erased text lives on nowhere. A token reaches git through its environment, which other users can't read.
"""

import os
import posixpath
import re
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from openbook._errors import OpenbookError
from openbook._ingest.parsers.file import File
from openbook._ingest.parsers.kinds import reader_for
from openbook._ingest.sources.addresses import SCP_ADDRESS
from openbook._ingest.sources.credentials import basic
from openbook._ingest.sources.ignoring import is_clutter_path
from openbook._ingest.sources.items import Item, check_size, digest
from openbook._ingest.sources.options import Options
from openbook._types import Document, Entry, Problem

COMMAND_SECONDS = 1800  # A large repository over a slow line.
_NOT_FILES = {"120000": "a link", "160000": "a submodule; add it as a source of its own"}
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Reading Markdown takes out front matter and comments. With zero bytes it is UTF-16, where this can't see them.
_LOSES_LINES = re.compile(rb"\A(\xef\xbb\xbf)?\s*(---|\+\+\+)|<!--|\x00")
# The rest of GIT_*, such as GIT_DIR in a hook or GIT_TRACE, would redirect git or log the token.
_KEPT_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_EXEC_PATH", "GIT_PROXY")


class Repository:
    def __init__(self, options: Options) -> None:
        self._url = options.text("url")
        branch, token, user = options.optional("branch"), options.secret("token"), options.optional("user")
        self._ref = f"refs/heads/{branch}" if branch else "HEAD"
        self._folder = posixpath.normpath("/" + options.text("folder", "").strip("/"))[1:]
        if self._url.startswith("-") or any(mark in self._ref for mark in ":*?[ \\^~"):
            raise options.wrong("`url` or `branch` is not one that git accepts.")
        if not shutil.which("git"):
            raise OpenbookError("This source needs git, which is not on the PATH. Install it.", code="missing_program")

        self._config = {"credential.helper": "", "http.followRedirects": "false"}
        self._is_local = "://" not in self._url and not SCP_ADDRESS.fullmatch(self._url)
        if self._is_local:
            path = (options.folder / self._url).resolve()
            self._url, link = str(path), f"{path.as_uri()}/{{path}}"
        elif self._url.startswith(("http://", "https://")):
            address = options.web_address("url", self._url)
            self._url = address.url
            user = user or address.user or (token and "git")
            if authorization := basic(options, user, token or address.password):
                self._config["http.extraHeader"] = f"Authorization: {authorization}"
            link = _hosted_link(self._url)
        else:
            url = self._url if "://" in self._url else "ssh://" + self._url.replace(":", "/", 1)
            if options.address(url).password:
                raise options.wrong("only an https:// `url` can take a password.")
            parts = urlsplit(url)
            link = _hosted_link(f"https://{parts.hostname}{parts.path}") if parts.hostname else f"{url}/{{path}}"
        self._link = options.text("link", link)
        self._scratch: str | None = None
        self._fetched: set[str] = set()

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        if self._is_local and not Path(self._url).exists():
            raise OpenbookError(f"There is nothing at {self._url}. Check the source's `url`.", code="source_missing")
        refs = dict(line.split()[::-1] for line in self._git("ls-remote", self._url, self._ref).decode().splitlines())
        if self._ref not in refs:
            message = f"{self._url} has no {self._ref}. Check the source's `branch`."
            raise OpenbookError(message, code="source_missing")
        if state.get("commit") != refs[self._ref]:
            state.update(self._snapshot(refs[self._ref]))
        modified = datetime.fromtimestamp(state["time"], UTC)
        for id, (mode, blob, size) in state["files"].items():
            if mode in _NOT_FILES:
                yield Problem(document=id, code="not_a_file", message=f"Left out: it is {_NOT_FILES[mode]}.")
            else:
                fetch = partial(self._fetch, id, blob, int(size), state["commit"], modified)
                yield Entry(id=id, stamp=digest(blob, self._link), fetch=fetch)

    def _snapshot(self, commit: str) -> dict[str, Any]:
        if not self._is_local:
            self._download(commit)
            commit = self._read("rev-parse", "FETCH_HEAD").decode().strip()  # The branch may have just moved.
            self._fetched.add(commit)
        if self._folder and not self._read("ls-tree", "-d", "--full-tree", commit, "--", self._folder):
            message = f"{self._url} has no folder {self._folder} in {self._ref}. Check the source's `folder`."
            raise OpenbookError(message, code="source_missing")
        files = {}
        for line in filter(None, self._read("ls-tree", "-rlz", "--full-tree", f"{commit}:{self._folder}").split(b"\0")):
            details, _, id = line.decode(errors="backslashreplace").partition("\t")
            mode, _, blob, size = details.split()
            if not is_clutter_path(id):
                files[id] = [mode, blob, size]
        seconds = self._read("rev-list", "-1", "--timestamp", commit).split()[0]
        return {"commit": commit, "time": int(seconds), "files": files}

    def _fetch(self, id: str, blob: str, size: int, commit: str, modified: datetime) -> Document:
        check_size(id, size)
        if not self._is_local and commit not in self._fetched:
            self._download(commit)
        content = self._read("cat-file", "blob", blob)
        if content.startswith(_LFS_POINTER):
            raise OpenbookError("It is kept in Git LFS. Add a checkout as a folder to read it.", code="unsupported")
        path = quote(f"{self._folder}/{id}".lstrip("/"))
        uri = _to_lines(self._link.replace("{commit}", commit).replace("{path}", path), File(id, content))
        return Document(id=id, content=content, filename=id.rpartition("/")[2], uri=uri, modified=modified)

    def _download(self, commit: str) -> None:
        self._fetched.add(commit)  # Even if it fails: once for all files, not once for each.
        self._git("init", "--quiet", "--bare", "--template=")
        self._git("fetch", "--quiet", "--depth=1", "--no-tags", self._url, self._ref)

    def _read(self, *arguments: str) -> bytes:
        return self._git("-C", self._url, *arguments) if self._is_local else self._git(*arguments)

    def _git(self, *arguments: str) -> bytes:
        if self._scratch is None:
            self._scratch = tempfile.mkdtemp(prefix="openbook-git-")
            weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self._scratch,
                env=self._environment(self._scratch),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise OpenbookError(f"git gave no answer for {self._url}.", code="source_unavailable") from None
        if done.returncode:
            words = " ".join(done.stderr.decode(errors="replace").split())
            if "could not read Username" in words or "Authentication failed" in words:
                message = f"{self._url} needs a valid token. Name one with `token_env` in a NAME.source.toml file."
                raise OpenbookError(message, code="source_denied")
            raise OpenbookError(f"git can't read {self._url}: {words}", code="source_unavailable")
        return done.stdout

    def _environment(self, scratch: str) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_KEPT_VARIABLES) or not (name.startswith("GIT_") or name == "SSH_ASKPASS")
        }
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "LC_ALL": "C"}
        if "GIT_SSH" not in environment:
            environment.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
        if self._url.startswith("http"):  # No token from ~/.netrc or ~/.gitconfig: the source did not name them.
            environment |= {"HOME": scratch, "XDG_CONFIG_HOME": scratch}
        environment["GIT_CONFIG_COUNT"] = str(len(self._config))
        for number, (key, value) in enumerate(self._config.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment


def _hosted_link(url: str) -> str:
    """Where GitHub and GitLab show a file."""
    return url.rstrip("/").removesuffix(".git") + "/blob/{commit}/{path}"


def _to_lines(link: str, file: File) -> str:
    """A search fills in the numbers after a closing #L. They are right only if the text keeps all of its lines."""
    with suppress(OpenbookError, ValueError):  # The reader will say what is wrong with it.
        reader = reader_for(file)
        if reader in ("text.read_code", "text.read_plain"):
            return f"{link}#L"
        if reader == "markdown.read" and not _LOSES_LINES.search(file.content):
            is_rendered = link.startswith("http") and "?" not in link
            return f"{link}?plain=1#L" if is_rendered else f"{link}#L"
    return link
