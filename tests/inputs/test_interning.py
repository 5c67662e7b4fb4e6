import random

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support.made import CLOCKS, dump, interned, totals


def heap(*packets, **choices):
    return tracesym.symbolize(tracesym.load(made.trace(CLOCKS, *packets))).heap(**choices)


def codes(*packets):
    return [notice.code for notice in tracesym.load(made.trace(CLOCKS, *packets)).notices]


def test_ids_are_private_to_a_sequence():
    profile = heap(
        interned({1: "main a"}, sequence=1),
        interned({1: "main b"}, sequence=2),
        dump({1: 10}, sequence=1, pid=1),
        dump({1: 20}, sequence=2, pid=2),
    )
    assert totals(profile) == {"main a": 10, "main b": 20}


def test_ids_are_private_to_a_machine():
    guest = [interned({1: "guest"}), dump({1: 20})]
    for packet in guest:
        packet.machine_id = 5
    assert totals(heap(interned({1: "host"}), *guest, dump({1: 10}))) == {"host": 10, "guest": 20}


def test_a_clear_gives_an_id_another_meaning():
    profile = heap(interned({1: "a"}), dump({1: 10}), interned({1: "b"}), dump({1: 25}, time=3000))
    assert totals(profile) == {"a": 10, "b": 25}


def test_a_stack_sent_again_after_a_clear_keeps_counting():
    profile = heap(interned({1: "a"}), dump({1: 10}), interned({1: "a"}), dump({1: 25}, time=3000))
    assert totals(profile) == {"a": 25}


def test_the_first_definition_in_a_span_holds():
    profile = heap(interned({1: "a"}), interned({1: "b"}, clear=False), dump({1: 10}))
    assert totals(profile) == {"a": 10}


def test_callstacks_may_follow_their_samples():
    profile = heap(
        interned({1: "a"}),
        dump({2: 10}, continued=True),
        interned({2: "a b"}, clear=False),
        dump({1: 5}),
    )
    assert totals(profile) == {"a b": 10, "a": 5}


def test_frames_may_follow_their_callstack_by_a_dump():
    late, early = interned({2: "x y"}, clear=False), interned({1: "a"})
    early.interned_data.callstacks.append(late.interned_data.callstacks.pop())
    profile = heap(early, dump({1: 1}), late, dump({1: 1, 2: 7}, time=3000))
    assert totals(profile) == {"a": 1, "x y": 7}


def test_what_is_interned_after_lost_packets_is_not_trusted():
    packets = (
        interned({1: "a"}),
        interned({2: "b"}, clear=False, previous_packet_dropped=1),
        dump({1: 10, 2: 20}),
    )
    assert totals(heap(*packets)) == {"a": 10}
    assert codes(*packets) == ["packets-lost", "callstacks-lost"]


@pytest.mark.parametrize("table", ["function_names", "build_ids", "mappings", "frames"])
def test_a_stack_with_a_missing_part_is_left_out_whole(table):
    broken = interned({2: "b c"}, clear=False)
    getattr(broken.interned_data, table).pop()
    assert totals(heap(interned({1: "a"}), broken, dump({1: 1, 2: 2}))) == {"a": 1}


def test_two_ids_of_one_stack_make_one_sample():
    profile = heap(interned({1: "a b", 2: "a b", 3: "b a"}), dump({1: 10, 2: 20, 3: 1}))
    assert sorted(profile.column().tolist()) == [1, 30]


def test_packed_frame_ids_and_unknown_fields():
    callstack = b"\x08\x02" + b"\x12\x02\x64\x65" + b"\x7a\x03abc"
    data = b"\x3a" + bytes([len(callstack)]) + callstack
    packet = b"\x50\x01\x62" + bytes([len(data)]) + data
    raw = made.trace(interned({1: "a b"})) + b"\x0a" + bytes([len(packet)]) + packet
    profile = tracesym.symbolize(tracesym.load(raw + made.trace(dump({2: 9})))).heap()
    assert totals(profile) == {"a b": 9}


@pytest.mark.parametrize("seed", range(5))
def test_random_stacks_with_huge_ids(seed):
    generator = random.Random(seed)
    stacks = {
        generator.randrange(1, 2 ** generator.choice([8, 40, 56])): " ".join(
            f"f{generator.randrange(200)}" for _ in range(generator.randint(1, 30))
        )
        for _ in range(100)
    }
    sizes = {iid: generator.randrange(1, 2**50) for iid in stacks}
    expected = {}
    for iid, stack in stacks.items():
        expected[stack] = expected.get(stack, 0) + sizes[iid]
    assert totals(heap(interned(stacks), dump(sizes))) == expected


@pytest.mark.parametrize(
    ("components", "path"),
    [([b"system", b"libc.so"], "/system/libc.so"), ([b"/a/b.so"], "/a/b.so"), ([], "")],
)
def test_paths_are_joined_as_perfetto_joins_them(components, path):
    packet = interned({1: "a"})
    for iid, text in enumerate(components, 1):
        packet.interned_data.mapping_paths.append(pb.InternedString(iid=iid, str=text))
    packet.interned_data.mappings[0].path_string_ids[:] = range(1, len(components) + 1)
    assert tracesym.load(made.trace(packet, dump({1: 1}))).libraries[0].path == path
