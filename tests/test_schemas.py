"""Our trimmed schema agrees with Perfetto's, and both load in one process."""

from google.protobuf.descriptor import FieldDescriptor as Field
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as upstream

from tracesym._proto import packets_pb2 as ours

NOT_UPSTREAM = {"profiled_frame_symbols", "heap_graph", "frame_timeline_event"}
# What we may declare in place of each upstream type. They are the same on the wire.
STAND_INS = {
    Field.TYPE_STRING: Field.TYPE_BYTES,
    Field.TYPE_MESSAGE: Field.TYPE_BYTES,
    Field.TYPE_ENUM: Field.TYPE_INT32,
}
DECODED_LATER = [
    (ours.InternedData, upstream.InternedData),
    (ours.PerfSample, upstream.PerfSample),
    (ours.EventName, upstream.EventName),
    (ours.FtraceEventBundle, upstream.FtraceEventBundle),
    (ours.TrackEvent.LegacyEvent, upstream.TrackEvent.LegacyEvent),
    (ours.Callstack, upstream.Callstack),
    (ours.TraceConfig, upstream.TraceConfig),
    (ours.ProfilePacket.HeapSample, upstream.ProfilePacket.HeapSample),
]


def test_numbers_and_types_agree_with_upstream():
    pairs = [
        (a.DESCRIPTOR, b.DESCRIPTOR) for a, b in [(ours.Trace, upstream.Trace), *DECODED_LATER]
    ]
    for mine, theirs in pairs:
        for field in mine.fields:
            if field.name in NOT_UPSTREAM:
                assert field.number not in theirs.fields_by_number
                continue
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.is_repeated) == (other.number, other.is_repeated), (
                field.name
            )
            assert field.type in (other.type, STAND_INS.get(other.type)), field.full_name
            if field.message_type:
                pairs.append((field.message_type, other.message_type))
    compared = {mine.name for mine, _ in pairs}
    assert set(ours.DESCRIPTOR.message_types_by_name) - compared == {
        "ProfiledFrameSymbols",
        "FrameTimelineEvent",
        "HeapGraph",
        "HeapGraphObject",
        "HeapGraphRoot",
        "HeapGraphType",
    }
