"""How a profile was made, which decides whether its total is comparable with another profile's."""

import zlib
from typing import Any, NamedTuple


def digest(choice: str, value: str) -> str:
    """Return an option's name and a hash of its value, which itself could reveal hidden names."""
    return f"{choice} {zlib.crc32(value.encode(errors='replace')):08x}"


def _of_option(digests: tuple[str, ...], option: str) -> set[str]:
    return {it for it in digests if it.partition(" ")[0] == option}


class Provenance(NamedTuple):
    source: str = ""
    """The name of the profiled heap, or of the event that was sampled."""
    is_peak: bool = False
    is_attached: bool = False
    """The profiler attached to a running process, and so missed its earlier allocations."""
    is_difference: bool = False
    """The values of an earlier heap dump were subtracted from the profile."""
    filters: tuple[str, ...] = ()
    threads: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    """Hashes of the frame filters, thread selectors and time ranges that narrowed the profile."""
    uneven: tuple[str, ...] = ()
    """Hashes of the selection options that applied to only some of the merged recordings."""
    recording_count: int = 1
    is_process_chosen: bool = False
    unmatched_count: int = 0
    """The number of times that a selected process or thread was absent from a merged recording."""
    has_work_ended: bool = False
    """The profiled processes are known to have exited or gone idle before the recording ended."""
    sample_count: int = 0
    """The number of samples taken, with or without a stack, or 0 if the number is unknown."""
    stackless_count: int = 0
    startups: str = ""
    """The types of the app start-ups that were selected, such as `cold, warm`."""
    startup_nanos: int = 0
    frame_count: int = 0
    """The number of frames that the processes drew, if only their missed frames were selected."""
    unfinished_nanos: int = 0
    """The time in slices that were still open when the recording stopped."""

    @property
    def is_focused(self) -> bool:
        return bool(_of_option(self.filters, "focus"))

    def times_chosen_by(self, option: str) -> set[str]:
        return _of_option(self.times, option)

    def narrowed(self, field: str, digests: set[str]) -> "Provenance":
        """Return a copy that records more selection options, as hashes, for the whole profile."""
        more: dict[str, Any] = {field: tuple(sorted(digests.union(getattr(self, field))))}
        return self._replace(uneven=tuple(sorted({*self.uneven} - digests)), **more)

    def plus(self, other: "Provenance") -> "Provenance":
        """Return the description of how the sum of two profiles was made."""
        is_counted = self.sample_count and other.sample_count
        ours, theirs = ({*it.filters, *it.threads, *it.times} for it in (self, other))
        return self._replace(
            is_peak=self.is_peak or other.is_peak,
            is_attached=self.is_attached or other.is_attached,
            is_difference=self.is_difference or other.is_difference,
            uneven=tuple(sorted({*self.uneven, *other.uneven} | (ours ^ theirs))),
            unmatched_count=self.unmatched_count + other.unmatched_count,
            recording_count=self.recording_count + other.recording_count,
            has_work_ended=self.has_work_ended and other.has_work_ended,
            sample_count=self.sample_count + other.sample_count if is_counted else 0,
            stackless_count=self.stackless_count + other.stackless_count,
            startups=", ".join(
                sorted(filter(None, f"{self.startups}, {other.startups}".split(", ")))
            ),
            frame_count=self.frame_count + other.frame_count,
            startup_nanos=self.startup_nanos + other.startup_nanos,
            unfinished_nanos=self.unfinished_nanos + other.unfinished_nanos,
        )
