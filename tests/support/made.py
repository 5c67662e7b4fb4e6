"""Small traces written with Perfetto's own schema."""

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

CLOCKS = pb.TracePacket(
    clock_snapshot={
        "clocks": [
            {"clock_id": 6, "timestamp": 1000},
            {"clock_id": 4, "timestamp": 0},
            {"clock_id": 3, "timestamp": 0},
            {"clock_id": 1, "timestamp": 1_700_000_000_000_000_000},
        ]
    }
)


def trace(*packets):
    return pb.Trace(packet=packets).SerializeToString()


def interned(stacks, sequence=1, clear=True, path="/lib.so", build_id=b"", **fields):
    """Callstacks by id, each a string of frames from the root. `@16` is an unnamed address."""
    words = list(dict.fromkeys(word for stack in stacks.values() for word in stack.split()))
    first = min(stacks) * 100
    ids = {word: first + index for index, word in enumerate(words)}
    data = pb.InternedData(
        mapping_paths=[{"iid": first, "str": path.encode()}],
        build_ids=[{"iid": first, "str": build_id}],
        mappings=[{"iid": first, "path_string_ids": [first], "build_id": first, "exact_offset": 0}],
        function_names=[{"iid": i, "str": w.encode()} for w, i in ids.items() if w[0] != "@"],
        frames=[
            {"iid": iid, "mapping_id": first}
            | ({"rel_pc": int(word[1:], 0)} if word[0] == "@" else {"function_name_id": iid})
            for word, iid in ids.items()
        ],
        callstacks=[
            {"iid": iid, "frame_ids": [ids[word] for word in stack.split()]}
            for iid, stack in stacks.items()
        ],
    )
    return pb.TracePacket(
        trusted_packet_sequence_id=sequence, sequence_flags=int(clear), interned_data=data, **fields
    )


def dump(samples, sequence=1, time=2000, pid=7, continued=False, index=None, **header):
    """Samples by callstack id: bytes allocated, or bytes allocated and freed."""
    rows = []
    for iid, amounts in samples.items():
        allocated, freed = amounts if isinstance(amounts, tuple) else (amounts, 0)
        rows.append({"callstack_id": iid, "self_allocated": allocated, "self_freed": freed})
    process = {"pid": pid, "samples": rows, "timestamp": time - 1000, **header}
    return pb.TracePacket(
        trusted_packet_sequence_id=sequence,
        timestamp=time,
        profile_packet={"process_dumps": [process], "continued": continued, "index": index},
    )


def sample(callstack, time=2000, pid=7, tid=7, sequence=1):
    fields = {"pid": pid, "tid": tid, "cpu": 0, "callstack_iid": callstack, "timebase_count": time}
    return pb.TracePacket(trusted_packet_sequence_id=sequence, timestamp=time, perf_sample=fields)


def process(pid, name, uid=None, threads=None):
    return pb.TracePacket(
        process_tree={
            "processes": [{"pid": pid, "cmdline": [name], "uid": uid}],
            "threads": [{"tid": t, "tgid": pid, "name": n} for t, n in (threads or {}).items()],
        }
    )


def totals(profile, sample_type=None):
    """A profile's values by stack, spelled as `interned` takes them."""
    result = {}
    for sample in profile.samples():
        names = [
            line.function if line else f"@{location.rel_pc}"
            for location in sample.stack
            for line in location.lines or [None]
        ]
        stack = " ".join(reversed(names))
        result[stack] = result.get(stack, 0) + sample.values[profile.sample_type(sample_type).name]
    return {stack: value for stack, value in result.items() if value}
