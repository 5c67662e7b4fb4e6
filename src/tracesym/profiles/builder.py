"""Making a profile from a script's own samples."""

import io
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.core.ragged import Ragged
from tracesym.model.frames import Line
from tracesym.model.labels import Label, Labels
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile, ProfileMapping, ValueType
from tracesym.outputs.pprof import write_pprof


class ProfileBuilder:
    """A builder of profiles. Add functions, locations and samples, then `serialize` or `build`.

    Adding the same function or location again gives the same id.
    """

    def __init__(
        self,
        sample_types: Iterable[tuple[str, str]],
        *,
        period_type: tuple[str, str] | None = None,
        period: int = 0,
    ) -> None:
        """Start a profile. Types are (name, unit) pairs. The last sample type is the default."""
        self._sample_types = tuple(ValueType(*column) for column in sample_types)
        if not self._sample_types:
            raise UsageError("a profile needs at least one sample type")
        self._period_type = period_type and ValueType(*period_type)
        self._period = period
        self._function_ids: Numbering[Line] = Numbering(first=1)
        self._functions: dict[int, Line] = {}
        self._locations: Numbering[Location] = Numbering(first=1)
        self._label_sets: Numbering[Labels] = Numbering()
        self._stacks: list[list[int]] = []
        self._values: list[Sequence[int]] = []
        self._label_rows: list[int] = []

    def add_function(
        self, name: str, file: str = "", *, system_name: str = "", start_line: int = 0
    ) -> int:
        """Add a function and return its id, for use in `add_location`."""
        function = Line(name, file, 0, system_name, start_line)
        self._functions[function_id := self._function_ids[function]] = function
        return function_id

    def add_location(
        self,
        lines: Iterable[tuple[int, int]] = (),
        *,
        address: int = 0,
        mapping: ProfileMapping | None = None,
    ) -> int:
        """Add a location and return its id. `lines` are (function id, line), innermost first."""
        resolved = []
        for function_id, line in lines:
            if function_id not in self._functions:
                raise UsageError(f"{function_id!r} is not an id from add_function")
            resolved.append(self._functions[function_id]._replace(line=line))
        return self._locations[Location(mapping, address, tuple(resolved))]

    def add_sample(
        self,
        location_ids: Iterable[int],
        values: Sequence[int],
        labels: Mapping[str, str | int] | None = None,
    ) -> None:
        """Add a sample. List its locations leaf first, and give a value for each sample type."""
        stack = [location_id - 1 for location_id in location_ids]
        if unknown := [entry + 1 for entry in stack if not 0 <= entry < len(self._locations)]:
            raise UsageError(f"{unknown[0]!r} is not an id from add_location")
        if len(values) != len(self._sample_types):
            raise UsageError(f"a sample needs {len(self._sample_types)} values, not {len(values)}")
        if not all(-(2**63) <= value < 2**63 and value == int(value) for value in values):
            raise UsageError(f"a sample's values must be 64-bit integers, not {values!r}")
        if not all(isinstance(value, str | int) for value in (labels or {}).values()):
            raise UsageError(f"each label must be text or an integer, but got {labels!r}")
        self._stacks.append(stack)
        self._values.append(tuple(values))
        label_set = tuple(Label(*item) for item in (labels or {}).items())
        self._label_rows.append(self._label_sets[label_set])

    def build(self, name: str = "profile") -> Profile:
        """Return a Profile of the samples added so far."""
        # pprof warns about a location that has no mapping, and tries to symbolize it.
        named = ProfileMapping("", has_functions=True, has_filenames=True, has_line_numbers=True)
        locations = [place._replace(mapping=place.mapping or named) for place in self._locations]
        mappings = dict.fromkeys(location.mapping for location in locations if location.mapping)
        return Profile(
            name=name,
            sample_types=self._sample_types,
            mappings=list(mappings),
            locations=locations,
            stacks=Ragged.from_lists(self._stacks),
            values=np.array(self._values, np.int64).reshape(-1, len(self._sample_types)),
            label_sets=list(self._label_sets),
            label_rows=np.array(self._label_rows, np.int32),
            period_type=self._period_type,
            period=self._period,
        )

    def serialize(self) -> bytes:
        """Return the profile in pprof's gzipped format."""
        write_pprof(self.build(), stream := io.BytesIO())
        return stream.getvalue()
