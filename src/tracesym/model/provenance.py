"""How a profile was made, which decides whether its total is comparable with another profile's."""

import zlib
from typing import Any, NamedTuple


def digest(choice: str, value: str) -> str:
    """Return a hash of a choice's value. The value is not stored, as it may reveal hidden names."""
    return f"{choice} {zlib.crc32(value.encode(errors='replace')):08x}"


class Provenance(NamedTuple):
    source: str = ""
    """The name of the heap, or of the event that was sampled."""
    is_peak: bool = False
    is_attached: bool = False
    """The profiler attached to a running process, and so missed its earlier allocations."""
    is_difference: bool = False
    """The values of an earlier dump were subtracted from the profile."""
    filters: tuple[str, ...] = ()
    threads: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    """`filters`, `threads` and `times` hold a `digest` of each choice that narrowed the profile."""
    uneven: tuple[str, ...] = ()
    """The digests of the choices that narrowed only some of the recordings that were merged."""
    recording_count: int = 1
    is_process_chosen: bool = False
    unmatched_count: int = 0
    """How often a chosen process or thread was missing from a recording that was merged."""
    has_work_ended: bool = False
    """The sampled work is known to have ended before the recording did."""
    sample_count: int = 0
    """The number of samples taken, with or without a stack, or 0 if the number is unknown."""
    stackless_count: int = 0

    def narrowed(self, field: str, digests: set[str]) -> "Provenance":
        """Return the provenance after more choices were applied to the whole profile."""
        more: dict[str, Any] = {field: tuple(sorted(digests.union(getattr(self, field))))}
        return self._replace(uneven=tuple(sorted({*self.uneven} - digests)), **more)

    def plus(self, other: "Provenance") -> "Provenance":
        """Return the provenance of the sum of two profiles."""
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
        )
