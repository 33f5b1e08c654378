"""Removes a session from every place that holds something of it."""

import contextlib
import shutil

from makeroom._base.steps import Invoke, Steps
from makeroom._settings.settings import Settings
from makeroom._stores.guarded import GuardedStore
from makeroom._stores.records import key_prefix
from makeroom.sessions._entries import TranscriptError
from makeroom.sessions._folder import folder_name
from makeroom.sessions._journal import Journal

_OLD_RECORDS = "v1:"
"""The records of makeroom 0.1 are no longer read, and do not say which session they came from."""


def delete_session(journal: Journal, settings: Settings, store: GuardedStore) -> Steps[None]:
    """The transcript goes first: that tells calls in flight to remove what they store after this."""
    try:
        yield Invoke(journal.delete)
        yield Invoke(lambda: delete_notes(settings, journal.key))
    except OSError as error:
        cause = "another process holds its lock" if isinstance(error, TimeoutError) else error.strerror or error
        raise TranscriptError(f"session {journal.key!r} was not fully deleted: {cause}") from error
    finally:
        yield from delete_records(store, journal.key)


def delete_records(store: GuardedStore, key: str) -> Steps[None]:
    return store.delete(key_prefix(folder_name(key)), _OLD_RECORDS)


def delete_notes(settings: Settings, key: str) -> None:
    """Remove the session's own folder under `memory_flush.folder`."""
    if settings.memory_flush and settings.memory_flush.folder:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(settings.memory_flush.folder / folder_name(key))
