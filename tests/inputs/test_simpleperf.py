"""Real recordings, against the answers of simpleperf's own report library."""

import gzip
import json
import re
from collections import Counter

import pytest

import tracesym
from tests.support.data import SHARED, shared
from tracesym.objects.demangle import demangle

ANSWERED = sorted(path.name[:-9] for path in SHARED.glob("public/simpleperf/answers/*.jsonl.gz"))


def recording(name):
    return shared(f"public/simpleperf/{name}.data")


def samples_of(trace):
    return sorted(
        (
            (int(of.times[row]), int(of.tids[row]), int(of.pids[row]), int(of.values[row, 0])),
            of.event,
            of.callstack(row),
        )
        for of in trace.samples
        for row in range(len(of))
    )


@pytest.mark.parametrize("name", ANSWERED)
def test_samples_weights_and_names_are_simpleperfs(name):
    with gzip.open(shared(f"public/simpleperf/answers/{name}.jsonl.gz")) as lines:
        answers = [json.loads(line) for line in lines]
    keyed = [((it["time"], it["tid"], it["pid"], it["period"]), it) for it in answers]
    result = tracesym.symbolize(trace := tracesym.load(recording(name)))
    ours, content = samples_of(trace), recording(name).read_bytes()
    assert [key for key, _, _ in ours] == sorted(key for key, _ in keyed)
    wrong = Counter()
    for (_, event, stack), (_, answer) in zip(
        ours, sorted(keyed, key=lambda it: it[0]), strict=True
    ):
        assert event == "off-cpu" or answer["event"] in (event, f"cpu-{event}")
        assert len(stack) == len(answer["frames"])
        for frame, (_, _, theirs) in zip(stack, answer["frames"], strict=True):
            lines = result.table.get(frame)
            if not lines and theirs != "unknown" and b"\0" + theirs.encode() + b"\0" in content:
                wrong[theirs, ""] += 1
            elif lines and not _agree(lines[0].function, theirs):
                wrong[theirs, lines[0].function] += 1
    assert not wrong


def _agree(ours, theirs):
    """Demanglers differ in how they spell the parameters."""
    theirs = demangle(theirs.removeprefix("[linker]"))
    return re.split("[(<]", ours)[0] == re.split("[(<]", theirs)[0]


def test_off_cpu_time_is_an_event_of_its_own():
    result = tracesym.read(recording("perf_with_trace_offcpu_v2"))
    totals = {it.name: it.values.sum(axis=0).tolist() for it in result.profiles()}
    assert totals == {"cpu.cpu-clock:u": [208, 52_000_000], "cpu.off-cpu": [91, 344_124_304]}


def test_an_r8_map_renames_java_frames(cli):
    arguments = "to-folded", recording("perf_need_proguard_mapping"), "-o", "-"
    names = "FragmentActivity.startActivityForResult", "ImageGridFragment.onItemClick"
    assert not any(name in cli(*arguments).out for name in names)
    renamed = cli(*arguments, "--mapping", shared("public/simpleperf/proguard_mapping.txt")).out
    assert all(name in renamed for name in names)


def test_stacks_that_were_never_unwound_give_their_leaves_and_say_so():
    trace = tracesym.load(recording("perf_unwind_embedded_lib_in_apk"))
    assert [notice.code for notice in trace.notices] == ["not-unwound"]
    assert not tracesym.load(recording("perf_display_bitmaps")).notices
    ((leaf,),) = [stack for _, _, stack in samples_of(trace)]
    assert (leaf.mapping.library.name, leaf.rel_pc) == ("libnative-lib.so", 0x4B1A4)


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("display_bitmaps.proto_data", "display_bitmaps.dump.txt.gz"),
        ("simpleperf-cpu-clock.trace.gz", "simpleperf-cpu-clock.dump.txt.gz"),
    ],
)
def test_a_report_is_as_simpleperf_dumps_it(name, dump):
    text = gzip.decompress(shared(f"public/simpleperf-proto/{dump}").read_bytes()).decode()
    theirs = []
    for block in re.findall(r"^sample \d+:\n(?:  .*\n)*", text, re.MULTILINE):
        time, tid, count = (
            int(re.search(rf" {key}: (\d+)", block)[1])
            for key in ("time", "thread_id", "event_count")
        )
        vaddrs = [int(vaddr, 16) for vaddr in re.findall(r"vaddr_in_file: (\w+)", block)]
        are_named = [int(index) >= 0 for index in re.findall(r"symbol_id: (\S+)", block)]
        theirs.append((time, tid, count, list(zip(vaddrs, are_named, strict=True))))
    ours = [
        (time, tid, 1 if event == "off-cpu" else count, [(f.rel_pc, bool(f.name)) for f in stack])
        for (time, tid, _, count), event, stack in samples_of(
            tracesym.load(shared(f"public/simpleperf-proto/{name}"))
        )
    ]
    assert ours == sorted(theirs)


@pytest.mark.parametrize(
    ("name", "count"),
    [("fibo.compressed2.pipe", 547), ("sleep.compressed", 8), ("sleep.compressed2", 7)],
)
def test_compressed_recordings_of_newer_perfs(name, count):
    trace = tracesym.load(shared(f"public/linux-perf/{name}.data"))
    assert sum(map(len, trace.samples)) == count
    assert "trace-cut-off" not in [notice.code for notice in trace.notices]


def test_a_recording_cut_anywhere_is_refused_or_warned_of():
    whole = recording("perf_g_fp").read_bytes()
    last_needed = whole.rindex(b"simpleperf")  # In the command line.
    counts = set()
    for size in range(8, last_needed, 61):
        try:
            trace = tracesym.load(whole[:size])
        except tracesym.InputError as error:
            assert "a damaged perf.data file" in str(error)
            continue
        assert "trace-cut-off" in [notice.code for notice in trace.notices]
        counts.add(sum(map(len, trace.samples)))
    assert {1, 10} <= counts


def test_symbolize_names_to_pprof(cli):
    run = cli("symbolize", recording("perf_g_fp"), "-o", "out")
    assert run.code
    assert "to-pprof" in run.err
