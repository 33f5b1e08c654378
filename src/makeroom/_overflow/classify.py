"""Recognise the errors that a smaller request would cure."""

import logging
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import get_args

from makeroom._overflow.error_sizes import Sizes, parse_count, read_cap, read_sizes
from makeroom._overflow.error_text import normalise, status_of, text_of
from makeroom._overflow.signatures import (
    ACCOUNT_STATUSES,
    CERTAIN,
    LIKELY,
    TOKEN_RATE,
    Kind,
    Signature,
    compiled,
)

__all__ = ["Kind", "Overflow", "classify", "register_signature"]

_log = logging.getLogger("makeroom")

# Replaced whole on each registration, so that `classify` reads it without the lock.
_registered: dict[re.Pattern[str], Kind] = {}
_registering = threading.Lock()


@dataclass(frozen=True)
class Overflow:
    """A request that was refused for its size."""

    kind: Kind
    """
    - `"context"`: the input is over the window.
    - `"output_budget"`: the input fits, but not together with the requested output.
    - `"payload_bytes"`: the request is over a cap in bytes or characters.
    - `"rate_limit_size"`: this one request is over the whole per-minute allowance, so waiting cannot help.
    - `"media_count"`: the request holds too many images or documents.
    - `"item_count"`: the request holds too many messages. `classify` reports this as `"context"`.
    """
    limit: int | None = None
    """The window in tokens, if the error states it. A byte cap or a per-minute allowance is not a window."""
    used: int | None = None
    """The size of the input in tokens, without the requested output, if the error states it."""
    cap: int | None = field(default=None, compare=False)
    """How many attachments or messages one request may hold, if the error says. Each page of a PDF may count as one."""
    large_images_only: bool = field(default=False, compare=False, repr=False, kw_only=True)
    """Whether the cap holds only for images as large as this request's."""


def classify(error: object, *, status: int | None = None) -> Overflow | None:
    """Say whether an error reports an oversized request. Never raises.

    `error` is an exception, a stream event or an error body (dict, list, text or bytes).
    `status` is the HTTP status, for an error that does not carry its own.
    """
    overflow = classify_with_allowance(error, status)
    if overflow and overflow.kind == "item_count":
        return Overflow("context", cap=overflow.cap)
    if overflow and overflow.kind == "rate_limit_size":
        return Overflow("rate_limit_size")
    return overflow


def classify_with_allowance(error: object, status: int | None = None) -> Overflow | None:
    """`classify` in the detail that recovery needs: a rate limit has its figures, and `"item_count"` is a kind."""
    try:
        text = text_of(error)
        return _by_registered(text) or _by_table(normalise(text), status or status_of(error))
    except Exception as failure:
        # The caller is already handling an error, and must get that one rather than ours.
        _log.debug("Could not read a %s: %s", type(error).__name__, type(failure).__name__)
        return None


def register_signature(pattern: str | re.Pattern[str], *, kind: Kind = "context") -> None:
    """Teach `classify` another wording, which then wins over everything built in.

    The pattern is searched for in the error's messages and codes; a string is matched in any letter case.
    Groups named `limit`, `used` and `cap` are read as numbers. Registering a pattern again only updates its kind.
    """
    global _registered
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(map(repr, get_args(Kind)))}, not {kind!r}")
    regex = _checked(pattern)
    with _registering:
        _registered = {**_registered, regex: kind}


def _checked(pattern: object) -> re.Pattern[str]:
    try:
        regex = re.compile(pattern, re.IGNORECASE) if isinstance(pattern, str) else pattern
    except (re.error, OverflowError, RecursionError) as problem:
        raise ValueError(f"pattern {pattern!r} is not a valid regular expression: {problem}") from problem
    if not isinstance(regex, re.Pattern) or not isinstance(regex.pattern, str):
        raise ValueError(f"pattern must be a str or a compiled str pattern, not {pattern!r}")
    if regex.search(""):
        raise ValueError(f"pattern {regex.pattern!r} matches empty text, so it would match every error")
    return regex


def _by_registered(text: str) -> Overflow | None:
    for regex, kind in reversed(_registered.items()):
        if match := regex.search(text):
            return Overflow(kind, *(parse_count(match.groupdict().get(name)) for name in ("limit", "used", "cap")))
    return None


def _by_table(text: str, status: int | None) -> Overflow | None:
    if found := _first_match(CERTAIN, text):
        return _overflow(*found)
    if overflow := _over_whole_allowance(text):
        return overflow
    if status in ACCOUNT_STATUSES:
        return None
    if found := _first_match(LIKELY, text):
        return _overflow(*found)
    return _by_numbers(text) or (Overflow("payload_bytes") if status == 413 else None)


def _first_match(signatures: Iterable[Signature], text: str) -> tuple[Signature, re.Match[str]] | None:
    for signature in signatures:
        if match := compiled(signature.pattern).search(text):
            return signature, match
    return None


def _overflow(signature: Signature, match: re.Match[str]) -> Overflow | None:
    if signature.kind is None:
        return None
    if signature.kind in ("media_count", "item_count"):
        return Overflow(signature.kind, cap=read_cap(match.string), large_images_only="many-image" in match.string)
    if signature.kind == "rate_limit_size":
        return _over_whole_allowance(match.string) or Overflow("rate_limit_size")
    if signature.kind != "context":
        return Overflow(signature.kind)
    if limit := parse_count(match.groupdict().get("limit")):
        return Overflow("context", limit)
    return _in_tokens(read_sizes(match.string))


def _in_tokens(sizes: Sizes) -> Overflow:
    return Overflow("output_budget" if sizes.output_is_to_blame else "context", sizes.limit, sizes.used)


def _over_whole_allowance(text: str) -> Overflow | None:
    rate = compiled(TOKEN_RATE).search(text)
    limit, used = (int(rate[1]), int(rate[2])) if rate else (0, 0)
    return Overflow("rate_limit_size", limit, used) if 0 < limit < used else None


def _by_numbers(text: str) -> Overflow | None:
    """Some servers only set two token counts side by side, with no word for "too long"."""
    if not compiled(r"\btokens\b|\bcontext (?:length|window|size)|token count|\bn ctx").search(text):
        return None
    sizes = read_sizes(text)
    if sizes.limit is None or sizes.used is None or sizes.used + (sizes.output or 0) <= sizes.limit:
        return None
    return _in_tokens(sizes)
