"""What the server tells its operator: Prometheus metrics, and OpenTelemetry spans once an exporter is set up.

Both are read from the same traces as `report`. Neither holds a question, a name or any text of a document.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from opentelemetry import trace as otel
from opentelemetry.propagate import extract
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from openbook._trace import Trace
from openbook._types import Answer, SearchResult

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)  # From a keyword search to an LLM's timeout.
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")


class Telemetry:
    def __init__(self) -> None:
        self.registry = kept = CollectorRegistry()
        ProcessCollector(registry=kept)
        self.in_flight = Gauge("openbook_requests_in_flight", "Requests that are running or waiting.", registry=kept)
        self._requests = Counter("openbook_requests", "Requests.", ["route", "status"], registry=kept)
        self._latency = Histogram("openbook_request_seconds", "Latency.", ["route"], buckets=_SECONDS, registry=kept)
        self._stages = Histogram("openbook_stage_seconds", "Stage times.", ["stage"], buckets=_SECONDS, registry=kept)
        self._questions = Counter("openbook_questions", "Questions, by how they ended.", ["outcome"], registry=kept)
        self._tokens = Counter("openbook_llm_tokens", "Tokens to and from the LLM.", ["direction"], registry=kept)
        self._cost = Counter("openbook_cost_dollars", "What questions cost, where the price is known.", registry=kept)

        self._exporting = _exporting_provider()
        # The global provider does nothing until someone sets it up.
        self._tracer = otel.get_tracer("openbook", tracer_provider=self._exporting)

    def span(self, headers: Mapping[str, str]) -> AbstractContextManager[otel.Span]:
        """A request's span, under the caller's own if `traceparent` names one."""
        return self._tracer.start_as_current_span(
            "HTTP", extract(headers), otel.SpanKind.SERVER, record_exception=False, set_status_on_exception=False
        )

    def request(self, span: otel.Span, method: str, route: str, status: int, seconds: float) -> None:
        span.update_name(f"{method} {route}")
        span.set_attributes({"http.request.method": method, "http.route": route, "http.response.status_code": status})
        if status >= 500:
            span.set_status(otel.StatusCode.ERROR)
        self._requests.labels(route, status).inc()
        self._latency.labels(route).observe(seconds)

    def question(self, trace: Trace, result: SearchResult | Answer, outcome: str) -> None:
        if isinstance(result, Answer):
            self._tokens.labels("input").inc(result.usage.input_tokens)
            self._tokens.labels("output").inc(result.usage.output_tokens)
        self._questions.labels(outcome).inc()
        for stage in trace.stages:
            self._stages.labels(stage.name).observe(stage.seconds)
            self._cost.inc(stage.cost or 0)
        self._export("openbook.ask" if isinstance(result, Answer) else "openbook.search", trace, outcome)

    def close(self) -> None:
        if self._exporting:
            self._exporting.shutdown()

    def _export(self, name: str, trace: Trace, outcome: str) -> None:
        whole = self._tracer.start_span(
            name,
            start_time=_nanoseconds(trace.started),
            attributes={"openbook.trace": trace.id, "openbook.outcome": outcome},
        )
        if whole.is_recording():
            for stage in trace.stages:
                attributes = {
                    "openbook.candidates": len(stage.candidates),
                    "openbook.input_tokens": stage.input_tokens,
                    "openbook.output_tokens": stage.output_tokens,
                }
                span = self._tracer.start_span(
                    f"openbook.{stage.name}",
                    otel.set_span_in_context(whole),
                    attributes=attributes,
                    start_time=_nanoseconds(stage.started),
                )
                span.end(_nanoseconds(stage.started + stage.seconds))
        whole.end()


def _exporting_provider() -> TracerProvider | None:
    if not any(map(os.environ.get, _ENDPOINTS)) or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    if not isinstance(otel.get_tracer_provider(), otel.ProxyTracerProvider):
        return None  # `opentelemetry-instrument` has set one up.
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": os.getenv("OTEL_SERVICE_NAME", "openbook")}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)
