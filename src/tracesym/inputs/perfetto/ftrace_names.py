"""A second pass over a trace, for the threads that only its scheduler events name."""

from collections.abc import Iterable
from contextlib import suppress

from tracesym._proto import packets_pb2 as pb
from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.ftrace import ThreadNames
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.recording import Recording
from tracesym.model.frames import text_of


def thread_names(recording: Recording, tids: dict[int, set[int]]) -> dict[int, dict[int, str]]:
    """Both are by machine."""
    finders = {machine_id: ThreadNames(wanted) for machine_id, wanted in tids.items()}
    expander = framing.Expander(recording.origin.size)

    def read(packets: Iterable[pb.TracePacket]) -> None:
        for packet in packets:
            if packet.WhichOneof("data") in framing.COMPRESSED:
                read(pb.Trace.FromString(expander.expand(packet)).packet)
            elif (bundle := packet.ftrace_events) and (finder := finders.get(packet.machine_id)):
                with suppress(MalformedError):
                    finder.read_bundle(Cursor(bundle, 0, len(bundle)), len(bundle))

    for _, stream in recording.parts():
        for batch in framing.Packets(stream):
            read(batch)
    return {
        machine_id: {tid: text_of(name) for tid, name in finder.names.items()}
        for machine_id, finder in finders.items()
    }
