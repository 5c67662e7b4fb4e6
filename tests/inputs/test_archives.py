"""Every member of an archive is read, or is named in a notice."""

import gzip
import json
from itertools import permutations

import pytest

import tracesym
from tests.support import made
from tests.support.archives import tarred, zipped
from tests.support.data import ROOT, SHOP, SHOP_TRACE
from tests.support.perf_data import recording
from tests.support.recordings import FLAT, by_the_service, cpu, heap

HPROF = gzip.decompress((ROOT / "examples/activity/dump.hprof.gz").read_bytes())
PERF_DATA = recording([(1, 0x1000, 0x1000, "/app")], [(2, [0x1010])], build_id=b"id")
PPROF = (SHOP / "peer/heap_dump.1.15.libc.malloc.pb").read_bytes()


def in_any_order(members):
    return [
        pack(dict(order)) for order in permutations(members.items()) for pack in (zipped, tarred)
    ]


@pytest.mark.parametrize("content", [HPROF, PERF_DATA, PPROF], ids=["hprof", "perf", "pprof"])
def test_a_stray_file_is_named_wherever_it_stands(content):
    total = tracesym.read(content).profile().total()
    for archive in in_any_order({"README.txt": b"Read me.", "._data": b"\0\5", "data": content}):
        profile = tracesym.read(archive).profile()
        (notice,) = profile.notices
        assert (profile.total(), notice.invalidates_totals) == (total, False)
        assert notice.message.startswith("README.txt")


@pytest.mark.parametrize("content", [HPROF, PERF_DATA], ids=["hprof", "perf"])
def test_a_recording_of_another_format_is_named_and_passes_no_gate(content):
    for archive in in_any_order({"other": content, "t.pftrace": SHOP_TRACE.read_bytes()}):
        (notice,) = tracesym.read(archive).heap().notices
        assert (
            notice.invalidates_totals
            and "other" in notice.message
            and "t.pftrace" in notice.message
        )


def test_an_empty_dump_in_a_series_is_named():
    for archive in in_any_order({"1.hprof": HPROF, "2.hprof": b""}):
        (notice,) = tracesym.load(archive).notices
        assert notice.message == "2.hprof in the archive is left out: it is empty."
        assert notice.invalidates_totals


def test_several_pprof_files_are_refused():
    with pytest.raises(tracesym.InputError, match="several recordings"):
        tracesym.read(zipped({"a.pb": PPROF, "b.pb": PPROF}))


def merged(phone, watch, version=1):
    files = [
        {"path": "a", "machine": {"name": phone}},
        {"path": "b", "machines": [{"id": 0, "name": watch}]},
    ]
    manifest = json.dumps({"perfetto_manifest": {"version": version, "files": files}}, indent=1)
    traces = {"a": cpu({"f": 3}, name="on.phone"), "b": cpu({"g": 5}, name="on.watch")}
    return {name: made.trace(*traces[name]) for name in traces} | {"any name": manifest.encode()}


def test_a_manifest_keeps_the_processes_of_two_machines_apart():
    for archive in in_any_order(merged("phone", "watch")):
        rows = tracesym.top(tracesym.read(archive).profile(), "process", sample_type="samples").rows
        assert [(row.name, row.total) for row in rows] == [("on.watch (7)", 5), ("on.phone (7)", 3)]
    assert len(tracesym.load(zipped(merged("phone", "phone"))).processes) == 1


def test_a_manifest_is_never_lost_or_misread():
    with pytest.raises(tracesym.UsageError, match="manifest would be lost"):
        tracesym.read(zipped(merged("phone", "watch"))).write("out.tar")
    with pytest.raises(tracesym.InputError, match="version 2"):
        tracesym.load(zipped(merged("phone", "watch", version=2)))


def test_visit_takes_what_load_takes():
    class Counter(tracesym.ProfileVisitor):
        objects = samples = 0

        def on_heap_graph(self, graph):
            self.objects += len(graph)

        def on_samples(self, samples):
            self.samples += len(samples)

    tracesym.visit(HPROF, counter := Counter())
    tracesym.visit(PERF_DATA, counter)
    assert (counter.objects, counter.samples) == (len(tracesym.load(HPROF).heap_graphs[0]), 1)


def invalidating(source):
    return [notice.code for notice in tracesym.load(source).notices if notice.invalidates_totals]


@pytest.mark.parametrize("content", [HPROF, SHOP_TRACE.read_bytes()], ids=["hprof", "trace"])
def test_a_file_that_only_starts_like_a_recording_blocks_no_gate(content):
    strays = {"version.txt": b"\n1.2\n", "config.pb": b"\x12\x01\x00"}
    assert invalidating(zipped(strays | {"data.bin": content})) == []


def test_an_unfinished_trace_is_noticed_wherever_it_stands():
    unfinished, whole = by_the_service(heap({"f": FLAT}))[:-1], by_the_service(heap({"f": FLAT}, 8))
    for archive in in_any_order({"a": made.trace(*unfinished), "b": made.trace(*whole)}):
        assert invalidating(archive) == ["unfinished"]


def test_two_runs_are_no_series():
    trace = made.trace(*heap({"f": FLAT}))
    assert invalidating(zipped({"a": trace, "b": trace})) == ["several-recordings"]
    assert invalidating(zipped({"1/a": HPROF, "2/a": HPROF})) == ["several-recordings"]


def test_a_fault_stays_on_its_machine():
    members = merged("phone", "watch")
    members["a"] = made.trace(*heap({"f": FLAT}, name="on.phone", buffer_overran=True))
    members["b"] = made.trace(*heap({"f": FLAT}, name="on.watch"))
    result = tracesym.read(zipped(members))
    gates = (tracesym.leaks(result, process=name).gate for name in ("on.phone", "on.watch"))
    assert [gate.passed for gate in gates] == [False, True]
