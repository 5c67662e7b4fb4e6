"""However a leaking recording is spoilt, no gate passes it."""

import gzip
import io
import random

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support.archives import zipped
from tests.support.recordings import FLAT, LEAKING, PERIOD, by_the_service, config, cpu, heap

TARGETS = {"process_cmdline": ["app", "service"]}


def heaps(live):
    """Only the service leaks, so losing its data leaves a recording that looks sound."""
    asked = config("android.heapprofd", heapprofd_config=TARGETS)
    return by_the_service([asked, *heap({"f": FLAT}), *heap({"g": live}, 8, "service")])


def samples(count):
    scope = {"callstack_sampling": {"scope": {"target_cmdline": TARGETS["process_cmdline"]}}}
    app, service = cpu({"f": 100}, spacing=2 * PERIOD), cpu({"g": count}, 8, "service")
    return by_the_service([config("linux.perf", perf_event_config=scope), *app, *service])


def data_of(packets):
    """Return the indexes of the service's dumps or samples."""
    return [
        index
        for index, packet in enumerate(packets)
        if packet.trusted_packet_sequence_id == 8 and not packet.HasField("interned_data")
    ]


def ended_early(packets, generator, *last):
    """Keep at most the first fifth of the service's data, and put `last` in place of the rest."""
    data = data_of(packets)
    return [*packets[: data[generator.randrange(len(data) // 5)]], *last, packets[-1]]


def cut_anywhere(packets, generator):
    whole = made.trace(*packets)
    return whole[: generator.randrange(len(whole))]


def cut_between_packets(packets, generator):
    return made.trace(*packets[: generator.randrange(len(packets))])


def cut_in_gzip(packets, generator):
    whole = gzip.compress(made.trace(*packets))
    return whole[: generator.randrange(len(whole))]


def damaged(packets, generator):
    place = generator.randrange(len(packets))
    return made.trace(*packets[:place]) + b"\xff" * 9 + made.trace(*packets[place:])


def through_a_terminal(packets, generator):
    return made.trace(*packets).replace(b"\n", b"\r\n")


def process_never_started(packets, generator):
    return made.trace(*(packet for packet in packets if packet.trusted_packet_sequence_id != 8))


def buffer_filled(packets, generator):
    stats = pb.TracePacket(trace_stats={"buffer_stats": [{"chunks_discarded": 3}]})
    return made.trace(*ended_early(packets, generator, stats))


def buffer_wrapped(packets, generator):
    data = data_of(packets)
    packets[first := generator.choice(data[1:])].previous_packet_dropped = 1
    for index in data:
        packets[index].sequence_flags = 2
    return made.trace(*packets[: data[0] - 1], *packets[first:])


def callstacks_lost(packets, generator):
    del packets[data_of(packets)[0] - 1]
    return made.trace(*packets)


def profiler_gave_up(packets, generator):
    if packets[data_of(packets)[0]].HasField("perf_sample"):
        event = {"producer_event": {"source_stop_reason": 1}}
        last = pb.TracePacket(trusted_packet_sequence_id=8, perf_sample=event)
    else:
        flags = "buffer_overran", "buffer_corrupted", "hit_guardrail", "rejected_concurrent"
        errors = [{flag: True} for flag in flags] + [{"client_error": 1}, {"client_error": 2}]
        last = made.dump({}, 8, pid=8, **generator.choice(errors))
    return made.trace(*ended_early(packets, generator, last))


def last_data_lost(packets, generator):
    if packets[data_of(packets)[0]].HasField("perf_sample"):
        last = pb.TracePacket(
            trusted_packet_sequence_id=8, perf_sample={"kernel_records_lost": 300}
        )
    else:
        last = made.dump({}, 8, pid=8, continued=True)
    return made.trace(*ended_early(packets, generator, last))


def stacks_skipped(packets, generator):
    reason = generator.randrange(4)
    for index in data_of(packets)[generator.randrange(50) :]:
        if packets[index].HasField("perf_sample"):
            packets[index].perf_sample.sample_skipped_reason = reason
    return made.trace(*packets)


def beside_an_empty_file(packets, generator):
    first = data_of(packets)[generator.randrange(1, 3)]
    return zipped({"1.pftrace": made.trace(*packets[:first], packets[-1]), "2.pftrace": b""})


SPOILS = [
    cut_anywhere, cut_between_packets, cut_in_gzip, damaged, through_a_terminal,
    process_never_started, buffer_filled, buffer_wrapped, callstacks_lost, profiler_gave_up,
    last_data_lost, stacks_skipped, beside_an_empty_file,
]  # fmt: skip


def as_pprof(profile):
    tracesym.write_pprof(profile, stream := io.BytesIO())
    return tracesym.read(stream.getvalue())


def as_tables(profile):
    return tracesym.from_tables(tracesym.to_tables(profile))


def verdicts(sound, content):
    """Return the verdict of each gate, by each way in which a profile can reach it."""
    try:
        result = tracesym.read(content)
        profile = result.profile()
    except tracesym.InputError:
        return {"refused"}
    forms = profile, as_pprof(profile), as_tables(profile)
    found = {tracesym.diff(sound, form, max_increase="5%").gate.verdict for form in forms}
    return found | ({tracesym.leaks(result).gate.verdict} if profile.kind == "heap" else set())


@pytest.mark.parametrize("spoil", SPOILS)
@pytest.mark.parametrize(("record", "good", "bad"), [(heaps, FLAT, LEAKING), (samples, 100, 400)])
def test_a_spoilt_recording_never_passes(spoil, record, good, bad):
    sound = tracesym.read(made.trace(*record(good))).profile()
    assert verdicts(sound, made.trace(*record(good))) == {"passed"}
    assert verdicts(sound, made.trace(*record(bad))) == {"failed"}
    for seed in range(12):
        packets = list(pb.Trace.FromString(made.trace(*record(bad))).packet)
        assert "passed" not in verdicts(sound, spoil(packets, random.Random(seed))), seed
