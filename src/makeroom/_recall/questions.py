"""Finding the questions in a message that ask for a fact, since what stands around them only blurs a search."""

import re

from makeroom._recall.index import asks
from makeroom._recall.words import ends_of, query_terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_ASKS_FOR_A_FACT = re.compile(
    r"(?:^|[:,] |\b(?:me|know|and|in|on|to|for|at|with) )(?:what|when|where|which|who|whose|why|how)\b"
    r"|\b(?:remind me|you remember|you recall)\b|^(?:please )?(?:tell me|give me|list|repeat)\b"
)
_ASKS_FOR_A_DEED = re.compile(r"\b(?:can|could|would|will|should|may|is|are|do) (?:you|we|i|there|it|that|this)\b")


def sentences_of(message: str) -> list[str]:
    """Of a long message, those at its ends."""
    return [sentence for part in _SENTENCE_END.split(ends_of(message)) if (sentence := part.strip())]


def seeks_a_fact(sentence: str) -> bool:
    """Whether it is a short question, other than a polite request. Only in English can the two be told apart."""
    lowered = sentence.lower()
    is_question = _ASKS_FOR_A_FACT.search(lowered) or (asks(sentence) and not _ASKS_FOR_A_DEED.search(lowered))
    return bool(is_question and (terms := query_terms(sentence)).words and terms.is_short)
