"""A caller that holds a conversation in a format's own spelling, for the session and transcript tests."""

import asyncio
import json

import makeroom
from makeroom._formats import FORMATS
from makeroom._history.history import History
from makeroom.testing import Provider
from workloads import MODEL, connect, text_of

FRAME = "<compacted_history>"
FILLER = "The garden window by the river was painted early in the morning. " * 6


def question(number):
    return f"Q{number}: {FILLER}"


def answer(request):
    """The reply to `Q7: …` is `A7.`."""
    last = json.dumps(request.messages[-1]).rpartition("</recalled>")[2].rpartition("Q")[2]
    return f"A{last.partition(':')[0]}." if last[:1].isdigit() else "OK."


def turns(numbers):
    return [label for number in numbers for label in (f"Q{number}", f"A{number}.")]


def labels(messages, format="chat"):
    texts = (FORMATS[format].text(item) for item in History(FORMATS[format], messages).items)
    return [text.partition(":")[0] for text in texts if text]


def entries(folder, kind=None):
    lines = (line for path in sorted(folder.glob("*/*.jsonl")) for line in path.read_bytes().splitlines())
    return [entry for entry in map(json.loads, lines) if kind in (None, entry["type"])]


def active(folder):
    return max(folder.glob("*/*.jsonl"))


def create(client, format, messages, **options):
    options = {"model": MODEL, **options}
    if format == "ollama":
        return client.chat(messages=messages, **options)
    if format == "chat":
        return client.chat.completions.create(messages=messages, **options)
    if format == "responses":
        return client.responses.create(input=messages, **options)
    return client.messages.create(messages=messages, max_tokens=64, **options)


class Caller:
    """Each has a client and a store of its own, as a new process would."""

    def __init__(self, folder, format="chat", asynchronous=False, *, provider=None, key="chat-1", **settings):
        self.provider = provider or Provider(1500, reply=answer)
        self.format, self.asynchronous, self.events = format, asynchronous, []
        settings = {"transcript_dir": folder, "on_event": self.events.append, "mode": "plain", **settings}
        self.client = makeroom.wrap(connect(self.provider, format, asynchronous), **settings)
        self.session = makeroom.session(self.client, key)
        self.messages = [] if format == "anthropic" else [{"role": "system", "content": "Be brief."}]

    def send(self, messages, **options):
        if self.asynchronous:
            return asyncio.run(self._asend(messages, **options))
        with self.session:
            result = create(self.client, self.format, messages, **options)
            return list(result) if options.get("stream") else result

    async def _asend(self, messages, **options):
        async with self.session:
            result = await create(self.client, self.format, messages, **options)
            return [event async for event in result] if options.get("stream") else result

    def say(self, text, **options):
        self.messages.append({"role": "user", "content": text})
        reply = text_of(self.format, self.send(self.messages, **options))
        self.messages.append({"role": "assistant", "content": reply})

    def talk(self, numbers, **options):
        for number in numbers:
            self.say(question(number), **options)
        return self

    def resume(self):
        self.messages = self.session.messages()
        return self

    @property
    def said(self):
        return labels(self.session.history(), self.format)

    @property
    def summaries(self):
        return [request for request in self.provider.requests if request.purpose == "summary"]

    @property
    def errors(self):
        return [event.reason for event in self.events if event.kind == "error"]

    def check_clean(self):
        assert {request.outcome for request in self.provider.requests} <= {"answered", "overflow"}
        assert self.errors == []
