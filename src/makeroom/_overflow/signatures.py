"""How providers word an oversized request, and the errors that only look like one.

Patterns are written against `normalise`d text. In a pattern, `~` stands for a few words of the same sentence.
Every gap is bounded or anchored to the start of a line, which keeps matching linear.
"""

import re
from functools import cache
from typing import Literal, NamedTuple

Kind = Literal["context", "output_budget", "payload_bytes", "rate_limit_size", "media_count", "item_count"]


class Signature(NamedTuple):
    provider: str
    """Who words it this way. Most patterns are wider than that, because providers reword."""
    kind: Kind | None
    """None marks a look-alike. Whether "context" is really "output_budget" is settled later, by the numbers."""
    pattern: str
    """A group named `limit` is the window, and then no other number in the text is read."""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use: most processes never see an error, and none should pay for this table at import."""
    # ASCII, so that a word or number ends where Chinese text begins.
    return re.compile(pattern.replace("~", r"(?:(?!\. )[^\n。]){0,90}?"), re.ASCII | re.MULTILINE)


def _context(provider: str, *wordings: str) -> Signature:
    return Signature(provider, "context", "|".join(wordings))


def _bytes(provider: str, *wordings: str) -> Signature:
    return Signature(provider, "payload_bytes", "|".join(wordings))


def _media(provider: str, *wordings: str) -> Signature:
    return Signature(provider, "media_count", "|".join(wordings))


def _items(provider: str, *wordings: str) -> Signature:
    return Signature(provider, "item_count", "|".join(wordings))


def _lookalike(provider: str, *wordings: str) -> Signature:
    return Signature(provider, None, "|".join(wordings))


OVER = (
    r"(?:exceed(?:s|ed|ing)?|surpass(?:es|ed)?|(?:longer|larger|greater|more|bigger|higher)(?: tokens)? than"
    r"|beyond|above|\bover (?:the|this|its|max|limit)|too (?:long|large|big) for|(?:not|doesnt|wont) fit)\b"
    # "More than one" and "more than 60 seconds" are not about a size.
    r"(?! (?:one|zero|0)\b| \d{1,9} ?(?:m?s|secs?|seconds|minutes)\b)"
)
_CONTEXT_SIZE = r"context[ -](?:length|window|size|limit|capacity)"
WINDOW = (
    rf"(?:{_CONTEXT_SIZE}|(?:max(?:imum)?|models?|available|token) context|context (?:of|tokens)|\bn(?:um)? ctx"
    r"|max(?:imum)? (?:allowed |supported )?(?:model|seq|sequence|input|prompt|position|total|message|num)"
    r" (?:len|length|tokens?|embeddings)|(?:(?:model|session) max(?:imum)?|session|req total) len(?:gth)?)\b"
)
INPUT = r"\b(?:prompts?|inputs?|messages?|conversation|history|context)\b"
_OUTPUT = r"(?:max_tokens|\b(?:output|completion|prediction|generation|response|new tokens|max(?:imum)? tokens)\b)"
_REPLY = r"(?:output|completion|response|generation|generated|reasoning|thinking)"
INPUT_AND_OUTPUT = (
    rf"{INPUT}[^\n.]{{0,40}}(?:\+|\band\b|\bplus\b)[^\n.]{{0,30}}{_OUTPUT}"
    rf"|{_OUTPUT}[^\n.]{{0,20}}(?:\+|\bplus\b)[^\n.]{{0,30}}{INPUT}"
)
_TOO_BIG = r"too (?:long|large|big|lengthy)\b"
_EXCESS = rf"(?:{OVER}|{_TOO_BIG})"
_AT_MOST = r"(?:must|should) (?:be|have|contain) (?:(?:less|fewer|smaller|shorter|no more) than|at most|<)"
_TOKENS = (
    r"(?:\btokens\b|\btoken (?:count|len|length|limit|num|number|quantity|size|sequence)\b"
    r"|(?:\d|input|prompt|context|total) token\b)"
)
_ACCOUNT = r"\b(?:today|plan|tier|trial|account|subscription)\b"
_BYTES = r"(?:\b|(?<=\d))(?:bytes?|[kmg]i?b|megabytes?|char(?:acter)?s?)\b"
_PERIOD = r"(?:\bper[ -](?:min|minute|hour|day|week|month|second)\b|\b[io]?[tr]p[mdh]\b|/ ?min\b)"
_HISTORY_FIELD = r"(?:messages?|input|prompt)(?:\[\d+\])?(?:\.(?:content|output|text|arguments)(?:\[\d+\])?){0,3}"
_OTHER_FIELD = r"\b(?:name|description|id|schema|enum|stop|metadata|cache key|column|grammar|batch size)\b"
_MEMORY = r"\b(?:memory|v?ram)\b"
_MEDIA = r"\b(?:images?|files?|pdfs?|audio|videos?|documents?|media|pixels)\b"
_ONE_ATTACHMENT = r"(?:image|file|pdf|audio|video)(?: content| size)?"
_COUNTABLE = r"(?:images?|media|tools|functions|files|documents|pages|blocks)\b"
_ATTACHMENTS = (
    r"(?:(?:input|inline|attached) )?(?:image|media|document|pdf|video|audio|attachment|file|data[ -]ur[il])s?\b"
    r"(?! (?:size|tokens?|bytes|pixels|dimensions?|frames|ids?|search|descriptors?|handles?)\b)"
)
_HISTORY = r"\b(?:messages|input|contents|conversation|history)"
_ITEMS = r"(?:items?|entries|elements|messages?|turns?)\b"
_ONLY = r"\b(?:(?:support|allow|accept)s? only|only (?:support|allow|accept)s?|limited to)\b"
_UP_TO = rf"(?:\b(?:at most|up to|more than|max(?:imum)?(?: of)?|limit of)|{_ONLY})"
_OVER_CAP = rf"(?:{OVER}|{_AT_MOST}|> ?\d|{_ONLY}|\b(?:limit|max|maximum)(?: allowed)?(?: is|:) \d)"
_STATED_WINDOW = r"(?<![\w.-])(?P<limit>\d+[km]?)\b"
_NAMES_NO_SIZE = rf"^(?!.*(?:{_TOKENS}|{_BYTES}|{WINDOW})).*?"
_SHORTEN = r"(?:reduce|shorten|please (?:compact|compress|trim))"
_MODEL_LIMIT = r"\bmodels?\b~(?:limit|max|capacity)|(?:limit|capacity) (?:of|for)~\bmodel\b"
_CHINESE_INPUT = r"(?:上下文|输入|輸入|提示词|[对對会會][话話]|消息|内容|文本|prompt|token)[^\n。]{0,25}"
_CHINESE_OVER = r"超[过過出][^\n。]{0,25}"

# The allowance and the size of this one request, for wordings that do not say outright that waiting is useless.
TOKEN_RATE = r"(?<!output )tokens per min[^\n]{0,30}limit:? (\d{1,10})\b[^\n]{0,30}requested:? (\d{1,10})\b"

# Statuses under which any wording that is not certain is about the account, not the request.
ACCOUNT_STATUSES = frozenset({401, 402, 429})

# These say so much that they hold whatever status a gateway put on them, and whatever else it appended.
CERTAIN = (
    # First, because the model's name in the middle of it can hold any word or number.
    _context("makeroom", r"input exceeds the context window of(?s:.{0,600})ollama has loaded it with (?P<limit>\d+)"),
    # These quote the request or the model's output with nothing to mark where the quotation ends.
    _lookalike("OpenAI (JSON Schema)", "is not (?:of type|valid under|one of)"),
    _lookalike("llama.cpp", "failed to parse (?:input at pos|tool call)"),
    _lookalike("Gemini", "invalid json payload", r"invalid value at (?:contents|system|tools)"),
    _lookalike("Groq", r"request too large~output tokens per"),
    Signature("OpenAI, Groq", "rate_limit_size", rf"request (?:is )?too large for.{{0,200}}{_PERIOD}"),
    _lookalike("vLLM", r"max_tokens[ =:(\d)]{0,14}cannot be greater than max model len"),
    _lookalike("Ollama", r"requested context (?:size|length)"),
    _lookalike("oMLX", rf"{OVER} (?:[a-z]+ ){{0,3}}{_MEMORY}"),
    _context("OpenAI, DeepSeek, vLLM, xAI", r"maximum (?:context|prompt) length~is \d+~(?:\. )?(?:however|but)"),
    _context("OpenAI, Groq, Z.ai, LiteLLM", r"context (?:length|window) exceeded"),
    _context("Anthropic", r"prompt is too long: \d+ tokens"),
    _context("Gemini, Vertex", r"input token count~(?:exceeds the maximum number of|model only supports)"),
    _context("Kimi", rf"{_ONLY}~{_STATED_WINDOW}(?: tokens?)?(?: of)? context"),
    _context("gateways", rf"{_ONLY}~\bcontext(?: length| window| size)? (?:of|up to) {_STATED_WINDOW}"),
    _context("llama.cpp, Together", rf"^(?!.*max_tokens).*?(?:{INPUT}|request|tokens)~{OVER}~{_CONTEXT_SIZE}"),
)

_NOT_ABOUT_SIZE = (
    _lookalike("OpenAI, Azure, Anthropic, Cerebras", r"rate[ -]?limit", "too many requests", _PERIOD),
    _lookalike("Bedrock", "throttl", "please wait", r"(?:retry|try again) (?:in|after) \d", "concurren(?:t|cy)"),
    _lookalike("Anthropic", r"\b(?:daily|hourly|weekly|monthly)\b", "this minute", "(?:usage|per-model) limit"),
    _lookalike("Anthropic, OpenAI", "overloaded", r"\b(?:busy|in[ -]flight|in (?:the )?queue|(?:en)?queued)\b"),
    _lookalike("OpenAI, Gemini", "quota", "billing", r"\b(?:credits?|balance|payment)\b", "spend(?:ing)? limit"),
    _lookalike(
        "free gateways", rf"token limit~{_ACCOUNT}", rf"{_ACCOUNT}~token limit", "you(?: ha)?ve used (?:all|up)"
    ),
    _lookalike("OpenRouter", r"\bonly affords?\b", "cost limit", "to increase, visit"),
    _lookalike("LiteLLM", "budget (?:has been )?exceeded", "exceeded budget"),
    _lookalike("SDKs and gateways", r"(?:^|(?:code|status|http)[: ]{1,2})(?:401|402|429)\b"),
    _lookalike("Zhipu, DashScope, Qianfan", "限流|限速|频率|速率|并发|余额|额度|配额|欠费|每分钟|每日|每天"),
    _lookalike("Spark, Qianfan", "流控|用量|次数|会话数|今日|当日|过期|超时"),
    _lookalike("any, in Japanese or Korean", "レート制限|利用上限|クォータ|分あたり|분당|사용량|할당량"),
    _lookalike("Ollama, gRPC", "deadline exceeded", "context cancell?ed", "timed out", r"\btimeout\b(?![:=] ?\d)"),
    _lookalike("gateways", r"\b(?:took|takes?|taking|wait(?:ed|ing)) too long"),
    _lookalike("Ollama, vLLM", "failed to allocate", "user-specified max"),
    _lookalike(
        "Ollama, vLLM, oMLX, LM Studio",
        rf"\b(?:out of|insufficient|not enough|available|free|requires? more) (?:[a-z]+ )?{_MEMORY}",
        rf"{_MEMORY} (?:limit|guard|ceiling|pressure|exceeded|exhausted|allocation)",
    ),
    _lookalike("vLLM", "can be stored in kv cache"),
    _lookalike("gateways", r"\b(?:access|auth|bearer|api|refresh|jwt) token\b", "token (?:has |is )?expired"),
    _lookalike("nginx", rf"\b(?:uri|url|headers?|cookie)\b[^\n.:]{{0,25}}{_TOO_BIG}"),
)

_INPUT_WITH_OUTPUT = (
    _context("Anthropic, TGI, Cohere", rf"(?:{INPUT_AND_OUTPUT})~(?:{_EXCESS}|{_AT_MOST})"),
    _context("vLLM", rf"^(?=.*{WINDOW})(?=.*max_tokens).*(?:\d (?:input|prompt)|(?:input|prompt)[^\n.,]{{0,20}}\d)"),
    # The server derives the allowance from what the input leaves free.
    _context("vLLM", r"max_tokens must be at least 1, got -\d"),
)

_OUTPUT_CAPS = (
    _lookalike("OpenAI, Anthropic, Groq", rf"max_tokens~(?:{_EXCESS}|too high|(?:must|should) (?:be|not)|>|超|范围)"),
    _lookalike("Bedrock", "maximum tokens you requested"),
    _lookalike("Vertex", rf"\b{_REPLY} (?:tokens?|length|size|limit)~{_EXCESS}"),
    _lookalike("Anthropic", rf"(?:{OVER}|reached)~\b(?:output|completion) (?:tokens?|length|limit)"),
    _lookalike("OpenAI", r"\b(?:output|completion) (?:tokens? )?limit~reached", "length limit was reached"),
    _lookalike("Anthropic, Gemini", "budget tokens", "thinking budget"),
    _lookalike(
        "any, in Chinese", r"^(?:(?!输入|上下文).)*?(?:输出|生成)(?:(?!输入)[^\n。]){0,15}(?:超[过過出限]|上限)"
    ),
)

_COUNT_CAPS = (
    _lookalike("vLLM, for a model that reads text only", rf"at most 0 {_ATTACHMENTS}"),
    _lookalike("ChatGPT", r"too many (?:messages|images|files).{0,80}(?:later|wait|slow down)"),
    _lookalike(
        "image models",
        rf"\b(?:generat(?:e|ed|ing)|creat(?:e|ed|ing))(?: \w+){{0,4}} {_ATTACHMENTS}"
        rf"(?!.*{_TOKENS})(?=.*\bn\b| (?:per|at a time|at once))",
        rf"{_ATTACHMENTS} (?:can|may) be (?:generat|creat)ed",
    ),
    _media("Anthropic, Azure, Groq", rf"{_NAMES_NO_SIZE}too (?:many|much) {_ATTACHMENTS}", "many-image request"),
    _media(
        "vLLM, Bedrock, Mistral, SGLang, Vertex",
        rf"{_NAMES_NO_SIZE}(?:(?:{_UP_TO}|\bonly) (?:\d+|one|a single) {_ATTACHMENTS}"
        rf"|(?:(?:number of|\b\d+) {_ATTACHMENTS}|{_ATTACHMENTS} count)~{_OVER_CAP}"
        rf"|{OVER}~(?:(?:number of|limit o[fn](?: max)?) {_ATTACHMENTS}|{_ATTACHMENTS} count)"
        rf"|(?:\bmax(?:imum)? {_ATTACHMENTS}(?<=s)|{_ATTACHMENTS} limit) (?:exceeded|per (?:request|prompt))"
        rf"|\bmultiple {_ATTACHMENTS} (?:are |is )?not (?:supported|allowed))",
    ),
    _media(
        "any, in Chinese",
        "(?:图片|图像)(?:(?:数量?|张数)[^，,。]{0,8}(?:超|[过太]多)|[过太]多)",
        r"(?:最多|超[过出]|[仅只]支持)[^，,。]{0,8}\d ?[张个](?:图|文件)",
    ),
    _items("any, in Chinese", "(?:消息|对话)[条轮]?数量?[^，,。]{0,8}(?:超|[过太]多)", "历史消息[过太]多"),
    _items("OpenAI, gateways", rf"{_HISTORY}:? (?:array|list) (?:is )?{_EXCESS}"),
    _items(
        "Moonshot, Pydantic, gateways",
        rf"{_NAMES_NO_SIZE}(?:{_HISTORY}(?![.\[])[^\n.]{{0,40}}(?:{_UP_TO}|{OVER}(?: the)?) \d+[ -]{_ITEMS}"
        rf"|(?:{_HISTORY}(?![.\[])|\brequest)[^\n.]{{0,40}}(?:\b\d+|number of) {_ITEMS}~{_OVER_CAP}"
        rf"|{_HISTORY}(?![.\[])[^\n.]{{0,10}}{_UP_TO} number of {_ITEMS}"
        rf"|messages is too long.{{0,80}}\d {_ITEMS}|too many (?:messages|input items)"
        rf"|(?:number of (?:input )?(?:messages|input items)|messages? count)~(?:{OVER}|{_AT_MOST}))",
    ),
)

_FIELD_CAPS = (
    _bytes("OpenAI", rf"invalid {_HISTORY_FIELD}: string too long"),
    _lookalike("OpenAI", "(?:string|array) (?:too long|above max length)"),
    _bytes("Bedrock (Titan)", "malformed input request: (?:#/(?:prompt|input text): )?expected max length"),
    _lookalike("Bedrock, Anthropic, Gemini", rf"{_OTHER_FIELD}[^\n.:,]{{0,25}}(?:{_EXCESS}|\d >)"),
    _lookalike("OpenAI", rf"\b(?:logit bias|logprobs)\b~{_EXCESS}"),
    # A cap on all attachments together is met by shedding old ones, which a cap on each one is not.
    _bytes("gateways", rf"^(?=.*{_BYTES})(?=.*\b(?:total (?:size|limit)|combined)\b)(?!.*pixels).*?{_MEDIA}~{OVER}"),
    _lookalike("Claude Code", rf"(?:^|: )(?:the |input )*+{_ONE_ATTACHMENT}(?: \(\d+ tokens\))?(?: is)? {_EXCESS}"),
    # Only where the attachment is what is too large: advice after the complaint can mention images too.
    _lookalike("Anthropic, Bedrock, vLLM", rf"^(?!.*{_TOKENS})(?:(?!{_EXCESS}).)*?{_MEDIA}~{_EXCESS}"),
    _lookalike(
        "Anthropic, Groq, Gemini",
        rf"^(?:(?!{WINDOW}).)*?(?:too (?:many|much)|number of|maximum of \d+) (?:input )?{_COUNTABLE}",
    ),
    _lookalike("Z.ai", rf"{OVER} (?:the |max |maximum |allowed |\d+ ){{0,4}}{_COUNTABLE}"),
    _lookalike("Zhipu", "(?:图片|图像|文件)[^，,。]{0,8}(?:超|[过太][大多长])"),
)

_BYTE_CAPS = (
    _bytes("Anthropic", "too many total text bytes"),
    _bytes(
        "Gemini, OpenRouter",
        rf"^(?!.*{_TOKENS})(?=.*{_BYTES}).*?(?:\b(?:request|payload|body|content|text)\b|{INPUT})~{_EXCESS}",
    ),
    _bytes("DashScope", "max bytes to request", "string value length~exceeds"),
    _bytes("Qianfan", "max input characters", r"请求体[^\n。]{0,10}(?:[过太]大|超)", "请求[过太]大"),
    _bytes("Moonshot", r"total message size \d+ exceeds limit"),
    _bytes("Bedrock", "value at body failed~must have length less than"),
    _bytes("gRPC", "message larger than max"),
)

_CONTEXT = (
    _context("Mistral, TensorRT-LLM, TabbyAPI, Volcengine", rf"(?:{OVER}|reached|overflow(?:s|ed)?\b)~{WINDOW}"),
    _context("MiniMax, llama.cpp", rf"{WINDOW}~(?:exceed|overflow|reached|exhausted|is full|not enough|{_TOO_BIG})"),
    _context("LM Studio", "context (?:the )?overflow", "context (?:is )?full", "out of context"),
    _context("Codex", rf"\b(?:(?:out of|no|not enough) (?:room|space)\b~|insufficient ){_CONTEXT_SIZE}"),
    _context("gateways", rf"{_TOO_BIG} for (?:the|this) model", "(?:conversation|history)~reached~max(?:imum)? length"),
    _context("OpenAI", r"maximum (?:context|prompt) length is \d"),
    _context("Anthropic, Bedrock, Replicate", rf"(?:{INPUT}|{_TOKENS}|\bsequence\b)[^\n.:]{{0,40}}{_TOO_BIG}"),
    _context("Copilot, Perplexity, watsonx, Snowflake", rf"{_TOKENS}~{OVER}", rf"{OVER}~{_TOKENS}"),
    _context("SGLang, DeepInfra, Kiro", rf"(?:{INPUT}|\bsequence)(?: content)? (?:len|length)\b~{OVER}"),
    _context("Zhipu, UCloud", rf"{INPUT}[^\n.:]{{0,30}}{OVER}~(?:length|{_MODEL_LIMIT})"),
    _context("UCloud", rf"\brequest (?:content )?{OVER}~(?:{_MODEL_LIMIT})"),
    _context("Cohere, Bedrock (Titan)", "too many (?:input |prompt |total )?tokens"),
    _context("GitHub Models", "tokens? limit (?:is |was |has been )?reached", rf"{_TOO_BIG}.{{0,120}}\d tokens"),
    _context("Groq, Cerebras", rf"{_SHORTEN} (?:the (?:length|size) of )?(?:the |your )?{INPUT}"),
    _context("DashScope", "range of (?:input|prompt) length should be"),
    _context("TGI, SiliconFlow", rf"(?:{INPUT}|{_TOKENS})~{_AT_MOST}~(?:{_TOKENS}|{WINDOW})"),
    _context("YandexGPT", rf"(?:input|prompt) (?:tokens|token count|length)[ (\d)]{{1,14}}{_AT_MOST}"),
    _context("Transformers", r"input length of input ids is \d+, but"),
    _context("Foundry Local", rf"input ids size~{OVER}"),
    _context("Moonshot", "model max(?:imum)? length exceeded"),
)

_OTHER_LANGUAGES = (
    _context("Zhipu, Qianfan", rf"{_CHINESE_INPUT}(?:[超过過太][长長]|超限|{_CHINESE_OVER}(?:限|最大|长度|長度))"),
    _context("any, in Chinese", rf"{_CHINESE_OVER}(?:上下文|最大(?:输入)?长度|token)", "上下文~(?:超[过過出]|溢出)"),
    _context("any, in Chinese", "(?:上下文|(?:对话|会话|输入)长度)[^，,。]{0,6}(?:已[满滿]|[达達]到?(?:上限|最大))"),
    _context("any, in Chinese", "(?:输入|輸入|上下文)[^，,。]{0,10}[过過太]多"),
    _context(
        "any, in Chinese",
        "[请請][^\n。]{0,6}(?:压缩|壓縮|缩短|縮短|缩减|精简|减少|清理|清空)(?:上下文|输入|对话|会话|历史|提示词)",
    ),
    _context("any, in Japanese", "(?:コンテキスト|トークン|プロンプト|入力)~(?:超え|超過|長すぎ)"),
    _context("any, in Korean", "(?:컨텍스트|토큰|프롬프트|입력)~(?:초과|너무 [길깁])"),
    _context("any, in Russian", "превыш~контекст", "(?:контекст|промпт)~(?:превыш|слишком длин)"),
    _context(
        "any, in Spanish, Portuguese, French, Italian or German",
        "(?:context[oe]|contesto|kontext|prompt)~(?:exced|dépass|supera|überschr|demasiado larg|trop long|zu lang)",
        "(?:entrada|entrée|eingabe)~(?:demasiado larg|muito long|trop long|zu lang)",
        "(?:exced|dépass|supera|überschr)~(?:context[oe]|contesto|kontext)",
    ),
)

# "Too large" alone means bytes only when no other signature found tokens in it.
_TOO_LARGE = (
    _bytes("Anthropic, nginx", rf"\b(?:request|payload|entity|body|content)(?: size| length)?(?: is| was)? {_TOO_BIG}"),
    _bytes("Databricks, aiohttp", rf"\b(?:(?:request|payload|body) (?:size|body|length)|content[ -]length)\b~{OVER}"),
    _bytes("Anthropic", "request exceeds the max~size"),
    _bytes("SDKs and gateways", r"(?:code|status|http)[: ]{1,2}413\b"),
)

# The first match decides, so a look-alike comes before the wider pattern that it would fool.
LIKELY = (
    *_NOT_ABOUT_SIZE,
    *_INPUT_WITH_OUTPUT,
    *_OUTPUT_CAPS,
    *_COUNT_CAPS,
    *_FIELD_CAPS,
    *_BYTE_CAPS,
    *_CONTEXT,
    *_OTHER_LANGUAGES,
    *_TOO_LARGE,
)
