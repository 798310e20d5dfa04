"""The bounded cache of results that a domain holds."""

import threading
from collections import OrderedDict
from typing import Any

ENTRY_OVERHEAD = 1000
"""Bytes charged for an entry itself, so that the number of tiny entries is bounded too."""


class MemoryCache:
    """Drops the least recently used results once they exceed `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def get(self, key: str) -> Any:
        """The result, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: Any, size: int) -> None:
        size += ENTRY_OVERHEAD
        with self._lock:
            self.size -= self._entries.pop(key, (None, 0))[1]
            if size <= self.limit:
                self._entries[key] = value, size
                self.size += size
                self._shrink_to(self.limit)

    def release(self, size: int) -> bool:
        """Drops the least recently used `size` bytes. Returns whether there was anything."""
        with self._lock:
            return self._shrink_to(self.size - size)

    def clear(self) -> None:
        with self._lock:
            self._shrink_to(0)

    def discard(self, key: str) -> None:
        with self._lock:
            self.size -= self._entries.pop(key, (None, 0))[1]

    def _shrink_to(self, size: int) -> bool:
        before = self.size
        while self._entries and self.size > size:
            self.size -= self._entries.popitem(last=False)[1][1]
        return self.size < before


class ResultCache(MemoryCache):
    """Results in scratch files have a limit of their own, since dropping them frees no memory."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.mapped = MemoryCache(0)

    def __contains__(self, key: str) -> bool:
        return super().__contains__(key) or key in self.mapped

    def get(self, key: str) -> Any:
        return self.mapped.get(key) if (found := super().get(key)) is None else found

    def put(self, key: str, value: Any, size: int) -> None:
        self.mapped.discard(key)
        super().put(key, value, size)

    def put_mapped(self, key: str, value: Any, size: int, free_disk: int) -> None:
        """Mapped results take at most half of the disk that would be free without them."""
        self.discard(key)
        self.mapped.limit = (free_disk + self.mapped.size + size) // 2
        self.mapped.put(key, value, size)

    def clear(self) -> None:
        super().clear()
        self.mapped.clear()
