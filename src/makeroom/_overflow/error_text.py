"""Reduce an exception or error body of any shape to what the server said, without the request that it echoes."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice

# A server states its complaint early and briefly. These bounds make a huge, deep or cyclic body cheap to read.
_MAX_VALUES = 2_000
_MAX_PASSAGE = 4_000
_MAX_TEXT = 16_000
_MAX_DECODES = 24
_MAX_ECHOES = 200

_STOP_FIELDS = ("stop_reason", "stopReason", "finish_reason", "native_finish_reason")
_WINDOW_STOPS = ("model_context_window_exceeded", "model_length")  # The second is Mistral's.

_ECHO_FIELDS = (
    "inputs?|instructions|messages|contents?|prompt|system|text|tools|functions|tool_calls|arguments|output|delta"
    "|item|part|request|request_body|payload|ctx|failed_generation|flagged_input|stop_reason|(?:native_)?finish_reason"
)
_PROSE_FIELDS = "err|message|msg|detail|code|type|description|reason|raw|title|cause|status|param|body|data"
_NUMBER_FIELDS = (
    "code|status|status_code|n_ctx|n_prompt_tokens|context_(?:length|window)"
    "|max_(?:context|input|prompt)_(?:length|tokens)"
)
_ECHO_START = (
    rf"""[{{,]\s{{0,20}}\\{{0,8}}["'](?:{_ECHO_FIELDS})\\{{0,8}}["']: ?|\binput_value="""
    r"""|(?:invalid value:|invalid type: string|unknown variant|\bgot:?|\breceived:?|\braw=) ?(?=["'`])"""
    r"""|(?:(?:invalid|unknown|unexpected) (?:role|name|field|key)|(?:unknown|unrecognized) (?:parameter|argument)"""
    r"""|\bnear|\bbut found|(?<!response )(?<!error )\b(?:text|content):):? (?=["'`])"""
    # A name is the caller's choice too. The word before it stays, since signatures rely on it.
    r"""|(?:(?<=\bmodel )|(?<=\btool )|(?<=\bfunction ))(?=["'`][\w./:@-]{1,200}["'`])"""
)
_LEXEME = r"""(?s)"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`[^`]*+`?|[\[\]{}(),\\]"""

_REWRITES = (
    (r"https?://[^\s\"']+|\\+[nrt]", " "),
    # Servers spell the output allowance in many ways. It ends up as the only word with an underscore.
    (r"(?i)(?<![a-z_])max_?(?:(?:new|completion|output)_?)?tokens?(?:_to_sample|_?count)?(?![a-z_])", "\0"),
    (r"(?i)\b(?:max_gen_len|max_output_len(?:gth)?|num_predict|n_predict)\b", "\0"),
    (r"(?i)\bmax tokens(?= (?:value|must|should|cannot|is too|param))", "\0"),
    (r"(?<=[a-z])(?=[A-Z][a-z])|_", " "),
    ("\0", "max_tokens"),
    (r"&gt;|\\+u003e", ">"),
    (r"&lt;|\\+u003c", "<"),
    (r"&#39;|&quot;|[`'\"’\\*]", ""),
    (r"(?<=\d)[,\u00a0\u202f](?=\d{3}(?!\d))", ""),
    (r"(?<=\d)\.0\b(?!\.\d)", ""),
    (r"(?<=\d)-(?=tokens?\b)", " "),
    (r"[^\S\n]+", " "),
)


def status_of(error: object) -> int | None:
    """The HTTP status that an SDK exception or a response carries."""
    for holder in (error, _attribute(error, "response")):
        status = _attribute(holder, "status_code") or _attribute(_attribute(holder, "fp"), "status")
        if isinstance(status, int):
            return status
    return None


def text_of(error: object) -> str:
    """The messages and codes in an error, one to a line, outermost first."""
    passages = dict.fromkeys(_shorten(_without_echoes(passage)).strip() for passage in _passages(error))
    return "\n".join(filter(None, passages))[:_MAX_TEXT]


def normalise(text: str) -> str:
    """Lower-case words without quotes, links or thousands separators; `snake_case` and `CamelCase` are split."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.lower()


def _passages(error: object) -> Iterator[str]:
    pending: deque[tuple[str, object]] = deque([("error", error)])
    decodes = _MAX_DECODES
    for _ in range(_MAX_VALUES):
        if not pending:
            return
        field, value = pending.popleft()
        if isinstance(value, bytes | bytearray | memoryview):
            value = bytes(value).decode(errors="replace")
        if isinstance(value, int):
            if re.fullmatch(_NUMBER_FIELDS, field) and 0 < value < 10**10:
                yield f"{field}: {value}"
        elif not isinstance(value, str):
            pending.extend(islice(_children(field, value), max(0, _MAX_VALUES - len(pending))))
        elif re.search(_PROSE_FIELDS, field):
            # Gateways relay the upstream body as JSON inside their own message.
            if decodes and (found := _embedded_json(value)):
                decodes -= 1
                pending.extend((field, piece) for piece in found)
            else:
                yield value


def _children(field: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, list | tuple):
        return ((field, item) for item in value)
    if isinstance(value, Mapping):
        return _fields(value)
    return iter([(field, _contents(value))] if value is not None else [])


def _fields(body: Mapping[object, object]) -> Iterator[tuple[str, object]]:
    # A Responses object repeats the whole request, the caller's free-form metadata included.
    if body.get("object") == "response" or "instructions" in body:
        yield "error", body.get("error")
        return
    if _stopped_empty_at_window(body):
        yield "reason", _WINDOW_STOPS[0]
    for key, value in islice(body.items(), _MAX_VALUES):
        if isinstance(key, str) and not re.fullmatch(_ECHO_FIELDS, field := key[:64].lower()):
            yield field, value


def _stopped_empty_at_window(body: Mapping[object, object]) -> bool:
    """Whether the body gives the window as its stop reason. With content, it is a reply that was cut off."""
    message = body.get("message")
    reply = message if isinstance(message, Mapping) else body
    has_content = reply.get("content") or reply.get("tool_calls")
    return not has_content and any(body.get(name) in _WINDOW_STOPS for name in _STOP_FIELDS)


def _contents(value: object) -> object:
    """What an exception, an HTTP response or an SDK's event object holds."""
    if isinstance(value, BaseException):
        return _exception_contents(value)
    if _attribute(value, "status_code") is not None:
        return _attribute(value, "text")
    attributes = _attribute(value, "__dict__")
    if not isinstance(attributes, dict):
        return None
    extra = _attribute(value, "__pydantic_extra__")
    return attributes | extra if isinstance(extra, dict) else attributes


def _exception_contents(error: BaseException) -> object:
    if body := _attribute(error, "body") or _attribute(error, "error"):
        # openai keeps only the body's `error` member, and some servers put the message beside it.
        return [body, _attribute(_attribute(error, "response"), "text")]
    response = _attribute(error, "response")
    return [str(error), _unread_body(error), error.__cause__ if response is None else response]


def _unread_body(error: BaseException) -> object:
    """The body of urllib's `HTTPError`, which is left for the caller to read."""
    peek = _attribute(_attribute(error, "fp"), "peek")
    try:
        return peek(_MAX_TEXT) if callable(peek) else None
    except (OSError, ValueError):
        return None


def _attribute(value: object, name: str) -> object:
    try:
        return getattr(value, name, None)
    except Exception:  # Properties can raise: `text` does on a response that was never read.
        return None


def _embedded_json(text: str) -> tuple[str, object, str] | None:
    """Split text into what precedes a JSON document, the document, and what follows."""
    start = re.search(r'(?:\[\s{0,20})?\{\s{0,20}"', text)
    if not start or re.search(_ECHO_START, text[: start.start()], re.IGNORECASE):
        return None
    try:
        document, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
    except (ValueError, RecursionError):
        return None
    return text[: start.start()], document, text[end:]


def _without_echoes(text: str) -> str:
    """Cut request values out of text that is not JSON, such as the repr of a validation error."""
    echo_start = re.compile(_ECHO_START, re.IGNORECASE)
    kept, position = [], 0
    for _ in range(_MAX_ECHOES):
        echo = echo_start.search(text, position)
        kept.append(text[position : echo.start() if echo else None])
        if not echo:
            break
        position = _value_end(text, echo.end())
    return " ".join(kept)


def _value_end(text: str, start: int) -> int:
    depth = 0
    for lexeme in re.compile(_LEXEME).finditer(text, start):
        first = lexeme[0][0]
        if first == "\\":  # Escaped once more than can be followed, so nothing after it can be trusted.
            break
        depth += (first in "[{(") - (first in "]})")
        if depth <= 0:
            return lexeme.end()
    return len(text)


def _shorten(passage: str) -> str:
    if len(passage) <= _MAX_PASSAGE:
        return passage
    # A traceback ends with its cause.
    return f"{passage[: _MAX_PASSAGE // 2]}\n{passage[-_MAX_PASSAGE // 2 :]}"
