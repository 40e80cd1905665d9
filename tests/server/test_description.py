"""The server keeps to its OpenAPI description, whatever it is sent."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from served import serving
from server_support import DOCUMENTS, REFUNDS, SayingLLM, bearer
from word_embedder import WordEmbedder

from openbook import Book

# Not `positive_data_acceptance`: a schema can't say which texts are times, or which filters make sense.
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
)


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    with Book(tmp_path_factory.mktemp("fuzzed") / "book", embedder=WordEmbedder(), llm=SayingLLM(REFUNDS)) as book:
        book.config("reranker", "none")
        book.add(DOCUMENTS)
        key = book.key.add("admin", admin=True).key
        with serving(book) as url:
            yield url, key


@pytest.fixture(scope="module")
def described(fuzzed):
    url, key = fuzzed
    config = {
        "headers": bearer(key),
        "checks": {"enabled": False} | {name: {"enabled": True} for name in CHECKS},
    }
    return schemathesis.openapi.from_url(f"{url}/openapi.json", config=schemathesis.Config.from_dict(config))


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_request_breaks_the_server_or_its_description(described, mode):
    operations = [found.ok() for found in described.get_all_operations()]
    assert len(operations) > 15
    for operation in operations:
        can_be_wrong = operation.body or operation.query
        if can_be_wrong or mode == schemathesis.GenerationMode.POSITIVE:
            fuzz(operation.as_strategy(mode))


def fuzz(cases):
    @settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases)
    def check(case):
        if case.path == "/v1/upload":
            case.body = b"A note."  # It would send pictures, and OCR takes seconds.
        case.call_and_validate(timeout=60)

    check()
