"""A real OpenID Connect provider on loopback, which needs Node. Its form asks only for a user's name.

To try sign-in by hand, give it the address of your page, and do what it prints:

    python tests/provider.py http://127.0.0.1:8000
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import free_port, unavailable

SCRIPT = Path(__file__).with_name("page") / "provider.mjs"
SECRET = "a client's secret: with +/= and 100%"
USERS = {"ada": ["staff"], "bo": ["staff", "board"], "cy": [], "root": ["admins"]}


class Provider:
    def __init__(self, file, **options):
        self.port, self._file, self._options = free_port(), file, options
        self.issuer = f"http://localhost:{self.port}"
        self.set_users(USERS)

    def set_users(self, users):
        """Each user's groups, from now on. One who is left out has lost their account."""
        self._file.with_suffix(".new").write_text(json.dumps({"users": users, **self._options}))
        self._file.with_suffix(".new").replace(self._file)

    def settings(self, page):
        return {"auth.issuer": self.issuer, "auth.audience": "openbook", "auth.url": page, "auth.admins": "admins"}

    def start(self):
        if not (shutil.which("node") and (SCRIPT.with_name("node_modules") / "oidc-provider").exists()):
            unavailable("oidc-provider is missing: run `npm install --prefix tests/page --no-package-lock`")
        command = ["node", SCRIPT, str(self.port), self._file]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert "listening\n" in iter(self._process.stdout.readline, ""), "The provider did not start."

    def stop(self):
        with self._process:
            self._process.terminate()


@contextmanager
def providing(*pages, secret=SECRET, refresh=True, thin=False):
    """A provider for openbook at these addresses. With `thin`, only its userinfo endpoint names the groups."""
    callbacks = [f"{page.rstrip('/')}/v1/auth/callback" for page in pages]
    with tempfile.TemporaryDirectory() as folder:
        provider = Provider(Path(folder, "told.json"), callbacks=callbacks, secret=secret, refresh=refresh, thin=thin)
        provider.start()
        try:
            yield provider
        finally:
            provider.stop()


if __name__ == "__main__":
    with providing(sys.argv[1], secret=None) as running:
        for setting, value in running.settings(sys.argv[1]).items():
            print("openbook config", setting, value)
        print(f"Then serve the book, and sign in as one of {USERS}. Enter stops the provider.", flush=True)
        sys.stdin.readline()
