"""Every message is stored once, and a session resumes without paying again."""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

import makeroom
from makeroom.testing import Failure, Provider, Reply, ToolCall
from session_support import FRAME, Caller, active, answer, create, entries, labels, question, turns
from support import assistant, both_loops, formats, streams, user
from workloads import coding_agent, parallel_calls, text_of, to_request

rotation = pytest.mark.parametrize("rotate", [False, True], ids=["one file", "rotating"])


@formats
@both_loops
@streams
def test_every_message_once_through_compactions(tmp_path, format, asynchronous, stream):
    caller = Caller(tmp_path, format, asynchronous, truncate_after_compaction=True).talk(range(24), stream=stream)
    caller.check_clean()
    assert caller.said == turns(range(24))
    assert caller.session.status().compactions == len(list(tmp_path.glob("*/*.jsonl"))) - 1 > 0
    assert len([entry for entry in entries(tmp_path, "message") if not entry.get("carried")]) == 48
    sent = caller.provider.requests[-1].messages
    assert labels(caller.session.messages(), format) == [*labels(sent, format), "A23."]


@formats
@rotation
@pytest.mark.parametrize("source", ["messages", "full list"])
def test_a_new_process_does_not_pay_again(tmp_path, format, rotate, source):
    first = Caller(tmp_path, format, truncate_after_compaction=rotate, context_window=1500)
    while first.session.status().compactions < 2:
        first.talk([len(first.messages) // 2])
    count, before = len(first.messages) // 2, first.provider.requests[-1].messages
    second = Caller(tmp_path, format, truncate_after_compaction=rotate)
    second.messages = second.session.messages() if source == "messages" else first.messages
    second.talk([count])
    (request,) = second.provider.requests
    # messages() has each reply as the server spelt it, where this caller kept only the text.
    same = len(before) if source == "full list" else [FRAME in str(item) for item in before].index(True) + 1
    assert request.messages[:same] == before[:same]
    assert labels(request.messages[: len(before)], format) == labels(before, format)
    assert second.said == turns(range(count + 1))
    assert second.session.status().compactions == 2


@formats
@rotation
def test_switching_between_lists_and_processes(tmp_path, format, rotate):
    rng, settings = random.Random(1), {"truncate_after_compaction": rotate, "context_window": 1500}
    provider = Provider(1500, reply=answer)
    caller = Caller(tmp_path, format, provider=provider, **settings)
    lists = [caller.messages]
    for number in range(45):
        if rng.random() < 0.3:
            caller = Caller(tmp_path, format, provider=provider, **settings)
        if number and rng.random() < 0.3:
            lists.append(caller.session.messages())
        caller.messages = list(rng.choice(lists))
        caller.talk([number]).check_clean()
        for kept in lists:
            kept += caller.messages[-2:]
    assert caller.said == turns(range(45))
    assert 2 < len(caller.summaries) == caller.session.status().compactions < 10
    assert all("message" in entry for entry in entries(tmp_path, "message"))


def spelt(format, result, spelling):
    if spelling == "text":
        return [assistant(text_of(format, result).strip())]
    spell = (lambda item: item) if spelling == "object" else (lambda item: item.model_dump())
    if format == "anthropic":
        return [{"role": "assistant", "content": [spell(block) for block in result.content]}]
    if format == "responses":
        return [spell(item) for item in result.output]
    return [spell((result.choices[0] if format == "chat" else result).message)]


@formats
@pytest.mark.parametrize("spelling", ["object", "dump", "text"])
def test_a_reply_is_stored_once_in_any_spelling(tmp_path, format, spelling):
    provider = Provider(reply=lambda request: Reply(f" {answer(request)}\n", thinking="Let me see."))
    caller = Caller(tmp_path, format, provider=provider)
    for number in range(3):
        caller.messages.append(user(question(number)))
        caller.messages += spelt(format, caller.send(caller.messages), spelling)
    assert [label.strip() for label in caller.said] == turns(range(3))
    assert all("message" in entry for entry in entries(tmp_path, "message"))
    caller.resume().talk([3]).check_clean()


def result_for(format, reply, text):
    if format == "anthropic":
        return user([{"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": text}])
    if format == "responses":
        return {"type": "function_call_output", "call_id": reply.output[-1].call_id, "output": text}
    link = {"tool_call_id": reply.choices[0].message.tool_calls[0].id} if format == "chat" else {}
    return {"role": "tool", "content": text, **link}


@formats
@pytest.mark.parametrize("spelling", ["object", "dump"])
def test_tool_calls_are_stored_once(tmp_path, format, spelling):
    caller = Caller(tmp_path, format, provider=Provider(reply=ToolCall("look", {"b": 1, "a": None})))
    messages = [user("Look around.")]
    for _ in range(3):
        reply = caller.send(messages)
        messages += [*spelt(format, reply, spelling), result_for(format, reply, "a wall")]
    assert len(caller.session.history()) == len(entries(tmp_path, "message")) == len(messages) - 1
    caller.send([*caller.session.messages(), messages[-1]])
    caller.check_clean()


@formats
def test_only_the_text_of_a_reply_with_a_call(tmp_path, format):
    caller = Caller(tmp_path, format, provider=Provider(reply=Reply("On it.", tool_calls=[ToolCall("look")])))
    caller.say("One")
    caller.provider.reply = "Done."
    caller.say("Two")
    assert caller.said == ["One", "On it.", "Two", "Done."]
    caller.resume().say("Three")
    caller.check_clean()
    assert active(tmp_path).read_text().count("On it.") == 1


def test_moved_cache_marks(tmp_path):
    caller = Caller(tmp_path, "anthropic")
    for number in range(4):
        marked = user([{"type": "text", "text": question(number), "cache_control": {"type": "ephemeral"}}])
        caller.send([*caller.messages, marked])
        caller.messages += [user(question(number)), assistant(f"A{number}.")]
    assert len(entries(tmp_path, "message")) == 8


def test_resumed_messages_do_not_pile_up_cache_marks(tmp_path):
    caller = Caller(tmp_path, "anthropic")
    for number in range(6):
        marked = user([{"type": "text", "text": question(number), "cache_control": {"type": "ephemeral"}}])
        caller.send([*caller.session.messages(), marked])
    assert "cache_control" not in json.dumps(caller.session.messages())
    assert caller.said == turns(range(6))


def test_a_clock_in_the_system_prompt(tmp_path):
    caller = Caller(tmp_path)
    for number in range(20):
        caller.messages[0] = {"role": "system", "content": f"It is 10:{number:02}."}
        caller.talk([number])
    assert len(entries(tmp_path, "message")) == 40
    assert caller.session.history() == caller.messages
    assert caller.session.messages()[0] == caller.messages[0]


@pytest.mark.parametrize("from_messages", [False, True])
def test_identical_turns_are_real_messages(tmp_path, from_messages):
    caller = Caller(tmp_path, truncate_after_compaction=True)
    for number in range(9):
        caller.say("yes")
        if number % 3 == 1:
            caller.session.compact()
        if from_messages:
            caller.resume()
    assert caller.said == ["yes", "OK."] * 9


@rotation
def test_a_rewind_or_an_edit_loses_nothing(tmp_path, rotate):
    caller = Caller(tmp_path, truncate_after_compaction=rotate).talk(range(24))
    caller.messages = caller.messages[:7]
    caller.talk([100])
    assert labels(caller.session.messages()) == turns([0, 1, 2, 100])
    caller.messages[1] = user("Edited")
    caller.talk([101])
    assert FRAME not in caller.provider.requests[-1].text
    assert caller.said == [*turns([*range(24), 100]), "Edited", *turns([101])]
    assert Caller(tmp_path).session.messages() == caller.messages


def test_a_caller_that_keeps_only_its_last_messages(tmp_path):
    caller = Caller(tmp_path)
    for number in range(10):
        caller.messages = caller.talk([number]).messages[-4:]
    assert caller.said == turns(range(10))


def test_a_list_compacted_outside_the_session(tmp_path):
    caller = Caller(tmp_path).talk(range(4))
    caller.messages = makeroom.compact(caller.client, caller.messages, model="simulated").messages
    caller.talk(range(4, 24)).resume().talk([24]).check_clean()
    assert [label for label in caller.said if label[0] in "QA"] == turns(range(25))


def test_a_failed_call_is_stored_but_not_resumed(tmp_path):
    caller = Caller(tmp_path).talk([0])
    caller.provider.fail_next(Failure(500))
    with pytest.raises(openai.InternalServerError):
        caller.talk([1])
    assert caller.said == [*turns([0]), "Q1"]
    assert labels(caller.session.messages()) == turns([0])
    assert caller.resume().talk([1]).said == turns([0, 1])


@formats
@pytest.mark.parametrize("workload", [coding_agent, parallel_calls])
def test_agents_resume_well_formed_and_unpruned(tmp_path, format, workload):
    history, settings = workload(), {"truncate_after_compaction": True, "context_window": 3000}
    caller = Caller(tmp_path, format, provider=Provider(3000), **settings)
    key = "input" if format == "responses" else "messages"
    for end in [index for index, message in enumerate(history) if message["role"] == "assistant"][::3]:
        caller.send(to_request(format, history[:end])[key])
    caller.check_clean()
    assert caller.session.status().compactions
    assert {"prune", "squeeze"} & {event.kind for event in caller.events} or workload is parallel_calls
    stored = caller.session.history()
    assert all(item in stored or FRAME in str(item) for item in caller.session.messages())
    resumed = Caller(tmp_path, format, provider=Provider(100_000)).resume()
    resumed.say("Go on.")
    resumed.check_clean()
    assert resumed.session.history()[:-2] == stored


def test_pinned_and_later_system_messages_survive_resuming(tmp_path):
    settings = {"pin": lambda message: "Q2:" in str(message), "truncate_after_compaction": True}
    caller = Caller(tmp_path, **settings).talk(range(2))
    caller.messages.append({"role": "system", "content": "Mind the gap."})
    for number in range(2, 30):
        caller.talk([number]).resume()
    assert caller.session.status().compactions > 1
    assert str(caller.messages).count("Mind the gap.") == str(caller.messages).count(question(2)) == 1
    assert [label for label in caller.said if label[0] in "QA"] == turns(range(30))


def test_a_summary_made_by_another_worker_is_recorded(tmp_path):
    store, provider = f"sqlite:///{tmp_path}/store.db", Provider(1500, reply=answer)
    other = Caller(None, provider=provider, store=store).talk(range(17))
    paid = len(other.summaries)
    caller = Caller(tmp_path / "sessions", provider=provider, store=store)
    caller.messages = other.messages
    caller.talk([17])
    assert (len(caller.summaries), caller.session.status().compactions) == (paid, 1)
    assert FRAME in str(caller.session.messages())


def test_one_session_object_in_many_threads_and_tasks(tmp_path):
    caller, waiter = Caller(tmp_path), Caller(tmp_path, asynchronous=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: caller.send([user(question(number))]), range(8)))

    async def together():
        await asyncio.gather(*(waiter._asend([user(question(number))]) for number in range(8, 16)))

    asyncio.run(together())
    assert sorted(caller.said) == sorted(turns(range(16)))


def test_only_calls_inside_the_innermost_session_are_recorded(tmp_path):
    caller = Caller(tmp_path)
    outer, inner = caller.session, makeroom.session(caller.client, "inner")
    with outer:
        with inner, inner:
            create(caller.client, "chat", [user(question(0))])
        create(caller.client, "chat", [user(question(1))])
    create(caller.client, "chat", [user(question(2))])
    assert (labels(inner.history()), labels(outer.history())) == (turns([0]), turns([1]))


def test_returned_lists_are_copies(tmp_path):
    caller = Caller(tmp_path).talk([0])
    caller.session.messages()[1]["content"] = caller.session.history()[2]["content"] = "changed"
    assert caller.session.messages() == caller.messages


@pytest.mark.parametrize("from_messages", [False, True])
def test_bound_thinking_stays_valid_across_restarts(tmp_path, from_messages):
    provider = Provider(1500, bind_thinking=True, reply=lambda request: Reply(answer(request), thinking="Hm."))
    messages = []
    for number in range(24):
        caller = Caller(tmp_path, "anthropic", provider=provider, context_window=1500, truncate_after_compaction=True)
        messages = [*(caller.session.messages() if from_messages else messages), user(question(number))]
        messages += spelt("anthropic", caller.send(messages, thinking={"type": "adaptive"}), "object")
        caller.check_clean()
    assert caller.said == turns(range(24))
    assert 0 < len(caller.summaries) == caller.session.status().compactions
