"""A trace file as a whole: which of its bytes are packets, and what had to be left out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracesym._proto.packets_pb2 import TracePacket
from tracesym.base import containers
from tracesym.base.containers import Member, Stream
from tracesym.base.errors import InputError
from tracesym.inputs import recognize
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto.framing import Packets
from tracesym.model.notices import Notice, Progress


class Part(NamedTuple):
    """A run of whole packets: all of a plain trace, or one member of an archive."""

    size: int
    first_field: bytes
    """The tag that its first packet starts with."""


class Recording:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.is_archive = False
        self.notices: list[Notice] = []
        self._parts: dict[int, Part] = {}

    @property
    def is_whole(self) -> bool:
        return all(notice.code == "foreign-member" for notice in self.notices)

    @property
    def can_be_replaced(self) -> bool:
        """Whether its parts hold everything of value in the file."""
        return all(notice.code == "trace-cut-off" for notice in self.notices)

    def read(self, progress: Progress) -> Iterator[Iterator[Sequence[TracePacket]]]:
        """For each part, its packets in batches."""
        fault = "the archive holds no trace"
        with self.origin.opened() as file:

            def batches(number: int, member: Member) -> Iterator[Sequence[TracePacket]]:
                packets = Packets(member.stream)
                for batch in packets:
                    yield batch
                    progress("Reading the trace", file.tell(), self.origin.size)
                self._note_end(number, member, packets)

            for number, member in enumerate(containers.members(file, self.origin.name)):
                self.is_archive |= bool(member.names)
                if _is_hidden(member):
                    continue
                if recognize.starts_like_trace(member.head):
                    yield batches(number, member)
                if number not in self._parts:
                    self._note_foreign(member)
                    fault = fault if member.names else _why_not_a_trace(member)
        if not self._parts:
            raise InputError(f"{self.origin.name}: not a Perfetto trace: {fault}")

    def parts(self) -> Iterator[tuple[Part, Stream]]:
        """The parts again, unwrapped. Only the first `size` bytes of a stream are good."""
        with self.origin.opened() as file:
            for number, member in enumerate(containers.members(file, self.origin.name)):
                if number in self._parts:
                    yield self._parts[number], member.stream

    def _note_end(self, number: int, member: Member, packets: Packets) -> None:
        if not packets.whole_bytes:
            return
        self._parts[number] = Part(packets.whole_bytes, recognize.first_field(member.head))
        name = "!".join(member.names) or "The trace"
        if packets.is_damaged:
            message = (
                f"{name} is damaged, or has a packet past the limit on size, "
                f"at byte {packets.whole_bytes:,}; the rest is left out."
            )
            self.notices.append(Notice("trace-damaged", message, "Copy it again with adb pull."))
        elif packets.is_cut:
            message = (
                f"{name} is cut short after byte {packets.whole_bytes:,}, its last whole packet."
            )
            fix = "Copy it again once the recording has ended."
            self.notices.append(Notice("trace-cut-off", message, fix))

    def _note_foreign(self, member: Member) -> None:
        message = f"{'!'.join(member.names)} in the archive is not a trace and is left out."
        self.notices.append(Notice("foreign-member", message))


def _is_hidden(member: Member) -> bool:
    """Such as the `._name` files that macOS adds to archives."""
    components = [component for name in member.names for component in name.split("/")]
    return any(name.startswith(".") and name not in (".", "..") for name in components)


def _why_not_a_trace(member: Member) -> str:
    if member.stream.fault:
        return f"it is cut short or damaged before its first whole packet ({member.stream.fault})"
    if recognize.starts_like_trace(member.head):
        return "its first packet is cut short, damaged or past the limit on size"
    return recognize.describe(member.head)
