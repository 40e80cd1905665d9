"""A real S3 server and a real MediaWiki, on loopback."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from support import free_port, unavailable

S3_KEY, S3_SECRET = "MADEUPKEY", "made-up-secret-91c2"
MEDIAWIKI = Path("/usr/share/mediawiki")  # Where Debian's package puts it.
WIKI_PASSWORD = "made-up-password-5be8"


@contextmanager
def _running(command, folder, is_ready, **arguments):
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **arguments)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                is_ready()
                break
            except (httpx.HTTPError, OSError):
                assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[-2000:]
                time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


def s3_client(endpoint):
    import s3fs

    region = {"region_name": "us-east-1"}
    return s3fs.S3FileSystem(
        endpoint_url=endpoint, key=S3_KEY, secret=S3_SECRET, client_kwargs=region, use_listings_cache=False
    )


@contextmanager
def running_s3(folder):
    """Yield the endpoint of a SeaweedFS."""
    if not shutil.which("weed"):
        unavailable("SeaweedFS (weed) is not on the PATH")
    identity = {"name": "tests", "credentials": [{"accessKey": S3_KEY, "secretKey": S3_SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = set()
    while len(ports) < 8:
        ports.add(free_port())
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, ports, strict=True))
    command = ["weed", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.config=s3.json"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-volume.max=100", "-master.volumeSizeLimitMB=8"]
    command += ["-volume.minFreeSpace=1MiB", *(f"-{name}={port}" for name, port in ports.items())]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with _running(command, folder, lambda: httpx.get(endpoint)):
        s3_client(endpoint).mkdir("tests")
        yield endpoint


@contextmanager
def running_mediawiki(folder):
    """Yield the address of api.php, and the settings file that the wiki reads on each request."""
    if not (shutil.which("php") and MEDIAWIKI.exists()):
        unavailable("Debian's mediawiki, php-cli and php-sqlite3 are not installed")
    host, settings = f"127.0.0.1:{free_port()}", folder / "LocalSettings.php"
    environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}
    install = ["php", MEDIAWIKI / "maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}"]
    install += [f"--confpath={folder}", f"--server=http://{host}", "--scriptpath=", f"--pass={WIKI_PASSWORD}"]
    subprocess.run([*install, "Wiki", "Admin"], check=True, capture_output=True, env=environment)
    with settings.open("a") as file:
        file.write(f"$wgPingback = false; $wgUseInstantCommons = false; $wgCacheDirectory = '{folder}/cache';\n")
        file.write("$wgRateLimits = []; $wgPasswordAttemptThrottle = []; $wgJobRunRate = 0;\n")
    command = ["php", "-d", "opcache.enable_cli=1", "-d", "opcache.revalidate_freq=0", "-S", host, "-t", MEDIAWIKI]
    api = f"http://{host}/api.php"
    with _running(command, folder, lambda: httpx.get(f"{api}?action=query&format=json", timeout=60), env=environment):
        yield api, settings


def run_wiki_jobs(settings):
    """Do what a wiki does in the background, such as touching the pages that use an edited template."""
    environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}
    subprocess.run(["php", MEDIAWIKI / "maintenance/runJobs.php"], check=True, capture_output=True, env=environment)
