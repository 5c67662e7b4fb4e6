# cython: wraparound=False, nonecheck=False
"""A hash table from a file's 64-bit ids to table indexes, built for millions of lookups."""

import os

import numpy as np

from tracesym.core.ragged import Ints, column

MISSING = -1
_SPARSEST = 16
"""The array that small ids index directly may have at most this many slots per stored id."""
_UINT64 = 0xFFFFFFFFFFFFFFFF
# The hash multiplier is random, so that a file cannot be crafted to cause collisions.
_MULTIPLIER = int.from_bytes(os.urandom(8)) | 1


class IdMap:
    """A map from ids to indexes. Small ids index an array directly, and large ids are hashed."""

    def __init__(self) -> None:
        self._count = self._hashed_count = 0
        self._by_small_id = np.zeros(0, np.int32).data
        self._small_below = 0
        self._empty_slots(4)

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[object, ...]:
        return id_map_of, self.items()

    def items(self) -> tuple[Ints, Ints]:
        """Return the ids in ascending order, and their indexes."""
        ids, indexes = self._unordered_items()
        order = np.argsort(ids, kind="stable")
        return ids[order], indexes[order]

    def ids(self) -> Ints:
        """Return the ids in index order. The indexes must have been assigned by `numbers`."""
        ids, (unordered, indexes) = np.empty(self._count, np.uint64), self._unordered_items()
        ids[indexes] = unordered
        return ids

    def get(self, key: int) -> int:
        if key < self._small_below:
            return self._by_small_id[key]
        return self._indexes[self._slot(key)]

    def lookup(self, ids: Ints) -> Ints:
        """Return each id's index, or MISSING."""
        found = np.empty(len(ids), np.int32)
        self._look_up(column(ids, np.uint64), found.data)
        return found

    def update(self, ids: Ints, indexes: Ints) -> None:
        """Set the index of each id, replacing any previous index. No index may be MISSING."""
        self._put_all(self._expect(ids), column(indexes, np.int32))

    def numbers(self, ids: Ints) -> Ints:
        """Return each id's index, assigning the next free index to each new id."""
        found = np.empty(len(ids), np.int32)
        self._number_all(self._expect(ids), found.data)
        return found

    def number(self, key: int) -> int:
        """Return the id's index, assigning the next free index if the id is new."""
        index = self.get(key)
        if index == -1:
            index = self._count
            self._put(key, index)
        return index

    def _look_up(self, ids: memoryview, found: memoryview) -> None:
        by_small_id, size = self._by_small_id, self._small_below
        for row in range(len(ids)):
            key = ids[row]
            found[row] = by_small_id[key] if key < size else self.get(key)

    def _number_all(self, ids: memoryview, found: memoryview) -> None:
        for row in range(len(ids)):
            found[row] = self.number(ids[row])

    def _put_all(self, ids: memoryview, indexes: memoryview) -> None:
        for row in range(len(ids)):
            if indexes[row] != -1:
                self._put(ids[row], indexes[row])

    def _put(self, key: int, index: int) -> None:
        if key < self._small_below:
            self._count += self._by_small_id[key] == -1
            self._by_small_id[key] = index
        else:
            slot = self._slot(key)
            is_new = self._indexes[slot] == -1
            self._count, self._hashed_count = self._count + is_new, self._hashed_count + is_new
            self._ids[slot], self._indexes[slot] = key, index
            if 2 * self._hashed_count > len(self._ids):
                self._rehash(self._bits + 1)

    def _slot(self, key: int) -> int:
        """Return the hash slot that holds an id, or the empty slot where the id would go."""
        mask = len(self._ids) - 1
        mixed = (key * _MULTIPLIER) & _UINT64
        slot = (((mixed ^ mixed >> 32) * _MULTIPLIER) & _UINT64) >> (64 - self._bits)
        while self._indexes[slot] != -1 and self._ids[slot] != key:
            slot = (slot + 1) & mask
        return slot

    def _expect(self, ids: Ints) -> memoryview:
        """Grow the array that small ids index directly, unless these ids would make it sparse."""
        keys = np.ascontiguousarray(ids, np.uint64)
        is_small = keys < _SPARSEST * (self._count + len(keys))
        size, old = int((keys * is_small).max(initial=0)) + 1, self._by_small_id
        if size > len(old):
            table = np.full(max(size, 2 * len(old)), MISSING, np.int32)
            table[: len(old)] = old
            self._by_small_id, self._small_below = table.data, len(table)
            self._rehash(self._bits)
        return keys.data

    def _rehash(self, bits: int) -> None:
        ids, indexes = self._ids, self._indexes
        self._count -= self._hashed_count
        self._empty_slots(bits)
        self._put_all(ids, indexes)

    def _empty_slots(self, bits: int) -> None:
        self._bits, self._hashed_count = bits, 0
        self._ids: memoryview = np.zeros(1 << bits, np.uint64).data
        self._indexes: memoryview = np.full(1 << bits, MISSING, np.int32).data

    def _unordered_items(self) -> tuple[Ints, Ints]:
        small = np.arange(len(self._by_small_id), dtype=np.uint64)
        ids = np.concatenate((small, self._ids))
        indexes = np.concatenate((self._by_small_id, self._indexes))
        return ids[indexes != MISSING], indexes[indexes != MISSING]


def first_mentions(keys: Ints) -> tuple[Ints, Ints]:
    """Return the distinct keys in order of first appearance, and each key's index among them."""
    rows = (numbers := IdMap()).numbers(keys)
    return numbers.ids().astype(keys.dtype), rows


def id_map_of(ids: Ints, indexes: Ints) -> IdMap:
    id_map = IdMap()
    id_map.update(ids, indexes)
    return id_map
