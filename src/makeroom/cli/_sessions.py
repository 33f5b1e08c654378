"""`makeroom sessions`: each action gets its facts, then prints them as JSON or for a person."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from makeroom._base.json import Json
from makeroom.cli import _sessions_view as view
from makeroom.cli._failure import require
from makeroom.cli._settings import session_settings
from makeroom.cli._terminal import as_json, counted, emit, say
from makeroom.sessions import CallRecord, list_sessions, read_session


def run(arguments: Namespace) -> None:
    action = {"list": _list, "show": _show, "search": _search, "restore": _restore}[arguments.action]
    action(session_settings(arguments)[1], arguments)


def _list(folder: Path, arguments: Namespace) -> None:
    infos = list_sessions(folder)
    if arguments.json:
        emit(as_json(list(map(_fields, infos))))
    else:
        view.listing(folder, infos)


def _show(folder: Path, arguments: Namespace) -> None:
    transcript = read_session(folder, arguments.key)
    info, timeline, checkpoints = transcript.info(), transcript.timeline(), transcript.checkpoints()
    if arguments.json:
        records = [{"type": "call" if isinstance(r, CallRecord) else "compaction"} | _fields(r) for r in timeline]
        emit(as_json(_fields(info) | {"timeline": records, "checkpoints": list(map(_fields, checkpoints))}))
    else:
        view.session(info, timeline, {checkpoint.number for checkpoint in checkpoints})


def _search(folder: Path, arguments: Namespace) -> None:
    hits = read_session(folder, arguments.key).search(" ".join(arguments.query), arguments.limit)
    if arguments.json:
        emit(as_json(list(map(_fields, hits))))
    else:
        view.hits(hits)


def _restore(folder: Path, arguments: Namespace) -> None:
    require("restore", "filelock")
    transcript = read_session(folder, arguments.key)
    checkpoint, visible = transcript.restore(arguments.checkpoint), len(transcript.messages())
    if arguments.json:
        emit(as_json({"key": transcript.key, "checkpoint": _fields(checkpoint), "messages": visible}))
    else:
        say(f"Restored {transcript.key!r} to just before compaction {checkpoint.number}.")
        say(f"The model now sees {counted(visible, 'message')}. Later ones stay in the history, and can be searched.")


def _fields(record: Any) -> Json:
    return {name: _plain(value) for name, value in asdict(record).items()}


def _plain(value: Any) -> Any:
    return value.isoformat() if hasattr(value, "isoformat") else str(value) if isinstance(value, Path) else value
