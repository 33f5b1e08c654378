"""`makeroom demo`: one oversized conversation, sent by a plain client and then by a wrapped one."""

import json
from argparse import Namespace
from importlib.util import find_spec
from typing import Any

from makeroom._base.json import Json
from makeroom._base.sdks import NAMED_CLIENTS
from makeroom._models.connection import PURPOSE_HEADER
from makeroom._overflow.classify import classify
from makeroom._settings.settings import Settings
from makeroom.cli import _story
from makeroom.cli._demo_view import check_carried, heading, row, show_events, show_request
from makeroom.cli._failure import CommandError, install_command
from makeroom.cli._models import Model, connect, error_text
from makeroom.cli._progress import Progress
from makeroom.cli._terminal import say
from makeroom.testing import Provider, Request

WINDOW = 2_048
_SUMMARY = "The user is planning a team's week in Lisbon. The assistant suggested meals, workshops, walks and evenings."


def run(arguments: Namespace) -> None:
    messages = _story.conversation()
    if arguments.model:
        _for_real(connect(arguments.model, WINDOW), messages)
    else:
        _simulated(messages)


def _simulated(messages: list[Json]) -> None:
    sdk = next((named.sdk for named in NAMED_CLIENTS.values() if find_spec(named.sdk)), None)
    if sdk is None:
        raise CommandError(f"the demo needs one of the SDKs that makeroom wraps. Run: {install_command('openai')}")
    model = Model(sdk, "simulated", getattr(Provider(WINDOW, reply=_scripted_reply, summary=_SUMMARY), sdk)())
    say(f"The real {sdk} SDK sends {len(messages)} messages to a SIMULATED model with a {WINDOW:,}-token window.")
    say("No key, no network. The summary and the answer are scripted; everything makeroom does is real.", "dim")
    _plain(model, messages)
    _wrapped(model, messages, Settings())
    say("\nWith a real model: makeroom demo --model ollama/NAME (or openai/NAME, anthropic/NAME)", "dim")


def _for_real(model: Model, messages: list[Json]) -> None:
    model.check()
    if model.provider == "ollama":
        say(f"{len(messages)} messages go to {model}, loaded with num_ctx={WINDOW} so that they do not fit.")
        _plain(model, messages)
        _wrapped(model, messages, Settings())
    else:
        say(f"{len(messages)} messages go to {model}. Overflowing its real window would be costly, so")
        say(f"context_window={WINDOW} forces a compaction instead: a few small requests, about 5,000 tokens in all.")
        _wrapped(model, messages, Settings(context_window=WINDOW))


def _scripted_reply(request: Request) -> str:
    """Answer from what is left of the request, as a model would."""
    seen = request.text if request.seen_tokens == request.tokens else ""
    place = _story.FACT if _story.FACT in seen else "I do not know where to leave luggage."
    return f"{place} Your booking reference is {_story.REFERENCE if _story.REFERENCE in seen else 'not here'}."


def _plain(model: Model, messages: list[Json]) -> None:
    heading("Without makeroom")
    with model.explaining():
        try:
            answer = "".join(model.stream(messages))
        except Exception as error:
            if not classify(error):
                raise
            row("refused", f"{type(error).__name__}: {error_text(error)}", "red", lines=2)
            return
    row("cut", "Ollama gives no error. It silently drops the oldest messages.", "red")
    row("question", messages[-1]["content"])
    row("answer", answer)


def _wrapped(model: Model, messages: list[Json], settings: Settings) -> None:
    heading("With client = makeroom.wrap(client)")
    progress, sent = Progress(model, quiet=model.name == "simulated"), _tap(model.client)
    with model.explaining():
        answer = "".join(model.wrapped(settings.replace(on_event=progress)).stream(messages))
    show_events(progress.events)
    row("answer", answer, "green", lines=3)
    show_request(messages, sent[-1])
    check_carried(sent[-1])


def _tap(client: Any) -> list[Json]:
    """The bodies of the conversation's requests as they leave the SDK, so that the demo reports what it saw."""
    bodies: list[Json] = []

    def keep(request: Any) -> None:
        if PURPOSE_HEADER not in request.headers and "messages" in (body := json.loads(request.content or "{}")):
            bodies.append(body)

    client._client.event_hooks["request"].append(keep)
    return bodies
