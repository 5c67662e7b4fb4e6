"""How a profile was made, which decides whether its total is comparable with another profile's."""

from typing import NamedTuple


class Provenance(NamedTuple):
    source: str = ""
    """The name of the heap, or of the event that was sampled."""
    is_peak: bool = False
    is_attached: bool = False
    """The profiler attached to a running process, and so missed its earlier allocations."""
    is_difference: bool = False
    """The values of an earlier dump were subtracted from the profile."""
    filters: tuple[str, ...] = ()
    """A hash of each filter. The patterns are not stored, since they could reveal hidden names."""
    recording_count: int = 1
    is_process_chosen: bool = False
    is_thread_chosen: bool = False
    is_time_chosen: bool = False
    unmatched_count: int = 0
    """How often a chosen process or thread was missing from a recording that was merged."""
    has_work_ended: bool = False
    """The sampled work is known to have ended before the recording did."""
    sample_count: int = 0
    """The number of samples taken, with or without a stack, or 0 if the number is unknown."""
    stackless_count: int = 0

    def plus(self, other: "Provenance") -> "Provenance":
        """Return the provenance of the sum of two profiles."""
        is_counted = self.sample_count and other.sample_count
        return self._replace(
            is_peak=self.is_peak or other.is_peak,
            is_attached=self.is_attached or other.is_attached,
            is_difference=self.is_difference or other.is_difference,
            filters=self.filters if self.filters == other.filters else ("mixed",),
            is_thread_chosen=self.is_thread_chosen or other.is_thread_chosen,
            is_time_chosen=self.is_time_chosen or other.is_time_chosen,
            unmatched_count=self.unmatched_count + other.unmatched_count,
            recording_count=self.recording_count + other.recording_count,
            has_work_ended=self.has_work_ended and other.has_work_ended,
            sample_count=self.sample_count + other.sample_count if is_counted else 0,
            stackless_count=self.stackless_count + other.stackless_count,
        )
