"""What a run of requests costs where a cached prefix is cheaper."""

from itertools import takewhile

from makeroom.testing import Request

CACHED_PRICE = 0.1


def billed(requests: list[Request]) -> int:
    """Rejected requests are free. The cache holds the latest request of each purpose."""
    total, latest = 0.0, dict[str, Request]()
    for request in requests:
        if request.outcome in ("answered", "truncated"):
            cached = max((_shared_tokens(before, request) for before in latest.values()), default=0)
            total += request.seen_tokens - cached * (1 - CACHED_PRICE)
            latest[request.purpose] = request
    return round(total)


def _shared_tokens(before: Request, request: Request) -> int:
    same_head = all(getattr(before, name) == getattr(request, name) for name in ("model", "system", "outcome"))
    if not same_head or before.body.get("tools") != request.body.get("tools") or request.outcome == "truncated":
        return 0
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(before.messages, request.messages, strict=False))
    return request.tokens - sum(request.message_tokens[len(list(shared)) :])
