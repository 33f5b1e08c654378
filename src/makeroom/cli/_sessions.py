"""`makeroom sessions`: each action gets its facts, then prints them as JSON or for a person."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from makeroom._base import steps
from makeroom._base.json import Json
from makeroom._settings.settings import Settings
from makeroom._stores import open_store
from makeroom._stores.guarded import GuardedStore
from makeroom.cli import _sessions_view as view
from makeroom.cli._failure import CommandError, require
from makeroom.cli._settings import session_settings
from makeroom.cli._terminal import as_json, counted, emit, say
from makeroom.sessions import CallRecord, list_sessions, read_session
from makeroom.sessions._deleting import delete_session
from makeroom.sessions._folder import Folder, folder_name
from makeroom.sessions._journal import DiskJournal


def run(arguments: Namespace) -> None:
    settings, folder = session_settings(arguments)
    if arguments.action == "delete":
        _delete(settings, folder, arguments)
    else:
        {"list": _list, "show": _show, "search": _search, "restore": _restore}[arguments.action](folder, arguments)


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


def _delete(settings: Settings, folder: Path, arguments: Namespace) -> None:
    require("delete", "filelock")
    key, url = arguments.key, arguments.store or settings.store
    journal = DiskJournal(key, Folder(folder / folder_name(key)))
    found = journal.folder.path.is_dir()
    if not (found or url):
        raise CommandError(f"there is no session {key!r} in {folder}")
    steps.run(delete_session(journal, settings, GuardedStore(open_store(url), lambda doing, error: None)))
    if arguments.json:
        emit(as_json({"key": key, "transcript": found, "store": bool(url)}))
    else:
        say(f"Deleted {key!r} from {folder}." if found else f"There was no transcript of {key!r} in {folder}.")
        say("The store holds nothing of it now." if url else "No store was named. If the bot has one, add --store.")


def _fields(record: Any) -> Json:
    return {name: _plain(value) for name, value in asdict(record).items()}


def _plain(value: Any) -> Any:
    return value.isoformat() if hasattr(value, "isoformat") else str(value) if isinstance(value, Path) else value
