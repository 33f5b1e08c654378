"""Which numbered texts hold a word. SQLite's full-text index does the stemming, and keeps no copy of the texts."""

import sqlite3
import weakref
from array import array
from collections.abc import Sequence

import orjson

_BATCH_ROWS = 256
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
_SEGMENTS_PER_MERGE = 12
_PAGE_BYTES = 4_096


class Postings:
    """Texts are numbered from 0, in the order added.

    Rows go in and come out in bulk: sqlite3 gives up the interpreter lock for each, and a busy process returns it late.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(f"""
            PRAGMA page_size = {_PAGE_BYTES};
            PRAGMA auto_vacuum = FULL;
            CREATE VIRTUAL TABLE texts USING fts5(text, content='', columnsize=0, tokenize="{_TOKENIZER}");
            INSERT INTO texts (texts, rank) VALUES ('automerge', {_SEGMENTS_PER_MERGE});
        """)
        self._waiting: list[str] = []
        self._written = 0

    def add(self, text: str) -> None:
        self._waiting.append(text)
        if len(self._waiting) >= _BATCH_ROWS:
            self._write()

    def holding(self, term: str, count: int, *, as_start: bool = False) -> Sequence[int]:
        """Those of the first `count` texts that hold `term`, which is letters, digits and spaces.

        With `as_start`, any word that starts with it will do.
        """
        self._commit()
        select = "SELECT group_concat(rowid) FROM texts WHERE texts MATCH ? AND rowid < ?"
        (numbers,) = self._database.execute(select, [f'"{term}"' + "*" * as_start, count]).fetchone()
        return array("I", orjson.loads(f"[{numbers or ''}]"))

    @property
    def size_in_bytes(self) -> int:
        self._commit()
        return int(self._database.execute("PRAGMA page_count").fetchone()[0]) * _PAGE_BYTES

    def _commit(self) -> None:
        """Each commit adds a segment that SQLite must merge later, so there is none until the index is read."""
        self._write()
        self._database.commit()

    def _write(self) -> None:
        if self._waiting:
            rows = ", ".join(["(?, ?)"] * len(self._waiting))
            values = [value for row in enumerate(self._waiting, self._written) for value in row]
            self._database.execute(f"INSERT INTO texts (rowid, text) VALUES {rows}", values)
            self._written += len(self._waiting)
            self._waiting = []
