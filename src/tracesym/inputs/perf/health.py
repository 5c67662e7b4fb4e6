"""The faults of a perf.data recording as a whole."""

from collections.abc import Iterator

import numpy as np

from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.core.ragged import Ints
from tracesym.inputs.perf.libraries import Libraries
from tracesym.inputs.perf.records import Records
from tracesym.model.notices import Notice
from tracesym.model.recorded_files import KEEP_THE_FILE, LIST_BUILD_IDS
from tracesym.model.recordings import BEARABLE_LOSS

_BEARABLE_THROTTLING = 0.05


def lost_count(records: Records) -> int:
    """Count lost perf records: the largest of three kernel counts, plus simpleperf's losses."""
    statistic = records.features.statistic
    in_kernel = max(
        records.lost_records, records.lost_samples, statistic("kernelspace_lost_records")
    )
    return in_kernel + statistic("userspace_lost_samples") + statistic("userspace_lost_non_samples")


def notices_of(records: Records, times: Ints) -> Iterator[Notice]:
    if count := records.features.statistic("userspace_truncated_stack_samples"):
        yield Notice(
            "stacks-truncated",
            f"simpleperf's buffer ran low, so {count:,} samples lack their outermost callers.",
            "Record with a larger --user-buffer-size, or at a lower frequency.",
        )
    if (share := _throttled_share(records, times)) > BEARABLE_LOSS:
        yield Notice(
            "throttled",
            f"The kernel paused the sampling for up to {share:.0%} of the time.",
            "Record at a lower frequency, or raise kernel.perf_event_max_sample_rate.",
            invalidates_totals=share > _BEARABLE_THROTTLING,
        )
    yield from _not_understood(records)
    if records.has_hardware_trace:
        yield Notice(
            "hardware-trace",
            "The recording has a hardware trace, such as ETM or Intel PT, which is not read.",
            "Decode it with `simpleperf inject` or `perf inject --itrace`.",
        )
    elif not len(times):
        yield Notice(
            "no-samples", "The recording has no samples.", "Record while the program runs."
        )
    if records.features.is_part_of_a_folder:
        yield Notice(
            "split-recording",
            "The samples are in other files of a folder, which is not read.",
            "Record without `perf record --threads`.",
            invalidates_totals=True,
        )


def unidentified(libraries: Libraries) -> Iterator[Notice]:
    if libraries.changed_paths:
        yield Notice(
            "file-changed",
            f"{listed(sorted(libraries.changed_paths))} changed after it was loaded, so the file "
            "at that path may not be the one that ran.",
            KEEP_THE_FILE,
        )
    unlisted = (it for it in libraries.unlisted if it.path not in libraries.changed_paths)
    if names := sorted({library.name for library in unlisted if not library.is_system}):
        yield Notice(
            "no-build-ids",
            f"The recording does not say which build of {listed(names)} ran.",
            Phrase(
                f"{LIST_BUILD_IDS} For this recording, pass the files with ",
                Arguments(symbols=...),
                " and add ",
                Arguments(match_by_name=True),
                ".",
            ),
        )


def _throttled_share(records: Records, times: Ints) -> float:
    span = int(np.ptp(times)) if len(times) else 0
    return min(records.throttled_nanoseconds / span, 1) if span else 0


def _not_understood(records: Records) -> Iterator[Notice]:
    fix = "Check the result against `perf report`, or record with fewer options."
    if records.unread_types:
        types, count = listed(map(str, sorted(records.unread_types))), records.unread_types.total()
        message = f"{count:,} records are of types that are not read ({types}); frames may be lost."
        yield Notice("records-not-read", message, fix)
    if any(event.has_unknown_fields for event in records.events):
        message = "The samples have fields that are newer than this reader, and may be misread."
        yield Notice("fields-not-read", message, fix, invalidates_totals=True)
