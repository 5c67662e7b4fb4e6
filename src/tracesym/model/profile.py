"""A profile: what every exporter and report starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.model.frames import Library, Lines, Mapping
from tracesym.model.ragged import Ints, Stacks


class ValueType(NamedTuple):
    """What a column of values measures, such as `inuse_space` in `bytes`."""

    name: str
    unit: str


class ProfileMapping(NamedTuple):
    """A mapping as pprof describes it. The `has_*` flags tell pprof not to symbolize it again."""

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
    """The trace's own, which pprof files do not keep."""

    @property
    def library(self) -> Library:
        return self.recorded.library if self.recorded else Library(self.path, b"")

    @property
    def load_bias(self) -> int:
        return self.recorded.load_bias if self.recorded else 0


class Location(NamedTuple):
    """One entry of a profile's stacks. One with no name has no lines."""

    mapping: ProfileMapping | None
    address: int
    """The address in the process."""
    lines: Lines
    is_folded: bool = False

    @property
    def rel_pc(self) -> int:
        """The address within the library, as llvm-symbolizer takes it; for pprof, its offset."""
        if (mapping := self.mapping) is None:
            return self.address
        return (self.address - mapping.start + mapping.file_offset + mapping.load_bias) % 2**64


class Label(NamedTuple):
    key: str
    value: str | int
    unit: str = ""


Labels: TypeAlias = tuple[Label, ...]


class Sample(NamedTuple):
    """One row of a profile."""

    stack: tuple[Location, ...]
    """Leaf first."""
    values: dict[str, int]
    labels: dict[str, str | int]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile:
    """Samples as columns: sample `i` has `stacks[i]`, `values[i]` and `label_rows[i]`."""

    name: str
    """What sets it apart from its trace's other profiles, such as `heap.libc.malloc`."""
    sample_types: tuple[ValueType, ...]
    default_sample_type: str = ""
    """Empty means the last."""
    mappings: Sequence[ProfileMapping]
    """The main program's comes first."""
    locations: Sequence[Location]
    stacks: Stacks
    """Indexes into `locations`."""
    values: NDArray[np.int64]
    """A column for each sample type."""
    label_sets: Sequence[Labels]
    label_rows: Ints
    """Indexes into `label_sets`."""
    period_type: ValueType | None = None
    period: int = 0
    time_nanos: int = 0
    """Unix time, or 0 if unknown."""
    duration_nanos: int = 0
    comments: tuple[str, ...] = ()
    drop_frames: str = ""
    """This and the next two are only carried over from a pprof file."""
    keep_frames: str = ""
    doc_url: str = ""

    def __repr__(self) -> str:
        return f"<Profile {self.name}: {len(self.stacks)} samples>"

    def column(self, sample_type: str | None = None) -> NDArray[np.int64]:
        """Every sample's value of one sample type, by default the profile's own choice."""
        return self.values[:, self.sample_types.index(self.sample_type(sample_type))]

    def sample_type(self, name: str | None = None) -> ValueType:
        """The sample type of that name, or the default one."""
        by_name = {sample_type.name: sample_type for sample_type in self.sample_types}
        if name is None and by_name:
            return by_name.get(self.default_sample_type, self.sample_types[-1])
        if name not in by_name:
            raise UsageError(f"{self.name} has no sample type {name}; it has: {', '.join(by_name)}")
        return by_name[name]

    def total(self, sample_type: str | None = None) -> int:
        """The sum of one sample type over all samples."""
        return int(self.column(sample_type).sum())

    def location_shares(self) -> NDArray[np.float64]:
        """Each location's share of all stack frames, by allocated bytes or by samples."""
        names = [each.name for each in self.sample_types]
        weight = next((name for name in ("alloc_space", "samples") if name in names), None)
        shares = self.stacks.entry_weights(np.abs(self.column(weight)), len(self.locations))
        shares /= shares.sum() or 1
        return shares

    def named_percent(self) -> float:
        """Its coverage: the share of stack frames that have a function name."""
        is_named = [any(line.function for line in each.lines) for each in self.locations]
        return round(float(100 * self.location_shares()[np.array(is_named, bool)].sum()), 9)

    def labelled(self, key: str) -> list[str | int | None]:
        """The value of one label in each label set."""
        return [next((x.value for x in each if x.key == key), None) for each in self.label_sets]

    def take(self, rows: Ints) -> "Profile":
        """The profile with only these samples."""
        stacks, label_rows = self.stacks.take(rows), self.label_rows[rows]
        return replace(self, stacks=stacks, values=self.values[rows], label_rows=label_rows)

    def samples(self) -> list[Sample]:
        """The samples as objects, which is handy but slower than the columns."""
        names = [sample_type.name for sample_type in self.sample_types]
        return [
            Sample(
                tuple(self.locations[entry] for entry in stack),
                dict(zip(names, values, strict=True)),
                {label.key: label.value for label in self.label_sets[row]},
            )
            for stack, values, row in zip(
                self.stacks, self.values.tolist(), self.label_rows.tolist(), strict=True
            )
        ]


def require_profile(value: object) -> None:
    if not isinstance(value, Profile):
        raise TypeError(f"a Profile is needed, as `profile()` gives, not a {type(value).__name__}")
