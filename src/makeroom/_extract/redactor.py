"""Removes credentials from the text that makeroom copies, with the user's own `redact` function as well."""

import re
import zlib
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, groupby

from makeroom._events.reporter import Reporter
from makeroom._settings.settings import Settings

WITHHELD = "[withheld]"

_MOST_SECRETS = 200
_SHORTEST_SECRET = 4
_MOST_USES_OF_A_WORD = 5  # A password such as "postgres" is also an ordinary word, and shows it by being everywhere.
_MARK_BITS = 16
_BATCH_CHARS = 100_000
_SEPARATORS = ("\\n", "\\t", "\\", '"', "'", "`")
_PUNCTUATION = ".,;:()[]{}<>*"


class Redactor:
    """`Redactor(settings, reporter)(text)` is `text` without credentials.

    It remembers what it has removed, and removes that again where it stands without its name. So one serves one
    conversation only.
    """

    def __init__(
        self, settings: Settings | None = None, reporter: Reporter | None = None, marks: Iterable[int] = ()
    ) -> None:
        self._own_function = settings.redact if settings else None
        self._reporter = reporter or (Reporter(settings, []) if settings else None)
        self._earlier_marks = dict.fromkeys(marks)
        self._secrets: dict[str, None] = {}

    def __call__(self, text: str) -> str:
        return self.together([text])[0] if text else ""

    def together(self, texts: Sequence[str]) -> list[str]:
        """Each text without its credentials, and without those that the others give away."""
        return self.remove_known(self.remove_recognised(texts))

    def remove_recognised(self, texts: Sequence[str]) -> list[str]:
        """Each text without the credentials that can be told where they stand. They are known from then on."""
        batches = _in_batches(self._remove_answers(texts))
        cleaned = [text for batch in batches for text in self._remove_from_batch(batch)]
        return list(map(self._apply_own_function, cleaned)) if self._own_function else cleaned

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def remove_known(self, texts: Sequence[str]) -> list[str]:
        """Each text without the secrets that were seen so far."""
        if not (self._secrets or self._earlier_marks):
            return list(texts)
        from makeroom._extract.credentials import REDACTED, is_wordlike

        batches = ["\n".join(batch) for batch in _in_batches(texts)]
        if self._earlier_marks:
            marked = sorted(word for batch in batches for word in _words(batch) if _mark(word) in self._earlier_marks)
            self._learn(word for word in marked if not is_wordlike(word))
        for secret in sorted(self._secrets, key=len, reverse=True):
            uses = sum(batch.count(secret) for batch in batches)
            if uses and (uses <= _MOST_USES_OF_A_WORD or not is_wordlike(secret)):
                alone = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])){re.escape(secret)}(?![A-Za-z0-9])")
                texts = [alone.sub(REDACTED, text) if secret in text else text for text in texts]
        return list(texts)

    @property
    def marks(self) -> tuple[int, ...]:
        """For each secret that was seen, its length and a checksum that is too short to rebuild it from."""
        from makeroom._extract.credentials import is_wordlike

        new = (_mark(secret) for secret in self._secrets if not is_wordlike(secret))
        return tuple(self._earlier_marks | dict.fromkeys(new))[-_MOST_SECRETS:]

    def _remove_answers(self, texts: Sequence[str]) -> list[str]:
        from makeroom._extract.credential_places import find_answers
        from makeroom._extract.credentials import blank_out

        cleaned = list(texts)
        for at, (start, end) in find_answers(texts):
            self._learn([texts[at][start:end].strip(_PUNCTUATION + "!\"'`")])
            cleaned[at] = blank_out(texts[at], [(start, end)])
        return cleaned

    def _remove_from_batch(self, texts: Sequence[str]) -> list[str]:
        from makeroom._extract.credentials import blank_out, find_credentials  # Most processes never need it.

        suspects: Iterable[int] = range(len(texts))
        if len(texts) > 1:  # One search of everything is much faster than one for each text.
            starts = list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0))
            spans = find_credentials("\n".join(texts))
            reaches = (range(bisect(starts, start) - 1, bisect(starts, end)) for start, end in spans)
            suspects = sorted(set(chain.from_iterable(reaches)))
        cleaned = list(texts)
        for at in suspects:
            spans = find_credentials(texts[at])
            self._learn(line for start, end in spans for line in texts[at][start:end].splitlines())
            cleaned[at] = blank_out(texts[at], spans)
        return cleaned

    def _apply_own_function(self, text: str) -> str:
        if not (self._own_function and text):
            return text
        try:
            cleaned = self._own_function(text)
            if not isinstance(cleaned, str):
                raise TypeError("redact must return a string")
        except Exception as error:
            if self._reporter:
                self._reporter.failure("redact", error)
                self._reporter = None  # Once is enough.
            return WITHHELD
        if cleaned != text:
            self._learn(word for word in sorted(_words(text) - _words(cleaned)) if not word.isalpha())
        return cleaned

    def _learn(self, secrets: Iterable[str]) -> None:
        self._secrets |= dict.fromkeys(secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)
        if len(self._secrets) > _MOST_SECRETS:
            self._secrets = dict.fromkeys(list(self._secrets)[-_MOST_SECRETS:])


def _in_batches(texts: Sequence[str]) -> list[list[str]]:
    """Runs of texts that are long enough to search at once, and short enough to copy."""
    ends = accumulate(map(len, texts))
    return [list(run) for _, run in groupby(texts, key=lambda _: next(ends) // _BATCH_CHARS)]


def _words(text: str) -> set[str]:
    """What stands between spaces and quotes, both whole and split at the signs that join values."""
    for separator in _SEPARATORS:
        text = text.replace(separator, " ")
    words = {word.strip(_PUNCTUATION) for word in set(text.split())}
    return words.union(re.split(r"[=:/@,;()]|[^!-~]", " ".join(word for word in words if not word.isalnum())))


def _mark(secret: str) -> int:
    return len(secret) << _MARK_BITS | zlib.crc32(secret.encode(errors="replace")) % (1 << _MARK_BITS)
