"""The simulated provider and the workloads, driven through the real SDKs."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anthropic
import ollama
import openai
import pytest
import respx

import workloads
from makeroom.testing import Failure, Provider, Reply, ToolCall
from workloads import FORMATS, OVERSIZED, ask, connect, text_of

ERRORS = (openai.APIError, anthropic.APIError, ollama.ResponseError)
USER = {"role": "user", "content": "Hello"}
SAID = {"role": "assistant", "content": "Hi"}
SYSTEM = {"role": "system", "content": "Be brief."}
CALL = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": ""}
LONG = workloads.plain_chat(10)
formats = pytest.mark.parametrize("format", FORMATS)
streams = pytest.mark.parametrize("stream", [False, True])


def send(provider, format="chat", history=(USER,), **kwargs):
    return text_of(format, ask(connect(provider, format), format, list(history), **kwargs))


def refusal(provider, *args, **kwargs):
    with pytest.raises(ERRORS):
        send(provider, *args, **kwargs)
    return f"{provider.requests[-1].outcome}: {provider.requests[-1].error}"


@formats
@streams
def test_answers_sync_async_and_over_a_socket(format, stream):
    provider = Provider(reply="Good day.")

    async def call():
        result = await ask(connect(provider, format, True), format, [USER], stream=stream)
        return text_of(format, [event async for event in result] if stream else result)

    assert send(provider, format, stream=stream) == asyncio.run(call()) == "Good day."
    with provider.serve() as url:
        if format == "ollama":
            client = ollama.Client(url)
        else:
            sdk, path = (anthropic.Anthropic, "") if format == "anthropic" else (openai.OpenAI, "/v1")
            client = sdk(base_url=url + path, api_key="x")
        assert text_of(format, ask(client, format, [USER], stream=stream)) == "Good day."
    assert [(r.format, r.outcome, r.purpose) for r in provider.requests] == [(format, "answered", "call")] * 3


def test_stream_helpers_assemble_calls_and_usage():
    provider = Provider(reply=Reply("Looking.", tool_calls=[ToolCall("find", {"q": "é"})]))
    usage = {"stream_options": {"include_usage": True}}
    with provider.openai().chat.completions.stream(model="m", messages=[USER], **usage) as stream:
        chat = stream.get_final_completion()
    with provider.openai().responses.stream(model="m", input="Hello", reasoning={"effort": "low"}) as stream:
        response = stream.get_final_response()
    with provider.anthropic().messages.stream(model="m", messages=[USER], max_tokens=9) as stream:
        message = stream.get_final_message()
    local = provider.ollama().chat("m", [USER])
    assert json.loads(chat.choices[0].message.tool_calls[0].function.arguments) == {"q": "é"}
    assert [item.type for item in response.output] == ["reasoning", "message", "function_call"]
    assert message.content[1].input == local.message.tool_calls[0].function.arguments == {"q": "é"}
    counts = [chat.usage.prompt_tokens, response.usage.input_tokens, message.usage.input_tokens]
    assert [*counts, local.prompt_eval_count] == [request.tokens for request in provider.requests]


@streams
@pytest.mark.parametrize("cloud", ["azure", "bedrock", "vertex"])
def test_cloud_clients(cloud, stream):
    provider = Provider(window=100, overflow_via="inline" if stream else "http")
    sdk, format = ("openai", "chat") if cloud == "azure" else ("anthropic", "anthropic")
    options = {"http_client": provider.http_client(sdk), "max_retries": 0}
    if cloud == "azure":
        client = openai.AzureOpenAI(azure_endpoint=provider.url, api_key="x", api_version="1", **options)
    elif cloud == "bedrock":
        keys = {"aws_access_key": "x", "aws_secret_key": "x", "aws_region": "us-east-1"}
        client = anthropic.AnthropicBedrock(base_url=provider.url, **keys, **options)
    else:
        client = anthropic.AnthropicVertex(
            base_url=provider.url, region="r", project_id="p", access_token="x", **options
        )
    assert text_of(format, ask(client, format, [USER], model="a.b:0", stream=stream)) == "OK."
    assert provider.requests[0].model == "a.b:0"
    with pytest.raises(ERRORS, match="100"):
        text_of(format, ask(client, format, LONG, stream=stream))


def test_respx():
    provider = Provider()
    with respx.mock as router:
        router.route().mock(side_effect=provider.respond)
        assert ollama.Client(provider.url).chat("m", [USER]).message.content == "OK."


@pytest.mark.parametrize("format", FORMATS[:3])
def test_limits(format):
    assert "777" in refusal(Provider(777), format, LONG)
    assert "777" not in refusal(Provider(777, numbers=False), format, LONG)
    assert "maximum size" in refusal(Provider(max_bytes=999), format, LONG)
    assert "(TPM): Limit 99," in refusal(Provider(tokens_per_minute=99), format, LONG)
    output = {"max_output_tokens" if format == "responses" else "max_tokens": 775}
    assert refusal(Provider(777, output_budget=True), format, **output).startswith("overflow")
    assert send(Provider(777), format, **output) == send(Provider({"big": 9999, "*": 9}), format, LONG, model="big")


def test_errors_inside_a_200():
    provider = Provider(100, overflow_via="inline")
    assert ask(provider.openai(), "chat", LONG).error["code"] == "context_length_exceeded"
    for format in FORMATS[:3]:
        stream = ask(connect(provider, format), format, LONG, stream=True)
        assert stream.response.status_code == 200
        assert b"100" in stream.response.read()
    provider.overflow_via = "failed"
    kinds = [event.type for event in ask(provider.openai(), "responses", LONG, stream=True)]
    assert kinds == ["response.created", "response.in_progress", "response.failed"]


@pytest.mark.parametrize("format", ["chat", "anthropic", "ollama"])
def test_a_late_error_follows_content(format):
    events = []
    with pytest.raises(ERRORS):
        events.extend(ask(connect(Provider(reply=Failure(via="late")), format), format, [USER], stream=True))
    assert text_of(format, events)


def test_scripts_and_queued_errors():
    provider = Provider(reply=lambda request: request.text, summary=Reply("Short", cut_off=True))
    summary = {"extra_headers": {"x-makeroom-purpose": "summary"}}
    provider.fail_next(Failure(503, "Busy"), purpose="summary")
    assert send(provider, history=[{"role": "user", "content": '"안녕"\n'}]) == '"안녕"\n'
    assert refusal(provider, **summary) == "error: Busy"
    assert ask(provider.openai(), "chat", [USER], **summary).choices[0].finish_reason == "length"


def test_a_delay_leaves_the_loop_free_and_obeys_timeouts():
    provider = Provider(reply=Reply("Slow", delay=500))

    async def main():
        task = asyncio.create_task(ask(provider.async_openai(), "chat", [USER]))
        while not provider.requests:
            await asyncio.sleep(0)
        assert task.cancel()

    asyncio.run(main())
    with pytest.raises(openai.APITimeoutError):
        send(provider, timeout=0.001)


def test_threads_and_recording():
    provider = Provider()
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: ask(provider.openai(), "chat", [USER]).id, range(40)))
    provider.record = False
    send(provider)
    assert len(ids) == len(provider.requests) == 40


@formats
def test_counting(format):
    provider = Provider()
    for history in ([{"role": "user", "content": letter * 400}] for letter in "a한"):
        send(provider, format, history)
    for size in (10, 50_000):
        send(provider, format, workloads.many_images(1, image_bytes=size)[1:])
    send(provider, format, [SYSTEM, USER])
    send(provider, format, [SYSTEM, USER], tools=workloads.tools_for([CALL]))
    latin, hangul, small_image, large_image, bare, with_tools = (request.tokens for request in provider.requests)
    assert hangul > 3 * latin
    assert small_image == large_image > 400
    assert with_tools > bare


@formats
@pytest.mark.parametrize("history", [[USER, CALL], [USER, CALL, USER], [USER, RESULT], [USER, CALL, RESULT, RESULT]])
def test_calls_and_results_stay_together(format, history):
    assert refusal(Provider(window=1), format, history).startswith("malformed")


@pytest.mark.parametrize(
    ("dialect", "history", "wording"),
    [
        ("bedrock", [SAID, USER], "start with a user"),
        ("bedrock", [USER, USER], "alternate"),
        ("bedrock", [USER, CALL, RESULT], "toolConfig"),
        ("gemini", [USER, SAID, CALL, RESULT], "immediately after"),
        ("gemini", [USER, CALL, RESULT], "thought_signature"),
        ("deepseek", [USER, CALL, RESULT], "reasoning_content"),
        ("mistral", [USER, CALL, RESULT, USER], "after role 'tool'"),
        ("mistral", [USER, SAID, SAID, USER], "alternate"),
        ("qwen", [SYSTEM, SYSTEM, USER], "beginning"),
        ("qwen", [SYSTEM, SAID], "No user"),
    ],
)
def test_dialects(dialect, history, wording):
    assert send(Provider(), "chat", history)
    assert wording in refusal(Provider(dialect=dialect), "chat", history)
    good = workloads.for_dialect(workloads.parallel_calls(2), dialect)
    for format in FORMATS:
        assert send(Provider(dialect=dialect), format, good, tools=workloads.tools_for(good))


def test_responses_rules():
    provider = Provider()
    reasoning, message = ask(provider.openai(), "responses", [USER], reasoning={"effort": "low"}).output
    sealed = {"type": "compaction", "id": "c", "encrypted_content": "x"}
    assert send(provider, "responses", input=[sealed, USER, reasoning, message, USER])
    for items in (
        [USER, message, USER],
        [USER, reasoning, USER],
        [sealed | {"encrypted_content": "y"}, USER],
        [{"type": "compaction_trigger"}, USER],
        [USER, {"type": "mcp_approval_response", "approval_request_id": "m", "approve": True}],
        [USER, {"type": "shell_call", "call_id": "s"}],
    ):
        assert refusal(provider, "responses", input=items).startswith("malformed")


TEXT = {"type": "text", "text": "x"}


@pytest.mark.parametrize(
    ("said", "answered", "wording"),
    [
        ([{"type": "tool_use", "id": "a"}], [TEXT, {"type": "tool_result", "tool_use_id": "a"}], "immediately after"),
        ([{"type": "server_tool_use", "id": "a"}], [TEXT], "without its result"),
        ([{"type": "mcp_tool_result", "tool_use_id": "a"}], [TEXT], "unexpected"),
        ([TEXT], [TEXT | {"text": ""}], "non-empty"),
        ([TEXT], [TEXT | {"cache_control": {"type": "ephemeral"}}] * 5, "Found 5"),
        ([{"type": "compaction", "content": "x"}], [TEXT], "come first"),
    ],
)
def test_anthropic_rules(said, answered, wording):
    messages = [USER, {"role": "assistant", "content": said}, {"role": "user", "content": answered}]
    assert wording in refusal(Provider(), "anthropic", messages=messages)


def test_thinking_is_bound_to_what_precedes_it():
    provider = Provider(bind_thinking=True, reply=ToolCall("f", id="a"))
    manual = {"type": "enabled", "budget_tokens": 1024}
    thought, call = ask(provider.anthropic(), "anthropic", [USER], thinking=manual).content

    def turn(first, *said):
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}
        return {"messages": [{"role": "user", "content": first}, {"role": "assistant", "content": said}, result]}

    marked = [{"type": "text", "text": "Hello", "cache_control": {"type": "ephemeral"}}]
    send(provider, "anthropic", thinking=manual, **turn(marked, thought, call))
    edited, moved = thought.model_copy(update={"thinking": "x"}), turn("Other", thought, call)
    assert "different conversation" in refusal(provider, "anthropic", thinking=manual, **moved)
    assert "cannot be modified" in refusal(provider, "anthropic", thinking=manual, **turn("Hello", edited, call))
    assert "must start with" in refusal(provider, "anthropic", thinking=manual, **turn("Hello", call))
    send(provider, "anthropic", thinking={"type": "adaptive"}, **turn("Other", call))
    dropping = {"thinking": manual | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}, **moved}
    assert "Extra inputs" in refusal(provider, "anthropic", **dropping)
    beta = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
    message = ask(provider.anthropic(), "anthropic", [], extra_headers=beta, **dropping)
    assert message.to_dict()["input_transformations"][0]["path"] == "messages.1.content.0"


@formats
def test_ollama_truncates_silently(format):
    provider = Provider(300, server="ollama")
    assert send(provider, format, LONG) == "OK."
    assert provider.requests[0].outcome == "truncated"
    assert provider.requests[0].seen_tokens <= 300 < provider.requests[0].tokens


def test_ollama_routes():
    provider = Provider(300, server="ollama", trained_window=4096)
    client, http = provider.ollama(), provider.http_client("openai")
    assert client.ps().models == []
    client.generate("m")
    assert client.ps().models[0].context_length == 300
    client.chat("m", LONG, options={"num_ctx": 99_999})
    assert client.ps().models[0].context_length == client.show("m").modelinfo["llama.context_length"] == 4096
    assert http.post(f"{provider.url}/api/chat", json={"messages": LONG, "truncate": False}).status_code == 400
    assert http.get(f"{provider.url}/api/version").json()["version"]
    assert [request.outcome for request in provider.requests] == ["answered", "overflow"]
    provider.server = "hosted"
    assert http.get(f"{provider.url}/api/ps").status_code == provider.probes[-1].status == 404


def test_a_wrong_option_is_named():
    with pytest.raises(ValueError, match="dialect"):
        Provider(dialect="gemeni")


def test_docs_examples_run_and_importing_loads_no_sdk():
    page = (Path(__file__).parents[2] / "docs" / "testing.md").read_text(encoding="utf-8")
    lazy = "import sys, makeroom.testing\nassert not {'openai', 'anthropic', 'ollama'} & set(sys.modules)\n"
    examples = [block.partition("```")[0] for block in page.split("```python\n")[1:]]
    subprocess.run([sys.executable, "-c", lazy + "\n".join(examples)], check=True)


@formats
@pytest.mark.parametrize("name", OVERSIZED)
def test_generated_conversations_are_well_formed_oversized_and_seeded(name, format):
    provider, history = Provider(10**6), OVERSIZED[name]()
    send(provider, format, history, tools=workloads.tools_for(history))
    assert provider.requests[0].tokens > 12_288
    assert history == OVERSIZED[name]() != OVERSIZED[name](seed=1)


@formats
def test_desk_measures(format):
    history, roomy = workloads.desk_history(customers=2), Provider(10**6)
    kept = workloads.run_desk(lambda client: client, format, history=history, provider=roomy)
    assert (kept.failed_calls, kept.prefix_change_share, kept.needed_identifier_share, kept.rule_kept) == (
        0,
        0,
        1,
        True,
    )
    sizes = [request.tokens for request in roomy.requests]
    assert kept.billed_input == pytest.approx(sizes[-1] + 0.1 * sum(sizes[:-1]), abs=1)
    lost = workloads.run_desk(lambda client: client, format, history=history, provider=Provider(3000))
    assert lost.failed_calls == lost.rejected_requests + lost.truncated_requests > 0
    assert lost.needed_identifier_share < 1
    assert not lost.rule_kept
