"""`report`: what happened to the request behind a reply."""

import asyncio
import copy
import gc
import pickle
import weakref

import pytest

import makeroom
from makeroom._events import receipts
from makeroom.testing import Provider
from support import Bot, assistant, both_loops, formats, streams, user
from tests.adapters.other_clients import caller_of, each_kind
from tests.frameworks.loopback import WINDOW, long_history
from workloads import ask

FACT = "My <b>greyhound</b> sleeps in the conservatory."


def finished(result, stream):
    """The reply, or the stream after it has been read, and that stream's last chunk."""

    async def finish():
        done = await result
        return done, [chunk async for chunk in done][-1] if stream else done

    if hasattr(result, "__await__"):
        return asyncio.run(finish())
    return result, list(result)[-1] if stream else result


@formats
@streams
@both_loops
def test_a_reply_or_stream_gives_what_was_sent(format, stream, asynchronous):
    bot = Bot(Provider(WINDOW), format, asynchronous)
    reply, last = finished(ask(bot.client, format, long_history(), **{"stream": True} if stream else {}), stream)
    report = makeroom.report(last if format == "gemini" else reply)
    assert report.messages == bot.last.messages
    assert report.tokens_before > WINDOW > report.tokens_after
    assert (report.summary_by, report.summary_reused) == ("model", False)


@each_kind("groq", "gemini", "litellm hosted_vllm")
@streams
def test_other_clients(kind, stream):
    with caller_of(kind, Provider(WINDOW)) as caller:
        result = caller.start(makeroom.wrap(caller.client), long_history(), **{"stream": True} if stream else {})
        reply, last = finished(result, stream)
        assert makeroom.report(last if kind == "gemini" else reply).dropped


def test_helpers_and_raw_responses():
    provider, request = Provider(WINDOW), {"model": "any", "messages": long_history()}
    openai, anthropic = makeroom.wrap(provider.openai()), makeroom.wrap(provider.anthropic())
    raw = openai.chat.completions.with_raw_response.create(**request)
    found = [raw, raw.parse(), openai.chat.completions.parse(**request)]
    for manager, getter in [
        (openai.chat.completions.stream(**request), "get_final_completion"),
        (openai.responses.stream(model="any", input=long_history()), "get_final_response"),
        (anthropic.messages.stream(max_tokens=50, **request), "get_final_message"),
    ]:
        with manager as helper:
            assert makeroom.report(helper).dropped
            found.append(getattr(helper, getter)())
    del manager, helper
    gc.collect()
    assert all(makeroom.report(each).dropped for each in found)


def test_a_functions_plain_dict_has_a_report_for_as_long_as_it_is_kept():
    class Part:
        pass

    chat = makeroom.wrap(lambda model, messages: {"choices": [], "part": Part()})
    history = [user("Hello.")]
    reply = chat("any", history)
    history.append(assistant("Later."))
    discarded = weakref.ref(chat("any", history)["part"])
    gc.collect()
    assert (type(reply), discarded()) == (dict, None)
    report = makeroom.report(reply)
    assert (report.messages, report.dropped, report.summary_by) == ([user("Hello.")], [], None)
    assert report.tokens_before == report.tokens_after > 0
    with pytest.raises(makeroom.ReportError, match="pass the reply or the stream itself"):
        makeroom.report(dict(reply))


def test_the_reply_is_untouched_and_frees_its_receipt_without_the_collector():
    reply = ask(Bot(Provider(WINDOW)).client, "chat", long_history())
    for twin in (copy.deepcopy(reply), pickle.loads(pickle.dumps(reply))):
        assert twin == reply
        with pytest.raises(makeroom.ReportError, match="did not come through makeroom"):
            makeroom.report(twin)
    reply = ask(Bot().client, "chat", [user("Hello.")])
    receipt = weakref.ref(receipts._find(reply))
    gc.disable()
    try:
        alive, reply = weakref.ref(reply), None
        assert alive() is None
    finally:
        gc.enable()
    gc.collect()
    assert receipt() is None


def test_kept_replies_hold_a_bounded_amount(monkeypatch):
    monkeypatch.setattr(receipts, "_MOST_BYTES", 10_000)
    client = Bot().client
    replies = [ask(client, "chat", [user("Hello.")]) for _ in range(40)]
    assert makeroom.report(replies[-1]).messages == [user("Hello.")]
    with pytest.raises(makeroom.ReportError, match="let go"):
        makeroom.report(replies[0])


def test_a_reused_digest_is_named():
    client, history = Bot(Provider(WINDOW), mode="digest").client, long_history()
    ask(client, "chat", history)
    report = makeroom.report(ask(client, "chat", [*history, assistant("OK."), user("Thanks.")]))
    assert (report.summary_by, report.summary_reused) == ("digest", True)
    assert report.tokens_before > WINDOW > report.tokens_after


def test_every_figure_of_a_compaction_agrees(tmp_path):
    notices, history = [], [user("Hello."), assistant(FACT)]
    settings = {"context_window": 8_000, "keep_recent_tokens": 3_000, "transcript_dir": tmp_path}
    bot = Bot(Provider(8_000), verbose=True, notify_user=notices.append, **settings)
    session = makeroom.session(bot.client, "one")
    for number in range(2):
        history += long_history(60)[:-1]
        for id in (f"{number}{letter}" for letter in "abcd"):
            call = {"id": id, "type": "function", "function": {"name": "read", "arguments": "{}"}}
            text = "A line of the log. " * (250 if id.endswith("a") else 1)
            history += [user("Read on."), {"role": "assistant", "tool_calls": [call]}]
            history += [{"role": "tool", "tool_call_id": id, "content": text}, assistant("Done.")]
        history.append(user("Where does my greyhound sleep?"))
        report = makeroom.report(ask(session.client, "chat", history))
        history.append(assistant("OK."))
        event = [event for event in bot.events if event.kind == "compaction"][number]
        figures = f"{report.tokens_before:,} → {report.tokens_after:,} tokens"
        assert report.pruned
        assert FACT in "".join(report.recalled)
        assert (event.tokens_before, event.tokens_after) == (report.tokens_before, report.tokens_after)
        assert figures in notices[-1]
        assert figures in makeroom.status(bot.client)._repr_html_()
        assert f"Context: {report.tokens_after:,} of" in session.command("/status")
    assert event.tokens_saved < event.tokens_before - event.tokens_after
    assert figures in report._repr_html_()
    assert "&lt;b&gt;greyhound" in report._repr_html_()
    assert "greyhound" not in repr(report)
