"""`makeroom chat`: a conversation in the terminal, whose only state is its session."""

import re
import sys
from argparse import Namespace
from contextlib import suppress

from makeroom._base.errors import MakeroomError
from makeroom._base.json import Json
from makeroom.cli._failure import CommandError, require
from makeroom.cli._keyboard import typed_lines
from makeroom.cli._models import Model, connect, sdk_for
from makeroom.cli._progress import Progress
from makeroom.cli._settings import session_settings
from makeroom.cli._terminal import complain, counted, excerpt, note, say
from makeroom.sessions import Session, TranscriptError, read_session, session

_HELP = "Commands: /compact [focus], /status, /new, /exit. Ctrl-C stops a reply; Ctrl-D leaves."
_LOOKS_LIKE_A_COMMAND = re.compile(r"/[a-z?]*")
_CUT_SHORT = "[This reply was cut short.]"
_RECAP_CHARS = 70


def run(arguments: Namespace) -> None:
    chat = _open(arguments)
    for line in typed_lines():
        if line.lower() in ("/exit", "/quit"):
            break
        if sys.stdin.isatty():
            _forgiving(chat, line)
        else:
            chat.hear(line)


def _open(arguments: Namespace) -> "_Chat":
    require("chat", sdk_for(arguments.model), "filelock")
    settings, folder = session_settings(arguments)
    window = settings.context_window if arguments.context_window is None else arguments.context_window
    settings = settings.replace(context_window=window, notify_user=False, verbose=False)
    model = connect(arguments.model, arguments.context_window)
    model.check()
    model = model.wrapped(settings.replace(on_event=Progress(model)))
    # By default each model has its own, so that what was said to a local one is not sent on to a hosted one.
    key = str(model) if arguments.session is None else arguments.session
    chat = _Chat(model, session(model.client, key), arguments.system)
    with suppress(TranscriptError):  # A new session.
        _check_format(model, key, read_session(folder, key).info().format)
    if sys.stdin.isatty():
        note(f"Session {key!r} with {model}, saved in {folder}\n{chat.recap()}{_HELP}")
    return chat


def _check_format(model: Model, key: str, saved: str | None) -> None:
    if saved not in (None, model.format.name):
        raise CommandError(f"session {key!r} is in the {saved} format, which {model} lacks. Choose another --session")


def _forgiving(chat: "_Chat", line: str) -> None:
    """Handle a line and only show an error, since at a terminal the user can mend the cause and try again."""
    try:
        chat.hear(line)
    except MakeroomError as error:
        complain(str(error))
    except KeyboardInterrupt:
        note("Stopped.")


class _Chat:
    def __init__(self, model: Model, saved: Session, system: str | None) -> None:
        self._model = model
        self._session = saved
        stored = [message for message in saved.messages() if self._is_system(message)]
        self._system = stored if system is None else [model.format.message("system", system)] if system else []
        self._pieces: list[str] = []
        """The latest reply, as far as it got."""

    def recap(self) -> str:
        if not (said := self._conversation()):
            return ""
        last, compactions = said[-1], counted(self._session.status().compactions, "compaction")
        text = excerpt(self._model.format.text(last), _RECAP_CHARS)
        return f"Resumed after {compactions}." + (f" Last reply: {text}\n" if last["role"] == "assistant" else "\n")

    def hear(self, line: str) -> None:
        if (reply := self._session.command(line)) is not None:
            say(reply)
        elif _LOOKS_LIKE_A_COMMAND.fullmatch(line):
            note(_HELP)
        else:
            self._answer(line)

    def _answer(self, line: str) -> None:
        messages = [*self._system, *self._answered(), self._model.format.message("user", line)]
        self._pieces = []
        try:
            with self._model.explaining(), self._session:
                for piece in filter(None, self._model.stream(messages)):
                    self._pieces.append(piece)
                    say(piece, end="")
        finally:
            if self._pieces:
                say()

    def _answered(self) -> list[Json]:
        """The conversation, with a stand-in for a stopped reply. Its request stays, as it may carry the summary."""
        said = self._conversation()
        if said and said[-1].get("role") == "user":
            said.append(self._model.format.message("assistant", f"{''.join(self._pieces)} {_CUT_SHORT}".lstrip()))
        return said

    def _conversation(self) -> list[Json]:
        return [message for message in self._session.messages() if not self._is_system(message)]

    def _is_system(self, message: Json) -> bool:
        return self._model.format.kind(message) == "system"
