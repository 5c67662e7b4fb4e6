"""Writing pprof."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from tracesym._proto import pprof_pb2 as pb
from tracesym.base.files import Destination, writing
from tracesym.core import encode
from tracesym.core.id_map import first_mentions
from tracesym.core.ragged import Ints, Ragged, first_of_each, picked
from tracesym.model.labels import CPU_KEY, CPU_UNIT, Labels
from tracesym.model.line_columns import COLUMN, FILE, FUNCTION, LINE, START_LINE, SYSTEM_NAME
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Locations, Profile, ProfileMapping, ValueType, require_profile
from tracesym.model.stored_comments import stored_comments
from tracesym.outputs.gzip_pieces import write_gzip


def write_pprof(profile: Profile, destination: Destination) -> None:
    """Write gzipped pprof to a path, atomically, or to a binary file.

    The same profile always gives the same bytes.
    """
    require_profile(profile)
    with writing(destination) as stream:
        write_gzip(_pieces(profile), stream)


def serialized(profile: Profile) -> Iterator[bytes]:
    """Yield the uncompressed pprof message, in pieces."""
    return (encode_piece() for encode_piece in _pieces(profile))


def _pieces(profile: Profile) -> Iterator[Callable[[], bytes]]:
    """Yield a function for each piece of the message. The functions may run at the same time.

    The samples come first, so that other threads have work while this one encodes the locations.
    """
    strings = Numbering([""])
    labels = encode.given([_labels(labels, strings) for labels in profile.label_sets])
    yield _header(profile, strings).SerializeToString
    for rows, stacks in profile.stacks.blocks():
        yield partial(
            encode.samples, stacks, profile.values[rows], labels, profile.label_rows[rows]
        )
    for fields in _code(profile, strings):
        for _, block in fields.blocks():
            yield block.entries.tobytes
    table = pb.Profile(string_table=[text.encode(errors="replace") for text in strings])
    yield table.SerializeToString


def _header(profile: Profile, strings: Numbering[str]) -> pb.Profile:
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
        comment=[strings[comment] for comment in stored_comments(profile)],
    )
    for mapping, number in _mapping_ids(profile).items():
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
    return message


def _mapping_ids(profile: Profile) -> dict[ProfileMapping, int]:
    return {mapping: number for number, mapping in enumerate(profile.mappings, 1)}


def _code(profile: Profile, strings: Numbering[str]) -> Iterator[Ragged]:
    """Yield a profile's encoded locations, and then its encoded functions."""
    places, mapping_ids = Locations.of(profile.locations), _mapping_ids(profile)
    lines = places.lines.compacted()
    described = lines.cells[:, [FUNCTION, SYSTEM_NAME, FILE, START_LINE]]
    firsts, kinds = first_of_each(*described.T)
    used_kinds, function_rows = first_mentions(kinds)
    fields = {
        pb.Line.FUNCTION_ID_FIELD_NUMBER: function_rows + 1,
        pb.Line.LINE_FIELD_NUMBER: lines.cells[:, LINE],
        pb.Line.COLUMN_FIELD_NUMBER: lines.cells[:, COLUMN],
    }
    encoded_lines = encode.nested(pb.Location.LINE_FIELD_NUMBER, encode.nonzero_numbers(fields))
    ids = np.array([mapping_ids[mapping] if mapping else 0 for mapping in places.mappings], int)
    fields = {
        pb.Location.ID_FIELD_NUMBER: np.arange(1, len(places) + 1),
        pb.Location.MAPPING_ID_FIELD_NUMBER: ids[places.mapping_rows],
        pb.Location.ADDRESS_FIELD_NUMBER: places.addresses,
    }
    folded = encode.nonzero_numbers(
        {pb.Location.IS_FOLDED_FIELD_NUMBER: places.are_folded.view(np.uint8)}
    )
    parts = encode.numbers(fields), lines.spread(encoded_lines), folded
    yield encode.nested(pb.Profile.LOCATION_FIELD_NUMBER, *parts)
    yield _functions(described[firsts[used_kinds]], lines.texts, strings)


def _functions(described: Ints, texts: Sequence[str], strings: Numbering[str]) -> Ragged:
    """Encode pprof functions from rows of a name, a system name, a file and a start line."""
    used, rows = first_mentions(described[:, :3].ravel())
    numbers = np.fromiter(map(strings.__getitem__, picked(texts, used)), np.int64, len(used))
    names, system_names, files = numbers[rows].reshape(-1, 3).T
    fields = {
        pb.Function.ID_FIELD_NUMBER: np.arange(1, len(described) + 1),
        pb.Function.NAME_FIELD_NUMBER: names,
        pb.Function.SYSTEM_NAME_FIELD_NUMBER: system_names,
        pb.Function.FILENAME_FIELD_NUMBER: files,
        pb.Function.START_LINE_FIELD_NUMBER: described[:, 3],
    }
    return encode.nested(pb.Profile.FUNCTION_FIELD_NUMBER, encode.nonzero_numbers(fields))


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
            # pprof drops a label of value 0 that has no unit. Its default unit is the key.
            unit = unit or (key if value == 0 else "")
            sample.label.add(key=strings[key], num=_int64(value), num_unit=strings[unit])
    return sample.SerializeToString()


def _int64(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63
