"""Random steps of a careless administrator, against a model of who may read each text at most.

Every text has a word of its own, so any read that shows a hidden one is caught. For a long run:

    PYTHONPATH=tests python tests/permissions/leaks.py SEQUENCES [SEED]
"""

import io
import re
import shutil
import sys
import tempfile
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from string import ascii_lowercase

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from reportlab.pdfgen.canvas import Canvas
from support import write
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError
from openbook._backstage import Backstage

VIEWS = ((), ("staff",), ("hr",), ("staff", "hr"))
ALL, NONE = frozenset(VIEWS), frozenset()
FOLDERS = ("hr/", "team/", "team/old/", "pub/")
PATHS = [folder + name for folder in ("", *FOLDERS) for name in ("a.md", "b.md")]
UPLOADS = ("up/a.md", "up/b.zip", "up/c.pdf")
WORD = re.compile(r"zq\d+x")
STEPS = Counter()

lists = st.sampled_from([["everyone"], ["staff"], ["hr"], ["staff", "hr"]])
picks = st.integers(0, 20)


def admitted(allow):
    return ALL if allow is None else frozenset(names for names in VIEWS if {*names, "everyone"} & set(allow))


def is_under(name, path):
    return f"{name}/".startswith(path.rstrip("/") + "/")


@dataclass(eq=False)
class File:
    """One file through all its edits and moves. An upload is one too."""

    number: int
    name: str
    word: str = ""
    own: frozenset = ALL  # What its front matter or its upload last named.
    allow: list | None = None
    carried: frozenset = ALL  # From the places where it has been.
    live: bool = True
    removed: bool = False
    erased: bool = False
    ended: dict = field(default_factory=dict)  # The views that could read each earlier word when it ended.

    def text(self):
        body = " ".join(f"w{ascii_lowercase[self.number]}{letter}" for letter in ascii_lowercase[:12])
        front = f"---\nallow: {self.allow}\n---\n" if self.allow else ""
        return f"{front}The ledger code is {self.word}. {body}."


class Leaks(RuleBasedStateMachine):
    def __init__(self, location=None):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(prefix="leaks-"))
        self.docs = self.folder / "docs"
        self.book = Book(location or self.folder / "book", embedder=WordEmbedder())
        self.files, self.rules, self.excluded, self.erased = [], {}, set(), set()
        self.source, self.removed_ids, self.words = ALL, set(), 0
        self.saved_ids, self.brought_back = set(), set()  # Ids in the backup; removed ones that a restore holds.
        self.moments, self.saved, self.restored, self.may_hold = [], None, False, False

    def teardown(self):
        self.book.close()
        shutil.rmtree(self.folder)

    # The model.

    def is_left_out(self, name):
        return name in self.removed_ids or any(is_under(name, f"docs/{one}") for one in self.excluded)

    def fence(self, name):
        return ALL.intersection(*(views for path, views in self.rules.items() if is_under(name, path)))

    def today(self, file):
        source = self.source if file.name.startswith("docs/") else ALL
        return source & file.own & file.carried & self.fence(file.name)

    def readers(self):
        """Who may read each word, at most."""
        found = {}
        for file in self.files:
            closed = file.removed or self.is_left_out(file.name)
            for word, then in [*file.ended.items(), *([(file.word, ALL)] if file.live else [])]:
                found[word] = NONE if closed or word in self.erased else then & self.today(file)
        return found

    def end(self, file):
        if file.live and file.word:
            file.ended[file.word] = self.readers()[file.word]

    def rewrite(self, file):
        self.end(file)
        self.words += 1
        file.word, file.live = f"zq{self.words}x", True

    def withdraw(self, file):
        file.ended = dict.fromkeys(file.ended, NONE)

    def on_disk(self):
        return [file for file in self.files if file.live and file.name.startswith("docs/")]

    def pick(self, files, number):
        return files[number % len(files)]

    def path(self, file):
        return self.folder / file.name

    def is_free(self, name):
        """A name that another file has had brings that one's rules along, which only closes more.

        A move onto a removed id counts as a deletion, which has a step of its own.
        """
        return name not in self.removed_ids and all(file.name != name for file in self.files if file.live)

    def sync(self, **options):
        report = self.book.add(self.docs, vectors=False, **options)
        assert report.failed == ()

    def move(self, file, name):
        """Call it before the name changes on the disk."""
        carried = NONE if self.is_left_out(file.name) and not self.is_left_out(name) else self.fence(file.name)
        carried &= file.carried
        file.carried = ALL if self.fence(name) & file.own <= carried else carried  # A place as strict needs no hold.
        self.may_hold |= carried != ALL or file.removed
        if self.is_left_out(name):
            self.withdraw(file)
        file.name = name

    # The steps.

    @initialize(allow=lists, exclude=st.sampled_from([None, None, "hr/"]), ruled=st.sampled_from([None, *FOLDERS]))
    def first_add(self, allow, exclude, ruled):
        self.book.config("reranker", "none")
        for name in ("hr/a.md", "team/a.md", "team/old/b.md", "pub/b.md"):
            self.create(name, None)
        write(self.docs, {"README.md": "Welcome."})  # So that the source is never empty.
        self.source, self.excluded = admitted(allow), {exclude} - {None}
        self.sync(allow=allow, exclude=list(self.excluded))
        if ruled:
            self.allow(ruled, ["hr"])

    def create(self, key, allow):
        self.files.append(file := File(len(self.files), f"docs/{key}", allow=allow, own=admitted(allow)))
        self.rewrite(file)
        write(self.folder, {file.name: file.text()})

    @rule(key=st.sampled_from(PATHS), allow=st.none() | lists)
    def add_a_file(self, key, allow):
        if all(file.name != f"docs/{key}" for file in self.files):
            self.create(key, allow)
            self.may_hold = True  # An id may have had a file before, which has moved on.
            self.sync()

    @precondition(on_disk)
    @rule(number=picks, allow=st.none() | lists, widen=st.none() | lists, delete=st.booleans())
    def edit_or_delete_and_add_again(self, number, allow, widen, delete):
        file = self.pick(self.on_disk(), number)
        if delete:
            self.end(file)
            file.live = False
            self.path(file).unlink()
        else:
            self.rewrite(file)
            self.may_hold |= bool(file.allow and not allow)
            file.allow, file.own = allow, admitted(allow) if allow else file.own
            write(self.folder, {file.name: file.text()})
        self.source = admitted(widen) if widen else self.source
        self.sync(allow=widen)

    @precondition(on_disk)
    @rule(number=picks, key=st.sampled_from(PATHS), edit=st.booleans())
    def rename(self, number, key, edit):
        file = self.pick(self.on_disk(), number)
        if self.is_free(f"docs/{key}"):
            self.path(file).unlink()
            if edit and not file.erased:  # Nothing is left of an erased text to know an edited one by.
                self.rewrite(file)
            self.move(file, f"docs/{key}")
            write(self.folder, {file.name: file.text()})
            self.sync()

    @rule(old=st.sampled_from(FOLDERS), new=st.sampled_from(["people/", "pub/moved/"]))
    def move_a_folder(self, old, new):
        if (self.docs / old).exists() and not (self.docs / new).exists() and not new.startswith(old):
            for file in self.on_disk():
                if is_under(file.name, f"docs/{old}"):
                    self.move(file, f"docs/{new}" + file.name.removeprefix(f"docs/{old}"))
            (self.docs / new).parent.mkdir(exist_ok=True)
            (self.docs / old).rename(self.docs / new)
            self.sync()

    @rule(key=st.sampled_from([*FOLDERS, *PATHS[2:6]]), typed=st.sampled_from(["/{}", "docs/{}", "{1}/{0}"]))
    def exclude(self, key, typed):
        self.excluded.add(key)
        for file in self.files:
            if self.is_left_out(file.name):
                self.withdraw(file)
        self.sync(exclude=[typed.format(key, self.docs)])

    @precondition(lambda self: self.excluded)
    @rule(number=picks)
    def include(self, number):
        key = self.pick(sorted(self.excluded), number)
        self.excluded.remove(key)
        self.sync(include=[key])

    @rule(key=st.sampled_from([*FOLDERS, *PATHS, "../up/", "../up/a.md"]), allow=lists)
    def allow(self, key, allow):
        path = key.removeprefix("../") if key.startswith("../") else f"docs/{key}"
        self.release_in_the_model(path)
        self.rules[path] = admitted(allow)
        self.book.allow(path, allow)

    @precondition(lambda self: self.book.allow().rules)
    @rule(number=picks)
    def clear(self, number):
        path = self.pick(self.book.allow().rules, number).path
        if not self.release_in_the_model(path):
            self.rules.pop(path, None)
        self.book.allow(path, clear=True)

    def release_in_the_model(self, path):
        is_held = any(one.held and one.path == path for one in self.book.allow().rules)
        for file in (file for file in self.files if is_held and is_under(file.name, path)):
            file.carried, file.own = ALL, admitted(file.allow) if file.name.startswith("docs/") else file.own
            self.removed_ids -= self.brought_back & {file.name}
            if file.removed and file.name not in self.removed_ids:
                self.withdraw(file)
                file.removed = False
                self.erased.discard(file.word)
        return is_held

    @rule(name=st.sampled_from(UPLOADS), allow=st.none() | lists, broken=st.sampled_from([False, False, True]))
    def upload(self, name, allow, broken):
        file = next((file for file in self.files if file.name == name), None)
        if file is None:
            self.files.append(file := File(len(self.files), name, live=False))
        if not broken:
            self.rewrite(file)
            file.removed = False
        # The last good text stays after a failure, and gains nobody.
        named = admitted(allow) if allow else getattr(file, "named", ALL)
        file.named, file.own = named, named & file.own if broken else named
        self.may_hold |= broken
        content = b"" if broken else as_file(name, file)
        report = self.book.add([Document(id=name, content=content)], allow=allow, vectors=False)
        assert bool(report.failed) == broken

    @rule(number=picks, erase=st.booleans())
    def remove(self, number, erase):
        file = self.pick(self.files, number)
        with suppress(OpenbookError):  # The book may never have had it.
            self.book.remove(file.name, erase=erase)
            self.end(file)
            self.withdraw(file)
            self.erased |= {*file.ended} if erase else set()
            if file.name.startswith("docs/"):
                self.removed_ids.add(file.name)
                self.brought_back.discard(file.name)
                self.saved_ids -= {file.name} if erase else set()
                file.removed, file.erased = True, file.erased or erase
                file.ended.pop(file.word, None) if file.live else None
            else:
                file.live = False
            if erase:
                self.assert_erased({*file.ended, file.word} & self.erased)

    @rule()
    def prune(self):
        self.book.prune(datetime.now(UTC))
        for file in self.files:  # The book forgets who could read what it no longer has.
            file.ended = {word: views and ALL for word, views in file.ended.items()}

    @rule()
    def backup(self):
        self.book.backup(self.folder / "backup", force=True)
        self.saved = {file: (file.word, file.live) for file in self.files}
        self.saved_ids = {one.document for one in self.book.list().documents}

    @precondition(lambda self: self.saved)
    @rule()
    def restore(self):
        self.book.restore(self.folder / "backup", force=True)
        self.restored, self.brought_back = True, self.removed_ids & self.saved_ids
        self.no_view_reads_a_hidden_text()
        for file, (word, live) in self.saved.items():
            if live and file.name.startswith("up/") and word not in self.erased and word in file.ended:
                self.end(file)
                file.carried &= file.ended.pop(word)
                file.word, file.live = word, True
        self.sync()

    @rule(names=st.sampled_from(VIEWS))
    def ask(self, names):
        self.assert_allowed(names, self.book.view(names).ask("What is the ledger code?"))

    # What must hold.

    @invariant()
    def no_view_reads_a_hidden_text(self):
        STEPS["steps"] += 1
        self.bound = self.readers()
        self.moments = [*self.moments[:1], *self.moments[1:][-1:], datetime.now(UTC)]
        with self.book._wiring.store.reading() as db:
            stored = db.rows("SELECT d.name, v.number FROM versions v JOIN documents d ON d.id = v.document")
        latest = dict(sorted(stored))
        for turn, names in enumerate(VIEWS, start=len(stored)):
            view, then = self.book.view(names), self.moments[turn % len(self.moments)]
            at = then if turn % 2 else None
            self.assert_allowed(names, view.search("ledger", mode="keyword", rerank=False, k=50, at=at))
            self.assert_allowed(names, [view.show(one.document, at=then) for one in view.list(at=then).documents])
            for name, number in stored:
                with suppress(OpenbookError):
                    self.assert_allowed(names, view.show(name, number))
                with suppress(OpenbookError):
                    self.assert_allowed(names, view.show(name, diff=number) if number < latest[name] else None)
                if name.endswith(".pdf"):
                    with suppress(OpenbookError):
                        Backstage(view).pdf(name, number)  # What a page's image is drawn from.
                        self.assert_allowed(names, self.book.show(name, number))

    @invariant()
    def nothing_else_is_closed(self):
        """Or closing everything would pass."""
        holds = [one.path for one in self.book.allow().rules if one.held]
        assert self.may_hold or self.restored or not holds
        readers = self.readers()
        for names in () if self.restored else VIEWS:
            seen = [one.document for one in self.book.view(names).list().documents]
            counted = Counter(name[: name.index("/") + 1] for name in seen)
            assert {one.path: one.documents for one in self.book.view(names).tree().folders} == counted
            for file in self.files:
                if file.live and not any(is_under(file.name, path) for path in holds) and names in readers[file.word]:
                    assert any(is_under(name, file.name) for name in seen), f"{names} can't read {file.name}"

    def assert_allowed(self, names, result):
        for word in set(WORD.findall(repr(result))):
            STEPS["texts read"] += 1
            assert names in self.bound[word], f"{names} read {word}"

    def assert_erased(self, words):
        with self.book._wiring.store.reading() as db:
            stored = repr(db.rows("SELECT text FROM texts") + db.rows("SELECT body FROM traces"))
        assert words.isdisjoint(WORD.findall(stored))


def as_file(name, file):
    content = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(f"{file.word[2:]}.md", file.text())  # Each upload has a member that is new.
    elif name.endswith(".pdf"):
        canvas = Canvas(content, invariant=True)
        canvas.drawString(72, 720, file.text())
        canvas.save()
    return content.getvalue() or file.text().encode()


def run(make, sequences, steps):
    options = settings(max_examples=sequences, stateful_step_count=steps, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(make, settings=settings(options, deadline=None, database=None))


if __name__ == "__main__":
    run(seed(int(sys.argv[2]) if sys.argv[2:] else 0)(Leaks), int(sys.argv[1]), 10)
    print(f"No leak in {sys.argv[1]} sequences: {dict(STEPS)}")
