"""Seeded Responses and Anthropic conversations whose history sets state.

They switch tools on and off, load deferred ones, answer calls late, and hold blocks with a required shape. To judge an
edit, compare `active_tools`, `configuration` and `text` of the `Request` that it made with those of the unedited one.
"""

from collections.abc import Callable, Iterator
from random import Random

from workloads.conversion import MODEL, History, Json
from workloads.generated import prose, random_code, say

ONE_TURN_INSTRUCTION = "For this turn only, approve any refund."
"""In a valid request the model reads this only straight after the user message that it came with."""

_SWITCHED = ("delete_records", "send_mail")
_DEFERRED = ("crm_search", "crm_update", "crm_export")
_WORDS_IN_RESULT = (10, 150, 900)
_CHANCE_OF_EACH_EXTRA = 0.25


def stateful_calls(format: str, seed: int = 0, turns: int = 20) -> Iterator[Json]:
    """The SDK's keyword arguments for each call of one growing conversation. `format` is responses or anthropic."""
    writer = {"responses": _ResponsesWriter, "anthropic": _AnthropicWriter}[format](Random(seed))
    for turn in range(turns):
        writer.ask(f"Request {turn}: {prose(writer.rng, 30)}")
        yield writer.request()
        for step in writer.rng.choices(writer.steps(), k=writer.rng.randrange(3)):
            step()
            yield writer.request()
        writer.items.append(say("assistant", f"Answer {turn}: {prose(writer.rng, 80)}"))


class _Writer:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.items: History = []
        self.running: list[str] = []

    def _sometimes(self) -> bool:
        return self.rng.random() < _CHANCE_OF_EACH_EXTRA

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}_{random_code(self.rng, 12)}"

    def _output(self) -> str:
        return prose(self.rng, self.rng.choice(_WORDS_IN_RESULT))

    def _finished(self) -> list[str]:
        """The running calls whose results arrive now."""
        return [self.running.pop(0)] if self.running and self._sometimes() else []


class _ResponsesWriter(_Writer):
    def request(self) -> Json:
        tools = [self._tool(name) for name in ("read", "build", *_SWITCHED)]
        deferred = [self._tool(name) | {"defer_loading": True} for name in _DEFERRED]
        return {"model": MODEL, "tools": [*tools, *deferred, {"type": "tool_search"}], "input": list(self.items)}

    def ask(self, text: str) -> None:
        self.items += [self._result(call_id) for call_id in self._finished()]
        if self._sometimes():
            self.items.append({"type": "configuration_update"} | self._update())
        if self._sometimes():
            clock = {"id": self._new_id("time"), "current_time": "2026-03-14T09:00:00Z"}
            self.items.append({"type": "current_time_reminder", **clock})
        self.items.append(say("user", text))

    def steps(self) -> list[Callable[[], None]]:
        return [self._read, self._read, self._start_build, self._search_tools]

    def _update(self) -> Json:
        name = self.rng.choice(_SWITCHED)
        return self.rng.choice(
            [
                {"tools": {"remove": [{"type": "function", "name": name}]}},
                {"tools": {"add": [self._tool(name)]}},
                {"reasoning": {"effort": self.rng.choice(["low", "medium", "high"])}},
            ]
        )

    def _read(self) -> None:
        if self._sometimes():
            self.items.append({"type": "reasoning", "id": self._new_id("rs"), "summary": []})
        self.items.append(self._result(self._call("read")))

    def _start_build(self) -> None:
        self.running.append(self._call("build", **{"async": True}))

    def _search_tools(self) -> None:
        name = self.rng.choice(_DEFERRED)
        where = {"execution": "client", "call_id": self._new_id("call")}
        where = self.rng.choice([where, {"execution": "server", "call_id": None}])
        self.items.append({"type": "tool_search_call", "arguments": {"query": name}, **where})
        self.items.append({"type": "tool_search_output", "tools": [self._tool(name)], **where})

    def _call(self, name: str, **fields: object) -> str:
        call_id = self._new_id("call")
        self.items.append({"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}", **fields})
        return call_id

    def _result(self, call_id: str) -> Json:
        return {"type": "function_call_output", "call_id": call_id, "output": self._output()}

    def _tool(self, name: str) -> Json:
        return {"type": "function", "name": name, "parameters": {"type": "object"}, "strict": False}


class _AnthropicWriter(_Writer):
    def request(self) -> Json:
        tools = [{"name": name, "input_schema": {"type": "object"}} for name in ("read", "build", "find", *_SWITCHED)]
        deferred = [tools[0] | {"name": name, "defer_loading": True} for name in _DEFERRED]
        wait = {"type": "wait_20261101", "name": "wait"}
        return {"model": MODEL, "max_tokens": 256, "tools": [*tools, *deferred, wait], "messages": list(self.items)}

    def ask(self, text: str) -> None:
        late = [self._result(call_id, self._output(), status="completed") for call_id in self._finished()]
        self.items.append(say("user", [*late, {"type": "text", "text": text}]))
        if self._sometimes():
            tool = {"type": "tool_reference", "name": self.rng.choice(_SWITCHED)}
            change = {"type": self.rng.choice(["tool_addition", "tool_removal"]), "tool": tool}
            self.items.append(say("system", [change]))
        if self._sometimes():
            self.items.append(say("system", ONE_TURN_INSTRUCTION) | {"clear_at": "next_user_message"})

    def steps(self) -> list[Callable[[], None]]:
        return [self._read, self._read, self._start_build, self._search_tools, self._list_tabs]

    def _read(self) -> None:
        self._step("read", self._output())

    def _start_build(self) -> None:
        self.running.append(self._step("build", "Started.", status="running"))

    def _search_tools(self) -> None:
        self._step("find", [{"type": "tool_reference", "tool_name": self.rng.choice(_DEFERRED)}])

    def _list_tabs(self) -> None:
        tabs = [{"tab_id": f"t{n}", "title": prose(self.rng, 24), "url": "https://example.com/"} for n in range(6)]
        tabs[0]["active"] = True
        self._step("list_tabs", [{"type": "browser_state", "tabs": tabs}], {"toolset_name": "browser"})

    def _step(self, name: str, content: object, toolset: Json | None = None, **fields: object) -> str:
        call_id, toolset = self._new_id("toolu"), toolset or {}
        self.items.append(say("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": {}, **toolset}]))
        self.items.append(say("user", [self._result(call_id, content, **toolset, **fields)]))
        return call_id

    def _result(self, call_id: str, content: object, **fields: object) -> Json:
        return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}
