"""The Gemini format, judged by the real SDK and the simulated provider."""

import pytest
from google.genai import errors, types

import makeroom
import workloads
from makeroom._formats import GEMINI
from makeroom._formats.reading import detect, plain_items
from makeroom._history.history import History
from makeroom.testing import Provider, Reply, ToolCall

SIGNATURE = b"\xff\xfe\xfb"
USER = {"role": "user", "parts": [{"text": "Where are the vans?"}]}


def call(name, **args):
    return {"function_call": {"name": name, "args": args}, "thought_signature": SIGNATURE}


def response(name, output):
    return {"function_response": {"name": name, "response": {"result": output}}}


def turn(role, *parts):
    return {"role": role, "parts": list(parts)}


def send(provider, contents, **config):
    client = provider.gemini()
    return client.models.generate_content(model="m", contents=contents, config=config)


STEP = [
    USER,
    turn("model", call("locate", van_id=1), call("weather")),
    turn("user", response("weather", "Rain."), response("locate", "At the depot. " * 2000)),
]


def test_dicts_objects_and_the_wire_have_one_fingerprint():
    history = [{"parts": [{"inline_data": {"mime_type": "image/png", "data": SIGNATURE}}]}, *STEP]
    provider = Provider(100_000)
    send(provider, history)
    spellings = [history, plain_items(map(types.Content.model_validate, history)), provider.requests[0].messages]
    assert {detect(items) for items in spellings} == {GEMINI}
    assert len({History(GEMINI, items).prefix_hash(4) for items in spellings}) == 1


def test_a_response_without_an_id_pairs_by_name():
    assert [passage.tool for passage in History(GEMINI, STEP).passages([2])] == ["weather", "locate"]


def test_a_pruned_history_is_accepted_with_its_signatures():
    history = [*STEP, *[turn("model", {"text": "Fine."}), USER] * 6]
    provider = Provider(1500, dialect="gemini")
    send(provider, makeroom.prune(map(types.Content.model_validate, history), target_tokens=1000))
    assert provider.requests[0].messages[1]["parts"][0]["thoughtSignature"] == "__77"
    assert "Rain." in provider.requests[0].text


def test_removed_attachments_leave_a_valid_history():
    image = {"inline_data": {"mime_type": "image/png", "data": b"png"}}
    shot = {"function_response": {"name": "look", "response": {"image": {"$ref": "a"}}, "parts": [image]}}
    history = [turn("user", image), turn("model", call("look")), turn("user", shot)]
    provider = Provider()
    send(provider, history)
    send(provider, [GEMINI.without_media(item) for item in history])
    assert provider.requests[0].tokens - provider.requests[1].tokens > 700


def test_a_stream_amounts_to_the_plain_reply():
    provider = Provider(reply=Reply("On the way.", thinking="Hm.", tool_calls=[ToolCall("locate", {"van": 1})]))
    client = provider.gemini()
    events = [
        chunk.model_dump(mode="json", by_alias=True, exclude_none=True)
        for chunk in client.models.generate_content_stream(model="m", contents="Well?")
    ]
    reply = GEMINI.assemble(events)
    assert [GEMINI.ends_stream(event) for event in events] == [False, False, False, True]
    assert [piece.kind for piece in GEMINI.pieces(*GEMINI.reply_items(reply))] == ["hidden", "text", "call"]
    assert GEMINI.answer(reply)[:3] == ("On the way.", False, provider.requests[0].tokens)


def test_our_own_question_keeps_routing_and_thinking_only():
    config = {"thinkingConfig": {"thinking_budget": 0}, "responseMimeType": "application/json"}
    like = {"cachedContent": "c/1", "tools": [{"googleSearch": {}}], "store": False, "generationConfig": config}
    body = GEMINI.question(like, "m", "Summarise.", "Text.", 50)
    assert body.keys() == {"model", "contents", "systemInstruction", "store", "generationConfig"}
    assert body["generationConfig"] == {"thinkingConfig": {"thinking_budget": 0}, "maxOutputTokens": 50}
    assert not GEMINI.can_follow_up(like)


@pytest.mark.parametrize("name", workloads.OVERSIZED)
def test_the_simulator_accepts_each_workload_and_words_its_overflow(name):
    history = workloads.OVERSIZED[name]()
    provider = Provider(1_000_000, dialect="gemini")
    client = workloads.connect(provider, "gemini")
    assert workloads.text_of("gemini", workloads.ask(client, "gemini", history, stream=True)) == "OK."
    provider.window = 4000
    with pytest.raises(errors.ClientError) as raised:
        workloads.ask(client, "gemini", history, tools=workloads.tools_for(history))
    assert makeroom.classify(raised.value) == makeroom.Overflow("context", 4000, provider.requests[-1].tokens)


@pytest.mark.parametrize(
    ("history", "complaint"),
    [
        (STEP[1:], "function call turn comes immediately after"),
        ([USER, STEP[2]], "function response turn comes immediately after"),
        ([*STEP[:2], turn("user", response("weather", "Rain."))], "number of function response parts"),
        ([USER, turn("model", {"function_call": {"name": "f"}}), turn("user", response("f", 1))], "thought_signature"),
        ([turn("user")], "must not be empty"),
    ],
)
def test_the_simulator_refuses_a_broken_history(history, complaint):
    with pytest.raises(errors.ClientError, match=complaint):
        send(Provider(100_000, dialect="gemini"), history)


def test_the_simulator_serves_automatic_function_calling():
    def locate(van: int) -> str:
        return f"Van {van} is at the depot."

    provider = Provider(
        dialect="gemini", reply=lambda r: "Found." if "depot" in r.text else ToolCall("locate", {"van": 7})
    )
    client = provider.gemini()
    assert client.chats.create(model="m", config={"tools": [locate]}).send_message("Where?").text == "Found."
