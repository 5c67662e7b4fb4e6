"""What a perf.data file lost, or holds in a form that is not read, is counted in a notice."""

import struct

import pytest

import tracesym
from tests.support.perf_data import record, recording

SOUND = recording(
    [(1, 0x1000, 0x1000, "/app")], [(100 * n, [0x1010]) for n in range(1, 11)], build_id=b"id"
)


def pause(start, end):
    return record(5, 0, struct.pack("<3Q", start, 1, 1)) + record(
        6, 0, struct.pack("<3Q", end, 1, 1)
    )


def statistics(text):
    return record(80, 0, struct.pack("<Q", 129) + f"record_stat\0{text}\0".encode())


@pytest.mark.parametrize(
    ("more", "code", "words", "invalidates"),
    [
        (statistics("userspace_lost_samples=9000"), "records-lost", "9,000", True),
        (
            statistics("kernelspace_lost_records=7") + record(2, 0, struct.pack("<QQ", 0, 7)),
            "records-lost", "7 records", True,
        ),
        (statistics("userspace_truncated_stack_samples=8"), "stacks-truncated", "8 samples", False),
        (pause(100, 400), "throttled", "33% of the time", True),
        (pause(100, 120), "throttled", "2% of the time", False),
        (record(55, 0, bytes(8)) * 2, "records-not-read", "2 records", False),
    ],
    ids=["simpleperf", "kernel", "truncated", "paused", "briefly-paused", "unknown"],
)  # fmt: skip
def test_a_loss_is_counted(more, code, words, invalidates):
    (notice,) = tracesym.load(SOUND + more).notices
    assert (notice.code, words in notice.message, notice.invalidates_totals) == (
        code,
        True,
        invalidates,
    )


def test_the_work_has_ended_once_its_process_has_exited():
    def has_ended(pid, tid):
        ending = record(4, 0, struct.pack("<4IQ", pid, 1, tid, 1, 3))
        return tracesym.read(SOUND + ending).profile().provenance.has_work_ended

    assert (has_ended(7, 7), has_ended(7, 8), has_ended(9, 9)) == (True, False, False)


def test_samples_that_a_filter_dropped_are_no_loss():
    assert tracesym.load(SOUND + record(13, 1 << 15, struct.pack("<Q", 5000))).notices == ()
