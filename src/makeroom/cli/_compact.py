"""`makeroom compact`: stage 2 on a saved conversation."""

import sys
from argparse import Namespace
from typing import Any

from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._base.steps import run as run_steps
from makeroom._base.tasks import Deadline
from makeroom._events.compaction import Compaction
from makeroom._formats import FORMATS, Format
from makeroom._models.connection import Connection
from makeroom._pipeline.by_hand import compact_by_hand
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.engine import Engine
from makeroom._settings.settings import Settings
from makeroom.cli._failure import CommandError
from makeroom.cli._json_text import STDIN
from makeroom.cli._models import Model, connect
from makeroom.cli._output_file import check_output, write_output
from makeroom.cli._progress import REJECTED, Progress
from makeroom.cli._saved import Conversation, read_saved
from makeroom.cli._settings import read_config
from makeroom.cli._terminal import as_json, counted, emit, note
from makeroom_adapters import connection_to

# Not the saved model's own name: an OpenAI one would start the download of a vocabulary.
_SAVED_MODEL = "saved conversation"
_SHAPING_SETTINGS = {
    "reserve_tokens",
    "keep_recent_tokens",
    "summary_timeout",
    "identifier_policy",
    "identifier_instructions",
    "carry_rules",
}


class _Unplugged(Connection):
    """Stands for the saved conversation's server, which is never asked anything."""

    def __init__(self, form: Format) -> None:
        self.format = form

    @property
    def server(self) -> str:
        return "file:"

    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        raise ConnectionError("a saved conversation has no server")

    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        raise ConnectionError("a saved conversation has no server")


def run(arguments: Namespace) -> None:
    _check(arguments)
    config = read_config(arguments.config)
    saved = read_saved(arguments.file, FORMATS.get(arguments.format))
    model = connect(arguments.model) if arguments.model else None
    reports = []
    for number, conversation in enumerate(saved.conversations, 1):
        reports.append(_compact(conversation, config, model, arguments))
        note((f"{number}/{len(saved.conversations)}: " if saved.conversations[1:] else "") + _outcome(reports[-1]))
    result = saved.rewrite([report["messages"] for report in reports])
    if arguments.output:
        write_output(arguments.output, result)
    if arguments.json or not arguments.output:
        emit(b"".join(map(as_json, reports)) if arguments.json else result)


def _check(arguments: Namespace) -> None:
    if arguments.focus and not arguments.model:
        raise CommandError("--focus needs --model: the digest is made without a model, so nothing would read it")
    if arguments.output:
        check_output(arguments.output, arguments.file)
    if arguments.file == STDIN and sys.stdin.isatty():
        note("Reading the conversation from the terminal. End it with Ctrl-D.")


def _compact(conversation: Conversation, config: Settings, model: Model | None, arguments: Namespace) -> Json:
    progress = Progress(model)
    engine = Engine(_settings(config, model, conversation).replace(on_event=progress), connection_to)
    endpoint = engine.endpoint(_Unplugged(conversation.format), _SAVED_MODEL, conversation.body)
    editor = Editor(engine, endpoint, conversation.messages, None, Deadline())
    compaction = run_steps(compact_by_hand(editor, arguments.focus, arguments.keep_recent_tokens, in_session=False))
    if model and progress.fallback not in (None, REJECTED):
        raise CommandError(f"{model.explain(progress.fallback or '')}\nNothing was written.")
    return _report(conversation, compaction, str(model) if model and not progress.fallback else "digest")


def _settings(config: Settings, model: Model | None, conversation: Conversation) -> Settings:
    """Only what shapes the result is taken from the file, so that text goes to `--model` and nowhere else."""
    window = config.context_window
    if isinstance(window, dict) and (saved_window := window.get(str(conversation.body.get("model")))):
        window = window | {_SAVED_MODEL: saved_window}
    settings = Settings(context_window=window, **{name: getattr(config, name) for name in _SHAPING_SETTINGS})
    if model is None:
        return settings.replace(mode="digest")
    mode = "plain" if config.mode == "plain" else "safeguard"
    return settings.replace(mode=mode, summary_client=model.client, summary_model=model.name)


def _report(conversation: Conversation, compaction: Compaction, summariser: str) -> Json:
    shrank = compaction.tokens_after < compaction.tokens_before
    messages = compaction.messages if shrank else conversation.messages
    return {
        "format": conversation.format.name,
        "compacted": shrank,
        "summariser": summariser if shrank else None,
        "tokens_before": compaction.tokens_before,
        "tokens_after": min(compaction.tokens_after, compaction.tokens_before),
        "messages_before": len(conversation.messages),
        "messages_after": len(messages),
        "dropped": len(compaction.dropped) if shrank else 0,
        "summary": compaction.summary if shrank else "",
        "identifiers": compaction.identifiers if shrank else [],
        "rules": compaction.rules if shrank else [],
        "messages": messages,
    }


def _outcome(report: Json) -> str:
    if not report["compacted"]:
        size = f"{counted(report['messages_before'], 'message')}, about {report['tokens_before']:,} tokens"
        return f"Left as it is, since compacting would not make it smaller ({size})."
    return (
        f"{report['messages_before']:,} → {counted(report['messages_after'], 'message')}, "
        f"about {report['tokens_before']:,} → {report['tokens_after']:,} tokens "
        f"({report['format']} format, {report['summariser']}). "
        f"Carried {counted(len(report['identifiers']), 'identifier')} and {counted(len(report['rules']), 'rule')}."
    )
