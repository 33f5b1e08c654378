import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import Any

import anthropic
import ollama
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.responses import ResponseErrorEvent, ResponseFailedEvent

from makeroom._base.errors import ContextOverflowError
from makeroom._overflow import classify as classifying
from makeroom._overflow import error_text, signatures
from makeroom._overflow.classify import Overflow, classify, classify_with_allowance, register_signature

TOO_LONG = "prompt is too long: 9000 tokens > 8192 maximum"
OVER = Overflow("context", 8192, 9000)


@pytest.fixture(autouse=True)
def no_registered_signatures(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(classifying, "_registered", {})


def body(message: str, **fields: object) -> dict[str, Any]:
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("request_too_large", "payload_bytes"),
        ("context length exceeded", "context"),
        ("input exceeds the maximum number of tokens", "context"),
        ("input token count exceeds the maximum number of input tokens", "context"),
        ("input is too long for the model", "context"),
        ("ollama error: context length exceeded", "context"),
    ],
)
def test_common_wordings_in_any_case(text: str, kind: signatures.Kind, case: Callable[[str], str]) -> None:
    assert classify(case(text)) == Overflow(kind)


@pytest.mark.parametrize(
    "message",
    [
        TOO_LONG,
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "maximum context length is 8192. However, you requested 9500 tokens (9000 in the messages, 500 in the output)",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        "Unable to submit request because the input token count is 9000 but model only supports up to 8192.",
        "Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8192 maximum context length",
        "400 Bad Request: Too many input tokens. Max input tokens: 8192, request input token count: 9000",
        "400 Input length 9000 exceeds the maximum length 8192. Request id: 0217465833624773dc5d",
        "Model 'llama-2-70b': the number of input tokens 9000 cannot exceed the total tokens limit 8192",
        "Input validation error: `inputs` must have less than 8192 tokens. Given: 9000",
        "Messages have 9000 tokens, which exceeds the max limit of 8192 tokens.",
        "Prompt has 9,000 tokens, but the configured context size is 8,192 tokens",
        "The sum of prompt length (9000.0), query length (0) should not exceed max_num_tokens (8192)",
        "length of prompt_tokens (9000) must be less than max_seq_len (8192)",
        "Your request exceeded model token limit: 8192 (requested: 9000)",
        "Trying to keep the first 9000 tokens when context overflows. It is loaded with context length of only 8192",
        "Context length 9000 is greater than max_seq_len 8192",
        "input_ids size (9000) + current sequence length (0) exceeds max length (8192)",
        "Token sequence length exceeds limit (9000 > 8192)",
        "输入长度9000超过模型最大长度8192",
        "Prompt is too long for this model: about 9000 tokens against a budget of 8192",
        "Request requires approximately 9000 tokens, but the largest known context limit in this combo is 8192 tokens.",
        "VLM pipeline on NPU may only process input embeddings up to 8192 tokens. 9000 is passed.",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192. "
        "For image inputs, the number of image tokens depends on the number of images.",
        "Input of 9000 tokens exceeds the limit of 8192. Restart with a higher --gpu-memory-utilization",
    ],
)
def test_reads_the_window_and_the_input_size(message: str) -> None:
    assert classify(body(message), status=400) == OVER


@pytest.mark.parametrize(
    ("message", "limit", "used"),
    [
        ("Model context window is 128k tokens, you requested 256k tokens", 128_000, 256_000),
        ("Input exceeds the context window of 1.5M tokens", 1_500_000, None),
        ("Request body too large for gpt-4-32k model. Max size: 8000 tokens.", 8000, None),
        ("Range of input length should be [1, 30720]", 30720, None),
        ("prompt too long; exceeded max context length by 1475 tokens", None, None),
        ("invalid params, context window exceeds limit (2013)", None, None),
        ("max_tokens must be at least 1, got -186.", None, None),
        ("The number of input and maximum output tokens (9000) exceeded this model context window (8192)", 8192, None),
        ("Invalid 'messages': array too long. Expected an array with maximum length 2048", None, None),
        ("Your request resulted in more tokens than this model's maximum context length allows.", None, None),
        ("'$.messages' is too long. Maximum length is 2048, but got 4970 items.", None, None),
        ("exceed session max length. Please end the session.", None, None),
        ("Codex ran out of room in the model's context window.", None, None),
        ("The request content exceeds the internal limit of the large model", None, None),
        ("Prompt 超长", None, None),
        ("请压缩上下文后重试", None, None),
        ("入力がコンテキストの上限を超えています", None, None),
        ("입력 토큰이 한도를 초과했습니다", None, None),
        ("El prompt excede el límite de contexto", None, None),
    ],
)
def test_takes_only_the_numbers_that_are_sizes(message: str, limit: int | None, used: int | None) -> None:
    assert classify(message) == Overflow("context", limit, used)


@pytest.mark.parametrize(
    "message",
    [
        "input length and `max_tokens` exceed context limit: 6000 + 4000 > 8192, decrease input length",
        "maximum context length is 8192 tokens. However, you requested about 10000 tokens "
        "(5000 of text input, 1000 of tool input, 4000 in the output).",
        "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 6000 `inputs` tokens and 4000 `max_new_tokens`",
        "'max_tokens' is too large: 4000. This model's maximum context length is 8192 tokens "
        "and your request has 6000 input tokens (4000 > 8192 - 6000).",
        "prompt (6000) plus max_tokens (4000) is over the 8192-token context",
    ],
)
def test_input_that_fits_without_the_output(message: str) -> None:
    assert classify(body(message)) == Overflow("output_budget", 8192, 6000)


@pytest.mark.parametrize(
    "message",
    [
        "<html><title>413 Request Entity Too Large</title></html>",
        "Request payload size exceeds the limit: 20971520 bytes.",
        "The total text input size exceeds 8 MB",
        "Request too large (max 32MB). Accumulated images and attachments pushed the request over the limit.",
        "inlined media exceeds the 33554432 byte total limit",
        "请求过大",
        "Invalid 'input[31].output': string too long. Expected a string with maximum length 10485760",
        "Malformed input request: expected maxLength: 50000, actual: 52611",
        "grpc: received message larger than max (5000000 vs. 4194304)",
    ],
)
def test_a_byte_cap_is_not_a_window(message: str) -> None:
    assert classify(body(message)) == Overflow("payload_bytes")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000, Requested 48000.", "rate_limit_size"),
        ("Rate limit reached on tokens per min. Limit: 10000 / min. Requested: 15000", "rate_limit_size"),
        ("Rate limit reached on tokens per min (TPM): Limit 30000, Used 26713, Requested 7669.", None),
        ("Request too large for model `x` on output tokens per minute (OTPM): Limit 1000, Requested 4000", None),
    ],
)
def test_rate_limits_count_only_when_waiting_cannot_help(message: str, expected: signatures.Kind | None) -> None:
    assert classify(body(message), status=429) == (Overflow(expected) if expected else None)


@pytest.mark.parametrize(
    "message",
    [
        "Too many tokens, please wait before trying again.",
        "Token limit (500,000 per day) exceeded. Used: 508,311 tokens.",
        "You have exceeded your token limit for today",
        "Prompt tokens limit exceeded: 230799 > 91442. To increase, visit the keys page",
        "Quota exceeded for metric: input_token_count, limit: 10000",
        "max_tokens is too large: 20000. This model supports at most 16384 completion tokens",
        "max_tokens (200000) exceeds the model's context length (131072)",
        "too many tokens: max tokens must be less than or equal to 4096 - received 8000.",
        "The maximum tokens you requested exceeds the model limit of 2048.",
        "Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64",
        "tools.0.description: tool description input is too long",
        "messages.0.content.1.image.source.base64: image exceeds 5 MB maximum: 7850880 bytes > 5242880 bytes",
        "At most 0 image(s) may be provided in one request.",
        "You have sent too many messages to the model. Please try again later.",
        "You have reached your limit of 50 messages",
        "Invalid 'tools': array too long. Expected an array with maximum length 128",
        "Invalid 'messages[3].tool_calls': array too long. Expected an array with maximum length 128",
        "A maximum of 4 blocks with cache_control may be provided. Found 5.",
        "At least one of the image dimensions exceed max allowed size: 8000 pixels",
        "[Errno 24] Too many open files",
        "You can generate at most 4 images at a time",
        "context deadline exceeded",
        "Model context window too small (minimum is 128k tokens)",
        "Prediction aborted due to token repeat limit reached",
        "Input should be greater than or equal to 1024",
        "Request Header Or Cookie Too Large",
        "输入内容可能包含不安全或敏感内容",
        "Prefill context too large for available memory",
        "Request aborted: process memory limit exceeded (usage 57.7 GB, ceiling 55.86 GB). Reduce context size.",
        "Context length 131072 exceeds available memory; reduce the context length",
        "Prompt processing took too long",
        "No tokens received for more than 60 seconds",
        "context length must be greater than 0",
        "Enqueued token limit reached for gpt-4o. Limit: 90,000 enqueued tokens.",
        "Model is overloaded: pending tokens exceed capacity",
        "Remaining budget only affords 20 output tokens. Please shorten your prompt.",
        "Generated tokens exceeded the maximum of 4096",
        "logit_bias cannot have more than 300 tokens",
        "File content (45923 tokens) exceeds maximum allowed tokens (25000).",
        "Image exceeds the maximum allowed total pixels. Maximum allowed: 36000000 pixels.",
        "达到单次输出的 token 上限，并非历史上下文超限",
        "今日token用量已超过限制",
        "분당 토큰 한도를 초과했습니다",
        "对话次数已达上限",
        "会话数量超过限制",
        "You have used all 1000000 tokens of your free allowance; usage exceeds limit",
        "n: at most 4 images can be generated",
        "Context caching is only supported for 32K context or more",
        "Only one system message is allowed",
        "Max file size exceeded",
    ],
)
def test_lookalikes(message: str) -> None:
    assert classify(body(message)) is None


@pytest.mark.parametrize(
    ("message", "cap"),
    [
        ("Too much media: 0 document pages + 103 images > 100", 100),
        ("too many images and documents: 19 + 5 > 20", 20),
        ("messages: too many images: image_count > 20", 20),
        ("At most 5 image(s) may be provided in one request.", 5),
        ("request contains 52 images, exceeding the maximum of 50 allowed per request", 50),
        ("Too many images in request. Max is 10.", 10),
        ("too many images; at most 16 are allowed", 16),
        ("Too many images in request: 11 images provided, but the model supports a maximum of 10 images.", 10),
        ("500 too many images in the message, max allowed is 16", 16),
        ("Exceeded limit on max data-uri per request: 250", 250),
        ("Exceeded maximum number of images (50) allowed in the request.", 50),
        ("Image count 5 exceeds limit 4 per request.", 4),
        ("Total number of images exceeds the maximum allowed of 8.", 8),
        ("You can't include more than 5 documents in a request.", 5),
        ("请求中的图像过多: 提供了 11 个图像，但模型最多支持 10 个图像。", 10),
        ("At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels", 20),
        ("Prompt too long; exceeded max image count", None),
        ("Unable to submit request because it has 17 images but the model only supports up to 16.", 16),
        ("Request contains 31 images, but the limit is 30", 30),
        ("Only one image per request is allowed.", 1),
        ("This model only supports a single image", 1),
        ("Max images per request: 8, got 9", 8),
        ("单次请求最多支持5张图片", 5),
        ("Image limit exceeded", None),
        ("Multiple images are not supported by this model", None),
    ],
)
def test_a_cap_on_attachments(message: str, cap: int | None) -> None:
    overflow = classify(body(message), status=400)
    assert overflow == Overflow("media_count")
    assert overflow.cap == cap


@pytest.mark.parametrize(
    ("message", "cap"),
    [
        ("Invalid 'input': array too long. Expected an array with maximum length 200, but got length 213", 200),
        ("'$.messages' is too long. Maximum length is 2048, but got 4970 items.", 2048),
        ("messages may contain at most 256 entries", 256),
        ("[Manifest M301] `messages` array exceeds maximum length of 1000.", 1000),
        ("messages: List should have at most 1000 items after validation, not 1003", 1000),
        ("Too many messages in the request", None),
        ("Conversation too long: 205 turns, maximum is 200 turns", 200),
        ("Chat history exceeds the 800-message limit; compact the conversation and retry.", 800),
        ("Request has 300 messages, but the limit is 256", 256),
        ("'messages' : maximum number of items is 1024", 1024),
        ("消息条数超过限制，最多100条", 100),
    ],
)
def test_a_cap_on_messages_is_no_window(message: str, cap: int | None) -> None:
    public, detailed = classify(body(message)), classify_with_allowance(body(message))
    assert (public, detailed) == (Overflow("context"), Overflow("item_count"))
    assert [overflow.cap for overflow in (public, detailed) if overflow] == [cap, cap]


@pytest.mark.parametrize(
    "message",
    [
        "Context window exhausted",
        "This conversation has reached its maximum length.",
        "The request is too long for the model to process.",
        "上下文窗口已满，请新建会话",
        "会话过长，请清理历史消息后重试",
        "Die Eingabe ist zu lang für dieses Modell.",
    ],
)
def test_a_full_window_without_figures(message: str) -> None:
    assert classify(body(message), status=400) == Overflow("context")


def test_a_stated_window_holds_under_an_account_status() -> None:
    assert classify(body("glm is limited to 128K context on your plan"), status=403) == Overflow("context", 128_000)
    assert classify(body("This key only allows a context of 32K tokens"), status=401) == Overflow("context", 32_000)
    assert classify(body("k3-256k supports only 256K context."), status=401) == Overflow("context", 256_000)
    assert classify(body("This key supports only the small models."), status=401) is None


@pytest.mark.parametrize("stop", ["model_context_window_exceeded", "model_length"])
def test_the_window_as_a_stop_reason_counts_only_without_content(stop: str) -> None:
    assert classify({"error": {"stop_reason": stop}}) == Overflow("context")
    assert classify({"choices": [{"finish_reason": stop, "message": {"content": ""}}]}) == Overflow("context")
    assert classify({"choices": [{"finish_reason": stop, "message": {"content": "Half a"}}]}) is None
    assert classify({"stop_reason": stop, "content": [{"type": "text", "text": "Half a"}]}) is None


def test_status_decides_only_when_the_wording_does_not() -> None:
    assert classify("", status=413) == Overflow("payload_bytes")
    assert classify({"code": 413, "msg": "refused"}) == Overflow("payload_bytes")
    assert classify("Prompt is too long", status=413) == Overflow("context")
    assert classify("batch size 64 > maximum allowed batch size 32", status=413) is None
    assert classify("Too many tokens", status=400) == Overflow("context")
    assert classify("Too many tokens", status=429) is None
    assert classify(body("Too many tokens", code=429), status=200) is None
    assert classify(f"{TOO_LONG}. The fallback failed too: rate limit exceeded", status=429) == OVER


@pytest.mark.parametrize(
    "error",
    [
        json.dumps(body(TOO_LONG)).encode(),
        b"\xff" + TOO_LONG.encode(),
        [body(TOO_LONG)],
        {"detail": [{"msg": TOO_LONG}]},
        body("Provider returned error", metadata={"raw": json.dumps(body(TOO_LONG)).replace(">", "\\u003e")}),
        body("The context size is exceeded", n_prompt_tokens=9000, n_ctx=8192),
        RuntimeError(f"Error code: 400 - {body(TOO_LONG)}"),
        RuntimeError("a line of a traceback\n" * 50_000 + TOO_LONG),
        ollama.ResponseError(json.dumps(body(TOO_LONG)), 400),
        ResponseErrorEvent.model_construct(type="error", message=TOO_LONG),
        ResponseErrorEvent.construct(type="error", error={"message": TOO_LONG}),
        ResponseFailedEvent.construct(response={"object": "response", "error": {"message": TOO_LONG}}),
    ],
    ids=lambda error: type(error).__name__,
)
def test_any_shape_of_error(error: object) -> None:
    assert classify(error) == OVER


ECHO = [{"type": "missing", "msg": "Field required", "input": {"role": "user", "message": f"it's }} {TOO_LONG}"}}]
FAILED = {"object": "response", "error": {"message": "Server error"}, "metadata": {"error": TOO_LONG}}


@pytest.mark.parametrize(
    "error",
    [
        {"detail": ECHO},
        body(json.dumps(ECHO)),
        body(f"1 validation error: {ECHO}"),
        body(json.dumps(json.dumps(ECHO))),
        body(f"Input should be a valid list [type=list_type, input_value='{TOO_LONG}', input_type=str]"),
        body(f"Invalid value: '{TOO_LONG}'. Supported values are: 'user'"),
        body(f"Input should be a valid list [input_value='{json.dumps(body(TOO_LONG))}']"),
        body(f"'{TOO_LONG}' is not of type 'array' - 'messages'"),
        body(f"Failed to parse input at pos 0: {TOO_LONG}"),
        body(f"Invalid value at 'contents[0].parts' (Part), \"{TOO_LONG}\""),
        body(f"Invalid role '{TOO_LONG}' in message 3"),
        body(f'Flagged by a guardrail. Text: "{TOO_LONG}"'),
        body("Unknown parameter: 'context_length_exceeded'."),
        body("model 'context-length-exceeded' not found"),
        body("Failed to call a function", failed_generation=TOO_LONG),
        {"type": "response.failed", "response": FAILED | {"instructions": TOO_LONG}},
        ResponseFailedEvent.construct(response=FAILED | {"instructions": TOO_LONG}),
        {"choices": [{"message": {"role": "assistant", "content": TOO_LONG}}]},
    ],
)
def test_echoed_request_text_does_not_match(error: object) -> None:
    assert classify(error) is None


def test_echoed_request_text_does_not_hide_an_overflow() -> None:
    assert classify(str({"input": "my quota, per minute", "msg": "Prompt too long"})) == Overflow("context")
    assert classify(f"Upstream failed. Response text: '{TOO_LONG}'") == OVER


def own_error(model: str) -> ContextOverflowError:
    return ContextOverflowError(
        f"The input exceeds the context window of {model}: Ollama has loaded it with 1,024 tokens, "
        "and would drop messages silently."
    )


@pytest.mark.parametrize(
    "model",
    [
        "smol",
        "llama3.2:1b",
        "phi3:128k",
        "4096",
        "hf.co/a/B-GGUF:Q4_K_M",
        "max_tokens",
        "rate-limit",
        "free memory",
        "",
    ],
)
def test_our_own_error_whatever_the_model_is_called(model: str) -> None:
    assert classify(own_error(model)) == classify(str(own_error(model))) == Overflow("context", 1024)


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=200))
def test_our_own_error_with_any_text_as_the_name(model: str) -> None:
    assert classify(own_error(model)) == Overflow("context", 1024)


@contextmanager
def serving(status: int, payload: object) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(payload).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"


def call_openai(url: str) -> None:
    with openai.OpenAI(base_url=url, api_key="test", max_retries=0) as client:
        client.chat.completions.create(model="m", messages=[])


def call_anthropic(url: str) -> None:
    with anthropic.Anthropic(base_url=url, api_key="test", max_retries=0) as client:
        client.messages.create(model="m", messages=[], max_tokens=1)


def call_ollama(url: str) -> None:
    ollama.Client(host=url).chat(model="m", messages=[])


@pytest.mark.parametrize("call", [call_openai, call_anthropic, call_ollama])
@pytest.mark.parametrize(
    ("status", "payload", "expected"),
    [
        (400, body(TOO_LONG), OVER),
        (500, {"error": TOO_LONG}, OVER),
        (413, {"error": "refused"}, Overflow("payload_bytes")),
        (429, body("Too many tokens"), None),
        (422, {"detail": ECHO}, None),
    ],
)
def test_sdk_exceptions(call: Callable[[str], None], status: int, payload: object, expected: Overflow | None) -> None:
    errors = (openai.APIStatusError, anthropic.APIStatusError, ollama.ResponseError)
    with serving(status, payload) as url, pytest.raises(errors) as raised:
        call(url)
    assert classify(raised.value) == expected


class UnreadableError(Exception):
    def __str__(self) -> str:
        raise RuntimeError


def test_broken_huge_and_deep_errors() -> None:
    cycle: list[object] = []
    cycle += [cycle, cycle]
    deep: object = "bottom"
    for _ in range(5000):
        deep = {"error": deep}
    texts = ["9" * 10**6, '{"error":' * 10**5, "{'input': '" * 10**5, "input tokens 1 " * 10**5, " " * 10**6]
    for error in (None, 7, object(), UnreadableError(), cycle, deep, {1: 2}, {"n_ctx": 10**5000}, *texts):
        assert classify(error) is None
    assert classify(f"prompt is too long: {'9' * 5000} tokens") == Overflow("context")


@pytest.mark.parametrize("unit", ["input ", "image total size 1 mb ", "max_tokens context length ", "model '", "输出"])
def test_a_megabyte_of_near_matches_is_cut_before_any_signature_reads_it(unit: str) -> None:
    assert len(error_text.text_of(unit * (10**6 // len(unit)))) < 5_000


WORDS = st.sampled_from([*TOO_LONG.split(), "exceeds", "max_tokens", "1.5k", "1.000m", "+", "(", "0", '{"input":', "'"])


@settings(derandomize=True, deadline=None)
@given(st.lists(WORDS | st.text(max_size=3)).map(" ".join))
def test_no_text_needs_the_safety_net(text: str) -> None:
    found = classifying._by_table(error_text.normalise(error_text.text_of(text)), None)
    assert found is None or all(size is None or size > 0 for size in (found.limit, found.used))


def test_import_compiles_no_signature() -> None:
    code = "import makeroom._overflow.classify as c; assert c.compiled.cache_info().currsize == 0"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_registered_signature_reads_its_groups() -> None:
    register_signature(r"E_FULL (?P<used>[\d,]+) of (?P<limit>\w+)?")
    assert classify(body("e_full 9,000 of 8k")) == Overflow("context", 8000, 9000)
    assert classify(body("e_full 9000 of many")) == Overflow("context", None, 9000)
    assert classify({"input": "e_full 9000 of 8k"}) is None


def test_compiled_signature_keeps_its_flags() -> None:
    register_signature(re.compile("E_FULL"), kind="payload_bytes")
    assert classify("E_FULL") == Overflow("payload_bytes")
    assert classify("e_full") is None


def test_registered_signature_wins() -> None:
    register_signature("quota of this chat")
    register_signature("prompt is too long", kind="payload_bytes")
    assert classify("Quota of this chat is used up", status=429) == Overflow("context")
    assert classify(TOO_LONG) == Overflow("payload_bytes")


def test_registering_is_idempotent_across_threads() -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(register_signature, [f"full-{n % 50}$" for n in range(400)]))
    assert len(classifying._registered) == 50


@pytest.mark.parametrize(
    ("pattern", "kind", "complaint"),
    [
        ("(", "context", "not a valid regular expression"),
        ("x", "overflow", "kind must be one of"),
        ("x*", "context", "every error"),
        (re.compile(b"x"), "context", "must be a str"),
        (None, "context", "must be a str"),
    ],
)
def test_bad_signatures_are_refused(pattern: Any, kind: Any, complaint: str) -> None:
    with pytest.raises(ValueError, match=complaint):
        register_signature(pattern, kind=kind)
