"""The commands and their options."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from makeroom._base.sdks import MODEL_SPECS
from makeroom._formats import FORMATS

_CONFIG = "a makeroom.toml, pyproject.toml or openclaw.json"


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser(prog="makeroom", description="Keep long conversations inside a model's context window.")
    parser.add_argument("--version", action="version", version=f"makeroom {metadata.version('makeroom')}")
    command = _subcommands(parser, "command")
    _demo(command("demo", "watch a conversation overflow and be rescued; needs no key or network"))
    _compact(command("compact", "compact a saved conversation"))
    _chat(command("chat", "chat with a model, in a session that never overflows and can be resumed"))
    _sessions(command("sessions", "list, show, search, restore and delete saved sessions"))
    argv = sys.argv[1:] if argv is None else argv
    return parser.parse_args(argv or ["--help"])


def _subcommands(parser: ArgumentParser, name: str) -> Callable[[str, str], ArgumentParser]:
    group = parser.add_subparsers(dest=name, required=True, metavar=name.upper())
    return lambda word, job: group.add_parser(word, help=job, description=f"{job[0].upper()}{job[1:]}.")


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--model", help=f"run it for real, on a few thousand tokens: {MODEL_SPECS}")


def _compact(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a message list or request body, as JSON or JSONL; - reads standard input")
    add("-m", "--model", help=f"the summariser: {MODEL_SPECS} (default: a digest, made with no model)")
    add("--focus", metavar="TEXT", help="what the summariser should concentrate on; needs --model")
    add("--keep-recent-tokens", type=_whole_number, metavar="N", help="keep about this much of the end verbatim")
    add("-o", "--output", type=Path, metavar="FILE", help="write here (default: standard output)")
    add("--format", choices=tuple(FORMATS), help="the wire format (default: detected)")
    add("--config", type=Path, metavar="FILE", help=_CONFIG)
    add("--json", action="store_true", help="print a report instead: one line of JSON for each conversation")


def _chat(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-m", "--model", required=True, help=MODEL_SPECS)
    add("-s", "--session", metavar="KEY", help="the session to resume or start (default: one named after the model)")
    add("--system", metavar="TEXT", help="the system prompt")
    add("--context-window", type=_whole_number, metavar="N", help="compact to fit this; also Ollama's num_ctx")
    _where(parser)


def _sessions(parser: ArgumentParser) -> None:
    action = _subcommands(parser, "action")
    listing = action("list", "list the sessions, latest first")
    show = action("show", "draw a session's token use over time, and what each compaction dropped")
    search = action("search", "find messages in a session, those compacted away included")
    restore = action("restore", "take a session back to just before compaction N")
    delete = action("delete", "remove a session's transcripts, checkpoints, notes and stored records for good")
    delete.add_argument("--store", metavar="URL", help="the store that the bot uses (default: the config file's)")
    for each in (show, search, restore, delete):
        each.add_argument("key", metavar="KEY", help="the session, as `makeroom sessions list` names it")
    search.add_argument("query", nargs="+", metavar="WORD")
    search.add_argument("--limit", type=_whole_number, default=10, metavar="N", help="most hits (default: %(default)s)")
    restore.add_argument("checkpoint", nargs="?", type=_whole_number, metavar="N", help="default: the latest")
    for each in (listing, show, search, restore, delete):
        _where(each)
        each.add_argument("--json", action="store_true", help="print JSON")


def _where(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--dir", type=Path, help="the transcript folder (default: the config file's, else ~/.local/share/makeroom/…)")
    add("--config", type=Path, metavar="FILE", help=f"{_CONFIG} (default: one of the first two, in this folder)")


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number, 0 or more, not {text!r}")
    return int(text)
