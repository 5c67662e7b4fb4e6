import json
import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.graphs import graph_trace
from tests.support.java import MAP, java_trace
from tests.support.pprof import SHOP_STACKS, Pprof


def times(count):
    return {stack: [count * value for value in values] for stack, values in SHOP_STACKS.items()}


def test_the_exact_sum_with_each_address_resolved_once():
    class Counting(tracesym.BuiltinSymbolizer):
        def resolve(self, request):
            asked.extend((request.library.build_id, vaddr) for vaddr in request.vaddrs)
            return super().resolve(request)

    asked = []
    paths = [
        SHOP_TRACE,
        trace_of("compressed-zstd"),
        trace_of("android10-zero-bias"),
        trace_of("unstripped"),
    ] * 10
    with ThreadPoolExecutor(2) as threads:
        merged = tracesym.merge(paths, SHOP_SYMBOLS, symbolizer=Counting(), executor=threads)
    assert Pprof(merged.profile).stacks() == times(40)
    assert len(asked) == len(set(asked))
    assert len(merged.profile.stacks) == len(
        tracesym.merge(paths[:4], SHOP_SYMBOLS, jobs=1).profile.stacks
    )


def test_bad_traces_are_skipped_and_sources_are_labelled(cli):
    Path("lab").mkdir()
    shutil.copy(SHOP_TRACE, "lab/a")
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "lab/b")
    shutil.copy(trace_of("cpu"), "lab/c")
    Path("lab/d").write_text("not a trace at all")
    outcome = cli(
        "merge",
        "lab",
        "missing",
        "-s",
        SHOP_SYMBOLS,
        "-o",
        "m",
        "--label-source",
        "--json",
        "-j",
        "2",
    )
    assert outcome.code == 4
    assert sorted(each["source"] for each in json.loads(outcome.out)["skipped"]) == [
        str(Path("lab/c")),
        str(Path("lab/d")),
        "missing",
    ]
    for name in "ab":
        assert Pprof("m").stacks(source=str(Path("lab", name))) == SHOP_STACKS
    assert cli("merge", "missing", "-o", "none").code == 3


def test_a_dask_cluster_that_loses_a_worker_midway(cli):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster:
        scheduler, killed = cluster.scheduler, []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 60
            while not killed and time.monotonic() < deadline:
                for worker in list(scheduler.workers.values()):
                    if worker.processing and not killed:
                        killed.append(
                            next(
                                w.pid
                                for w in cluster.workers.values()
                                if w.worker_address == worker.address
                            )
                        )
                        os.kill(killed[0], signal.SIGKILL)
                time.sleep(0.01)

        (killer := threading.Thread(target=kill_a_busy_worker)).start()
        outcome = cli(
            "merge",
            *[SHOP_TRACE] * 200,
            "-s",
            SHOP_SYMBOLS,
            "-o",
            "m",
            "--scheduler",
            cluster.scheduler_address,
        )
        killer.join()
    assert (outcome.code, len(killed)) == (0, 1)
    assert Pprof("m").stacks() == times(200)


def test_java_frames_that_share_an_address_keep_their_own_lines():
    for name, line in (("a", 2), ("b", 5)):
        Path(name).write_bytes(java_trace(f"a.b.c:{line}"))
    Path("map").write_text(f"{MAP}nonsense\n")
    merged = tracesym.merge(["a", "b"], mappings="map", jobs=1)
    assert [sample.stack[0].lines[0].line for sample in merged.profile.samples()] == [41, 19]
    assert [notice.code for notice in merged.coverage.notices] == ["map-bad-lines"]


def test_a_pprof_file_does_not_keep_a_later_trace_from_its_symbols(cli):
    cli("to-pprof", trace_of("c-gcc"), "-o", "unnamed")
    merged = tracesym.merge(["unnamed", trace_of("c-gcc")], case("c-gcc") / "symbols", jobs=1)
    assert Pprof(merged.profile).by_function()["leak_direct"] == 2 * 10_000


def test_a_folder_is_counted_once_and_keeps_its_traces(cli):
    Path("lab").mkdir()
    shutil.copyfile(SHOP_TRACE, "lab/a.pftrace")
    cli("symbolize", "lab/a.pftrace")
    for _ in range(2):
        assert "Merged 1 of 1" in cli("merge", "lab", "-o", "lab/all.pb.gz").err
    assert cli("merge", "lab", "-o", "lab/a.pftrace").code == 3


def test_two_heaps_are_not_added(cli):
    merged = tracesym.merge(cli("to-pprof", trace_of("named-heaps")).out.splitlines(), jobs=1)
    assert (merged.profile.total(), len(merged.skipped)) == (4321, 2)


def test_an_empty_sum_lacks_no_names():
    Path("graph").write_bytes(graph_trace({1: ("A", 8, [])}, roots=[]))
    assert tracesym.merge("graph", jobs=1).coverage.percent == 100


@pytest.mark.parametrize(
    ("workers", "said"), [(0, "has no workers"), (1, "does not have tracesym")]
)
def test_a_cluster_that_cannot_work_is_refused(cli, monkeypatch, workers, said):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("tracesym.cli.commands.merge._WORKER_SECONDS", 0.5)
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=workers, **options) as cluster:
        with distributed.Client(cluster, set_as_default=False) as client:
            client.run(exec, "import sys; sys.modules['tracesym'] = None", {})
        outcome = cli("merge", SHOP_TRACE, "-o", "out", "--scheduler", cluster.scheduler_address)
    assert (outcome.code, said in outcome.err) == (3, True)


def test_no_jobs_is_wrong_usage():
    with pytest.raises(tracesym.UsageError, match="jobs must be"):
        tracesym.merge(["any"], jobs=0)
