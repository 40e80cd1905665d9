"""Sources that can run here, behind the same `put`, `delete` and `restrict` as the fakes.

`outage` is a context in which the source can't be read.
"""

import json
import os
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
from real_servers import S3_SECRET, WIKI_PASSWORD, s3_client


@contextmanager
def _moved_away(path):
    path.rename(f"{path}.away")
    try:
        yield
    finally:
        os.rename(f"{path}.away", path)  # noqa: PTH104


@contextmanager
def _variable(name, value):
    before, os.environ[name] = os.environ[name], value
    try:
        yield
    finally:
        os.environ[name] = before


class Folder:
    has_permissions = False
    tells_changes = True
    ending = ".txt"

    def __init__(self, folder):
        self.path = folder / "files"
        self.path.mkdir()

    def close(self):
        pass

    def settings(self):
        return self.path

    def put(self, key, text):
        (self.path / (key + self.ending)).write_text(text)

    def delete(self, key):
        (self.path / (key + self.ending)).unlink()

    def outage(self):
        return _moved_away(self.path)


class JsonLines(Folder):
    has_permissions = True

    def __init__(self, folder):
        self.path, self.records = folder / "records.jsonl", {}

    def put(self, key, text):
        self._save(self.records.setdefault(key, {"id": key}).update(text=text))

    def delete(self, key):
        self._save(self.records.pop(key))

    def restrict(self, key, user):
        self._save(self.records[key].update(allow=[f"user:{user}"]))

    def _save(self, _):
        self.path.write_text("".join(json.dumps(record) + "\n" for record in self.records.values()))


class StaticSite(Folder):
    """Python's own file server, whose listing of the folder links to each page."""

    ending = ".html"

    def __init__(self, folder):
        super().__init__(folder)
        self._age = 1000
        (self.path / "index.html").write_text("")
        handler = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder))
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def settings(self):
        return {"kind": "web", "url": f"http://127.0.0.1:{self._server.server_port}/files/", "requests_per_second": 1e4}

    def put(self, key, text):
        super().put(key, f"<p>{text}</p>")
        # Links with no words, so that the index is no document itself.
        links = "".join(f'<a href="{page.name}"></a>' for page in self.path.iterdir())
        (self.path / "index.html").write_text(links)
        self._age -= 1
        for name in (key, "index"):
            os.utime(self.path / f"{name}.html", (0, time.time() - self._age))


class Git(Folder):
    def __init__(self, folder):
        super().__init__(folder)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.org", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.path, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change")

    def settings(self):
        return {"kind": "git", "url": self.path.as_uri(), "branch": "main"}

    def put(self, key, text):
        super().put(key, text)
        self.commit()

    def delete(self, key):
        super().delete(key)
        self.commit()


class Postgres:
    has_permissions = True
    tells_changes = False

    def __init__(self, url):
        import psycopg

        self.url, self._connection = url, psycopg.connect(url, autocommit=True)
        self.run = self._connection.execute
        self.run("CREATE TABLE notes (id text PRIMARY KEY, body text, readers text[] DEFAULT '{everyone}')")

    def close(self):
        self._connection.close()

    def settings(self):
        query = "SELECT id, body AS text, readers AS allow, 'https://example.org/' || id AS uri FROM notes"
        return {"kind": "sql", "url": self.url, "query": query}

    def put(self, key, text):
        self.run("INSERT INTO notes VALUES (%s, %s) ON CONFLICT (id) DO UPDATE SET body = excluded.body", (key, text))

    def delete(self, key):
        self.run("DELETE FROM notes WHERE id = %s", (key,))

    def restrict(self, key, user):
        self.run("UPDATE notes SET readers = %s WHERE id = %s", ([f"user:{user}"], key))

    @contextmanager
    def outage(self):
        self.run("ALTER TABLE notes RENAME TO away")
        yield
        self.run("ALTER TABLE away RENAME TO notes")


class S3:
    has_permissions = False
    tells_changes = True

    def __init__(self, endpoint):
        self.endpoint, self.client, self.prefix = endpoint, s3_client(endpoint), f"tests/{uuid.uuid4().hex}"

    def close(self):
        pass

    def settings(self):
        credentials = {"key_env": "FAKE_S3_KEY", "secret_env": "FAKE_S3_SECRET", "region": "us-east-1"}
        return {"kind": "objects", "url": f"s3://{self.prefix}", "endpoint": self.endpoint, **credentials}

    def put(self, key, text):
        self.client.pipe_file(f"{self.prefix}/team/{key}.txt", text.encode())

    def delete(self, key):
        self.client.rm_file(f"{self.prefix}/team/{key}.txt")

    def outage(self):
        return _variable("FAKE_S3_SECRET", S3_SECRET[::-1])


class MediaWiki:
    """Signed in as the wiki's administrator. It is one wiki for all tests, so each starts by emptying it."""

    has_permissions = False
    tells_changes = True

    def __init__(self, api):
        self.api, self._client = api, httpx.Client(timeout=60)
        token = self.call(action="query", meta="tokens", type="login")["query"]["tokens"]["logintoken"]
        self.call(action="login", lgname="Admin", lgpassword=WIKI_PASSWORD, lgtoken=token)
        self._token = self.call(action="query", meta="tokens")["query"]["tokens"]["csrftoken"]
        for page in self.call(action="query", list="allpages")["query"]["allpages"]:
            self.delete(page["title"])

    def close(self):
        self._client.close()

    def call(self, **form):
        answer = self._client.post(self.api, data={"format": "json", **form}).json()
        assert "error" not in answer, answer
        return answer

    def settings(self):
        return {"kind": "mediawiki", "url": self.api, "user": "Admin", "password_env": "FAKE_WIKI_PASSWORD"}

    def put(self, key, text):
        self.call(action="edit", title=key, text=text, token=self._token)

    def delete(self, key):
        self.call(action="delete", title=key, token=self._token)

    def outage(self):
        return _variable("FAKE_WIKI_PASSWORD", WIKI_PASSWORD[::-1])
