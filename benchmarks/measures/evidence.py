"""Is the text that a request needs in that request, once the history has outgrown the window?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from benchmarks.contenders import MAKEROOM, Contender, contenders
from benchmarks.follow_ups import among_chatter, asked_again, named_in_passing
from benchmarks.options import Options
from benchmarks.playing import has_evidence, holds, play, play_in_steps, reply_positions, without_spaces
from benchmarks.table import Table, share_of
from benchmarks.workers import in_parallel
from makeroom.testing import Provider
from workloads import History, Json, load
from workloads.conversion import arguments_of, calls_of, message_text
from workloads.recorded import load_rows

CHATS = {
    "LoCoMo in 4,096": ("locomo", 4_096),
    "BEAM 100K in 16,384": ("beam-100k", 16_384),
    "BEAM 500K in 131,072": ("beam-500k", 131_072),
}
FOLLOW_UPS = {
    "A question among chatter, LoCoMo in 4,096": (among_chatter, 4_096),
    "A request made again, CrossWOZ in 4,096": (asked_again, 4_096),
    "A code named in passing, tau-bench in 8,192": (named_in_passing, 8_192),
}
PEER_STEP_SHARE = 0.1
"""Of the window."""
CODING_WINDOW = 32_768
SHORT_MESSAGE = range(21, 401)
"""In characters."""


def run(options: Options) -> Iterator[Table]:
    everyone = contenders(options, MAKEROOM)
    chats = {title: (load_rows(options.data, name), window) for title, (name, window) in CHATS.items()}
    yield _questions("Questions whose evidence is in the request", everyone, chats)
    yield _questions(
        "The same for other ways of asking",
        everyone,
        {title: ([make(options.data)], window) for title, (make, window) in FOLLOW_UPS.items()},
    )
    sessions = load(options.data, "pi")
    coded = in_parallel({each: [partial(_code, each, session) for session in sessions] for each in everyone})
    yield Table(
        f"A real coding session in {CODING_WINDOW:,} tokens",
        ["", "The user's short messages in the last request", "The text to edit in the request", "Calls answered"],
        [[each.name, *(share_of(list(chain(*kind))) for kind in zip(*coded[each], strict=True))] for each in everyone],
    )


def _questions(heading: str, everyone: Sequence[Contender], chats: Mapping[str, tuple[list[Json], int]]) -> Table:
    found = in_parallel(
        {
            (contender, title): [partial(_ask_all, contender, chat, window) for chat in rows]
            for contender in everyone
            for title, (rows, window) in chats.items()
        }
    )
    rows = [[each.name, *(share_of(list(chain(*found[each, title]))) for title in chats)] for each in everyone]
    return Table(heading, ["", *chats], rows)


def _ask_all(contender: Contender, chat: Json, window: int) -> list[bool]:
    """makeroom gets the whole history with a question. The peers need one that grows, so they get it in steps first."""
    provider, history = Provider(window), chat["messages"]
    client = contender.connect(provider, window)
    if contender.peer:
        play_in_steps(client, provider, history, PEER_STEP_SHARE * window)
    return [has_evidence(client, provider, history, question) for question in chat["questions"]]


def _code(contender: Contender, history: History) -> tuple[Sequence[bool], ...]:
    provider, ends = Provider(CODING_WINDOW), reply_positions(history)
    sent = play(contender.connect(provider, CODING_WINDOW), provider, history)
    said = [message_text(message) for message in history[: ends[-1]] if message["role"] == "user"]
    readable = [without_spaces(_all_text(message)) for message in history]
    edits = [
        holds(request, [text])
        for end, request in zip(ends, sent, strict=True)
        for text in _texts_to_edit(history[end])
        if any(text in earlier for earlier in readable[:end])
    ]
    words = [holds(sent[-1], [text]) for text in said if len(text) in SHORT_MESSAGE]
    return words, edits, [request is not None for request in sent]


def _all_text(message: Json) -> str:
    arguments = [str(value) for call in calls_of(message) for value in arguments_of(call).values()]
    return "\n".join([message_text(message), *arguments])


def _texts_to_edit(reply: Json) -> list[str]:
    return [text for call in calls_of(reply) if (text := without_spaces(arguments_of(call).get("oldText", "")))]
