"""Token counts against tiktoken's real vocabularies."""

import json

import pytest
import tiktoken

from makeroom._models import tokens as counting
from workloads import korean, plain_chat

TEXTS = {
    "prose": " ".join(message["content"] for message in plain_chat(40)),
    "json": json.dumps([{"id": f"HAT{n:03}", "price": n * 37, "status": "available"} for n in range(300)]),
    "korean": " ".join(message["content"] for message in korean(20)),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_counts_are_near_the_real_ones(tiktoken_cache, monkeypatch, kind):
    monkeypatch.setattr(counting, "_exact", {})
    counting._load("o200k_base")
    text, count = TEXTS[kind], counting.counter_for("gpt-4o")
    encode = tiktoken.get_encoding("o200k_base").encode
    assert count(text[:2000]) == len(encode(text[:2000]))
    assert count(text) == pytest.approx(len(encode(text)), rel=0.1)
    assert 0.7 < counting.estimate(text) / len(encode(text)) < 1.8
