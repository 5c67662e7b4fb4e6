import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support.data import SHOP_TRACE, case, trace_of
from tests.support.made import CLOCKS, dump, interned, totals
from tests.support.pprof import Pprof


def load(*packets):
    return tracesym.load(made.trace(CLOCKS, interned({1: "a", 2: "b"}), *packets))


def allocated(*dumps):
    packets = [dump(samples, time=2000 + index) for index, samples in enumerate(dumps)]
    return totals(tracesym.symbolize(load(*packets)).heap(), "alloc_space")


def test_a_retired_id_that_returns_counts_from_zero():
    assert allocated({1: (10, 10), 2: 1}, {2: 1}, {1: 15, 2: 1})["a"] == 25


def test_a_counter_that_falls_has_restarted():
    assert allocated({1: (10, 10)}, {1: 4})["a"] == 14


def test_a_stack_with_live_bytes_cannot_have_retired():
    assert allocated({1: 10, 2: 1}, {2: 1}, {1: 15, 2: 1})["a"] == 15


def test_a_dump_with_a_lost_packet_retires_nothing():
    trace = load(
        dump({1: (10, 10)}, index=0),
        dump({2: 1}, index=2, time=3000),
        dump({1: (15, 10)}, index=3, time=4000),
    )
    assert totals(tracesym.symbolize(trace).heap(), "alloc_space")["a"] == 15
    assert [notice.code for notice in trace.notices] == ["packets-lost"]


def test_two_heaps_that_share_a_stack_are_kept_apart():
    result = tracesym.symbolize(load(dump({1: 10}, heap_name="x"), dump({1: 3}, heap_name="y")))
    assert [result.heap(heap=name).total() for name in "xy"] == [10, 3]


def test_concatenated_traces_add_up():
    assert tracesym.symbolize(tracesym.load(SHOP_TRACE.read_bytes() * 2)).heap().total() == 386_662


def test_a_chain_that_never_closes_is_left_out():
    trace = load(dump({1: 10}), dump({1: 20}, time=3000, continued=True))
    assert [dump.allocated_bytes for dump in trace.heap_dumps] == [10]
    assert [notice.code for notice in trace.notices] == ["dump-cut-off"]


@pytest.mark.parametrize(
    ("header", "code", "setting"),
    [
        ({"rejected_concurrent": True}, "rejected-concurrent", "other session"),
        ({"buffer_overran": True}, "buffer-overrun", "shmem_size_bytes"),
        ({"client_error": 1}, "buffer-overrun", "block_client"),
        ({"client_error": 2}, "invalid-stack-bounds", "stack"),
        ({"buffer_corrupted": True}, "buffer-corrupted", "corruption"),
        ({"hit_guardrail": True}, "guardrail", "max_heapprofd_memory_kb"),
        ({"stats": {"unwinding_errors": 1, "heap_samples": 4}}, "unwind-errors", "unwind-tables"),
        (
            {"orig_sampling_interval_bytes": 1, "sampling_interval_bytes": 2},
            "interval-raised",
            "adaptive",
        ),
    ],
)
def test_each_health_flag_is_reported_and_reaches_the_pprof(header, code, setting):
    trace = load(dump({1: 1}), dump({1: 2}, time=3000, **header), dump({1: 1}, pid=8))
    (notice,) = trace.notices
    assert (notice.code, notice.pid) == (code, 7)
    assert setting in notice.fix
    result = tracesym.symbolize(trace)
    assert notice.message in Pprof(result.heap(process=7)).comments[0]
    assert Pprof(result.heap(process=8)).comments == []


def test_exiting_is_no_fault():
    trace = load(dump({1: 1}, disconnected=True))
    assert trace.notices == ()
    assert trace.heap_dumps[0].disconnected


def test_times_are_converted_to_the_traces_clock():
    packet = dump({1: 1}, time=1500)
    packet.timestamp_clock_id = 3
    (converted,) = load(packet).heap_dumps
    assert (converted.time, converted.last_activity) == (2500, 1500)


def test_a_private_incremental_clock_in_microseconds():
    private = {"clock_id": 64, "timestamp": 10, "is_incremental": True, "unit_multiplier_ns": 1000}
    snapshot = pb.TracePacket(
        trusted_packet_sequence_id=1,
        trace_packet_defaults={"timestamp_clock_id": 64},
        clock_snapshot={"clocks": [private, {"clock_id": 3, "timestamp": 500}]},
    )
    unrelated = pb.TracePacket(trusted_packet_sequence_id=1, timestamp=2)
    assert load(snapshot, unrelated, dump({1: 1}, time=1003)).heap_dumps[0].time == 1_006_500


def test_a_name_may_follow_the_samples_and_the_process_tree_wins():
    described = pb.TracePacket(track_descriptor={"process": {"pid": 7, "process_name": "other"}})
    assert load(dump({1: 1}), described).processes[0].name == "other"
    assert load(dump({1: 1}), made.process(7, "app --flag"), described).processes[0].name == "app"


def test_a_visitor_meets_each_thing_before_what_uses_it():
    class Checker(tracesym.ProfileVisitor):
        def __init__(self):
            self.seen, self.live = set(), [0]

        def on_mapping(self, mapping):
            assert mapping not in self.seen
            self.seen.add(mapping)

        def on_frame(self, frame):
            assert frame.mapping in self.seen
            self.seen.add(frame)

        def on_callstack(self, callstack):
            assert self.seen.issuperset(callstack)
            self.seen.add(callstack)

        def on_heap_dump(self, dump):
            assert self.seen.issuperset(change.callstack for change in dump.changes())
            growth = sum(change.allocated_bytes - change.freed_bytes for change in dump.changes())
            self.live.append(self.live[-1] + growth)

    tracesym.visit(trace_of("continuous"), checker := Checker())
    assert checker.live[1:] == [520_000, 530_000, 40_000, 57_777, 57_777]


def test_a_visitor_gets_the_symbols_of_the_trace():
    class Names(set, tracesym.ProfileVisitor):
        def on_symbols(self, frame, lines):
            self.update(line.function for line in lines)

    peers = (case("shop") / "peer/symbols.pb").read_bytes()
    tracesym.visit(SHOP_TRACE.read_bytes() + peers, names := Names())
    assert "shop::Card::Settle() const" in names


def test_an_app_that_was_named_before_it_started_gets_the_configs_name():
    source = {"name": "android.heapprofd", "heapprofd_config": {"process_cmdline": ["com.shop"]}}
    config = made.pb.TracePacket(trace_config={"data_sources": [{"config": source}]})
    packets = config, made.process(7, "usap64"), made.interned({1: "f"}), made.dump({1: 8})
    assert [it.name for it in tracesym.load(made.trace(*packets)).processes] == ["com.shop"]
