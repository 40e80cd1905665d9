import sys
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

sys.path.insert(0, str(Path(__file__).parent))

from fake_http import FakeServer
from fake_services import TOKEN
from real_servers import S3_KEY, S3_SECRET, WIKI_PASSWORD, running_mediawiki, running_s3

from openbook._ingest.sources import github, http


@pytest.fixture(autouse=True)
def made_up_surroundings(monkeypatch):
    monkeypatch.setenv("FAKE_TOKEN", TOKEN)
    monkeypatch.setenv("FAKE_S3_KEY", S3_KEY)
    monkeypatch.setenv("FAKE_S3_SECRET", S3_SECRET)
    monkeypatch.setenv("FAKE_WIKI_PASSWORD", WIKI_PASSWORD)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(http, "BACKOFF_SECONDS", (0, 0))
    monkeypatch.setattr(github, "PAGE_SIZE", 2)  # The size of the fakes' pages.


@pytest.fixture
def waits(monkeypatch):
    """The HTTP layer's pauses. They take no time, and nothing else moves its clock."""
    waited = []
    clock = SimpleNamespace(monotonic=lambda: sum(waited), sleep=lambda seconds: seconds and waited.append(seconds))
    monkeypatch.setattr(http, "time", clock)
    return waited


@pytest.fixture
def started():
    """Close a service when the test ends."""
    with ExitStack() as stack:
        yield lambda service: stack.enter_context(closing(service))


@pytest.fixture
def serve(started):
    return lambda answer: started(FakeServer(answer))


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with running_s3(tmp_path_factory.mktemp("s3")) as endpoint:
            yield endpoint


@pytest.fixture(scope="session")
def mediawiki(tmp_path_factory):
    with running_mediawiki(tmp_path_factory.mktemp("mediawiki")) as running:
        yield running
