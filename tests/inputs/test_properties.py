"""However a real trace is rewritten without changing its meaning, it gives the same profiles."""

import gzip
import random
import zlib
from collections import defaultdict

import pytest
import zstandard
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support.data import trace_of
from tests.support.pprof import Pprof

pytestmark = [
    pytest.mark.parametrize("name", ["continuous-revisit", "cpu-and-heap", "android10-layout"]),
    pytest.mark.parametrize("seed", range(3)),
]
ID_FIELDS = {"iid", "function_name_id", "mapping_id", "build_id", "callstack_id", "callstack_iid"}
ID_LISTS = {"frame_ids", "path_string_ids"}


def profiles(source):
    return {each.name: Pprof(each).stacks() for each in tracesym.read(source).profiles(dump="all")}


def parsed(name):
    return pb.Trace.FromString(trace_of(name).read_bytes())


def renumber(message, new_ids):
    for field, value in message.ListFields():
        if field.name in ID_FIELDS:
            setattr(message, field.name, new_ids[value])
        elif field.name in ID_LISTS:
            value[:] = [new_ids[each] for each in value]
        elif field.message_type:
            for child in value if field.is_repeated else [value]:
                renumber(child, new_ids)


def test_renumbering_its_ids(name, seed):
    generator, trace = random.Random(seed), parsed(name)
    pool = iter(generator.sample(range(1, 2 ** [14, 32, 62][seed]), 5000))
    renumber(trace, defaultdict(pool.__next__, {0: 0}))
    assert profiles(trace) == profiles(trace_of(name))


def test_interleaving_its_sequences(name, seed):
    generator, trace, queues = random.Random(seed), parsed(name), defaultdict(list)
    for packet in trace.packet:
        queues[packet.trusted_packet_sequence_id].append(packet)
    turns = [packet.trusted_packet_sequence_id for packet in trace.packet]
    generator.shuffle(turns)
    assert profiles(pb.Trace(packet=[queues[turn].pop(0) for turn in turns])) == profiles(trace)


def test_reading_it_in_other_chunks(name, seed, monkeypatch):
    expected, generator = profiles(trace_of(name)), random.Random(seed)
    for size in ("framing._CHUNK_BYTES", "sequence._BATCH_BYTES", "perf_samples._BATCH_BYTES"):
        monkeypatch.setattr(f"tracesym.inputs.perfetto.{size}", generator.randint(1, 200))
    assert profiles(trace_of(name)) == expected


def test_splitting_its_dumps_over_more_packets(name, seed):
    generator, packets = random.Random(seed), []
    for packet in parsed(name).packet:
        if packet.HasField("profile_packet"):
            packet.profile_packet.ClearField("index")
        for dump in packet.profile_packet.process_dumps:
            first, cut = pb.TracePacket(), generator.randint(0, len(dump.samples))
            first.CopyFrom(packet)
            first.profile_packet.continued = True
            del first.profile_packet.process_dumps[0].samples[cut:], dump.samples[:cut]
            packets.append(first)
        packets.append(packet)
    assert profiles(pb.Trace(packet=packets)) == profiles(trace_of(name))


def test_compressing_runs_of_its_packets(name, seed):
    generator, packets, mixed = random.Random(seed), list(parsed(name).packet), []
    while packets:
        run, packets = packets[: (count := generator.randint(1, 9))], packets[count:]
        records = pb.Trace(packet=run).SerializeToString()
        deflated, zstd = (
            {"compressed_packets": zlib.compress(records)},
            {"zstd_compressed_packets": zstandard.compress(records)},
        )
        mixed += generator.choice([run, [deflated], [zstd]])
    assert profiles(gzip.compress(pb.Trace(packet=mixed).SerializeToString())) == profiles(
        trace_of(name)
    )


def test_cutting_it_anywhere(name, seed):
    whole, truth = trace_of(name).read_bytes(), profiles(trace_of(name))
    for size in [*random.Random(seed).sample(range(len(whole)), 12), len(whole) - 1]:
        try:
            kept = profiles(whole[:size])
        except tracesym.InputError:
            assert size < len(whole) - 1
            continue
        for title, stacks in kept.items():
            if title.startswith("heap"):
                assert stacks == truth[title]
            else:
                assert all(values <= truth[title][stack] for stack, values in stacks.items())
