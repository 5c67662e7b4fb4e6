"""Reading pprof. What pprof itself rejects is rejected."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
from google.protobuf.message import DecodeError

from tracesym._proto import pprof_pb2 as pb
from tracesym.base import limits
from tracesym.base.containers import Member
from tracesym.base.errors import InputError, MalformedError
from tracesym.core.ragged import Ragged
from tracesym.inputs.origin import Opened
from tracesym.inputs.recognize import starts_like_pprof
from tracesym.model.frames import Line, text_of
from tracesym.model.labels import CPU_KEY, CPU_UNIT, Label, Labels
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile, ProfileMapping, ValueType

_Item = TypeVar("_Item")


class _Table(dict[int, _Item]):
    def __init__(self, what: str, items: Iterable[tuple[int, _Item]]) -> None:
        super().__init__(listed := list(items))
        self._what = what
        if len(self) < len(listed):
            raise MalformedError(f"two {what}s have one id")

    def __missing__(self, key: int) -> _Item:
        raise MalformedError(f"there is no {self._what} {key}")


def recognizes(first: Member) -> bool:
    return not first.names and starts_like_pprof(first.head)


def read(opened: Opened) -> Profile:
    name, stream = opened.origin.name, next(opened.members).stream
    if len(data := stream.read(limits.PPROF_BYTES + 1)) > limits.PPROF_BYTES:
        raise InputError.about(name, f"past the limit of {limits.PPROF_BYTES >> 30} GiB for pprof")
    if stream.fault:
        raise InputError.about(name, f"cut short or damaged: {stream.fault}")
    try:
        return _profile(pb.Profile.FromString(data))
    except (DecodeError, MalformedError) as error:
        message = f"neither a Perfetto trace nor a valid pprof file: {error}"
        raise InputError.about(name, message) from error


def _profile(message: pb.Profile) -> Profile:
    strings = _Table("string", enumerate(map(text_of, message.string_table)))
    if strings[0] or not message.sample_type:
        raise MalformedError("it has no sample types, or its first string is not empty")
    mappings = _Table("mapping", ((raw.id, _mapping(raw, strings)) for raw in message.mapping))
    functions = _Table("function", ((raw.id, _function(raw, strings)) for raw in message.function))
    places = _Table("location", ((entry.id, index) for index, entry in enumerate(message.location)))
    if any(0 in table for table in (mappings, functions, places)):
        raise MalformedError("an id is 0")
    values = [sample.value[:] for sample in message.sample]
    if any(len(row) != len(message.sample_type) for row in values):
        raise MalformedError("a sample's values do not match the sample types")
    label_sets: Numbering[Labels] = Numbering()
    label_rows = [label_sets[tuple(_labels(sample, strings))] for sample in message.sample]
    stacks = [[*map(places.__getitem__, sample.location_id[:])] for sample in message.sample]
    period_type = _value_type(message.period_type, strings)
    return Profile(
        name="profile",
        sample_types=tuple(_value_type(entry, strings) for entry in message.sample_type),
        default_sample_type=strings[message.default_sample_type],
        mappings=list(dict.fromkeys(mappings.values())),
        locations=[_location(entry, mappings, functions) for entry in message.location],
        stacks=Ragged.from_lists(stacks),
        values=np.array(values, np.int64).reshape(-1, len(message.sample_type)),
        label_sets=list(label_sets),
        label_rows=np.array(label_rows, np.int32),
        period_type=period_type if message.HasField("period_type") else None,
        period=message.period,
        time_nanos=message.time_nanos,
        duration_nanos=message.duration_nanos,
        comments=tuple(strings[entry] for entry in message.comment),
        drop_frames=strings[message.drop_frames],
        keep_frames=strings[message.keep_frames],
        doc_url=strings[message.doc_url],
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


def _location(
    entry: pb.Location, mappings: _Table[ProfileMapping], functions: _Table[Line]
) -> Location:
    lines = [functions[x.function_id]._replace(line=x.line, column=x.column) for x in entry.line]
    return Location(mappings.get(entry.mapping_id), entry.address, tuple(lines), entry.is_folded)


def _function(function: pb.Function, strings: _Table[str]) -> Line:
    name, system_name = strings[function.name], strings[function.system_name]
    return Line(name, strings[function.filename], 0, system_name, function.start_line)


def _labels(sample: pb.Sample, strings: _Table[str]) -> Iterator[Label]:
    for label in sample.label:
        if label.str:
            yield Label(strings[label.key], strings[label.str])
        elif (strings[label.key], strings[label.num_unit]) == (CPU_KEY, CPU_UNIT):
            yield Label(CPU_KEY, str(label.num))
        elif label.num or label.num_unit:
            yield Label(strings[label.key], label.num, strings[label.num_unit])
