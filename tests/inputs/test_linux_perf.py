"""Live recordings, against `perf script`."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

import tracesym
from tests.support.binaries import address_of
from tests.support.perf_data import recording
from tests.support.programs import execute, program, run
from tests.support.systems import needs_posix

WORK = """\
#include <sys/wait.h>
#include <unistd.h>
volatile long sink;
__attribute__((noinline)) void leaf(void) { for (int i = 0; i < 9999; i++) sink += i; }
__attribute__((noinline)) void child(void) { for (int i = 0; i < 3000; i++) leaf(); }
__attribute__((noinline)) void parent(void) { for (int i = 0; i < 3000; i++) leaf(); }
int main(void) { if (fork()) { parent(); wait(0); } else child(); return 0; }
"""


def record(*flags, linking="-pie", launcher=()):
    Path("work.c").write_text(WORK)
    run(program("gcc"), "-g", "-O0", linking, "-Wl,--build-id", "work.c", "-o", "work")
    command = [*launcher, program("perf"), "record", "-N", "-e", "cpu-clock:u", *flags, "./work"]
    done = execute(*command)
    if done.returncode:
        pytest.skip("perf may not record here")
    if "-" in flags:
        Path("perf.data").write_bytes(done.stdout)


@pytest.mark.parametrize(
    ("flags", "linking"),
    [("-o perf.data", "-pie"), ("-o perf.data -z --buildid-mmap", "-no-pie"), ("-o -", "-pie")],
)
def test_samples_are_those_of_perf_script(flags, linking):
    record("-g", *flags.split(), linking=linking)
    script = run("perf", "script", "-i", "perf.data", "-F", "tid,period,ip,sym,dso", "--no-inline")
    theirs = Counter()
    for sample in script.stdout.strip().split("\n\n"):
        tid, period = map(int, sample.split()[:2])
        theirs[tid, *re.findall(r"(\w+) \(.*/work\)", sample)] += period
    result = tracesym.read("perf.data", "work", match_by_name=flags == "-o -")
    ours, (samples,) = Counter(), result.trace.samples
    for row in range(len(samples)):
        frames = [
            it for it in samples.callstack(row) if it.mapping and it.mapping.library.name == "work"
        ]
        names = [line.function for frame in frames for line in result.table.get(frame)]
        ours[int(samples.tids[row]), *names] += int(samples.values[row, 0])
    assert ours == theirs
    assert {key[1:] for key in ours} >= {("leaf", "child", "main"), ("leaf", "parent", "main")}
    notices = tracesym.load("perf.data").notices
    assert ("no-build-ids" in [it.code for it in notices]) == (flags == "-o -")


@needs_posix("CPU affinity masks in Python")
def test_a_forked_child_has_names_even_with_no_timestamps():
    # Each CPU has its own buffer, so with no times only one CPU's records have a sure order.
    one_cpu = program("taskset"), "-c", str(min(os.sched_getaffinity(0)))
    record("--no-timestamp", "-o", "perf.data", launcher=one_cpu)
    counted = run("perf", "script", "-i", "perf.data", "-F", "ip,sym").stdout.count(" leaf\n")
    profile = tracesym.read("perf.data", "work").profile(focus="^leaf$")
    assert profile.total("samples") == counted > 0


def test_two_events_of_one_name_stay_apart():
    record("-e", "cpu-clock:u", "-o", "perf.data")
    events = [samples.event for samples in tracesym.load("perf.data").samples]
    assert events == ["cpu-clock:u", "cpu-clock:u#2"]


def test_a_later_map_covers_an_earlier_one_only_from_its_time():
    maps = [(1, 0x1000, 0x3000, "/old"), (20, 0x2000, 0x1000, "/new")]
    samples = [(30, [0x2800]), (10, [0x2800]), (31, [0x3800])]
    (of,) = tracesym.load(recording(maps, samples)).samples
    assert [(it.mapping.library.path, it.rel_pc) for (it,) in map(of.callstack, range(3))] == [
        ("/new", 0x800),
        ("/old", 0x1800),
        ("/old", 0x2800),
    ]


@pytest.mark.parametrize("anchor", ["_text", "_stext"])
def test_kernel_frames_are_named_from_a_vmlinux_wherever_it_was_loaded(anchor):
    Path("k.c").write_text(
        '__attribute__((section(".head.text"))) void _text(void) {}\n'
        "void _stext(void) {}\nvoid schedule(void) {}\n"
    )
    Path("k.lds").write_text(
        "SECTIONS { . = 0xffffffff81000000; .head.text : { *(.head.text) } .text : { *(.text) } }"
    )
    flags = "-g", "-nostdlib", "-static", "-mcmodel=large", f"-Wl,--build-id=0x{'ab' * 20},-T,k.lds"
    run(program("gcc"), *flags, "k.c", "-o", "vmlinux")
    slide = 0x200000
    maps = [(0, address_of(anchor, "vmlinux") + slide, 0x1000, f"[kernel.kallsyms]{anchor}")]
    samples = [(1, [address_of("schedule", "vmlinux") + slide])]
    result = tracesym.read(recording(maps, samples, True, b"\xab" * 20), "vmlinux")
    assert [(lines[0].function, lines[0].line) for _, lines in result.table.items()] == [
        ("schedule", 3)
    ]


NAPS = """\
#include <unistd.h>
int main(void) { usleep(100000); if (!fork()) usleep(300000); else sleep(1); return 0; }
"""


@pytest.mark.parametrize(
    "flags",
    ["-e context-switches -c 1 --switch-events", "-e sched:sched_switch -a", "-e cs -c 1"],
)
def test_off_cpu_time_is_the_time_that_the_program_slept(flags):
    Path("naps.c").write_text(NAPS)
    run(program("gcc"), "naps.c", "-o", name := f"naps{os.getpid()}")
    if execute(
        program("perf"), "record", "-N", "-g", "-o", "perf.data", *flags.split(), f"./{name}"
    ).returncode:
        pytest.skip("perf may not record the kernel here")
    content = tracesym.read("perf.data")
    if not flags.endswith(("--switch-events", "-a")):
        with pytest.raises(tracesym.UsageError, match="--switch-events"):
            content.profile(event="off-cpu")
        return
    parent, child = tracesym.top(content.profile(event="off-cpu", process=name), "process").rows
    assert parent.total >= 1.1e9 > child.total >= 0.3e9
