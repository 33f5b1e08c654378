"""How each provider words the refusal of a request that is too large."""

from __future__ import annotations

from ._replies import Failure
from ._requests import Request, on_bedrock

_CODE = "context_length_exceeded"


def too_many_tokens(request: Request, window: int, *, numbers: bool) -> Failure:
    if request.format == "ollama":
        return Failure(400, "the input length exceeds the context length")
    if request.format == "gemini":
        used, limit = (f" ({request.tokens})", f" ({window})") if numbers else ("", "")
        return Failure(400, f"The input token count{used} exceeds the maximum number of tokens allowed{limit}.")
    if request.format == "anthropic":
        vague = "Input is too long for requested model." if on_bedrock(request) else "prompt is too long"
        return Failure(400, f"prompt is too long: {request.tokens} tokens > {window} maximum" if numbers else vague)
    message = (
        f"This model's maximum context length is {window} tokens. However, your messages resulted in "
        f"{request.tokens} tokens. Please reduce the length of the messages."
    )
    vague = "Your input exceeds the context window of this model. Please adjust your input and try again."
    return Failure(400, message if numbers else vague, code=_CODE)


def no_room_for_output(request: Request, window: int, *, numbers: bool) -> Failure:
    used, output = request.tokens, request.max_output
    if request.format == "anthropic":
        figures = f": {used} + {output} > {window}" if numbers else ""
        advice = "decrease input length or `max_tokens` and try again"
        return Failure(400, f"input length and `max_tokens` exceed context limit{figures}, {advice}")
    figures = (
        f"This model's maximum context length is {window} tokens. However, you requested {used + output} tokens "
        f"({used} in the messages, {output} in the completion). "
    )
    advice = "Please reduce the length of the messages or completion."
    return Failure(400, figures + advice if numbers else advice, code=_CODE)


def too_many_bytes() -> Failure:
    return Failure(413, "Request exceeds the maximum size", code="request_too_large")


def over_allowance(request: Request, allowance: int) -> Failure:
    message = (
        f"Request too large for {request.model} in organization org-simulated on tokens per min (TPM): "
        f"Limit {allowance}, Requested {request.tokens}. "
        "The input or output tokens must be reduced in order to run successfully."
    )
    return Failure(429, message, code="rate_limit_exceeded")


def too_many_images(request: Request, images: int, cap: int) -> Failure:
    if request.format == "anthropic":
        return Failure(400, f"Too much media: 0 document pages + {images} images > {cap}")
    return Failure(400, f"At most {cap} image(s) may be provided in one request.")


def too_many_items(request: Request, cap: int) -> Failure:
    message = (
        f"Invalid '{'input' if request.format == 'responses' else 'messages'}': array too long. Expected an array with "
        f"maximum length {cap}, but got an array with length {len(request.messages)} instead."
    )
    return Failure(400, message, code="array_above_max_length")
