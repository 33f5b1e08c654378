"""Where compactions, pruning decisions and learned windows are kept between calls."""

from makeroom._stores.base import Store
from makeroom._stores.memory import MemoryStore
from makeroom._stores.url import open_store

__all__ = ["MemoryStore", "Store", "open_store"]
