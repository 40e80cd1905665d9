import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest


class Cluster:
    """A real scheduler and real workers, each a process of its own, on the loopback address alone."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        options = ("--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file)
        self.scheduler = self._start("scheduler", *options)
        self.wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start_worker(self):
        options = (
            "--nthreads",
            "1",
            "--no-nanny",
            "--dashboard-address",
            "127.0.0.1:0",
            "--local-directory",
            self.folder,
        )
        joined = self.log().count("Registered to")
        worker = self._start("worker", self.address, *options)
        self.wait_for(lambda: self.log().count("Registered to") > joined)
        return worker

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1", "--no-dashboard"]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*command, *options],
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | {"OPENBOOK_THREADS": "1"},
            )
        self.processes.append(process)
        return process


@contextmanager
def running(folder):
    cluster = Cluster(folder)
    try:
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Shared, with one worker that no test kills."""
    with running(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.worker = cluster.start_worker()
        yield cluster


@pytest.fixture
def empty_cluster(tmp_path):
    with running(tmp_path) as cluster:
        yield cluster
