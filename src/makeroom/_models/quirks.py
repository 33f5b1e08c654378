"""What a server demands of makeroom's own requests, learned from its refusals."""

import re
from dataclasses import dataclass, replace
from typing import Self

from makeroom._base.json import Json
from makeroom._formats.fields import THINKING_CONTROLS
from makeroom._overflow.error_text import normalise

_OUTPUT_KEYS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_SMALLEST_OUTPUT_CAP = 256
_SAFE_OUTPUT_CAP = 4_096
_TOO_LARGE = re.compile(r"too (?:large|high|big)|exceed|range|(?:less|greater) than|at most|maximum|between|[<>]")
_OUTPUT_CAP = re.compile(r"max(?:imum)?[_ ](?:output |completion )?tokens")
_STREAMING = re.compile(r"\bstream(?:ing|ed)?\b|流式")
_SYSTEM_ROLE = re.compile(r"\bsystem\b|developer instruction|roles must alternate")


@dataclass(frozen=True)
class Quirks:
    """Only parameters that shape the answer are ever changed. A refused privacy or billing field is a failure."""

    streams: bool = False
    """Whether the server only streams."""
    refuses_system: bool = False
    """Whether the model takes its instructions only from the user."""
    output_key: str | None = None
    """Its name for the cap on output."""
    most_output: int | None = None
    refused: frozenset[str] = frozenset()
    thinks: bool = False
    """Whether the model has spent its whole allowance on thinking."""

    def apply(self, body: Json) -> Json:
        body = dict(body)
        for key in [key for key in _OUTPUT_KEYS if key in body]:
            tokens = body.pop(key)
            body[(key in _OTHER_NAME and self.output_key) or key] = min(tokens, self.most_output or tokens)
        body |= {"stream": True} if self.streams else {}
        if self.refuses_system and _has_instructions(body):
            text = "\n\n".join(message["content"] for message in body["messages"])
            body["messages"] = [{"role": "user", "content": text}]
        return {key: value for key, value in body.items() if key not in self.refused}

    def adapted(self, body: Json, complaint: str) -> Self | None:
        """The quirks that would answer a complaint about `body`, if any would."""
        complaint = re.sub(r"error code:? \d+|status code:? \d+", "", normalise(complaint))
        named = [key for key in _OUTPUT_KEYS if key in body and _OUTPUT_CAP.search(complaint)]
        named += [key for key in THINKING_CONTROLS if key in body and normalise(key) in complaint]
        if not self.streams and _STREAMING.search(complaint):
            return replace(self, streams=True)
        if not named:
            refuses_system = _has_instructions(body) and _SYSTEM_ROLE.search(complaint)
            return replace(self, refuses_system=True) if refuses_system else None
        key = named[0]
        too_large = key in _OUTPUT_KEYS and _TOO_LARGE.search(complaint)
        if key in _OTHER_NAME and not (too_large or self.output_key):
            return replace(self, output_key=_OTHER_NAME[key])
        if too_large:
            stated = [int(number) for number in re.findall(r"(?<![\w.-])\d{3,7}\b", complaint)]
            smaller = [number for number in stated if _SMALLEST_OUTPUT_CAP <= number < body[key]]
            smaller = [number - ("exclusive" in complaint) for number in smaller]
            return replace(self, most_output=max(smaller, default=min(_SAFE_OUTPUT_CAP, body[key] // 2)))
        return replace(self, refused=self.refused | {key})


def _has_instructions(body: Json) -> bool:
    """Whether the body is a plain question under a system message."""
    shape = [(message.get("role"), type(message.get("content"))) for message in body.get("messages", ())]
    return shape == [("system", str), ("user", str)]
