"""Frames stored as columns, since a trace has hundreds of thousands of frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, picked
from tracesym.model.frames import Frame, Mapping
from tracesym.model.numbering import Numbering


class Naming(NamedTuple):
    """The function name, file and line that the profiled device recorded for a frame."""

    name: str = ""
    file: str = ""
    line: int = 0


@dataclass(frozen=True, eq=False)
class FrameTable:
    mappings: Sequence[Mapping | None]
    namings: Sequence[Naming]
    mapping_rows: Ints
    rel_pcs: NDArray[np.uint64]
    naming_rows: Ints

    @staticmethod
    def of(frames: Iterable[Frame]) -> "FrameTable":
        mappings: Numbering[Mapping | None] = Numbering()
        namings: Numbering[Naming] = Numbering()
        rows = [
            (mappings[frame.mapping], frame.rel_pc, namings[Naming(*frame[2:])]) for frame in frames
        ]
        mapping_rows, rel_pcs, naming_rows = np.array(rows, np.uint64).reshape(-1, 3).T
        columns = mapping_rows.astype(int), rel_pcs, naming_rows.astype(int)
        return FrameTable(list(mappings), list(namings), *columns)

    def __len__(self) -> int:
        return len(self.rel_pcs)

    def __getitem__(self, row: int) -> Frame:
        mapping, naming = self.mappings[self.mapping_rows[row]], self.namings[self.naming_rows[row]]
        return Frame(mapping, int(self.rel_pcs[row]), *naming)

    def __iter__(self) -> Iterator[Frame]:
        mappings = picked(self.mappings, self.mapping_rows)
        namings = picked(self.namings, self.naming_rows)
        for mapping, rel_pc, naming in zip(mappings, self.rel_pcs.tolist(), namings, strict=True):
            yield Frame(mapping, rel_pc, *naming)

    def take(self, rows: Ints | NDArray[np.bool_] | slice) -> "FrameTable":
        return replace(
            self,
            mapping_rows=self.mapping_rows[rows],
            rel_pcs=self.rel_pcs[rows],
            naming_rows=self.naming_rows[rows],
        )

    def by_mapping(self, value_of: Callable[[Mapping | None], object]) -> NDArray[Any]:
        """Return `value_of(mapping)` for each frame, computed once for each mapping."""
        return _spread(self.mappings, self.mapping_rows, value_of)

    def by_naming(self, value_of: Callable[[Naming], object]) -> NDArray[Any]:
        return _spread(self.namings, self.naming_rows, value_of)

    @property
    def are_named(self) -> NDArray[np.bool_]:
        """Whether the profiled device recorded a function name for each frame."""
        return self.by_naming(lambda naming: bool(naming.name)).astype(bool)


FramePreview: TypeAlias = Callable[[], FrameTable]
"""A function that predicts an input's frames, in much less time than reading the input takes."""


def _spread(items: Sequence[Any], rows: Ints, value_of: Callable[[Any], object]) -> NDArray[Any]:
    is_used = np.zeros(len(items), bool)
    is_used[rows] = True
    used = picked(items, np.flatnonzero(is_used))
    values = np.array([value_of(item) for item in used] or [False])
    spread: NDArray[Any] = values[(np.cumsum(is_used) - 1)[rows]]
    return spread
