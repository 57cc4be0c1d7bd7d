import json
from types import SimpleNamespace

import pytest

from reliable_agent import Agent, AgentConfig, tracing
from reliable_agent.backends import FakeBackend
from reliable_agent.errors import RateLimited, SetupError
from reliable_agent.transcript import ToolCall

KEY = "sk-ant-api03-" + "a1B2" * 12


def run(**config):
    def fetch(url: str, patient: str):
        raise ValueError(f"rejected {KEY}")

    call = ToolCall("fetch", {"url": f"/chart?api_key={KEY}", "patient": "Dana"})
    backend = FakeBackend([RateLimited("Slow down.", 429), call, "Failed."])
    return Agent(backend, [fetch], AgentConfig(**config)).run("Go.")


def test_each_model_call_tool_call_and_retry_is_a_line_of_json(tmp_path, waits):
    path = tmp_path / "new" / "trace.jsonl"
    result = run(trace_path=path)

    retry, model, tool, _, whole = map(json.loads, path.read_text().splitlines())
    kinds = [span.kind for span in result.trace]
    assert kinds == ["run", "model_call", "retry", "tool_call", "model_call"]
    assert (retry["parent_id"], tool["parent_id"]) == (model["span_id"], whole["span_id"])
    assert retry["attributes"]["http.response.status_code"] == 429
    assert tool["attributes"]["error.type"] == "tool_error"
    assert "Dana" not in path.read_text()


def test_content_is_traced_on_request_but_never_a_key(tmp_path, waits):
    result = run(trace_path=tmp_path / "trace.jsonl", trace_content=True)

    everything = f"{(tmp_path / 'trace.jsonl').read_text()} {result.trace} {result.transcript[2]}"
    assert "Dana" in everything and KEY not in everything


def test_a_trace_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    with pytest.raises(SetupError, match="AGENT_TRACE"):
        run(trace_path=tmp_path)


def test_spans_reach_open_telemetry_under_the_genai_names(monkeypatch, waits):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry import trace
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The global provider can be set only once in a process.
    local = SimpleNamespace(**{**vars(trace), "get_tracer": provider.get_tracer})
    monkeypatch.setattr(tracing, "_open_telemetry", lambda: local)
    run(trace_content=True)

    _, model, tool, _, whole = spans = exporter.get_finished_spans()
    assert (model.name, tool.name, whole.name) == (
        "chat fake",
        "execute_tool fetch",
        "invoke_agent",
    )
    assert model.attributes["gen_ai.usage.input_tokens"] > 0
    assert tool.parent.span_id == whole.context.span_id and not tool.status.is_ok
    assert KEY not in "".join(span.to_json() for span in spans)
