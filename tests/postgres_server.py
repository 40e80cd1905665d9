"""A real PostgreSQL with pgvector, started once for the whole test run."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import free_port, unavailable

NOBODY = 65534


@contextmanager
def running_postgres():
    """Yield the server's URL, without a database name."""
    if not shutil.which("initdb"):
        unavailable("PostgreSQL with pgvector is not on the PATH")
    folder, port = Path(tempfile.mkdtemp(prefix="openbook-postgres-")), free_port()
    user = {}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        os.chown(folder, NOBODY, NOBODY)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def run(*command):
        subprocess.run([*command, "-D", folder / "data"], check=True, stdout=subprocess.DEVNULL, cwd=folder, **user)

    run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
    options = f"-p {port} -h 127.0.0.1 -k {folder} -c fsync=off"
    run("pg_ctl", "start", "-w", "-l", folder / "log", "-o", options)
    try:
        yield f"postgresql://postgres@127.0.0.1:{port}"
    finally:
        run("pg_ctl", "stop", "-m", "immediate")
        shutil.rmtree(folder)
