"""A trace file as a whole: which of its bytes are valid packets, and which were skipped."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from google.protobuf.message import DecodeError

from tracesym.base.containers import Member
from tracesym.base.errors import InputError, MalformedError, UsageError
from tracesym.inputs import recognize
from tracesym.inputs.origin import Opened, Origin
from tracesym.inputs.perfetto.framing import Batch, Packets
from tracesym.inputs.perfetto.interning import IdHistory
from tracesym.inputs.perfetto.manifest import Manifest, is_manifest
from tracesym.model.notices import Notice
from tracesym.model.trace import Trace

_STRETCH_BYTES = 1 << 19


class Part(NamedTuple):
    """The complete packets of one Perfetto trace, which is a whole file or an archive member."""

    size: int
    first_field: bytes
    """The protobuf tag of the first field in the trace's first packet."""


class Recording:
    def __init__(self, opened: Opened) -> None:
        self.origin = opened.origin
        with blaming(self.origin):
            self.manifest = Manifest(opened)
        self.is_archive = any(member.names for member in opened.listing)
        self.is_whole = True
        self.can_be_replaced = not opened.notices and not any(map(is_manifest, opened.listing))
        """True if rewriting the file from its readable packets would lose nothing that matters."""
        self.notices = list(self.manifest.notices)
        self.id_histories: dict[tuple[int, int], IdHistory] = {}
        """What intern ids have meant in the input's last trace, by machine id and sequence id."""
        self._parts: dict[int, Part] = {}
        self._stretch_ends = [0]

    def read(self, members: Iterable[Member]) -> Iterator[tuple[Member, Iterator[Batch]]]:
        """Yield each trace in the input, with its packets in batches."""
        fault = "the archive holds no trace"
        for number, member in enumerate(_traces(members)):
            yield member, self._batches(number, member)
            if number not in self._parts:
                self._note_unreadable(member)
                fault = fault if member.names else recognize.why_not_a_trace(member)
        if not self._parts:
            raise InputError.about(self.origin.name, f"not a Perfetto trace: {fault}")

    def parts(self) -> Iterator[tuple[Part, Member]]:
        """Reopen each trace in the input. Only the first `Part.size` bytes of each are valid."""
        with self.origin.unwrapped() as opened:
            for number, member in enumerate(_traces(opened.members)):
                if number in self._parts:
                    yield self._parts[number], member

    def backwards(self) -> Iterator[bytes]:
        """Yield chunks of complete packets from last to first. The file must not be packed."""
        with self.origin.opened() as file:
            for start, end in reversed(list(pairwise([*self._stretch_ends, self._parts[0].size]))):
                file.seek(start)
                yield file.read(end - start)

    def _batches(self, number: int, member: Member) -> Iterator[Batch]:
        for batch in (packets := Packets(member.stream)):
            yield batch
            if packets.whole_bytes >= self._stretch_ends[-1] + _STRETCH_BYTES:
                self._stretch_ends.append(packets.whole_bytes)
        if not packets.whole_bytes:
            return
        self._parts[number] = Part(packets.whole_bytes, recognize.first_field(member.head))
        name = "!".join(member.names) or "The trace"
        self.is_whole &= not (packets.is_damaged or packets.is_cut)
        if packets.is_damaged:
            self.can_be_replaced = False
            message = (
                f"{name} is damaged, or has a packet past the limit on size, "
                f"at byte {packets.whole_bytes:,}; the rest is left out."
            )
            fix = "Copy it again with adb pull."
            self.notices.append(Notice("trace-damaged", message, fix, invalidates_totals=True))
        elif packets.is_cut:
            end = packets.whole_bytes
            message = f"{name} is cut short after byte {end:,}, its last whole packet."
            fix = "Copy it again once the recording has ended."
            self.notices.append(Notice("trace-cut-off", message, fix, invalidates_totals=True))

    def _note_unreadable(self, member: Member) -> None:
        name, cause = "!".join(member.names), recognize.why_not_a_trace(member)
        message = f"{name} in the archive is left out: {cause}."
        fix = "Copy it again with adb pull."
        self.notices.append(Notice("member-left-out", message, fix, invalidates_totals=True))
        self.can_be_replaced = False


def _traces(members: Iterable[Member]) -> Iterator[Member]:
    for member in members:
        if recognize.is_trace_member(member) and not recognize.is_hidden(member):
            yield member


@contextmanager
def blaming(origin: Origin) -> Iterator[None]:
    try:
        yield
    except (DecodeError, MalformedError) as error:
        raise InputError.about(origin.name, f"damaged: {error}") from error


def recording_of(trace: Trace) -> Recording:
    if not isinstance(trace.recording, Recording):
        cause = "only a Perfetto trace can store symbols; write pprof instead"
        raise UsageError.about(trace.name, cause)
    if trace.recording.manifest.names_machines:
        cause = "its manifest would be lost; symbolize each trace, and then merge them"
        raise UsageError.about(trace.name, cause)
    return trace.recording
