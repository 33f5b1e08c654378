"""What a history must satisfy in the Chat Completions, Ollama and Responses formats."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise, takewhile

from ._requests import Json, Request

_CALLERS_ITEMS = ("mcp_approval_response", "compaction_trigger", "configuration_update")
_CHAT_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


class Malformed(Exception):
    """A history that a real provider refuses. The message is the provider's."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Malformed(message)


def check_chat(request: Request) -> None:
    """Ollama has no call ids, so there every id counts as the same and only position pairs a call with its result."""
    messages, by_id = request.messages, request.format == "chat"
    require(messages, "Invalid 'messages': empty array. Expected an array with minimum length 1.")
    waiting: Counter[str] = Counter()
    for index, message in enumerate(messages):
        require(message.get("role") in _CHAT_ROLES, f"Invalid value for 'messages[{index}].role'.")
        if by_id:
            _check_chat_content(message, index)
        if message["role"] == "tool":
            call_id = message["tool_call_id"] if by_id else ""
            require(
                waiting[call_id],
                f"Invalid 'messages[{index}]': messages with role 'tool' must be a response to a preceding message "
                "with 'tool_calls'.",
            )
            waiting[call_id] -= 1
        else:
            _require_answered(waiting)
            waiting = Counter(call["id"] if by_id else "" for call in message.get("tool_calls") or [])
    _require_answered(waiting)


def _check_chat_content(message: Json, index: int) -> None:
    require(message.get("tool_calls") != [], f"Invalid 'messages[{index}].tool_calls': empty array.")
    speaks_otherwise = any(message.get(key) for key in ("tool_calls", "function_call", "refusal", "audio"))
    require(
        speaks_otherwise or isinstance(message.get("content"), str | list),
        f"Invalid value for 'messages[{index}].content': expected a string or an array.",
    )


def _require_answered(waiting: Counter[str]) -> None:
    require(
        not waiting.total(),
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "
        f"The following tool_call_ids did not have response messages: {', '.join(+waiting)}",
    )


def check_responses(request: Request) -> None:
    items = request.messages
    for item in items[:-1]:
        require(item.get("type") != "compaction_trigger", "A 'compaction_trigger' item must be the last input item.")
    # The other half of a pair may be in a history that the server holds.
    if request.body.get("previous_response_id") or request.body.get("conversation"):
        return
    require(items, "One of 'input', 'previous_response_id' or 'conversation' must be provided.")
    _check_calls(items)
    _check_approvals(items)
    _check_reasoning(items)


def is_output(item: Json) -> bool:
    return str(item.get("type")).endswith("_output")


def from_model(item: Json) -> bool:
    if "role" in item:
        return bool(item["role"] == "assistant")
    return not is_output(item) and item.get("type") not in _CALLERS_ITEMS


def _check_calls(items: list[Json]) -> None:
    """The output of an `async` call may come at any later time, or never."""
    waiting: Counter[str] = Counter()
    running: set[str] = set()
    for item in items:
        # A local shell output names its call in `id`.
        call_id = item.get("call_id") or (item.get("type") == "local_shell_call_output" and item.get("id"))
        if call_id and (item.get("async") or call_id in running):
            running.add(call_id)
        elif call_id and is_output(item):
            require(waiting[call_id], f"No tool call found for function call output with call_id {call_id}.")
            waiting[call_id] -= 1
        elif call_id:
            waiting[call_id] += 1
    require(not waiting.total(), f"No tool output found for function call {', '.join(+waiting)}.")


def _check_approvals(items: list[Json]) -> None:
    asked: set[str] = set()
    answered: set[str] = set()
    for item in items:
        if item.get("type") == "mcp_approval_request":
            asked.add(item["id"])
        elif approval := item.get("approval_request_id"):
            require(approval in asked, f"No MCP approval request found with id {approval}.")
            answered.add(approval)
    missing = ", ".join(sorted(asked - answered))
    require(not missing, f"The following MCP approval requests do not have an approval: {missing}")


def _check_reasoning(items: list[Json]) -> None:
    for item, following in pairwise([*items, {"role": "user"}]):
        require(
            item.get("type") != "reasoning" or from_model(following),
            f"Item '{item.get('id')}' of type 'reasoning' was provided without its required following item.",
        )


class Ledger:
    """What a real provider knows from having issued the items. Here it is taken from an item's first sighting."""

    def __init__(self) -> None:
        self._reasoning_of: dict[str, str] = {}
        self._follower_of: dict[str, str] = {}
        self._sealed: dict[str, object] = {}

    def check_items(self, items: list[Json]) -> None:
        for index, item in enumerate(items):
            if item.get("type") == "compaction":
                require(item.get("encrypted_content"), f"Missing parameter: 'input[{index}].encrypted_content'.")
                self.check_sealed(item.get("id"), item["encrypted_content"])
            if needed := self._reasoning_of.get(item.get("id", "")):
                run = takewhile(lambda before: before.get("type") == "reasoning", reversed(items[:index]))
                require(
                    any(before.get("id") == needed for before in run),
                    f"Item '{item['id']}' of type '{item.get('type')}' was provided without its required "
                    f"'reasoning' item: '{needed}'.",
                )
        self.link(items)

    def link(self, items: list[Json]) -> None:
        for item, following in pairwise(items):
            if item.get("type") == "reasoning" and item.get("id") and following.get("id"):
                require(
                    self._follower_of.setdefault(item["id"], following["id"]) == following["id"],
                    f"Item '{item['id']}' of type 'reasoning' was provided without its required following item.",
                )
                self._reasoning_of[following["id"]] = item["id"]

    def check_sealed(self, seal: str | None, content: object) -> None:
        if seal:
            require(self._sealed.setdefault(seal, content) == content, "The `compaction` content was modified.")
