"""Sessions, laid out for a person."""

import shutil
import textwrap
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

from makeroom._base.json import Json
from makeroom._formats import CHAT, FORMATS, Format
from makeroom.cli._chart import draw
from makeroom.cli._terminal import counted, excerpt, note, say
from makeroom.sessions import CallRecord, CompactionRecord, Hit, SessionInfo

_WIDEST = 120
_DROPPED_AT_EACH_END = 2
_MOST_COMPACTIONS = 20


def listing(folder: Path, infos: Sequence[SessionInfo]) -> None:
    if not infos:
        note(f"No sessions in {folder}. Start one with `makeroom chat`, or name another folder with --dir.")
        return
    rows = [("UPDATED", "MESSAGES", "COMPACTIONS", "SIZE", "MODEL", "KEY"), *map(_cells, infos)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        # The key is last and whole: it is copied into the next command, and its characters may be wide.
        say("  ".join(map(str.ljust, row, widths)).rstrip(), "" if number else "bold")
    for error in filter(None, (info.error for info in infos)):
        note(error)


def session(info: SessionInfo, timeline: Sequence[CallRecord | CompactionRecord], restorable: Collection[int]) -> None:
    calls = [record for record in timeline if isinstance(record, CallRecord)]
    compactions = [record for record in timeline if isinstance(record, CompactionRecord)]
    say(f"Session {info.key!r}" + (f" with {info.model}" if info.model else ""), "bold")
    say(f"{counted(info.messages, 'message')}, {counted(info.compactions, 'compaction')}, {_size(info.bytes)} on disk")
    if calls:
        say(f"\nTokens sent in {counted(len(calls), 'call')}, {_when(calls[0].time)} to {_when(calls[-1].time)}")
        say("\n".join(draw(timeline, _width())))
    if compactions[_MOST_COMPACTIONS:]:
        say(f"\nThe last {_MOST_COMPACTIONS} compactions follow; --json has them all.", "dim")
    for record in compactions[-_MOST_COMPACTIONS:]:
        _compaction(record, FORMATS.get(info.format or "", CHAT), restorable=record.number in restorable)


def hits(found: Sequence[Hit]) -> None:
    if not found:
        note("No message matches.")
    for hit in found:
        away = ", compacted away" if hit.compacted else ""
        say(f"Message {hit.position + 1}, {hit.role}, {_when(hit.time)}{away}", "bold")
        say(textwrap.indent(textwrap.fill(" ".join(hit.excerpt.split()), _width() - 2), "  "))


def _cells(info: SessionInfo) -> tuple[str, ...]:
    figures = ["?"] * 3 if info.error else [f"{info.messages:,}", f"{info.compactions:,}", _size(info.bytes)]
    model = "(unreadable)" if info.error else excerpt(info.model or "-", 40)
    return _when(info.updated), *figures, model, info.key if info.key.isprintable() else repr(info.key)


def _compaction(record: CompactionRecord, form: Format, *, restorable: bool) -> None:
    traits = ", ".join([_when(record.time), *["by hand"] * record.manual, *["no checkpoint"] * (not restorable)])
    say(f"\n▲ Compaction {record.number}: {record.tokens_before:,} → {record.tokens_after:,} tokens ({traits})", "bold")
    say(f"  Summary: {excerpt(record.summary, _width() - 12)}")
    say(f"  Dropped {counted(len(record.dropped), 'message')}:")
    dropped, ends = record.dropped, _DROPPED_AT_EACH_END
    hidden = len(dropped) - 2 * ends
    lines = [_line(message, form) for message in (dropped[:ends] + dropped[-ends:] if hidden > 1 else dropped)]
    lines[ends:ends] = [f"… {hidden:,} more"] if hidden > 1 else []
    for line in lines:
        say(f"    {line}", "dim")


def _line(message: Json, form: Format) -> str:
    pieces = (piece for piece in form.pieces(message) if piece.kind != "hidden")
    text = " ".join("[attachment]" if piece.kind == "media" else f"{piece.tool} {piece.text}" for piece in pieces)
    return excerpt(f"{form.kind(message)}: {text}", _width() - 5)


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 40), _WIDEST)


def _when(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _size(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{size / 2**10:.1f} KiB"
