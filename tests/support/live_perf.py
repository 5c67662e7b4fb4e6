"""Recording with Linux perf, and comparing with what `perf script` makes of the recording."""

import re
from pathlib import Path

import pytest

import tracesym
from tests.support.programs import execute, program, run
from tests.support.systems import needs_posix

reads_this_machine = needs_posix("the files and the kernel that perf recorded")


def record(*arguments):
    command = program("perf"), "record", "-N", "-o", "perf.data"
    if execute(*command, "-e", "cpu-clock:u", "true").returncode:
        pytest.skip("perf may not record here")
    Path("perf.data").unlink()
    run(*command, *arguments)


def perfs_stacks():
    """Return each sample's frames as (address, function), by its thread and time."""
    fields = "-F", "tid,time,ip,sym", "--ns", "--no-inline", "--max-stack=999"
    stacks = {}
    for sample in run("perf", "script", "-i", "perf.data", *fields).stdout.strip().split("\n\n"):
        heading, *frames = sample.splitlines()
        tid, time = map(int, re.findall(r"\d+", heading.replace(".", ""))[:2])
        pairs = (frame.split(None, 1) for frame in frames)
        stacks[tid, time] = [(int(address, 16), name) for address, name in pairs]
    return stacks


def our_stacks(result):
    def function(frame):
        return (result.table.get(frame) or [tracesym.Line("")])[-1].function

    return {
        (int(of.tids[row]), int(of.times[row])): [
            (frame.rel_pc, function(frame)) for frame in of.callstack(row)
        ]
        for of in result.trace.samples
        for row in range(len(of))
    }


def names_in(result):
    """Return each sample's functions, leaf first, in order of time."""
    stacks = sorted(our_stacks(result).items(), key=lambda item: item[0][1])
    return [[name for _, name in stack] for _, stack in stacks]


def codes_in(result):
    return [notice.code for notice in result.trace.notices]
