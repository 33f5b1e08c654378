"""What a run of requests costs where a cached prefix is cheaper. Prices are relative to one plain input token."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from makeroom.testing import Request

CACHED_PRICE = 0.1
CACHE_WRITE_PRICE = 1.25
OUTPUT_PRICE = 5


def billed(requests: Iterable[Request]) -> int:
    """Input alone, with free cache writes."""
    return round(_input_price(requests, uncached_price=1))


def billed_in_full(requests: Iterable[Request], output_tokens: int) -> int:
    """Input and output. All input that is not read from the cache is written to it."""
    return round(_input_price(requests, CACHE_WRITE_PRICE) + OUTPUT_PRICE * output_tokens)


def with_cached_tokens(requests: Iterable[Request]) -> Iterator[tuple[Request, int]]:
    """Each accepted request, and the size of its cached prefix. The cache holds the latest request of each purpose."""
    latest: dict[str, Request] = {}
    for request in requests:
        if request.outcome in ("answered", "truncated"):
            yield request, max((_shared_tokens(before, request) for before in latest.values()), default=0)
            latest[request.purpose] = request


def _input_price(requests: Iterable[Request], uncached_price: float) -> float:
    return sum(
        CACHED_PRICE * cached + uncached_price * (request.seen_tokens - cached)
        for request, cached in with_cached_tokens(requests)
    )


def _shared_tokens(before: Request, request: Request) -> int:
    same_head = all(getattr(before, name) == getattr(request, name) for name in ("model", "system", "outcome"))
    if not same_head or before.body.get("tools") != request.body.get("tools") or request.outcome == "truncated":
        return 0
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(before.messages, request.messages, strict=False))
    return request.tokens - sum(request.message_tokens[len(list(shared)) :])
