"""The kinds of sample that this machine's CPU or kernel cannot record, made by hand."""

import struct
from pathlib import Path

import pytest

import tracesym
from tests.support import perf_data
from tests.support.live_perf import codes_in
from tests.support.perf_data import DEFERRED, KERNEL, USER, Recording, words

IN_KERNEL, EXACT, TOP = 1, 1 << 14, 0xFFFFFFFF81000000
CUT = "[truncated]"


def stacks(recording):
    (of,) = tracesym.load(recording.content).samples
    return [[it.name or it.rel_pc for it in of.callstack(row)] for row in range(len(of))]


@pytest.mark.parametrize(
    ("ip", "misc", "chain", "expected"),
    [
        (10, 2 | EXACT, [USER, 14, 31], [10, 30]),
        (10, 2 | EXACT, [KERNEL, TOP, USER, 14, 31], [10, 30]),
        (TOP, IN_KERNEL | EXACT, [USER, 14, 31], [TOP, 14, 30]),
        (TOP, IN_KERNEL, [USER, 14, 31], [TOP, 14, 30]),
    ],
)
def test_the_leaf_is_the_samples_own_address(ip, misc, chain, expected):
    assert stacks(Recording().sample(ip, chain, misc=misc)) == [expected]


def test_lbr_gives_the_callers_and_a_full_one_is_marked():
    recording = Recording(perf_data.BRANCHES, branch_type=1 << 11 | 1 << 17)
    recording.sample(TOP, [KERNEL, TOP, USER, 10, 99], words(2, 0, 20, 8, 0, 30, 18, 0), IN_KERNEL)
    assert (
        CUT
        not in stacks(Recording(perf_data.BRANCHES, 1 << 11).sample(10, [], words(8, *[9] * 24)))[0]
    )
    recording.sample(10, [USER, 10], words(32, 0, *[20, 8, 0] * 32))
    assert stacks(recording) == [[TOP, 10, 20, 30], [10, *[20] * 32, CUT]]


def test_a_chain_at_the_kernels_limit_is_marked():
    recording = Recording().sample(10, [USER, 10, *[21] * 126]).sample(10, [USER, 10, 21])
    recording.sample(TOP, [USER, 10, *[21] * 126], misc=IN_KERNEL)
    assert [stack[-1] for stack in stacks(recording)] == [CUT, 20, CUT]
    assert codes_in(tracesym.read(recording.content)) == ["stacks-too-deep"]


def test_deferred_frames_are_joined_by_their_cookie():
    recording = Recording()
    for cookie in (5, 6, 5):
        recording.sample(TOP, [KERNEL, TOP, DEFERRED, cookie], misc=IN_KERNEL)
    recording.add(22, 2, words(5, 2, 10, 31))
    assert stacks(recording) == [[TOP, 10, 30], [TOP, CUT], [TOP, 10, 30]]


def test_off_cpu_time_is_in_nanoseconds_and_has_no_time_of_its_own():
    inner = struct.pack("<II", 9, 9) + words(3 * 10**9, 3, USER, 10, 31, 0)
    recording = Recording(perf_data.RAW, config=10).event_name("offcpu-time")
    recording.sample(0, more=struct.pack("<I", len(inner) + 4) + inner + bytes(4), time=2**64 - 9)
    assert stacks(recording) == [[10, 30]]
    content = tracesym.read(recording.content)
    profile = content.profile(process=9)
    assert (profile.total(), profile.sample_type().unit) == (3 * 10**9, "nanoseconds")
    with pytest.raises(tracesym.UsageError, match="no times"):
        content.profile(start=1)


def test_each_program_of_a_pid_keeps_its_own_samples():
    recording = Recording().exec("make", 1).sample(10, time=2).fork(8, 3).sample(10, time=4, pid=8)
    recording.exec("cc", 5, pid=8).sample(10, time=6, pid=8).sample(10, time=7, pid=8)
    content = tracesym.read(recording.content)
    totals = {name: content.profile(process=name).total("samples") for name in ("make", "cc", 8)}
    assert totals == {"make": 2, "cc": 2, 8: 3}


def test_a_fork_shares_its_parents_maps_only_until_either_changes():
    recording = Recording().map(0x1000, 0x1000, "/shared").fork(8, 2).fork(9, 2)
    recording.map(0x1000, 0x1000, "/parents", time=3).map(0x1000, 0x1000, "/own", time=3, pid=9)
    for pid in (7, 8, 9):
        recording.sample(0x1800, pid=pid)
    (of,) = tracesym.load(recording.content).samples
    paths = [of.callstack(row)[0].mapping.library.path for row in range(3)]
    assert paths == ["/parents", "/shared", "/own"]


@pytest.mark.parametrize(("listed", "last_id"), [([b"new"], b"new"), ([b"old", b"new"], b"")])
def test_a_listed_build_id_is_not_given_to_another_file_of_that_path(listed, last_id):
    recording = Recording().map(0x1000, 0x1000, "/app", inode=1).sample(0x1800, time=2)
    recording.map(0x1000, 0x1000, "/app", inode=2, time=3).sample(0x1800, time=4)
    for build_id in listed:
        recording.build_id("/app", build_id)
    (of,) = tracesym.load(recording.content).samples
    assert [of.callstack(row)[0].mapping.library.build_id for row in range(2)] == [b"", last_id]


def test_an_unnamed_frame_has_one_pair_of_brackets(cli):
    recording = Recording().map(0x1000, 0x1000, "[vdso]").sample(0x1800)
    recording.map(TOP, 0x1000, "[kernel.kallsyms]_text", TOP, in_kernel=True)
    Path("perf.data").write_bytes(recording.sample(TOP, misc=IN_KERNEL).content)
    names = {line.split("%")[-1].strip() for line in cli("top", "perf.data").out.splitlines()[2:]}
    assert names == {"[vdso]", "[kernel.kallsyms]"}
