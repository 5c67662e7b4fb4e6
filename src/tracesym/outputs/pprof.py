"""Writing pprof."""

from collections.abc import Iterator

from tracesym._proto import pprof_pb2 as pb
from tracesym.base.files import Destination, writing
from tracesym.core import varints
from tracesym.core.encode import encode_locations, encode_samples, encoded_once
from tracesym.model.frames import Line
from tracesym.model.labels import CPU_KEY, CPU_UNIT, Labels
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Profile, ValueType, require_profile

_LINE_TAG, _IS_FOLDED = b"\x22", b"\x28\x01"


def write_pprof(profile: Profile, destination: Destination) -> None:
    """Write gzipped pprof to a path, atomically, or to a binary file.

    The same profile gives the same bytes.
    """
    from isal import igzip

    require_profile(profile)
    with (
        writing(destination) as stream,
        igzip.IGzipFile(filename="", mode="wb", compresslevel=1, fileobj=stream, mtime=0) as packed,
    ):
        for piece in serialized(profile):
            packed.write(piece)


def serialized(profile: Profile) -> Iterator[bytes]:
    """The uncompressed message, in pieces."""
    strings: Numbering[str] = Numbering()
    strings[""] = 0
    labels = [_labels(labels, strings) for labels in profile.label_sets]
    message = pb.Profile(
        sample_type=[_value_type(column, strings) for column in profile.sample_types],
        default_sample_type=strings[profile.default_sample_type],
        period_type=profile.period_type and _value_type(profile.period_type, strings),
        period=_int64(profile.period),
        time_nanos=_int64(profile.time_nanos),
        duration_nanos=_int64(profile.duration_nanos),
        drop_frames=strings[profile.drop_frames],
        keep_frames=strings[profile.keep_frames],
        doc_url=strings[profile.doc_url],
        comment=[strings[comment] for comment in profile.comments],
    )
    locations = _add_code(message, profile, strings)
    message.string_table.extend(text.encode(errors="replace") for text in strings)
    yield message.SerializeToString()
    yield locations
    yield from encode_samples(profile, labels)


def _add_code(message: pb.Profile, profile: Profile, strings: Numbering[str]) -> bytes:
    """Add the mappings and functions, and return the locations, encoded."""
    mapping_ids = {mapping: number for number, mapping in enumerate(profile.mappings, 1)}
    for mapping, number in mapping_ids.items():
        message.mapping.add(
            id=number,
            memory_start=mapping.start,
            memory_limit=mapping.limit,
            file_offset=mapping.file_offset,
            filename=strings[mapping.path],
            build_id=strings[mapping.build_id],
            has_functions=mapping.has_functions,
            has_filenames=mapping.has_filenames,
            has_line_numbers=mapping.has_line_numbers,
            has_inline_frames=mapping.has_inline_frames,
        )
    functions: Numbering[tuple[str, str, str, int]] = Numbering(first=1)

    def encode_line(line: Line) -> bytes:
        function_id = functions[line.function, line.system_name, line.file, line.start_line]
        entry = pb.Line(function_id=function_id, line=_int64(line.line), column=line.column)
        return varints.field(_LINE_TAG, entry.SerializeToString())

    encoded = encoded_once(encode_line)
    places = profile.locations
    locations = encode_locations(
        [mapping_ids[place.mapping] if place.mapping else 0 for place in places],
        [place.address for place in places],
        [encoded(place.lines) + (_IS_FOLDED if place.is_folded else b"") for place in places],
    )
    for (name, system_name, file, start_line), number in functions.items():
        message.function.add(
            id=number,
            name=strings[name],
            system_name=strings[system_name],
            filename=strings[file],
            start_line=_int64(start_line),
        )
    return locations


def _value_type(value_type: ValueType, strings: Numbering[str]) -> pb.ValueType:
    return pb.ValueType(type=strings[value_type.name], unit=strings[value_type.unit])


def _labels(labels: Labels, strings: Numbering[str]) -> bytes:
    sample = pb.Sample()
    for key, value, unit in labels:
        if key == CPU_KEY and isinstance(value, str) and value.isdecimal():
            value, unit = int(value), CPU_UNIT
        if isinstance(value, str):
            sample.label.add(key=strings[key], str=strings[value])
        else:
            # pprof drops a 0 that has no unit, and takes a missing unit to be the key.
            unit = unit or (key if value == 0 else "")
            sample.label.add(key=strings[key], num=_int64(value), num_unit=strings[unit])
    return sample.SerializeToString()


def _int64(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63
