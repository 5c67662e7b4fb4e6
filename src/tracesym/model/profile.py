"""The profile, which every exporter and report takes as its input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import InputError, UsageError
from tracesym.core.ragged import Ints, Ragged, picked
from tracesym.model.frames import Library, Lines, Mapping, is_kernel_path
from tracesym.model.kinds import Kind
from tracesym.model.labels import Labels
from tracesym.model.lazy import LazySequence
from tracesym.model.line_columns import FUNCTION, LineColumns
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering
from tracesym.model.provenance import Provenance


class ValueType(NamedTuple):
    """What a column of values measures: a `name` such as `inuse_space`, in a `unit`."""

    name: str
    unit: str


SAMPLE_COUNT = ValueType("samples", "count")
HEAP_TYPES = (
    ValueType("alloc_objects", "count"),
    ValueType("alloc_space", "bytes"),
    ValueType("inuse_objects", "count"),
    ValueType("inuse_space", "bytes"),
)


JAVA_HEAP_TYPES = ValueType("objects", "count"), ValueType("space", "bytes")
_WEIGHTS = (HEAP_TYPES[1], SAMPLE_COUNT)


def traceconv_types(what: str) -> tuple[ValueType, ...]:
    """Return traceconv's four heap sample types. Their names include `what`, such as `malloc `."""
    return tuple(
        ValueType(f"{scope} {what}{measure}", unit)
        for scope in ("Total", "Unreleased")
        for measure, unit in (("count", "count"), ("size", "bytes"))
    )


HEAP_MEANINGS = {
    spelling.name: meaning
    for spellings in (HEAP_TYPES, *map(traceconv_types, ("malloc ", "allocation ", "")))
    for spelling, meaning in zip(spellings, HEAP_TYPES, strict=True)
}
"""Maps tracesym's and traceconv's names for heap sample types to the types in HEAP_TYPES."""


_OTHER_HEAP_MEANINGS = {
    "objects": HEAP_TYPES[2], "space": HEAP_TYPES[3], "inuse_bytes": HEAP_TYPES[3],
    "allocations": HEAP_TYPES[0], "size": HEAP_TYPES[1], "alloc_bytes": HEAP_TYPES[1],
}  # fmt: skip
"""Other profilers' names for heap sample types, used only if a profile is of a native heap."""
JAVA_HEAP_PATH = "[java heap]"
SLICES_PATH = "[slices]"
_VERSION_2_DIFF_PATH = "[by function]"
_FRAME_NOUNS: dict[Kind | None, str] = {Kind.JAVA_HEAP: "class", Kind.SLICES: "slice"}


class ProfileMapping(NamedTuple):
    """A mapping as pprof describes it.

    path, build_id: the mapped file, and its build id in hex.
    start, limit, file_offset: the address range in the process, and the file offset of `start`.
    has_functions, has_filenames, has_line_numbers, has_inline_frames: what is already symbolized.
    """

    path: str
    build_id: str = ""
    start: int = 0
    limit: int = 0
    file_offset: int = 0
    has_functions: bool = False
    has_filenames: bool = False
    has_line_numbers: bool = False
    has_inline_frames: bool = False
    recorded: Mapping | None = None
    """The memory mapping as the trace recorded it, or None if it was read from a pprof file."""

    @property
    def library(self) -> Library:
        """The mapped library. Its build id is empty if the mapping came from a pprof file."""
        return self.recorded.library if self.recorded else Library(self.path, b"")

    @property
    def load_bias(self) -> int:
        """The load bias that the trace recorded, or 0 if there is none."""
        return self.recorded.load_bias if self.recorded else 0


class Location(NamedTuple):
    """One entry of a profile's stacks.

    mapping, address: the mapping that holds the code, if any, and the address in the process.
    lines: the functions at the address, innermost inlined first; empty if the location has no name.
    is_folded: pprof's flag for identical code folding, set only if read from a pprof file.
    """

    mapping: ProfileMapping | None
    address: int
    lines: Lines
    is_folded: bool = False

    @property
    def rel_pc(self) -> int:
        """The address in the library, as llvm-symbolizer takes it. In pprof, the file offset."""
        if (mapping := self.mapping) is None:
            return self.address
        return (self.address - mapping.start + mapping.file_offset + mapping.load_bias) % 2**64


@dataclass(frozen=True, eq=False, repr=False)
class Locations(LazySequence[Location]):
    mappings: Sequence[ProfileMapping | None]
    mapping_rows: Ints
    addresses: NDArray[np.uint64]
    lines: LineColumns
    are_folded: NDArray[np.bool_]

    @staticmethod
    def of(locations: Sequence[Location]) -> "Locations":
        if isinstance(locations, Locations):
            return locations
        mappings: Numbering[ProfileMapping | None] = Numbering()
        rows = np.array([mappings[location.mapping] for location in locations], np.int64)
        addresses = np.array([location.address for location in locations], np.uint64)
        are_folded = np.array([location.is_folded for location in locations], bool)
        lines = LineColumns.of([location.lines for location in locations])
        return Locations(list(mappings), rows, addresses, lines, are_folded)

    def take(self, rows: Ints) -> "Locations":
        places = self.mapping_rows[rows], self.addresses[rows]
        return Locations(self.mappings, *places, self.lines.take(rows), self.are_folded[rows])

    def __len__(self) -> int:
        return len(self.lines)

    def _make_objects(self) -> list[Location]:
        places = picked(self.mappings, self.mapping_rows), self.addresses.tolist()
        return list(map(Location, *places, self.lines, self.are_folded.tolist()))


class Sample(NamedTuple):
    """One row of a profile: its `stack`, leaf first, and its `values` and `labels` by name."""

    stack: tuple[Location, ...]
    values: dict[str, int]
    labels: dict[str, str | int]


class Timeline(NamedTuple):
    """A profile's individual samples in time, before equal samples were added together."""

    times: NDArray[np.float64]
    """Each sample's time: seconds since the trace began, or the dump number in a heap profile."""
    rows: Ints
    """For each individual sample, the index of the profile's summed sample that includes it."""
    values: NDArray[np.int64]
    row_count: int
    edges: NDArray[np.float64] | None = None
    """If each sample is a sum over a step of time, the seconds that bound the steps."""

    def of_rows(self, rows: Ints) -> "Timeline":
        new_rows = np.full(self.row_count, -1)
        new_rows[rows] = np.arange(len(rows))
        kept = np.flatnonzero(new_rows[self.rows] >= 0)
        columns = self.times[kept], new_rows[self.rows[kept]], self.values[kept]
        return Timeline(*columns, len(rows), self.edges)

    def buckets(self, count: int) -> Ints:
        """Split the time span into `count` equal buckets, and return each sample's bucket."""
        first, span = self.times.min(), np.ptp(self.times) or 1
        buckets: Ints = np.minimum(((self.times - first) * count / span).astype(int), count - 1)
        return buckets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile:
    """A profile, stored as columns: sample `i` has `stacks[i]`, `values[i]` and `label_rows[i]`.

    name: a name that is unique among the trace's profiles, such as `heap.libc.malloc`.
    kind: the kind of profile. For a file, the kind is inferred from the sample types, or is None.
    sample_types, values: what was measured, and a column of values for each sample type.
    default_sample_type: the name of the sample type to show. Empty means the last sample type.
    mappings: the code that was loaded, with the main program first.
    locations, stacks: the distinct frames, and each sample's indexes into them, leaf first.
    label_sets, label_rows: the distinct sets of labels, and each sample's index into them.
    period, period_type: the sampling interval, and the quantity that it is measured in.
    time_nanos, duration_nanos: the profile's start in Unix time (0 if unknown), and its length.
    comments, notices: free-text notes, and warnings about faults in the recording.
    drop_frames, keep_frames, doc_url: pprof's fields of those names. `read` applies the first two.
    """

    name: str
    kind: Kind | None = None
    sample_types: tuple[ValueType, ...]
    default_sample_type: str = ""
    mappings: Sequence[ProfileMapping] = ()
    locations: Sequence[Location] = ()
    stacks: Ragged
    values: NDArray[np.int64]
    label_sets: Sequence[Labels]
    label_rows: Ints
    period_type: ValueType | None = None
    period: int = 0
    time_nanos: int = 0
    duration_nanos: int = 0
    comments: tuple[str, ...] = ()
    drop_frames: str = ""
    keep_frames: str = ""
    doc_url: str = ""
    notices: tuple[Notice, ...] = ()
    timeline: Timeline | None = None
    provenance: Provenance | None = None
    """How the profile was made, or None if that is unknown, as for another program's pprof file."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.kind or _kind_of(self.sample_types, self.mappings))
        timeline = self.timeline
        if timeline and self.values.shape != (timeline.row_count, timeline.values.shape[1]):
            object.__setattr__(self, "timeline", None)  # The samples have been replaced.

    def __repr__(self) -> str:
        return f"<Profile {self.name}: {len(self.stacks)} samples>"

    @property
    def frame_noun(self) -> str:
        """What the names in this profile's stacks are: `function`, `class` or `slice`."""
        return _FRAME_NOUNS.get(self.kind, "function")

    def column(self, sample_type: str | None = None) -> NDArray[np.int64]:
        """Return every sample's value for a sample type, or for the default sample type."""
        column = self.values[:, self.sample_types.index(self.sample_type(sample_type))]
        largest = max(int(column.max(initial=0)), -int(column.min(initial=0)))
        if largest * len(column) >= 2**63 and sum(map(abs, column.tolist())) >= 2**63:
            raise InputError.about(self.name, "its values add up past the limit of 2^63")
        return column

    def sample_type(self, name: str | None = None) -> ValueType:
        """Return the sample type with this name, or the default sample type if `name` is None."""
        by_name = {sample_type.name: sample_type for sample_type in self.sample_types}
        if name is None and by_name:
            return by_name.get(self.default_sample_type, self.sample_types[-1])
        if name in by_name:
            return by_name[name]
        for column in self.sample_types:
            if self.meaning_of(column).name == name:
                return column
        raise UsageError(f"{self.name} has no sample type {name}; it has: {', '.join(by_name)}")

    def meaning_of(self, column: ValueType) -> ValueType:
        """Return tracesym's equivalent of another tool's sample type, or else the same type."""
        others = _OTHER_HEAP_MEANINGS if self.kind is Kind.HEAP else {}
        meaning = HEAP_MEANINGS.get(column.name) or others.get(column.name, column)
        return meaning if meaning.unit == column.unit else column

    def total(self, sample_type: str | None = None) -> int:
        """Return the sum of one sample type over all samples."""
        return int(self.column(sample_type).sum())

    def location_shares(self) -> NDArray[np.float64]:
        """Return each location's share of stack frames, weighted by allocated bytes or samples."""
        weights = (t.name for t in self.sample_types if self.meaning_of(t) in _WEIGHTS)
        weight = next(weights, None)
        shares = self.stacks.entry_weights(np.abs(self.column(weight)), len(self.locations))
        shares /= shares.sum() or 1
        return shares

    def named_percent(self) -> float:
        """Return the profile's coverage: the percentage of stack frames with a function name."""
        is_named = Locations.of(self.locations).lines.have_any(FUNCTION)
        return round(float(100 * self.location_shares()[is_named].sum()), 9)

    def labelled(self, key: str) -> list[str | int | None]:
        """Return the value of label `key` in each of `label_sets`, or None where it is missing."""
        return [next((x.value for x in labels if x.key == key), None) for labels in self.label_sets]

    def take(self, rows: Ints) -> "Profile":
        """Return a profile with only the samples at `rows`."""
        stacks, label_rows = self.stacks.take(rows), self.label_rows[rows]
        values, timeline = self.values[rows], self.timeline and self.timeline.of_rows(rows)
        return replace(self, stacks=stacks, values=values, label_rows=label_rows, timeline=timeline)

    def samples(self) -> list[Sample]:
        """Return the samples as objects, which are convenient but slower than the columns."""
        names = [sample_type.name for sample_type in self.sample_types]
        rows = zip(self.stacks, self.values.tolist(), self.label_rows.tolist(), strict=True)
        return [
            Sample(
                tuple(self.locations[entry] for entry in stack),
                dict(zip(names, values, strict=True)),
                {label.key: label.value for label in self.label_sets[row]},
            )
            for stack, values, row in rows
        ]


def library_name(location: Location, unknown: str = "unknown") -> str:
    return (location.mapping and location.mapping.library.name) or unknown


def _kind_of(sample_types: Iterable[ValueType], mappings: Sequence[ProfileMapping]) -> Kind | None:
    names = {sample_type.name for sample_type in sample_types}
    if any(mapping.path == SLICES_PATH for mapping in mappings):
        return Kind.SLICES
    if names & HEAP_MEANINGS.keys():
        return Kind.HEAP
    if tuple(sample_types) == JAVA_HEAP_TYPES:
        # gperftools' native heap profiles have the same columns as a Java heap profile.
        is_java = any(it.path in (JAVA_HEAP_PATH, _VERSION_2_DIFF_PATH) for it in mappings)
        return Kind.JAVA_HEAP if is_java else Kind.HEAP
    if SAMPLE_COUNT.name in names:
        return Kind.CPU
    # Other profilers' heaps have columns such as `allocations` and `inuse_bytes`.
    return Kind.HEAP if any(name.startswith(("alloc", "inuse")) for name in names) else None


def require_profile(value: object) -> None:
    if not isinstance(value, Profile):
        raise TypeError(f"a Profile is needed, as `profile()` gives, not a {type(value).__name__}")


def is_kernel(mapping: ProfileMapping | None) -> bool:
    return mapping is not None and is_kernel_path(mapping.path)
