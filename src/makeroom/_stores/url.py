"""From the `store` setting to a store. No message here quotes the URL, since it may hold a password."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode

from makeroom._base.errors import SettingsError
from makeroom._stores.base import Store
from makeroom._stores.memory import MemoryStore

_REDIS_SCHEMES = {"redis": "redis", "rediss": "rediss", "unix": "unix", "valkey": "redis", "valkeys": "rediss"}
_BAD_REDIS_URL = (
    "store: expected redis://[user:password@]host[:port][/number] or unix:///path, with namespace or redis-py's "
    "parameters after '?'; percent-encode any of @ / ? # in a password"
)


def open_store(url: str | None) -> Store:
    """Return the store for `url`, or a new in-process one for None. Does no I/O, so a store that is down opens too."""
    if url is None:
        return MemoryStore()
    scheme, place, query = _split(url)
    options = _read_options(query)
    namespace = options.pop("namespace", "makeroom")
    if not namespace:
        raise SettingsError("store: namespace is empty")
    if scheme == "sqlite":
        return _open_sqlite(place, options, namespace)
    return _open_redis(_REDIS_SCHEMES[scheme], place, options, namespace)


def anchor_url(url: str, folder: Path) -> str:
    """Return `url` with a relative SQLite path resolved against `folder`."""
    scheme, place, query = _split(url)
    if scheme != "sqlite":
        return url
    return f"sqlite:///{quote(str(folder / _sqlite_path(place)))}" + (f"?{query}" if query else "")


def _split(url: str) -> tuple[str, str, str]:
    address, _, query = url.strip().partition("?")
    scheme, separator, place = address.partition("://")
    if not separator or scheme.lower() not in {"sqlite", *_REDIS_SCHEMES}:
        raise SettingsError(
            "store: expected a URL that starts with sqlite://, redis://, rediss://, valkey:// or unix://"
        )
    return scheme.lower(), place, query


def _read_options(query: str) -> dict[str, str]:
    try:
        return dict(parse_qsl(query, keep_blank_values=True, strict_parsing=True))
    except ValueError:
        raise SettingsError("store: expected name=value after '?'; write a '?' in a password as %3F") from None


def _sqlite_path(place: str) -> Path:
    name = unquote(place.removeprefix("/"))
    if not place.startswith(("/", "~/")) or name in ("", ":memory:") or name.endswith("/") or "\0" in name:
        raise SettingsError("store: expected sqlite:///relative.db, sqlite:////absolute.db or sqlite:///~/file.db")
    try:
        return Path(name).expanduser()
    except RuntimeError:
        raise SettingsError("store: the home folder that '~' stands for is unknown") from None


def _open_sqlite(place: str, options: dict[str, str], namespace: str) -> Store:
    from makeroom._stores.sqlite import SQLiteStore

    if options:
        raise SettingsError("store: the only parameter of a SQLite URL is namespace")
    return SQLiteStore(_sqlite_path(place).absolute(), namespace)


def _open_redis(scheme: str, place: str, options: dict[str, str], namespace: str) -> Store:
    try:
        from makeroom._stores.redis import RedisStore
    except ImportError:
        raise SettingsError("store: Redis needs the extra makeroom[redis]: pip install redis") from None

    # redis-py would take a missing host for localhost, and a database that is not a number for 0.
    shape = r"([^/#]*@)?/[^#]+" if scheme == "unix" else r"([^/#]*@)?[^/#@:][^/#@]*(/\d*)?"
    if not re.fullmatch(shape, place):
        raise SettingsError(_BAD_REDIS_URL)
    options.pop("decode_responses", None)  # The URL may be shared with code that wants text. Values here are bytes.
    try:
        return RedisStore(f"{scheme}://{place}?{urlencode(options)}", namespace)
    except Exception:
        raise SettingsError(_BAD_REDIS_URL) from None
