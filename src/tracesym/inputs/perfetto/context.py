"""The base class and the shared state of the readers for each kind of Perfetto profile."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

from tracesym._proto import packets_pb2 as pb
from tracesym.inputs.perfetto.clocks import Clocks, Times
from tracesym.inputs.perfetto.config import Config
from tracesym.inputs.perfetto.health import Fault, Health
from tracesym.inputs.perfetto.processes import ProcessNames
from tracesym.inputs.perfetto.sequence import PacketSequence
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.recordings import HeapDump, ProcessId, Samples
from tracesym.model.stack_table import StackTable


@dataclass
class Context:
    emit: Callable[[HeapDump | Samples | HeapGraph], None]
    tables: StackTable
    clocks: Clocks = field(default_factory=Clocks)
    config: Config = field(default_factory=Config)
    health: Health = field(default_factory=Health)
    names: ProcessNames = field(default_factory=ProcessNames)


class SequenceReader(ABC):
    """A reader for one kind of packet on one packet sequence."""

    kind: Kind

    def __init__(self, sequence: PacketSequence, context: Context) -> None:
        self.sequence = sequence
        self.context = context

    @abstractmethod
    def read(self, packet: pb.TracePacket) -> None: ...

    def settle(self) -> None:  # noqa: B027
        """Process any buffered packets, before the sequence's intern ids or defaults change."""

    @abstractmethod
    def finish(self) -> None:
        """Emit the remaining profile data when the packet sequence ends. Runs after `settle`."""

    def count(self, fault: Fault, count: int = 1, pid: int | None = None, total: int = 0) -> None:
        """Count a recording problem, such as lost packets, against this kind of profile."""
        process = None if pid is None else ProcessId(self.sequence.machine_id, pid)
        self.context.health.count(fault, self.kind, count, process, total)

    def trace_times(self, times: Times, clock_ids: Times) -> Times:
        """Convert each time from its clock to trace time. Keep a time that cannot be converted."""
        converted = times.copy()
        for clock_id in set(clock_ids.tolist()):
            rows = clock_ids == clock_id
            known = self.context.clocks.trace_times(times[rows], clock_id, self.sequence)
            if known is None:
                self.count(Fault.NO_CLOCK)
            else:
                converted[rows] = known
        return converted
