"""Walking the packets of a loaded trace once more."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tracesym._proto import packets_pb2 as pb
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.recording import Recording


class SequenceId(NamedTuple):
    """Identifies a packet sequence. `part` counts the traces of an archive."""

    part: int
    machine_id: int
    number: int


class Piece(NamedTuple):
    """One parsed packet, or a batch of packets that can be decoded in bulk."""

    sequence: SequenceId
    content: pb.TracePacket | framing.Batch


def replay(recording: Recording) -> Iterator[Piece]:
    expander = framing.Expander(recording.origin.size)
    for part, (_, member) in enumerate(recording.parts()):
        for machine_id, number, content in _contents(framing.Packets(member.stream), expander):
            machine_id = recording.manifest.machine_id(member, machine_id)
            yield Piece(SequenceId(part, machine_id, number), content)


def _contents(
    batches: Iterable[framing.Batch], expander: framing.Expander
) -> Iterator[tuple[int, int, pb.TracePacket | framing.Batch]]:
    for batch in batches:
        if batch.run.is_plain:
            yield batch.run.machine_id, batch.run.sequence_id, batch
        for packet in batch.packets:
            if packet.WhichOneof("data") in framing.COMPRESSED:
                yield from _contents(framing.batches_in(expander.expand(packet)), expander)
            else:
                yield packet.machine_id, packet.trusted_packet_sequence_id, packet
