# cython: wraparound=False
"""A hash table from a file's 64-bit ids to table indexes, which is asked by the million."""

import os

import numpy as np

from tracesym.core.ragged import Ints, column

MISSING = -1
_UINT64 = 0xFFFFFFFFFFFFFFFF
# Random, so that no file can be made to collide.
_MULTIPLIER = int.from_bytes(os.urandom(8)) | 1


class IdMap:
    def __init__(self) -> None:
        self._count = 0
        self._allocate(4)

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[object, ...]:
        return id_map_of, self.items()

    def items(self) -> tuple[Ints, Ints]:
        """The ids, ascending, and their indexes."""
        is_taken = np.array(self._indexes) != MISSING
        ids, indexes = np.array(self._ids, np.uint64)[is_taken], np.array(self._indexes)[is_taken]
        order = np.argsort(ids)
        return ids[order], indexes[order]

    def ids(self) -> Ints:
        """By index, if `numbers` gave those."""
        is_taken = np.asarray(self._indexes) != MISSING
        ids = np.empty(self._count, np.uint64)
        ids[np.asarray(self._indexes)[is_taken]] = np.asarray(self._ids)[is_taken]
        return ids

    def get(self, key: int) -> int:
        return self._indexes[self._slot(key)]

    def lookup(self, ids: Ints) -> Ints:
        """Each id's index, or MISSING."""
        found = np.empty(len(ids), np.int32)
        self._look_up(column(ids, np.uint64), found.data)
        return found

    def update(self, ids: Ints, indexes: Ints) -> None:
        """Give ids their indexes, replacing any that they had. No index may be MISSING."""
        self._make_room(len(ids))
        self._put(column(ids, np.uint64), column(indexes, np.int32))

    def numbers(self, ids: Ints) -> Ints:
        """Each id's index, where a new id gets the next one."""
        found = np.empty(len(ids), np.int32)
        self._number(column(ids, np.uint64), found.data)
        return found

    def _make_room(self, count: int) -> None:
        if 2 * (self._count + count) > len(self._ids):
            old_ids, old_indexes = self._ids, self._indexes
            self._allocate((2 * (self._count + count)).bit_length())
            self._count = 0
            self._put(old_ids, old_indexes)

    def _allocate(self, bits: int) -> None:
        self._bits = bits
        self._ids = np.zeros(1 << bits, np.uint64).data
        self._indexes = np.full(1 << bits, MISSING, np.int32).data

    def _look_up(self, ids: memoryview, found: memoryview) -> None:
        keys, indexes, slot_count = self._ids, self._indexes, len(self._ids)
        for row in range(len(ids)):
            key = ids[row]
            is_in_place = key < slot_count and keys[key] == key
            found[row] = indexes[key if is_in_place else self._slot(key)]

    def number(self, key: int) -> int:
        """The id's index, which for a new one is the next."""
        if 2 * self._count >= len(self._ids):
            self._make_room(1)
        slot = self._slot(key)
        if self._indexes[slot] == -1:
            self._ids[slot], self._indexes[slot] = key, self._count
            self._count += 1
        return self._indexes[slot]

    def _number(self, ids: memoryview, found: memoryview) -> None:
        for row in range(len(ids)):
            found[row] = self.number(ids[row])

    def _put(self, ids: memoryview, indexes: memoryview) -> None:
        for row in range(len(ids)):
            if indexes[row] != -1:
                slot = self._slot(ids[row])
                self._count += self._indexes[slot] == -1
                self._ids[slot], self._indexes[slot] = ids[row], indexes[row]

    def _slot(self, key: int) -> int:
        """Where an id is, or else would go. Small ids, as writers count them, stay in order."""
        mask = len(self._ids) - 1
        slot = key
        if key > mask:
            slot = ((key * _MULTIPLIER) & _UINT64) >> (64 - self._bits)
        step = 0
        while self._indexes[slot] != -1 and self._ids[slot] != key:
            # A long jump, since the neighbours of a small id are taken too.
            step = step or ((key * _MULTIPLIER) & _UINT64) >> 20 | 1
            slot = (slot + step) & mask
        return slot


def id_map_of(ids: Ints, indexes: Ints) -> IdMap:
    id_map = IdMap()
    id_map.update(ids, indexes)
    return id_map
