"""Wrapped clients against real servers with a 1,024-token window. Only the requests are judged, never the model."""

import json

import anthropic
import httpx
import ollama
import openai
import pytest

import makeroom
from support import FRAME, assistant, user
from tests.adapters.other_clients import litellm_at
from workloads import ask, korean, plain_chat, text_of

RULE = "Keep every price in euros."
OPENING = f"My ticket number is TK-48213. {RULE} What can I do about a late parcel?"
QUESTION_WORDS = 16
SHORT = {
    "chat": {"max_tokens": 6},
    "responses": {"max_output_tokens": 16},
    "anthropic": {"max_tokens": 6},
    "ollama": {"options": {"num_predict": 6}},
}


def questions(turns):
    """Short ones, since a real model takes its time over every token. Twenty turns still fill the window."""
    return [user(" ".join(message["content"].split()[:QUESTION_WORDS])) for message in plain_chat(turns)[1::2]]


def connect(server, format):
    """A client, and the bodies of the caller's own requests as they went on the wire."""
    sent = []

    def record(request):
        if request.method == "POST" and "x-makeroom-purpose" not in request.headers:
            sent.append(json.loads(request.content))

    hooks = {"event_hooks": {"request": [record]}}
    if format == "ollama":
        return ollama.Client(server.url, **hooks), sent
    if format == "anthropic":
        http = anthropic.DefaultHttpxClient(**hooks)
        return anthropic.Anthropic(base_url=server.url, api_key="x", http_client=http), sent
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="x", http_client=openai.DefaultHttpxClient(**hooks)), sent


def input_tokens(format, reply):
    if format == "ollama":
        return reply.prompt_eval_count
    if format == "anthropic":
        return reply.usage.input_tokens + (reply.usage.cache_read_input_tokens or 0)
    return reply.usage.prompt_tokens if format == "chat" else reply.usage.input_tokens


def chat(server, format, turns):
    """The last request. A request that extends the one before must also count as larger, or something was cut."""
    client, sent = connect(server, format)
    client, history, before = makeroom.wrap(client), [user(OPENING)], ([], 0)
    for question in questions(turns):
        reply = ask(client, format, history, model=server.model, **SHORT[format])
        messages, tokens = sent[-1].get("messages") or sent[-1]["input"], input_tokens(format, reply)
        assert tokens <= server.window
        assert tokens > before[1] or messages[: len(before[0])] != before[0]
        assert tokens > len(json.dumps(messages)) / 9
        history += [assistant(text_of(format, reply).strip() or "I see."), question]
        before = messages, tokens
    assert makeroom.status(client).compactions >= 1
    return json.dumps(messages)


@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_30_turns_on_ollamas_other_routes(ollama_server, format):
    assert FRAME in chat(ollama_server, format, 30)


def test_30_turns_through_litellm_on_ollama(ollama_server):
    """LiteLLM reports Ollama's own count, which would fall if an extended request had been cut."""
    sent = []

    def record(request):
        if request.url.path == "/api/chat" and "x-makeroom-purpose" not in request.headers:
            sent.append(json.loads(request.content))

    with litellm_at(ollama_server.url) as litellm:
        http = litellm.HTTPHandler(client=httpx.Client(event_hooks={"request": [record]}, timeout=120))
        options = {"model": f"ollama_chat/{ollama_server.model}", "client": http, "max_tokens": 6}
        completion, history, before = makeroom.wrap(litellm.completion), [user(OPENING)], ([], 0)
        for question in questions(30):
            reply = completion(messages=history, **options)
            messages, tokens = sent[-1]["messages"], reply.usage.prompt_tokens
            assert sent[-1]["truncate"] is False
            assert len(json.dumps(messages)) / 9 < tokens <= ollama_server.window
            assert tokens > before[1] or messages[: len(before[0])] != before[0]
            history += [assistant(text_of("chat", reply).strip() or "I see."), question]
            before = messages, tokens
    assert makeroom.status(completion).compactions >= 1
    assert "TK-48213" in json.dumps(messages)


def test_a_ticket_and_a_rule_reach_turn_40_on_ollama(ollama_server):
    last = chat(ollama_server, "ollama", 40)
    assert "TK-48213" in last
    assert RULE in last.partition("<user_words>")[2].partition("</user_words>")[0]


@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_30_turns_on_llama_server(llama_server, format):
    assert "TK-48213" in chat(llama_server, format, 30)


@pytest.mark.parametrize("format", ["chat", "responses", "anthropic", "ollama"])
def test_a_first_call_that_the_estimate_takes_to_fit_is_not_cut(ollama_server, format):
    """SmolLM2 needs about three times the estimated tokens for Korean."""
    client, sent = connect(ollama_server, format)
    history = [message | {"content": message["content"][:90]} for message in korean(5)]
    reply = ask(makeroom.wrap(client, mode="digest"), format, history, model=ollama_server.model, **SHORT[format])
    assert FRAME in json.dumps(sent[-1])
    assert 200 < input_tokens(format, reply) < ollama_server.window


def test_a_request_that_alone_is_too_long_is_refused(ollama_server):
    client = makeroom.wrap(connect(ollama_server, "chat")[0])
    with pytest.raises(makeroom.ContextOverflowError, match="pending request alone"):
        ask(client, "chat", [user("word " * 3000)], model=ollama_server.model)


def test_a_stream_on_llama_servers_responses_route(llama_server):
    client, sent = connect(llama_server, "responses")
    options = {"model": llama_server.model, "stream": True, **SHORT["responses"]}
    events = list(ask(makeroom.wrap(client, mode="digest"), "responses", plain_chat(20), **options))
    assert events[-1].type == "response.completed"
    assert FRAME in json.dumps(sent[-1])
