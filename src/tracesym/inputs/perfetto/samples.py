"""Stack samples as columns."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tracesym.model.frames import Frame
from tracesym.model.profile import ValueType
from tracesym.model.ragged import Ints
from tracesym.model.stack_table import Tables

CPU_TIME = ValueType("cpu", "nanoseconds")
CLOCK_EVENTS = ("cpu-clock", "task-clock")
NO_CPU = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """The samples of one event from one writer. Each column has a row for each sample."""

    kind: Literal["cpu", "event"]
    event: str
    """What triggered them, such as `cpu-clock` or `sched_switch`."""
    machine_id: int
    period: int
    """What each sample stands for of the first value type, or 0 if that varies."""
    value_types: tuple[ValueType, ...]
    values: NDArray[np.int64] = field(repr=False)
    """A column for each value type."""
    times: Ints = field(repr=False)
    """Nanoseconds of trace time."""
    pids: Ints = field(repr=False)
    tids: Ints = field(repr=False)
    cpus: Ints = field(repr=False)
    """-1 where unknown."""
    is_running: NDArray[np.bool_] = field(repr=False)
    """False if the thread was waiting, or had just begun to."""
    stack_indexes: Ints = field(repr=False)
    _tables: Tables = field(repr=False)

    def __len__(self) -> int:
        return len(self.times)

    def callstack(self, row: int) -> tuple[Frame, ...]:
        """A sample's frames, leaf first."""
        return self._tables.callstack(int(self.stack_indexes[row]))
