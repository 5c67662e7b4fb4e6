"""Reading pprof files. A file that pprof itself rejects is rejected here too."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from google.protobuf.message import DecodeError

from tracesym._proto import pprof_pb2 as pb
from tracesym.base import limits
from tracesym.base.containers import Member
from tracesym.base.errors import InputError, MalformedError
from tracesym.core.columns import Messages
from tracesym.core.cursor import Cursor
from tracesym.core.fields import without
from tracesym.core.id_map import MISSING, IdMap
from tracesym.core.ragged import Ints, Ragged, distinct_rows, first_of_each
from tracesym.inputs.origin import Opened
from tracesym.inputs.recognize import starts_like_pprof
from tracesym.model.frames import Line, text_of
from tracesym.model.labels import CPU_KEY, CPU_UNIT, Label, Labels
from tracesym.model.line_columns import COLUMN, LINE, LineColumns
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Locations, Profile, ProfileMapping, ValueType
from tracesym.model.stored_comments import in_comments

_Item = TypeVar("_Item")
_SAMPLES_AT_ONCE = 1 << 13


class _Table(dict[int, _Item]):
    def __init__(self, what: str, items: Iterable[tuple[int, _Item]]) -> None:
        super().__init__(listed := list(items))
        self._what = what
        if len(self) < len(listed):
            raise MalformedError(f"two {what}s have one id")

    def __missing__(self, key: int) -> _Item:
        raise MalformedError(f"there is no {self._what} {key}")


def recognizes(first: Member) -> bool:
    return starts_like_pprof(first.head)


def read(opened: Opened) -> Profile:
    name, stream = opened.origin.name, opened.only_member().stream
    if len(data := stream.read(limits.PPROF_BYTES + 1)) > limits.PPROF_BYTES:
        raise InputError.about(name, f"past the limit of {limits.PPROF_BYTES >> 30} GiB for pprof")
    if stream.fault:
        raise InputError.about(name, f"cut short or damaged: {stream.fault}")
    try:
        return _profile(data)
    except (DecodeError, MalformedError) as error:
        message = f"neither a Perfetto trace nor a valid pprof file: {error}"
        raise InputError.about(name, message) from error


def _profile(data: bytes) -> Profile:
    many = pb.Profile.SAMPLE_FIELD_NUMBER, pb.Profile.LOCATION_FIELD_NUMBER
    message, whole = pb.Profile.FromString(without(Cursor(data), *many)), Messages(data, pb.Profile)
    strings = _Table("string", enumerate(map(text_of, message.string_table)))
    if strings[0] or not message.sample_type:
        raise MalformedError("it has no sample types, or its first string is not empty")
    mappings = _Table("mapping", ((raw.id, _mapping(raw, strings)) for raw in message.mapping))
    functions = _Table("function", ((raw.id, _function(raw, strings)) for raw in message.function))
    locations, samples = whole.inner("location", pb.Location), whole.inner("sample", pb.Sample)
    places, ids = IdMap(), locations.single("id")
    places.numbers(ids)
    if len(places) < len(locations):
        raise MalformedError("two locations have one id")
    if 0 in mappings or 0 in functions or not ids.all():
        raise MalformedError("an id is 0")
    values = samples.repeated("value")
    if (values.lengths != len(message.sample_type)).any():
        raise MalformedError("a sample's values do not match the sample types")
    label_sets, label_rows = _label_sets(samples, strings)
    period_type = _value_type(message.period_type, strings)
    return Profile(
        name="profile",
        sample_types=tuple(_value_type(entry, strings) for entry in message.sample_type),
        default_sample_type=strings[message.default_sample_type],
        mappings=list(dict.fromkeys(mappings.values())),
        locations=_locations(locations, mappings, functions),
        stacks=_stacks(samples, places),
        values=values.entries.view(np.int64).reshape(-1, len(message.sample_type)),
        label_sets=label_sets,
        label_rows=label_rows,
        period_type=period_type if message.HasField("period_type") else None,
        period=message.period,
        time_nanos=message.time_nanos,
        duration_nanos=message.duration_nanos,
        drop_frames=strings[message.drop_frames],
        keep_frames=strings[message.keep_frames],
        doc_url=strings[message.doc_url],
        **in_comments([strings[entry] for entry in message.comment]),
    )


def _value_type(value_type: pb.ValueType, strings: _Table[str]) -> ValueType:
    return ValueType(strings[value_type.type], strings[value_type.unit])


def _mapping(mapping: pb.Mapping, strings: _Table[str]) -> ProfileMapping:
    return ProfileMapping(
        strings[mapping.filename],
        strings[mapping.build_id],
        mapping.memory_start,
        mapping.memory_limit,
        mapping.file_offset,
        mapping.has_functions,
        mapping.has_filenames,
        mapping.has_line_numbers,
        mapping.has_inline_frames,
    )


def _stacks(samples: Messages, places: IdMap) -> Ragged:
    parts = []
    for first in range(0, len(samples), _SAMPLES_AT_ONCE):
        ids = samples.part(slice(first, first + _SAMPLES_AT_ONCE)).repeated("location_id")
        if (entries := places.lookup(ids.entries)).min(initial=0) == MISSING:
            raise MalformedError(f"there is no location {ids.entries[entries.argmin()]}")
        parts.append(Ragged(ids.offsets, entries))
    return Ragged.joined(parts)


def _locations(
    locations: Messages, mappings: _Table[ProfileMapping], functions: _Table[Line]
) -> Locations:
    mapping_ids, mapping_rows = distinct_rows(locations.single("mapping_id"))
    return Locations(
        [mappings.get(mapping_id) for (mapping_id,) in mapping_ids],
        mapping_rows,
        locations.single("address"),
        _lines(locations, functions),
        locations.single("is_folded") != 0,
    )


def _lines(locations: Messages, functions: _Table[Line]) -> LineColumns:
    lines = locations.inner("line", pb.Line)
    ids, numbers, columns = map(lines.single, ("function_id", "line", "column"))
    firsts, line_rows = first_of_each(ids, numbers, columns)
    used_ids, function_rows = np.unique(ids[firsts], return_inverse=True)
    named = LineColumns.of([(functions[function_id],) for function_id in used_ids.tolist()])
    cells = named.cells[function_rows]
    cells[:, LINE], cells[:, COLUMN] = numbers[firsts], columns[firsts]
    return LineColumns(named.texts, cells, *_lists(locations, lines, line_rows))


def _function(function: pb.Function, strings: _Table[str]) -> Line:
    name, system_name = strings[function.name], strings[function.system_name]
    return Line(name, strings[function.filename], 0, system_name, function.start_line)


def _label_sets(samples: Messages, strings: _Table[str]) -> tuple[list[Labels], Ints]:
    def label_of(key: int, text: int, number: int, unit: int) -> Label | None:
        if text:
            return Label(strings[key], strings[text])
        if (strings[key], strings[unit]) == (CPU_KEY, CPU_UNIT):
            return Label(CPU_KEY, str(_signed(number)))
        return Label(strings[key], _signed(number), strings[unit]) if number or unit else None

    labels = samples.inner("label", pb.Label)
    keys, key_rows = distinct_rows(*map(labels.single, ("key", "str", "num", "num_unit")))
    made = [label_of(*key) for key in keys]
    lists, rows = _lists(samples, labels, key_rows)
    every = (tuple(filter(None, map(made.__getitem__, listed))) for listed in lists)
    label_sets: Numbering[Labels] = Numbering()
    numbers = np.array([label_sets[label_set] for label_set in every], np.int32)
    return list(label_sets), numbers[rows]


def _lists(holders: Messages, items: Messages, numbers: Ints) -> tuple[Ragged, Ints]:
    """Group `numbers` by parent message. Return the distinct lists, and each parent's index."""
    lists = Ragged.from_lengths(np.bincount(items.holders, minlength=len(holders)), numbers)
    firsts, rows = np.unique(lists.first_equal_rows(), return_inverse=True)
    return lists.take(firsts), rows


def _signed(number: int) -> int:
    return number - (number >> 63 << 64)
