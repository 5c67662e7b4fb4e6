"""Deriving the strong references and the native memory sizes of a Java heap's objects."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, Ragged, stable_order
from tracesym.model.heap_graph import REFERENT

_CLEANER = "sun.misc.Cleaner"
_REGISTRY = "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0"
NATIVE_FIELDS = REFERENT, _REGISTRY, f"{_CLEANER}.next", f"{_CLEANER}.thunk"
"""The fields whose references `Links.native_sizes` needs."""
_ROOT_PRECEDENCE = {"ROOT_STICKY_CLASS": 3, "ROOT_JNI_GLOBAL": 2, "ROOT_JNI_LOCAL": 1}


class Links(NamedTuple):
    """The non-null references of a Java heap, one per row."""

    sources: Ints
    targets: Ints
    fields: Ints
    field_names: list[str]

    def strong(self, is_weak: NDArray[np.bool_]) -> tuple[Ragged, Ints]:
        """Return each Java object's strong references: the sorted targets, and their fields.

        `is_weak` marks the weak reference objects, whose `referent` field is left out.
        """
        kept = np.flatnonzero(~(self._are_of(REFERENT) & is_weak[self.sources]))
        for keys in (self.targets, self.sources):
            kept = kept[stable_order(keys[kept])]
        lengths = np.bincount(self.sources[kept], minlength=len(is_weak))
        return Ragged.from_lengths(lengths, self.targets[kept]), self.fields[kept]

    def native_sizes(self, count: int, registered: dict[int, int]) -> Ints:
        """Return the native bytes that each Java object owns.

        A Cleaner that has not run links an object to a NativeAllocationRegistry, which has a size.
        """
        sizes = np.zeros(count, np.int64)
        if not registered:
            return sizes
        referents, registries, nexts, thunks = map(self._targets_by, NATIVE_FIELDS)
        for cleaner, thunk in thunks.items():
            has_run = nexts.get(cleaner) == cleaner
            if cleaner in referents and thunk in registries and not has_run:
                size = registered.get(registries[thunk], 0) & ~1  # The lowest bit is a flag.
                sizes[referents[cleaner]] += size if 0 <= size < 2**48 else 0
        return sizes

    def _are_of(self, field_name: str) -> NDArray[np.bool_]:
        is_named = np.array([*(name == field_name for name in self.field_names), False], bool)
        return is_named.take(self.fields)

    def _targets_by(self, field_name: str) -> dict[int, int]:
        rows = self._are_of(field_name)
        return dict(zip(self.sources[rows].tolist(), self.targets[rows].tolist(), strict=True))


def root_reasons(listed: Iterable[tuple[int, str]]) -> dict[int, str]:
    """Choose one root type for each GC root. A negative object number is absent, and skipped."""
    roots: dict[int, str] = {}
    for number, reason in listed:
        is_better = _ROOT_PRECEDENCE.get(reason, 0) > _ROOT_PRECEDENCE.get(roots.get(number, ""), 0)
        if number >= 0 and (number not in roots or is_better):
            roots[number] = reason
    return roots
