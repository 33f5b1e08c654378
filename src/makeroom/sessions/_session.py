"""`makeroom.session`."""

import copy
import sys
from dataclasses import replace
from types import FrameType
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from makeroom._api.wrapping import bound_to, engine_of
from makeroom._base.active_session import SessionBlocks
from makeroom._base.errors import SettingsError, UnsupportedClientError
from makeroom._base.json import Json
from makeroom._base.steps import Invoke, Steps, arun, run
from makeroom._base.tasks import Deadline
from makeroom._events.compaction import Compaction
from makeroom._events.events import Status
from makeroom._events.reporter import Tally
from makeroom._formats import FORMATS
from makeroom._models.endpoint import ModelEndpoint
from makeroom._pipeline.by_hand import compact_by_hand
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.recorder import RequestOptions
from makeroom.sessions._commands import NEW_REPLY, compact_reply, parse, status_reply
from makeroom.sessions._deleting import delete_session
from makeroom.sessions._entries import Context
from makeroom.sessions._open_sessions import open_session
from makeroom.sessions._reading import Readable
from makeroom.sessions._recall import RecallTool
from makeroom.sessions._recording import SessionRecorder
from makeroom.sessions._search import Hit
from makeroom.sessions._state import State
from makeroom.sessions._view import View, current_messages
from makeroom_adapters import adapter_for

if TYPE_CHECKING:  # The default lets users write a plain `Session`. Python's own TypeVar takes one only from 3.13.
    import typing_extensions

    Client = typing_extensions.TypeVar("Client", default=Any)
else:
    Client = TypeVar("Client")

_OUT_OF_REACH = (
    "session: a `with` block recorded nothing, because the calls ran outside it, as they do beside a sync "
    "dependency or a suspended generator. Make the calls with `session.client`"
)
_RECALLED = 5


def session(client: Client, key: str) -> "Session[Client]":
    """The session `key` of a wrapped client: on disk with `transcript_dir`, else in memory. Any string is a key."""
    return Session(client, key)


class Session(Readable, Generic[Client]):
    """Records the calls of its `client`, and those made inside `with` or `async with`."""

    def __init__(self, client: Client, key: str) -> None:
        if not isinstance(key, str):
            raise SettingsError(f"key: expected a string, not {type(key).__name__}")
        self._client = client
        self._engine = engine_of(client)
        self._opened = opened = open_session(self._engine, key)
        self._recorder = SessionRecorder(self._engine, opened)
        self._blocks = SessionBlocks(self._recorder)
        self._bound_client: Client | None = None
        super().__init__(opened.journal, opened.index)

    def __repr__(self) -> str:
        return f"Session({self.key!r})"

    def __enter__(self) -> Self:
        self._check()
        self._blocks.enter(sys._getframe(1))
        return self

    def __exit__(self, *error: object) -> None:
        self._leave(sys._getframe(1))

    async def __aenter__(self) -> Self:
        await Invoke(self._check).arun()
        self._blocks.enter(sys._getframe(1))
        return self

    async def __aexit__(self, *error: object) -> None:
        self._leave(sys._getframe(1))

    @property
    def client(self) -> Client:
        """A copy of the client whose calls belong to this session, from any thread, task or generator."""
        if self._bound_client is None:
            self._bound_client = bound_to(self._client, self._recorder)
        return self._bound_client

    def messages(self) -> list[Any]:
        """What to send next: the system messages, the summary if there is one, and the messages since."""
        with self._journal.reading():
            self._recorder.start_afresh()
            return copy.deepcopy(self._journal.consult(current_messages))

    def compact(self, focus: str | None = None) -> Compaction:
        """Summarise now, with the model of the last call. Both `messages()` and the old full list then use it."""
        return run(self._compact(focus))

    async def acompact(self, focus: str | None = None) -> Compaction:
        """`compact`, without blocking the event loop."""
        return await arun(self._compact(focus))

    def new(self) -> None:
        """Start afresh under the same key, without compacting. The old files stay on disk."""
        with self._journal.writing():
            self._journal.restart()
            self._recorder.start_afresh()
            self._opened.tally = Tally()

    def delete(self) -> None:
        """Remove all of this session from the transcript folder, the notes, the store and memory, or raise."""
        run(delete_session(self._journal, self._engine.settings, self._engine.knowledge.store))

    async def adelete(self) -> None:
        """`delete`, without blocking the event loop."""
        await arun(delete_session(self._journal, self._engine.settings, self._engine.knowledge.store))

    def status(self) -> Status:
        """`compactions` is that of the whole session. The other totals are those of this process."""
        return self._recorder.tally.status(self._engine.windows(), self._ask(lambda state: state.compaction_count))

    def recall_tool(self, format: str | None = None) -> RecallTool:
        """Search as a tool. `format` is by default that of the last call, or before any, the client's first."""
        if format is None:
            context, own = self._ask(lambda state: state.context), [f.name for f in adapter_for(self._client).formats]
            format = context.format if context and context.format in own else own[0]
        return RecallTool(format, self._recall, self._recorder.notes_folder)

    def command(self, text: str) -> str | None:
        """Carry out `/compact [focus]`, `/status` or `/new`, and return the reply. None for any other text."""
        return run(self._command(text))

    async def acommand(self, text: str) -> str | None:
        """`command`, without blocking the event loop."""
        return await arun(self._command(text))

    def _leave(self, statement: FrameType) -> None:
        if not self._blocks.leave(statement) and self._bound_client is None:
            self._opened.reporter.emit("error", _OUT_OF_REACH)

    def _check(self) -> None:
        """Raise if the transcript is damaged."""
        self._ask(lambda state: self._recorder.start_afresh())

    def _recall(self, query: str) -> list[Hit]:
        return self._ask(lambda state: self._index.search(state, query, _RECALLED, unseen=True), deep=True)

    def _command(self, text: str) -> Steps[str | None]:
        name, focus = parse(text)
        if name == "compact":
            return compact_reply((yield from self._compact(focus)))
        if name == "new":
            yield Invoke(self.new)
            return NEW_REPLY
        if name == "status":
            status, window = (yield Invoke(self.status)), self._engine.settings.context_window
            return str((yield Invoke(lambda: self._ask(lambda state: status_reply(state, status, window)))))
        return None

    def _compact(self, focus: str | None) -> Steps[Compaction]:
        context, view, items = yield Invoke(self._snapshot)
        if not (view.tail or (view.compaction and focus)):
            summary, tokens = (view.compaction.summary, view.compaction.tokens_after) if view.compaction else ("", 0)
            return Compaction(items, summary, tokens, tokens, [], [], [], {}, {})
        options = yield from self._recorder.request_options()
        editor = Editor(self._engine, self._endpoint(context, options), items, self._recorder, Deadline())
        yield from self._recorder.before(editor.turn)
        may_send = options.are_complete_for(editor.endpoint.connection)
        compaction = yield from compact_by_hand(editor, focus, None, in_session=True, may_send=may_send)
        yield from self._recorder.accepted(editor.turn, manual=True)
        return replace(compaction, messages=(yield Invoke(self.messages)))

    def _snapshot(self) -> tuple[Context | None, View, list[Json]]:
        with self._journal.reading():
            self._recorder.start_afresh()
            return self._journal.consult(_context_and_view)

    def _endpoint(self, context: Context, options: RequestOptions) -> ModelEndpoint:
        adapter, form = adapter_for(self._client), FORMATS[context.format]
        if form not in adapter.formats:
            raise UnsupportedClientError(f"this session is in the {form.name} format, which {adapter.name} cannot send")
        connection = adapter.connect(self._client, form, options.headers, options.query)
        return self._engine.endpoint(connection, context.model, {**options.body, **context.options})


def _context_and_view(state: State) -> tuple[Context | None, View, list[Json]]:
    return state.context, View.at(state, state.position), copy.deepcopy(current_messages(state))
