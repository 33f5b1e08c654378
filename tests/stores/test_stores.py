"""One contract for every store, then what is particular to each. Redis runs the contract in tests/live."""

import multiprocessing
import os
import socket
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
import redis

from makeroom._base.errors import MakeroomError, SettingsError
from makeroom._base.steps import run
from makeroom._stores import MemoryStore, Store, memory, open_store, sqlite
from makeroom._stores.guarded import GuardedStore

HOUR = 3_600.0
Advance = Callable[[float], None]
Open = Callable[[str], Store]

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def run_forked(work: Callable[[int], None], count: int) -> None:
    context = multiprocessing.get_context("fork")
    children = [context.Process(target=work, args=(number,), daemon=True) for number in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0] * count


class StoreContract:
    """Needs the fixtures `store` and `advance`, which makes that many seconds pass for the store."""

    def test_get_answers_in_the_order_asked(self, store: Store) -> None:
        store.put("a", b"1", HOUR)
        store.put("b", b"2", HOUR)
        assert store.get(["b", "missing", "a", "b"]) == [b"2", None, b"1", b"2"]
        assert store.get([]) == []

    def test_get_takes_thousands_of_keys(self, store: Store) -> None:
        store.put("2999", b"last", HOUR)
        assert store.get([str(number) for number in range(3_000)]) == [*[None] * 2_999, b"last"]

    @pytest.mark.parametrize("value", [b"", b"\0", bytes(range(256)), b"x" * 2**20], ids=len)
    def test_any_bytes_come_back(self, store: Store, value: bytes) -> None:
        store.put("会話 '%*", value, HOUR)
        assert store.get(["会話 '%*"]) == [value]
        store.append("会話 '%*", value, HOUR)
        assert store.get(["会話 '%*"]) == [value * 2]

    def test_put_replaces_value_and_expiry(self, store: Store, advance: Advance) -> None:
        store.put("key", b"old", 9 * HOUR)
        store.put("key", b"new", HOUR)
        assert store.get(["key"]) == [b"new"]
        advance(2 * HOUR)
        assert store.get(["key"]) == [None]

    def test_no_time_to_live_removes(self, store: Store) -> None:
        store.put("key", b"old", HOUR)
        store.put("key", b"new", 0)
        assert store.get(["key"]) == [None]

    def test_append_creates_and_renews(self, store: Store, advance: Advance) -> None:
        for part in (b"a", b"b", b"c"):
            store.append("key", part, 3 * HOUR)
            advance(2 * HOUR)
        assert store.get(["key"]) == [b"abc"]

    def test_append_does_not_revive_an_expired_value(self, store: Store, advance: Advance) -> None:
        store.append("key", b"old", 30)
        advance(40)
        store.append("key", b"new", HOUR)
        assert store.get(["key"]) == [b"new"]

    def test_concurrent_appends_all_arrive(self, store: Store) -> None:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda number: store.append("key", bytes([number]), HOUR), range(200)))
        assert sorted(store.get(["key"])[0] or b"") == list(range(200))

    @pytest.mark.parametrize("prefix", ["a:", "*", "?", "[ab]", "\\", "%", "_", "会話"])
    def test_delete_takes_its_prefixes_literally(self, store: Store, prefix: str) -> None:
        keys = [prefix, prefix + "1", "old:1", "a", "A:1", "b1", f"x{prefix}"]
        for key in keys:
            store.put(key, b"x", HOUR)
            store.lease(key, "ann", HOUR)
        store.delete(prefix, "old:")
        assert store.get(keys) == [None] * 3 + [b"x"] * 4
        assert [store.lease(key, "bob", HOUR) for key in keys] == [True] * 3 + [False] * 4

    def test_only_the_owner_releases_a_lease(self, store: Store) -> None:
        store.release("key", "nobody")
        assert store.lease("key", "ann", HOUR)
        store.release("key", "bob")
        assert not store.lease("key", "bob", HOUR)
        store.release("key", "ann")
        assert store.lease("key", "bob", HOUR)

    def test_a_lease_is_renewed_by_its_owner_alone(self, store: Store, advance: Advance) -> None:
        for _ in range(2):
            assert store.lease("key", "ann", 30)
            advance(20)
            assert not store.lease("key", "bob", HOUR)
        advance(20)
        assert store.lease("key", "bob", HOUR)
        store.release("key", "ann")
        assert not store.lease("key", "ann", HOUR)

    def test_a_race_for_a_lease_has_one_winner(self, store: Store) -> None:
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(lambda number: store.lease("key", str(number), HOUR), range(50))) == 1

    def test_a_lease_and_a_value_can_share_a_key(self, store: Store) -> None:
        store.put("key", b"value", HOUR)
        assert store.lease("key", "ann", HOUR)
        store.release("key", "ann")
        assert store.get(["key"]) == [b"value"]

    @needs_fork
    @pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
    def test_forking_while_a_thread_writes(self, store: Store) -> None:
        stop = threading.Event()

        def keep_writing() -> None:
            while not stop.wait(0.0001):
                store.put("busy", b"x", HOUR)

        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(keep_writing)
            try:
                run_forked(lambda _: store.put("child", b"x", HOUR), 4)
            finally:
                stop.set()
            writer.result()


class SharedStoreContract(StoreContract):
    """Also needs `reopen`, which opens the same place again with the given end of URL."""

    def test_another_worker_sees_values_and_leases(self, store: Store, reopen: Open) -> None:
        store.put("key", b"value", HOUR)
        store.lease("key", "ann", HOUR)
        other = reopen("?namespace=makeroom")
        assert other.shared
        assert other.get(["key"]) == [b"value"]
        assert not other.lease("key", "bob", HOUR)

    def test_namespaces_are_apart(self, store: Store, reopen: Open) -> None:
        store.put("key", b"value", HOUR)
        store.lease("key", "ann", HOUR)
        other = reopen("?namespace=staging")
        assert other.get(["key"]) == [None]
        assert other.lease("key", "bob", HOUR)
        other.delete("")
        assert store.get(["key"]) == [b"value"]

    @needs_fork
    @pytest.mark.parametrize("used_before_fork", [False, True])
    def test_processes_lose_no_append_and_share_a_lease(self, store: Store, used_before_fork: bool) -> None:
        def work(number: int) -> None:
            if store.lease("job", str(number), HOUR):
                store.append("winners", b"x", HOUR)
            for _ in range(25):
                store.append("log", bytes([number]), HOUR)

        if used_before_fork:
            store.put("log", b"", HOUR)
        run_forked(work, 4)
        log, winners = store.get(["log", "winners"])
        assert sorted(log or b"") == sorted([0, 1, 2, 3] * 25)
        assert winners == b"x"


@pytest.fixture
def advance(monkeypatch: pytest.MonkeyPatch) -> Advance:
    now = [1_000_000.0]
    monkeypatch.setattr(memory, "monotonic", lambda: now[0])
    monkeypatch.setattr(sqlite, "time", lambda: now[0])

    def advance(seconds: float) -> None:
        now[0] += seconds

    return advance


class TestMemory(StoreContract):
    @pytest.fixture
    def store(self) -> Store:
        return open_store(None)

    def test_the_least_recently_used_goes_first(self) -> None:
        store = MemoryStore(max_bytes=2 * (len("a12345") + memory.ENTRY_OVERHEAD_BYTES))
        for key in "aaab":
            store.put(key, b"12345", HOUR)
        store.get(["a"])
        store.put("c", b"12345", HOUR)
        assert store.get(["a", "b", "c"]) == [b"12345", None, b"12345"]

    def test_an_oversized_value_removes_only_its_predecessor(self) -> None:
        store = MemoryStore(max_bytes=1_000)
        for key in "abc":
            store.put(key, b"1", HOUR)
        store.put("a", b"x" * 1_000, HOUR)
        store.append("b", b"x" * 700, HOUR)
        assert store.get(["a", "b", "c"]) == [None, None, b"1"]

    def test_the_number_of_values_is_no_bound(self, store: MemoryStore) -> None:
        for number in range(20_000):
            store.put(str(number), b"summary", HOUR)
        assert len(store) == 20_000

    @needs_fork
    def test_a_child_is_not_held_up_by_its_parents_lease(self, store: Store) -> None:
        def work(_: int) -> None:
            assert store.lease("job", "child", HOUR)

        store.lease("job", "parent", HOUR)
        run_forked(work, 1)
        assert not store.lease("job", "bob", HOUR)

    def test_only_the_eviction_of_live_values_is_reported_and_not_each_time(self, advance: Advance) -> None:
        failures = []
        store = GuardedStore(MemoryStore(max_bytes=1_000), lambda doing, _: failures.append(doing))
        for keys, reports in [("abc", 0), ("def", 0), ("ghijklm", 1), ("nopq", 2)]:
            for key in keys:
                run(store.put(key, b"x", 99 * HOUR))
            assert len(failures) == reports
            advance(2 * HOUR)
        assert "store is full" in failures[0]

    def test_many_conversations_neither_grow_it_nor_evict_a_lease(self) -> None:
        store = MemoryStore(max_bytes=100_000)
        store.lease("job", "ann", HOUR)
        for number in range(10_000):
            store.put(str(number), b"summary", HOUR)
        assert len(store) == 100_000 // (len("9999summary") + memory.ENTRY_OVERHEAD_BYTES)
        assert not store.lease("job", "bob", HOUR)

    def test_what_expired_is_forgotten(self, advance: Advance) -> None:
        store = MemoryStore()
        for number in range(100):
            store.put(str(number), b"x", 1)
            store.lease(str(number), "ann", 1)
            advance(2)
        assert (len(store), bool(store), store.shared) == (0, True, False)
        assert len(store._leases) == 1


class TestSQLite(SharedStoreContract):
    @pytest.fixture
    def path(self, tmp_path: Path) -> Path:
        return tmp_path / "store.db"

    @pytest.fixture
    def reopen(self, path: Path) -> Open:
        return lambda query: open_store(f"sqlite:///{path}{query}")

    @pytest.fixture
    def store(self, reopen: Open) -> Store:
        return reopen("")

    @pytest.mark.parametrize(
        ("url", "place"),
        [
            ("sqlite:///new/folder/a.db", "new/folder/a.db"),
            ("sqlite:///{tmp}/b%3F #1.db", "b? #1.db"),
            ("sqlite:///~/c.db", "home/c.db"),
            ("sqlite://~/d.db", "home/d.db"),
        ],
    )
    def test_paths(self, url: str, place: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        monkeypatch.chdir(tmp_path)
        store = open_store(url.format(tmp=tmp_path))
        assert not list(tmp_path.iterdir())
        monkeypatch.chdir(tmp_path.parent)
        store.put("key", b"value", HOUR)
        assert (tmp_path / place).is_file()

    @pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
    def test_the_file_and_its_log_are_private(self, store: Store, tmp_path: Path) -> None:
        store.put("key", b"value", HOUR)
        modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
        assert modes == {"store.db": 0o600, "store.db-wal": 0o600, "store.db-shm": 0o600}

    def test_a_backlog_of_expired_rows_is_purged(self, store: Store, path: Path, advance: Advance) -> None:
        for number in range(sqlite.PURGE_ROWS + 1):
            store.put(str(number), b"x", 1)
        advance(HOUR)
        store.put("a", b"x", HOUR)
        store.put("b", b"x", HOUR)
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("SELECT count(*) FROM entries").fetchone() == (2,)

    def test_delete_leaves_no_bytes_of_earlier_values(self, store: Store, reopen: Open, path: Path) -> None:
        other_worker = reopen("")
        other_worker.put("kept", b"stays", HOUR)
        with closing(sqlite3.connect(path, isolation_level=None)) as careless:
            careless.execute("PRAGMA secure_delete = OFF")
            careless.execute("INSERT INTO entries VALUES ('makeroom:value:s:0', 0, ?)", [b"heron" * 9_000])
            careless.execute("DELETE FROM entries WHERE expires = 0")
        for number in range(50):
            other_worker.put(f"s:{number % 7}", b"heron" * number, HOUR)
        store.delete("s:")
        assert not any(b"heron" in file.read_bytes() for file in path.parent.iterdir())
        assert other_worker.get(["kept"]) == [b"stays"]

    def test_a_delete_that_a_reader_blocks_is_raised(
        self, store: Store, path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.01)
        monkeypatch.setattr(sqlite, "DELETE_BUSY_SECONDS", 0.01)
        guarded = GuardedStore(store, lambda *_: None)
        run(guarded.put("key", b"heron", HOUR))
        with closing(sqlite3.connect(path)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM entries")
            with pytest.raises(MakeroomError, match="not deleted"):
                run(guarded.delete("key"))
        run(guarded.delete("key"))
        assert run(guarded.get(["key"])) == [None]

    def test_a_lease_taken_for_a_cancelled_caller_is_released(self, store: Store) -> None:
        steps = GuardedStore(store, lambda *_: None).lease("job", HOUR, HOUR)
        taking = next(steps)
        with pytest.raises(KeyboardInterrupt):
            steps.throw(KeyboardInterrupt())
        assert taking.run()
        with mock.patch.object(sqlite, "time", return_value=0.0):  # It cannot expire.
            release = run(GuardedStore(store, lambda *_: None).lease("job", 30, HOUR))
        assert release
        release()

    def test_a_locked_file_fails_writes_only(self, store: Store, path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.01)
        store.put("key", b"old", HOUR)
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                store.put("key", b"new", HOUR)
            assert store.get(["key"]) == [b"old"]
        store.put("key", b"new", HOUR)

    @pytest.mark.parametrize("content", [b"x", b"shopping list\n" * 100, b"SQLite format 3\0" + b"\xff" * 500], ids=len)
    def test_a_corrupt_file_is_left_alone(self, store: Store, path: Path, content: bytes) -> None:
        path.write_bytes(content)
        with pytest.raises((sqlite3.DatabaseError, MakeroomError)):
            store.put("key", b"value", HOUR)
        assert [file.read_bytes() for file in path.parent.iterdir()] == [content]
        path.unlink()
        store.put("key", b"value", HOUR)

    def test_another_programs_database_is_left_alone(self, store: Store, path: Path) -> None:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("CREATE TABLE entries (key, expires, value)")
        content = path.read_bytes()
        with pytest.raises(MakeroomError, match="not a makeroom store"):
            store.put("key", b"value", HOUR)
        assert [file.read_bytes() for file in path.parent.iterdir()] == [content]


class TestRedisWithoutAServer:
    @pytest.fixture
    def silent(self) -> Iterator[socket.socket]:
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.setblocking(False)
            yield server

    @pytest.mark.parametrize("scheme", ["redis", "rediss", "valkey", "valkeys"])
    def test_opening_does_not_connect(self, silent: socket.socket, scheme: str) -> None:
        assert open_store(f"{scheme}://me:p%2Fw@127.0.0.1:{silent.getsockname()[1]}/2?namespace=bot").shared
        with pytest.raises(BlockingIOError):
            silent.accept()

    def test_a_silent_server_is_tried_once(self, silent: socket.socket) -> None:
        with pytest.raises(redis.TimeoutError):
            open_store(f"redis://127.0.0.1:{silent.getsockname()[1]}?socket_timeout=0.01").get(["key"])
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()

    def test_a_missing_socket_fails_on_use(self, tmp_path: Path) -> None:
        store = open_store(f"unix://{tmp_path}/redis.sock?db=1")
        with pytest.raises(redis.ConnectionError):
            store.get(["key"])

    def test_the_missing_extra_is_named(self, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.delitem(sys.modules, "makeroom._stores.redis", raising=False)
        monkeypatch.setitem(sys.modules, "redis", None)
        with pytest.raises(SettingsError, match=r"^store: .*makeroom\[redis\]"):
            open_store("redis://127.0.0.1")


@pytest.mark.parametrize(
    "url",
    [
        "",
        "store.db",
        "postgres://me:hunter2@127.0.0.1/db",
        "redis://",
        "redis://me:hunter2",
        "redis://me:hunter2/x@127.0.0.1",
        "redis://me:1#hunter2@127.0.0.1",
        "redis://me:1?hunter2@127.0.0.1",
        "redis://:hunter2@127.0.0.1/first",
        "redis://:hunter2@127.0.0.1?namspace=bot",
        "redis://:hunter2@127.0.0.1?namespace=",
        "redis://:hunter2@127.0.0.1?socket_timeout=soon",
        "unix://",
        "sqlite://store.db",
        "sqlite:///",
        "sqlite:///:memory:",
        "sqlite:///~no-such-user/store.db",
        "sqlite:///store.db?password=hunter2",
    ],
)
def test_a_bad_url_names_the_setting_and_hides_the_password(url: str) -> None:
    with pytest.raises(SettingsError, match=r"^store: ") as caught:
        open_store(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
