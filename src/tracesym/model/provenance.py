"""How a profile was made, which decides whether its total compares with another's."""

from typing import NamedTuple


class Provenance(NamedTuple):
    source: str = ""
    """The name of the heap, or of the event that was sampled."""
    is_peak: bool = False
    is_attached: bool = False
    """The profiler attached to a running process, and so missed its earlier allocations."""
    is_difference: bool = False
    """An earlier dump was subtracted."""
    filters: tuple[str, ...] = ()
    """A digest of each `focus` and `ignore`. A pattern itself could give a dropped name away."""
    hidings: tuple[str, ...] = ()
    """A digest of each `hide`, which changes stacks but not totals."""
    recording_count: int = 1
    is_process_chosen: bool = False
    has_work_ended: bool = False
    """The sampled work is known to have ended before the recording did."""
    sample_count: int = 0
    """The samples that were taken, with a stack or without, or 0 if that is not known."""
    stackless_count: int = 0

    def plus(self, other: "Provenance") -> "Provenance":
        """Return the provenance of the sum of two profiles."""
        is_counted = self.sample_count and other.sample_count
        return self._replace(
            is_peak=self.is_peak or other.is_peak,
            is_attached=self.is_attached or other.is_attached,
            is_difference=self.is_difference or other.is_difference,
            filters=tuple(sorted({*self.filters, *other.filters})),
            recording_count=self.recording_count + other.recording_count,
            has_work_ended=self.has_work_ended and other.has_work_ended,
            sample_count=self.sample_count + other.sample_count if is_counted else 0,
            stackless_count=self.stackless_count + other.stackless_count,
        )
