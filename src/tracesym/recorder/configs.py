"""Perfetto's config for each kind of recording, set so that the gates can reach a verdict."""

from enum import StrEnum
from typing import Any

_KB_PER_MB = 1024
_PROFILE_BUFFER, _NAMES_BUFFER, _SLICE_BUFFER = range(3)
_HEAP_DUMPS = 24
_HEAP_INTERVALS_MS = 250, 15_000
_MOST_JAVA_INTERVALS, _SHORTEST_JAVA_INTERVAL_MS = 5, 5000
SECONDS_FOR_THREE_JAVA_DUMPS = 13
_SAMPLES_PER_SECOND = 100
"""At a higher rate the device's unwinder falls behind during a start-up, and drops samples."""
_FLUSH_PERIOD_MS, _WEEK_MS = 5000, 7 * 24 * 3_600_000
STOP_SECONDS = 100
"""A profiler has this long to write its last dump."""


class RecordingKind(StrEnum):
    HEAP = "heap"
    JAVA_HEAP = "java-heap"
    CPU = "cpu"
    STARTUP = "startup"


def config_for(kind: RecordingKind, process: str, seconds: float, has_samples: bool = True) -> Any:
    """Return a TraceConfig. Perfetto empties the buffers into the file every second."""
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

    duration_ms = round(1000 * seconds)
    config = TraceConfig(
        duration_ms=duration_ms,
        write_into_file=True,
        file_write_period_ms=1000,
        # Perfetto's UI reports a config with no period. On Android 10, each flush dumps the heap.
        flush_period_ms=_WEEK_MS if kind is RecordingKind.HEAP else _FLUSH_PERIOD_MS,
        flush_timeout_ms=30_000,
        data_source_stop_timeout_ms=1000 * STOP_SECONDS,
    )
    config.buffers.add(size_kb=(256 if kind is RecordingKind.JAVA_HEAP else 128) * _KB_PER_MB)
    config.buffers.add(size_kb=8 * _KB_PER_MB)

    def add(name: str, buffer: int, **settings: object) -> None:
        config.data_sources.add(config={"name": name, "target_buffer": buffer, **settings})

    if kind is RecordingKind.HEAP:
        add("android.heapprofd", _PROFILE_BUFFER, heapprofd_config=_heap(process, duration_ms))
    elif kind is RecordingKind.JAVA_HEAP:
        add("android.java_hprof", _PROFILE_BUFFER, java_hprof_config=_java(process, duration_ms))
    else:
        config.buffers.add(size_kb=128 * _KB_PER_MB)
        add("linux.ftrace", _SLICE_BUFFER, ftrace_config=_slices(process))
        add("android.surfaceflinger.frametimeline", _SLICE_BUFFER)
        if has_samples:
            add("linux.perf", _PROFILE_BUFFER, perf_event_config=_samples(process))
    # Perfetto polls, so that processes that start during the recording get names.
    names = {
        "scan_all_processes_on_start": True,
        "record_thread_names": True,
        "proc_stats_poll_ms": 1000,
    }
    add("linux.process_stats", _NAMES_BUFFER, process_stats_config=names)
    add("android.packages_list", _NAMES_BUFFER)
    return config


def _heap(process: str, duration_ms: int) -> dict[str, object]:
    shortest, longest = _HEAP_INTERVALS_MS
    return {
        "process_cmdline": [process],
        "sampling_interval_bytes": 4096,
        "shmem_size_bytes": 16 << 20,
        "block_client": True,  # Without this, a burst of allocations ends the profile.
        "continuous_dump_config": _every(min(max(duration_ms // _HEAP_DUMPS, shortest), longest)),
    }


def _java(process: str, duration_ms: int) -> dict[str, object]:
    """The first dump is at the start. The last has half an interval in which to finish."""
    count = min(int(duration_ms / _SHORTEST_JAVA_INTERVAL_MS - 0.5), _MOST_JAVA_INTERVALS)
    interval_ms = round(duration_ms / (count + 0.5))
    return {"process_cmdline": [process], "continuous_dump_config": _every(interval_ms)}


def _every(interval_ms: int) -> dict[str, int]:
    return {"dump_phase_ms": interval_ms, "dump_interval_ms": interval_ms}


def _samples(process: str) -> dict[str, object]:
    return {
        "timebase": {
            "counter": "SW_CPU_CLOCK",
            "frequency": _SAMPLES_PER_SECOND,
            "timestamp_clock": "PERF_CLOCK_MONOTONIC",
        },
        "callstack_sampling": {"scope": {"target_cmdline": [process]}},
        "ring_buffer_pages": 2048,  # Each sample copies up to 64 KB of its stack.
        # Perfetto drops a process for good if it reads a sample before the app has its name.
        # Rarer reads make that less likely.
        "ring_buffer_read_period_ms": 500,
        "remote_descriptor_timeout_ms": 1000,  # A starting app is slow to hand over its memory.
    }


def _slices(process: str) -> dict[str, object]:
    return {
        "atrace_categories": ["am", "wm", "gfx", "view", "dalvik"],
        "atrace_apps": [process],
        "ftrace_events": [
            "sched/sched_switch", "sched/sched_waking", "sched/sched_process_free",
            "task/task_newtask", "task/task_rename",
        ],
        "compact_sched": {"enabled": True},
        "buffer_size_kb": 16 * _KB_PER_MB,
    }  # fmt: skip
